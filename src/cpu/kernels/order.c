/* Extremes, and the medians of squares of 5 and 7, a vector of keys at a time. */
#include "cpu/kernels/keys.h"

enum { EXTREME_VECTORS = 4, NETWORK_STRIP = 1024, MOST_SORTED = 32 };

static void floats_to_keys(void *samples, size_t count)
{
    for (float *at = samples; at < (float *)samples + count; at++)
        *at = float_of_bits(sample_key(*at));
}

static void keys_to_floats(void *samples, size_t count)
{
    for (float *at = samples; at < (float *)samples + count; at++)
        *at = sample_of_key(float_bits(*at));
}

SPECIALISED void extreme_of(SampleType type, bool greatest, Lines lines, size_t line_count,
                            Interval bytes, uint8_t *out)
{
    for (size_t x = bytes.begin; x < bytes.end; x += EXTREME_VECTORS * sizeof(Keys)) {
        Keys best[EXTREME_VECTORS];
        UNROLLED
        for (size_t i = 0; i < EXTREME_VECTORS; i++)
            best[i] = load_keys(lines[0] + x + i * sizeof(Keys));
        for (size_t k = 1; k < line_count; k++) {
            UNROLLED
            for (size_t i = 0; i < EXTREME_VECTORS; i++)
                best[i] = pick(type, greatest, best[i], load_keys(lines[k] + x + i * sizeof(Keys)));
        }
        UNROLLED
        for (size_t i = 0; i < EXTREME_VECTORS; i++)
            store_keys(out + x + i * sizeof(Keys), best[i]);
    }
}

static void extreme(const Pass *pass, Lines lines, size_t line_count, Interval bytes, uint8_t *out)
{
    if (pass->morphology.dilates)
        WITH_CONSTANT_TYPE(pass->in.type, extreme_of, true, lines, line_count, bytes, out);
    else
        WITH_CONSTANT_TYPE(pass->in.type, extreme_of, false, lines, line_count, bytes, out);
}

/* One layer of Batcher's odd-even merge of sorted runs of `run` keys. */
SPECIALISED void merge_layer(SampleType type, Keys *keys, int count, int run, int gap)
{
    if (run >= count)
        return;
    UNROLLED_FAR
    for (int i = gap % run; i < count - gap; i++) {
        if ((i - gap % run) % (2 * gap) < gap && i / (2 * run) == (i + gap) / (2 * run)) {
            Keys less = pick(type, false, keys[i], keys[i + gap]);
            keys[i + gap] = pick(type, true, keys[i], keys[i + gap]);
            keys[i] = less;
        }
    }
}

/* The loops unroll into a network, from which the compiler drops all that no result needs. */
SPECIALISED void sort_keys(SampleType type, Keys *keys, int count)
{
    UNROLLED
    for (int stage = 0; stage < 5; stage++) {
        UNROLLED
        for (int layer = 0; layer < 5; layer++)
            if (layer <= stage)
                merge_layer(type, keys, count, 1 << stage, 1 << (stage - layer));
    }
}

/* Whether that place of a square with sorted rows and columns can hold its median. */
SPECIALISED bool may_be_median(int side, int row, int column)
{
    int most = side * side / 2 + 1;
    return (row + 1) * (column + 1) <= most && (side - row) * (side - column) <= most;
}

/* Line i holds the i-th least key of each column, which `side` outputs then share. */
typedef uint8_t SortedColumns[NETWORK_MAX_SIDE][NETWORK_STRIP + 3 * VECTOR_BYTES];

SPECIALISED Keys median_at(SampleType type, int side, SortedColumns sorted, size_t x, size_t size)
{
    Keys candidates[MOST_SORTED];
    int count = 0;
    UNROLLED
    for (int row = 0; row < side; row++) {
        Keys keys[NETWORK_MAX_SIDE];
        UNROLLED
        for (int column = 0; column < side; column++)
            keys[column] = load_keys(sorted[row] + x + (size_t)column * size);
        sort_keys(type, keys, side);
        UNROLLED
        for (int column = 0; column < side; column++)
            if (may_be_median(side, row, column))
                candidates[count++] = keys[column];
    }
    sort_keys(type, candidates, side == 5 ? 13 : 29);
    return candidates[count / 2];
}

SPECIALISED void median_strip(SampleType type, int side, Lines lines, Interval bytes, size_t size,
                              uint8_t *out)
{
    _Alignas(VECTOR_BYTES) SortedColumns sorted;
    size_t length = interval_length(bytes);
    const uint8_t *in[NETWORK_MAX_SIDE];
    for (int row = 0; row < side; row++)
        in[row] = lines[row] + bytes.begin;
    for (size_t x = 0; x < size_round_up(length, sizeof(Keys)) + (size_t)(side - 1) * size;
         x += sizeof(Keys)) {
        Keys keys[NETWORK_MAX_SIDE];
        UNROLLED
        for (int row = 0; row < side; row++)
            keys[row] = load_keys(in[row] + x);
        sort_keys(type, keys, side);
        UNROLLED
        for (int row = 0; row < side; row++)
            store_keys(sorted[row] + x, keys[row]);
    }
    for (size_t x = 0; x < length; x += sizeof(Keys))
        store_keys(out + bytes.begin + x, median_at(type, side, sorted, x, size));
}

SPECIALISED void median_rows(SampleType type, const MedianRows *rows)
{
    const Shape *shape = &rows->pass->in;
    int side = rows->pass->median.around.width;
    size_t size = shape_pixel_bytes(shape);
    for (size_t y = 0; y < rows->count; y++) {
        for (size_t x = 0; x < shape_row_bytes(shape); x += NETWORK_STRIP) {
            Interval bytes = {x, size_min(x + NETWORK_STRIP, shape_row_bytes(shape))};
            if (side == 5)
                median_strip(type, 5, rows->in + y, bytes, size, rows->out[y]);
            else
                median_strip(type, 7, rows->in + y, bytes, size, rows->out[y]);
        }
    }
}

static void median_by_network(const MedianRows *rows)
{
    WITH_CONSTANT_TYPE(rows->pass->in.type, median_rows, rows);
}

void FOR_THIS_SET(enter_order)(Kernels *kernels)
{
    kernels->floats_to_keys = floats_to_keys;
    kernels->keys_to_floats = keys_to_floats;
    kernels->extreme = extreme;
    kernels->median_by_network = median_by_network;
}
