/* What can be told of an ICC profile without a colour engine. Any bytes are safe. */
#pragma once

#include "codec/bytes.h"
#include "core/image.h"

typedef enum IccSpace { ICC_UNUSABLE, ICC_GREY, ICC_RGB, ICC_CMYK } IccSpace;

static inline IccSpace icc_space_of(int channels)
{
    return channels_have_colour(channels) ? ICC_RGB : ICC_GREY;
}

IccSpace icc_space(const Buffer *profile);
/* Whether it is empty, or can describe such channels and is no larger than `max_size`. */
bool icc_suits(const Buffer *profile, size_t max_size, int channels);
/* Its description in UTF-8 without control characters, or "". */
void icc_name(const Buffer *profile, char *name, size_t size);
/* Whether its primaries and curves are sRGB's, so that converting would change nothing. */
bool icc_is_srgb(const Buffer *profile);
