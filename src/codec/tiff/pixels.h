/* How a TIFF stores its pixels, and how they become ours. */
#pragma once

#include "codec/tiff/library.h"

typedef struct TiffLayout {
    Shape shape;
    int bits;
    size_t stored_samples; /* in a pixel */
    size_t used_samples;   /* the first of those: colour or an index, then alpha */
    bool is_planar, is_cmyk, is_inverted, is_premultiplied;
    bool has_palette;
    uint8_t palette[256][3];
} TiffLayout;

/* The shape is not yet checked against any limit. */
bool tiff_read_layout(const TiffFile *file, TiffLayout *layout, Error *error);
/* The bytes of a pixel of the rows that the reader hands over. */
size_t tiff_pixel_bytes(const TiffLayout *layout);
/* Puts `count` stored pixels, or one plane of them, in their places. */
void tiff_unpack(const TiffLayout *layout, const uint8_t *stored, size_t plane, uint8_t *pixels,
                 size_t count);
/* Once a row has all its planes. */
void tiff_finish_row(const TiffLayout *layout, uint8_t *row);
