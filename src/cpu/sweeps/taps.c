#include "cpu/sweeps/taps.h"

/* One more than the weights, to fill up the last pair. */
static size_t most_taps(Footprint footprint)
{
    return footprint.width * footprint.height + 1;
}

size_t taps_bytes(Footprint footprint)
{
    return most_taps(footprint) * (sizeof(Tap) + sizeof(int16_t));
}

static Tap tap_at(Footprint footprint, size_t index)
{
    return (Tap){(uint32_t)(index / footprint.width),
                 (uint32_t)(index % footprint.width * footprint.pixel_bytes)};
}

/* Most kernels are symmetric about their centre, which halves the multiplications. */
static bool folds(const int16_t *weights, size_t count, size_t index)
{
    return weights[index] != 0 && weights[index] == weights[count - 1 - index];
}

IntegerSum list_integer_taps(Footprint footprint, const int16_t *weights, void *table)
{
    size_t count = footprint.width * footprint.height;
    Tap *taps = table;
    int16_t *listed = (int16_t *)(taps + most_taps(footprint));
    IntegerSum sum = {.taps = taps, .weights = listed};

    size_t pairs = 0;
    for (size_t i = 0; i < count / 2; i++)
        pairs += folds(weights, count, i);
    sum.folded = pairs / 2;
    size_t folded_end = 0;
    for (size_t left = 2 * sum.folded; left > 0; folded_end++) {
        if (folds(weights, count, folded_end)) {
            *taps++ = tap_at(footprint, folded_end);
            *taps++ = tap_at(footprint, count - 1 - folded_end);
            *listed++ = weights[folded_end];
            left--;
        }
    }

    size_t singles = 0;
    for (size_t i = 0; i < count; i++) {
        bool folded = size_min(i, count - 1 - i) < folded_end && folds(weights, count, i);
        if (weights[i] != 0 && !folded) {
            taps[singles] = tap_at(footprint, i);
            listed[singles++] = weights[i];
        }
    }
    if (singles % 2) {
        taps[singles] = taps[singles - 1];
        listed[singles] = 0;
    }
    sum.plain = size_divide_up(singles, 2);
    return sum;
}

FloatSum list_float_taps(Footprint footprint, const float *weights, void *table)
{
    size_t count = footprint.width * footprint.height;
    Tap *taps = table;
    for (size_t i = 0; i < count; i++)
        taps[i] = tap_at(footprint, i);
    return (FloatSum){taps, weights, count, .run = FLOAT_RUN, .start = -0.0F};
}
