/*
 * Encodes a baseline JPEG on several threads: each band becomes a JPEG of its own, and their scans
 * are joined. The bytes are those of encoding it whole.
 */
#pragma once

#include "codec/bytes.h"
#include "codec/codec.h"

typedef struct BandWriter BandWriter;

/* About the most memory that it takes; 0 if the image is too small to be worth it. */
size_t band_writer_bytes(const Shape *shape);
/* These work as a Compressor's do. `request` outlives it. */
BandWriter *band_writer_open(const WriteRequest *request, Buffer *out, Error *error);
bool band_writer_write(BandWriter *self, const uint8_t *row, Error *error);
void band_writer_close(BandWriter *self);
