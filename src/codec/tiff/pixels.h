/* How a TIFF stores its pixels, and how they become ours. */
#pragma once

#include "codec/palette.h"
#include "codec/tiff/library.h"

typedef enum TiffNumber { TIFF_NUMBER_UNSIGNED, TIFF_NUMBER_SIGNED, TIFF_NUMBER_FLOAT } TiffNumber;

typedef enum TiffColours {
    TIFF_COLOURS_PLAIN,
    TIFF_COLOURS_LAB,
    TIFF_COLOURS_ICC_LAB,
    TIFF_COLOURS_YCBCR,
    TIFF_COLOURS_BY_LIBRARY, /* YCbCr of 8 bits, which libtiff turns into RGBA */
} TiffColours;

typedef struct TiffLayout {
    Shape shape;
    int bits;
    size_t stored_samples; /* in a pixel */
    size_t used_samples;   /* of those: colour or an index, then alpha */
    size_t alpha_sample;   /* which of the stored ones that is, or 0 */
    TiffNumber number;
    TiffColours colours;
    bool has_our_samples; /* as those of `shape` are */
    bool flips_bits;      /* of integers that become float, where 0 is white */
    bool is_planar, is_cmyk, is_inverted, is_premultiplied;
    const uint16_t *palette[3]; /* libtiff's, or NULL */
    unsigned palette_scale;     /* to 16 bits */
} TiffLayout;

/* The shape is not yet checked against any limit. */
bool tiff_read_layout(const TiffFile *file, TiffLayout *layout, Error *error);
/* The bytes of a pixel of the rows that the reader hands over. */
size_t tiff_pixel_bytes(const TiffLayout *layout);
/* Leaves `palette` alone unless the image is one of 8-bit indices. */
void tiff_fill_palette(const TiffLayout *layout, Palette *palette);
/* Where a used sample stands among the stored ones. */
size_t tiff_stored_sample(const TiffLayout *layout, size_t sample);
/* Puts `count` stored pixels, or one plane of them, in their places. */
void tiff_unpack(const TiffLayout *layout, const uint8_t *stored, size_t plane, uint8_t *pixels,
                 size_t count);
/* Once a row has all its planes. */
void tiff_finish_row(const TiffLayout *layout, uint8_t *row);
