/* The headers of a BMP, from OS/2's first to Windows' fifth. */
#pragma once

#include "codec/cursor.h"

enum { BMP_FILE_HEADER = 14, BMP_CORE_HEADER = 12, BMP_INFO_HEADER = 40, BMP_V5_HEADER = 124 };

/* Offsets in the second header, unless that is of the core kind. */
enum {
    BMP_AT_WIDTH = 4,
    BMP_AT_HEIGHT = 8,
    BMP_AT_PLANES = 12,
    BMP_AT_BITS = 14,
    BMP_AT_CODING = 16,
    BMP_AT_DATA_SIZE = 20,
    BMP_AT_DENSITY = 24,
    BMP_AT_COLOUR_COUNT = 32,
    BMP_AT_MASKS = 40,
    BMP_AT_COLOUR_SPACE = 56,
    BMP_AT_INTENT = 108,
    BMP_AT_PROFILE = 112,
};

typedef enum BmpCoding {
    BMP_PLAIN,
    BMP_RLE8,
    BMP_RLE4,
    BMP_FIELDS,
    BMP_FIELDS_WITH_ALPHA = 6,
} BmpCoding;

typedef struct BmpField {
    int shift;
    uint32_t most; /* 0 if the pixel has no such field */
} BmpField;

typedef struct BmpHeader {
    Shape shape; /* not yet checked against any limit */
    int bits;
    BmpCoding coding;
    bool is_top_down;
    size_t data_offset;
    BmpField fields[4]; /* red, green, blue and alpha, if there are over 8 bits */
    Palette palette;    /* else; entries past its count are black */
} BmpHeader;

bool bmp_probe(Cursor *cursor);
bool bmp_read_header(Cursor *cursor, BmpHeader *header, Metadata *metadata, Error *error);

static inline size_t bmp_stride(size_t width, int bits)
{
    return size_divide_up(width * (size_t)bits, 32) * 4;
}
