/* The medians of large squares. */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__ARM_FEATURE_DOTPROD)
#include <arm_neon.h>
#endif

/*
 * ---- 8 bits, in constant time (Perreault and Hébert) ----
 *
 * Each column has a histogram of its `side` samples, and the square's is the sum of `side` of them.
 * The high four bits choose one of 16 fine histograms, which is brought up to date only when it is
 * needed. All are cumulative, so that one comparison finds the median's bin.
 */

enum { BINS = 16, HISTOGRAM_STRIP = 384, MOST_SIDE = 101 };

typedef int16_t BinCounts __attribute__((vector_size(2 * BINS)));
typedef int16_t UnalignedBinCounts __attribute__((vector_size(2 * BINS), aligned(2), may_alias));

typedef struct ColumnCounts {
    BinCounts coarse, fine[BINS];
} ColumnCounts;

_Static_assert(sizeof(ColumnCounts[HISTOGRAM_STRIP + MOST_SIDE]) <= MEDIAN_SCRATCH_BYTES,
               "too large");

/* From entry BINS - b on, what one sample in bin b adds. */
static const _Alignas(VECTOR_BYTES) int16_t STEP[2 * BINS] = {[BINS] = 1, 1, 1, 1, 1, 1, 1, 1,
                                                              1,          1, 1, 1, 1, 1, 1, 1};

#define ONE_IN_BIN(bin) (*(const UnalignedBinCounts *)(STEP + BINS - (bin)))

static inline size_t bin_of_rank(const BinCounts *counts, int rank)
{
#ifdef __AVX2__
    __m256i above = _mm256_cmpgt_epi16((__m256i)*counts, _mm256_set1_epi16((int16_t)rank));
    return (size_t)__builtin_ctz((unsigned)_mm256_movemask_epi8(above)) / 2;
#elif defined(__ARM_FEATURE_DOTPROD)
    const int16_t *halves = (const int16_t *)counts;
    int16x8_t limit = vdupq_n_s16((int16_t)rank);
    return (size_t)-vaddvq_s16((vld1q_s16(halves) <= limit) + (vld1q_s16(halves + 8) <= limit));
#else
    size_t bin = 0;
    for (size_t i = 0; i < BINS; i++)
        bin += (*counts)[i] <= rank;
    return bin;
#endif
}

SPECIALISED void count_row(bool adds, ColumnCounts *columns, size_t width, const uint8_t *in,
                           size_t step)
{
    for (ColumnCounts *column = columns; column < columns + width; column++, in += step) {
        size_t high = *in >> 4;
        size_t low = *in & 15;
        column->coarse += adds ? ONE_IN_BIN(high) : -ONE_IN_BIN(high);
        column->fine[high] += adds ? ONE_IN_BIN(low) : -ONE_IN_BIN(low);
    }
}

static void slide_counts(const ColumnCounts *columns, size_t side, size_t width, uint8_t *out,
                         size_t step)
{
    int rank = (int)(side * side / 2);
    BinCounts coarse = {0};
    BinCounts fine[BINS];
    size_t fine_end[BINS] = {0}; /* the column after the last that it counts */
    for (size_t i = 0; i + 1 < side; i++)
        coarse += columns[i].coarse;
    for (size_t x = 0, end = side; x < width; x++, end++) {
        coarse += columns[end - 1].coarse;
        size_t high = bin_of_rank(&coarse, rank);
        BinCounts stored[2] = {{0}, coarse};
        int16_t below = 0;
        memcpy(&below, (const uint8_t *)stored + (BINS + high - 1) * sizeof below, sizeof below);
        BinCounts counts = {0};
        if (2 * (end - fine_end[high]) < side) {
            counts = fine[high];
            for (size_t i = fine_end[high]; i < end; i++)
                counts += columns[i].fine[high] - columns[i - side].fine[high];
        } else {
            for (size_t i = x; i < end; i++)
                counts += columns[i].fine[high];
        }
        fine[high] = counts;
        fine_end[high] = end;
        out[x * step] = (uint8_t)(high << 4 | bin_of_rank(&counts, rank - below));
        coarse -= columns[x].coarse;
    }
}

static void median_by_histogram(const MedianRows *rows)
{
    const Shape *shape = &rows->pass->in;
    size_t side = (size_t)rows->pass->median.around.width;
    size_t channels = (size_t)shape->channels;
    ColumnCounts *columns = rows->scratch;
    ASSERT(side <= MOST_SIDE);
    for (size_t x = 0; x < shape->width; x += HISTOGRAM_STRIP) {
        size_t width = size_min(HISTOGRAM_STRIP, shape->width - x);
        size_t bordered = width + side - 1;
        for (size_t at = x * channels; at < (x + 1) * channels; at++) {
            memset(columns, 0, bordered * sizeof *columns);
            for (size_t y = 0; y + 1 < side; y++)
                count_row(true, columns, bordered, rows->in[y] + at, channels);
            for (size_t y = 0; y < rows->count; y++) {
                count_row(true, columns, bordered, rows->in[y + side - 1] + at, channels);
                slide_counts(columns, side, width, rows->out[y] + at, channels);
                count_row(false, columns, bordered, rows->in[y] + at, channels);
            }
        }
    }
}

/*
 * ---- Deeper keys, in time that grows as the side ----
 *
 * The keys of a tile are sorted once, and replaced by their ranks, which all differ. The square is
 * then a set of bits, and as it moves its median moves through that set by a few words.
 */

