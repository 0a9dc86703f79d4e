/* The bytes that a PNG's IDAT chunks expand to, inflated on the pool ahead of their use. */
#pragma once

#include "codec/codec.h"

typedef struct PngData PngData;

/* `offset` is that of the first IDAT chunk; `size` is how many bytes the image needs. */
PngData *png_data_open(const Input *input, size_t offset, size_t size, bool tolerant, Pool *pool,
                       Error *error);
bool png_data_read(PngData *data, uint8_t *bytes, size_t count, Error *error);
/* After the last byte: false if any checksum was wrong or missing. */
bool png_data_check(const PngData *data, Error *error);
void png_data_close(PngData *data);
