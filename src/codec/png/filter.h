/* PNG's row filters. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/png_rows.h"

/* A row and the one above need this many zeros before them; when undoing, all need room after. */
enum { FILTER_MARGIN = 16 };

typedef struct FilterRow {
    const uint8_t *in;
    const uint8_t *above; /* unfiltered */
    uint8_t *out;
    size_t size;
    size_t pixel_bytes; /* 1 to 8 */
} FilterRow;

/* The filter that leaves the smallest differences. Overwrites `out`. */
PngFilter png_filter_choose(const FilterRow *row, bool is_photo);
void png_filter_apply(PngFilter filter, const FilterRow *row);
void png_filter_undo(PngFilter filter, const FilterRow *row);
