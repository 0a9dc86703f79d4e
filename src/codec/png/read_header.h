/* Has libpng read every chunk of a PNG but its image data. */
#pragma once

#include "codec/cursor.h"
#include "codec/metadata/metadata.h"

typedef struct PngHeader {
    Shape shape; /* with the palette and the transparent colour expanded; not yet checked */
    int bits;
    bool is_interlaced, is_animated, has_gain_map;
    bool is_plain;      /* rows of 8 or 16 bits, in order, that need no expanding */
    size_t data_offset; /* of the first IDAT chunk */
    Palette palette;
} PngHeader;

bool png_read_header(Cursor *cursor, PngHeader *header, Metadata *metadata, Error *error);
