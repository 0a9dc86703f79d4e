/* What can be told of an ICC profile without a colour engine. Any bytes are safe. */
#pragma once

#include "codec/bytes.h"

typedef enum IccSpace { ICC_UNUSABLE, ICC_GREY, ICC_RGB, ICC_CMYK } IccSpace;

IccSpace icc_space(const Buffer *profile);
/* Its description in UTF-8 without control characters, or "". */
void icc_name(const Buffer *profile, char *name, size_t size);
/* Whether its primaries and curves are sRGB's, so that converting would change nothing. */
bool icc_is_srgb(const Buffer *profile);
