/* The tags that say how a TIFF's pixels are stored. */
#pragma once

#include "codec/tiff/library.h"

/* 1, 2, 4, 8, 16 or 32 */
int tiff_sample_bits(const WriteRequest *request);
size_t tiff_strip_rows(const WriteRequest *request);
/* Whether strips.h can write it. */
bool tiff_deflates_samples(const WriteRequest *request);
bool tiff_write_layout(const TiffFile *file, const WriteRequest *request, Error *error);