enum { TILE_SIDE = 256, TILE_KEYS = TILE_SIDE * TILE_SIDE, PLACE_BITS = 16 };

typedef struct RankedTile {
    uint64_t entries[2][TILE_KEYS]; /* a key above its place; sorted into [0] */
    uint16_t ranks[TILE_KEYS];
    uint64_t present[TILE_KEYS / 64];
    size_t word, below; /* `below` bits are set in the words before `word` */
} RankedTile;

_Static_assert(sizeof(RankedTile) <= MEDIAN_SCRATCH_BYTES, "too large");

static void rank_entries(RankedTile *tile, size_t count, size_t key_bytes)
{
    for (size_t digit = 0; digit < key_bytes; digit++) {
        const uint64_t *from = tile->entries[digit % 2];
        uint64_t *to = tile->entries[1 - digit % 2];
        size_t shift = PLACE_BITS + 8 * digit;
        uint32_t starts[256] = {0};
        for (size_t i = 0; i < count; i++)
            starts[from[i] >> shift & 255]++;
        for (uint32_t i = 0, sum = 0; i < 256; i++) {
            sum += starts[i];
            starts[i] = sum - starts[i];
        }
        for (size_t i = 0; i < count; i++)
            to[starts[from[i] >> shift & 255]++] = from[i];
    }
    for (size_t i = 0; i < count; i++)
        tile->ranks[(uint16_t)tile->entries[0][i]] = (uint16_t)i;
    memset(tile->present, 0, size_divide_up(count, 64) * sizeof *tile->present);
    tile->word = tile->below = 0;
}

/* Adds or removes a line of the square, and returns how many of its ranks lie before `word`. */
static inline size_t toggle_ranks(RankedTile *tile, size_t place, size_t step, size_t count)
{
    size_t word = tile->word;
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        size_t rank = tile->ranks[place + i * step];
        tile->present[rank / 64] ^= UINT64_C(1) << rank % 64;
        below += rank / 64 < word;
    }
    return below;
}

static inline uint32_t key_of_rank(RankedTile *tile, size_t rank)
{
    size_t word = tile->word;
    size_t below = tile->below;
    while (below > rank)
        below -= (size_t)__builtin_popcountll(tile->present[--word]);
    while (below + (size_t)__builtin_popcountll(tile->present[word]) <= rank)
        below += (size_t)__builtin_popcountll(tile->present[word++]);
    tile->word = word;
    tile->below = below;
    uint64_t bits = tile->present[word];
    for (; below < rank; below++)
        bits &= bits - 1;
    return (uint32_t)(tile->entries[0][word * 64 + (size_t)__builtin_ctzll(bits)] >> PLACE_BITS);
}

/* The square goes down one column of outputs and up the next. `first` counts samples. */
static void slide_ranks(const MedianRows *rows, size_t first, size_t width, Interval lines)
{
    RankedTile *tile = rows->scratch;
    size_t side = (size_t)rows->pass->median.around.width;
    size_t channels = (size_t)rows->pass->in.channels;
    bool is_float = rows->pass->in.type == SAMPLE_F32;
    size_t height = interval_length(lines);
    size_t stride = width + side - 1;
    size_t count = 0;
    for (size_t y = lines.begin; y < lines.end + side - 1; y++) {
        for (size_t at = first; at < first + stride * channels; at += channels, count++) {
            uint64_t key = is_float ? float_bits(((const float *)rows->in[y])[at])
                                    : ((const uint16_t *)rows->in[y])[at];
            tile->entries[0][count] = key << PLACE_BITS | count;
        }
    }
    rank_entries(tile, count, sample_bytes(rows->pass->in.type));
    for (size_t x = 0; x + 1 < side; x++)
        toggle_ranks(tile, x, stride, side);
    for (size_t x = 0, y = 0; x < width; x++) {
        tile->below += toggle_ranks(tile, y * stride + x + side - 1, stride, side);
        for (size_t made = 1;; made++) {
            uint32_t key = key_of_rank(tile, side * side / 2);
            void *out = rows->out[lines.begin + y];
            if (is_float)
                ((float *)out)[first + x * channels] = float_of_bits(key);
            else
                ((uint16_t *)out)[first + x * channels] = (uint16_t)key;
            if (made == height)
                break;
            size_t leaving = x % 2 ? y + side - 1 : y;
            size_t entering = x % 2 ? y - 1 : y + side;
            y = x % 2 ? y - 1 : y + 1;
            tile->below -= toggle_ranks(tile, leaving * stride + x, 1, side);
            tile->below += toggle_ranks(tile, entering * stride + x, 1, side);
        }
        tile->below -= toggle_ranks(tile, y * stride + x, stride, side);
    }
}

static void median_by_ranks(const MedianRows *rows)
{
    const Shape *shape = &rows->pass->in;
    size_t side = (size_t)rows->pass->median.around.width;
    size_t channels = (size_t)shape->channels;
    ASSERT(side <= MOST_SIDE);
    size_t outputs = size_min(size_max(2 * side, 32), TILE_SIDE + 1 - side);
    for (size_t y = 0; y < rows->count; y += outputs)
        for (size_t x = 0; x < shape->width; x += outputs)
            for (size_t c = 0; c < channels; c++)
                slide_ranks(rows, x * channels + c, size_min(outputs, shape->width - x),
                            (Interval){y, size_min(y + outputs, rows->count)});
}

void FOR_THIS_SET(enter_median)(Kernels *kernels)
{
    kernels->median_by_histogram = median_by_histogram;
    kernels->median_by_ranks = median_by_ranks;
}
