/* libtiff stops inflating once it has the pixels, and so can miss that their checksum is wrong. */
#pragma once

#include "codec/decoder.h"
#include "codec/tiff/library.h"

/* Inflates every strip or tile of a deflated page to its end. True at once for other pages. */
bool tiff_check_sums(Reader *reader, const TiffFile *file, size_t block_bytes, Error *error);
