/*
 * Reads the rows of a plain PNG, inflating on the pool while the caller unfilters. It gives no
 * verdicts: at any doubt it gives up, and libpng reads the file.
 */
#pragma once

#include "codec/png/read_header.h"

typedef struct PngFastReader PngFastReader;

/* NULL if memory is short. */
PngFastReader *png_fast_open(const FileBytes *input, const PngHeader *header, Pool *pool);
bool png_fast_read(PngFastReader *self, uint8_t *row);
/* After the last row: whether the data ended there and all its checksums were right. */
bool png_fast_is_sure(const PngFastReader *self);
void png_fast_close(PngFastReader *self);
