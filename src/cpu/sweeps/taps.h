/* Lays a rectangle of weights out as the kernels' lists of taps. */
#pragma once

#include "cpu/kernels/kernels.h"

typedef struct Footprint {
    size_t width, height;
    size_t pixel_bytes; /* of the lines that it lies on */
} Footprint;

size_t taps_bytes(Footprint footprint);

/* Both fill `table`, of taps_bytes(), and point into it. How a sum ends is left to the caller. */
IntegerSum list_integer_taps(Footprint footprint, const int16_t *weights, void *table);
FloatSum list_float_taps(Footprint footprint, const float *weights, void *table);
