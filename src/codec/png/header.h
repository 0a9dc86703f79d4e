/* How a PNG stores its pixels. libpng judges the chunks before the image data. */
#pragma once

#include "codec/cursor.h"

typedef struct PngHeader {
    Shape shape; /* with the palette and the transparent colour expanded */
    int stored_channels, bits;
    bool is_interlaced;
    bool is_indexed;       /* so is grey of under 8 bits */
    uint8_t table[256][4]; /* the pixel for each index */
    bool has_key;
    uint8_t key[6];     /* the transparent colour, as stored */
    size_t data_offset; /* of the first IDAT chunk */
} PngHeader;

/* The shape is not yet checked against any limit. */
bool png_read_header(Cursor *cursor, PngHeader *header, Error *error);
/* Turns `count` unfiltered pixels into those of the shape. */
void png_expand(const PngHeader *header, const uint8_t *stored, uint8_t *pixels, size_t count);
