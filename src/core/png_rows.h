/* How the rows of a PNG are filtered and cut into pieces, the same on every device. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/shared_code.h"

typedef enum PngFilter {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH,
    FILTER_COUNT,
} PngFilter;

/* Equal to the standard's predictor, with fewer steps and no branches. */
SHARED_CODE uint8_t png_paeth(uint8_t left, uint8_t above, uint8_t corner)
{
    int16_t threshold = (int16_t)(3 * corner - left - above);
    uint8_t low = left < above ? left : above;
    uint8_t high = left < above ? above : left;
    uint8_t low_or_corner = high <= threshold ? low : corner;
    return threshold <= low ? high : low_or_corner;
}

/*
 * A photo's row gets the filter that leaves the least sum of magnitudes in the middle of each span.
 * Ties go to the first here, which is the safest for the bytes that were not looked at.
 */
#define PNG_PHOTO_FILTERS                                                                          \
    {                                                                                              \
        FILTER_PAETH, FILTER_UP, FILTER_AVERAGE, FILTER_SUB, FILTER_NONE                           \
    }
enum { PNG_SPAN = 1024, PNG_SPAN_MIDDLE = 96 };

/* Each piece is deflated by itself, into one IDAT chunk. */
SHARED_CODE size_t png_piece_rows(size_t row_bytes, size_t height)
{
    const size_t piece_bytes = (size_t)512 * 1024;
    size_t pieces = (height * row_bytes + piece_bytes - 1) / piece_bytes;
    return (height + pieces - 1) / pieces;
}
