/* The median and the extremes of 3x3, from samples to samples without leaving the registers. */
#include "cpu/kernels/keys.h"

enum { SPAN_BYTES = 2048 };

typedef int32_t Words __attribute__((vector_size(sizeof(Keys))));

typedef enum Rank { RANK_LEAST, RANK_MEDIAN, RANK_GREATEST } Rank;

typedef struct SortedThree {
    Keys low, middle, high;
} SortedThree;

/* sample_key() of each lane, and back. */
static inline Keys keys_of_floats(Keys floats)
{
    Words bits = (Words)floats;
    Words is_nan = (bits & INT32_MAX) > (int32_t)float_bits(INFINITY);
    Words keys = bits ^ (bits >> 31 | INT32_MIN);
    return (Keys)((keys & ~is_nan) | ((int32_t)sample_key(NAN) & is_nan));
}

static inline Keys floats_of_keys(Keys keys)
{
    return (Keys)((Words)keys ^ (~(Words)keys >> 31 | INT32_MIN));
}

SPECIALISED SortedThree sort_three(SampleType type, Keys a, Keys b, Keys c)
{
    Keys less = pick(type, false, a, b);
    Keys more = pick(type, true, a, b);
    return (SortedThree){pick(type, false, less, c),
                         pick(type, true, less, pick(type, false, more, c)),
                         pick(type, true, more, c)};
}

/* The compiler drops all that the rank does not need, and shares the work on `a` and `b`. */
SPECIALISED Keys rank_of_nine(SampleType type, Rank rank, SortedThree a, SortedThree b,
                              SortedThree c)
{
    SortedThree lows = sort_three(type, a.low, b.low, c.low);
    SortedThree middles = sort_three(type, a.middle, b.middle, c.middle);
    SortedThree highs = sort_three(type, a.high, b.high, c.high);
    return rank == RANK_LEAST      ? lows.low
           : rank == RANK_GREATEST ? highs.high
                                   : sort_three(type, lows.high, middles.middle, highs.low).middle;
}

/* Gives the greatest keys that it met in each lane. */
SPECIALISED Keys rank_span(SampleType type, Rank rank, bool converts, size_t size, Lines lines,
                           Interval bytes, uint8_t *upper, uint8_t *lower)
{
    const uint8_t *in[] = {lines[0], lines[1], lines[2], lines[3]};
    Keys greatest = {0};
    for (size_t x = bytes.begin; x < bytes.end; x += sizeof(Keys)) {
        SortedThree rows[COUNT_OF(in)];
        UNROLLED
        for (size_t i = 0; i < COUNT_OF(in); i++) {
            Keys keys[3];
            UNROLLED
            for (size_t k = 0; k < COUNT_OF(keys); k++) {
                keys[k] = load_keys(in[i] + x + k * size);
                keys[k] = converts ? keys_of_floats(keys[k]) : keys[k];
            }
            rows[i] = sort_three(type, keys[0], keys[1], keys[2]);
            greatest = pick(type, true, greatest, rows[i].high);
        }
        Keys above = rank_of_nine(type, rank, rows[1], rows[2], rows[0]);
        Keys below = rank_of_nine(type, rank, rows[1], rows[2], rows[3]);
        store_keys(upper + x, converts ? floats_of_keys(above) : above);
        store_keys(lower + x, converts ? floats_of_keys(below) : below);
    }
    return greatest;
}

static inline bool has_sign_or_nan(Keys floats)
{
    bool found = false;
    for (size_t i = 0; i < sizeof(Words) / sizeof(int32_t); i++)
        found |= (uint32_t)((Words)floats)[i] > float_bits(INFINITY);
    return found;
}

/* Until a float is negative or NaN, the bits are in order as they are. */
SPECIALISED void rank_two_rows(SampleType type, Rank rank, size_t size, Lines lines, size_t bytes,
                               uint8_t *upper, uint8_t *lower)
{
    for (size_t x = 0; x < bytes; x += SPAN_BYTES) {
        Interval span = {x, size_min(x + SPAN_BYTES, bytes)};
        Keys greatest = rank_span(type, rank, false, size, lines, span, upper, lower);
        if (type == SAMPLE_F32 && has_sign_or_nan(greatest)) {
            rank_span(type, rank, true, size, lines, (Interval){x, bytes}, upper, lower);
            return;
        }
    }
}

static void order_3x3(const Pass *pass, Lines lines, size_t pixels, uint8_t *upper, uint8_t *lower)
{
    SampleType type = pass->in.type;
    size_t size = shape_pixel_bytes(&pass->in);
    size_t bytes = pixels * size;
    if (pass->kind == PASS_MEDIAN)
        WITH_CONSTANT_TYPE(type, rank_two_rows, RANK_MEDIAN, size, lines, bytes, upper, lower);
    else if (pass->morphology.dilates)
        WITH_CONSTANT_TYPE(type, rank_two_rows, RANK_GREATEST, size, lines, bytes, upper, lower);
    else
        WITH_CONSTANT_TYPE(type, rank_two_rows, RANK_LEAST, size, lines, bytes, upper, lower);
}

void FOR_THIS_SET(enter_order_3x3)(Kernels *kernels)
{
    kernels->order_3x3 = order_3x3;
}
