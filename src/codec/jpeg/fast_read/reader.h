/*
 * Decodes a plain JPEG, baseline or progressive, to libjpeg-turbo's pixels: faster, and on many
 * threads. It gives no verdict on damage: at any doubt it gives up, and the caller decodes again.
 */
#pragma once

#include "codec/jpeg/markers.h"

typedef struct FastJpeg FastJpeg;

/* About the most memory that it takes; 0 if the file does not suit it. */
size_t fast_jpeg_bytes(const JpegHeader *header, size_t file_size);
/* NULL if it gives up. The header must outlive it. */
FastJpeg *fast_jpeg_open(Reader *reader, const JpegHeader *header);
/*
 * False if it gives up. The last row is given only if the whole file is sound. For a reader that
 * defers, `row` is NULL, and any thread makes it later.
 */
bool fast_jpeg_read(FastJpeg *self, uint8_t *row);
void fast_jpeg_make_row(const FastJpeg *self, size_t y, uint8_t *row, uint8_t *scratch);
void fast_jpeg_close(FastJpeg *self);
