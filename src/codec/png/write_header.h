/* Has libpng write all of a PNG that comes before its image data. */
#pragma once

#include "codec/codec.h"

/* May pad the metadata's buffers. */
bool png_append_header(Buffer *out, const WriteRequest *request, Metadata *metadata, Error *error);
/* 1, 2, 4, 8 or 16 */
int png_sample_bits(const WriteRequest *request);
