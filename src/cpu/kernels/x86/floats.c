/* The loops of samples.c that compilers vectorise badly or not at all. */
#include "cpu/kernels/x86/vector.h"

enum { FRACTION_BITS = 23 - CURVE_SEGMENT_BITS };

/* 1 in the lanes that hold alpha, else 0. */
static inline Floats alpha_lanes(int channels)
{
    float second = channels == 2;
    return (Floats)repeat_part((__m128i)_mm_setr_ps(0, second, 0, channels_have_alpha(channels)));
}

static inline Floats alphas_of(Floats samples, int channels)
{
    __m128i lanes = channels == 2 ? _mm_setr_epi32(1, 1, 3, 3) : _mm_set1_epi32(3);
    return V(permutevar_ps)(samples, repeat_part(lanes));
}

static void weigh_colour(float *samples, int channels, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        Floats value = V(loadu_ps)(samples + i);
        Floats weighted = V(mul_ps)(value, alphas_of(value, channels));
        V(storeu_ps)
        (samples + i, where_above(alpha_lanes(channels), V(setzero_ps)(), value, weighted));
    }
}

static void unweigh_colour(float *samples, int channels, size_t count)
{
    Floats zero = V(setzero_ps)();
    for (size_t i = 0; i < count; i += LANES) {
        Floats value = V(loadu_ps)(samples + i);
        Floats alphas = alphas_of(value, channels);
        Floats colour = where_above(alphas, zero, V(div_ps)(value, alphas), zero);
        V(storeu_ps)(samples + i, where_above(alpha_lanes(channels), zero, value, colour));
    }
}

/* Loading the two ends of each segment together is faster than a processor's gathers are. */
static inline void load_segments(const float *table, Ints segments, Floats *starts, Floats *ends)
{
    uint32_t indices[LANES];
    store_ints(indices, segments);
    __m128 pairs[2][PARTS];
    UNROLLED
    for (size_t i = 0; i < LANES / 2; i++) {
        __m128 first = (__m128)_mm_loadu_si64(table + indices[2 * i]);
        pairs[i % 2][i / 2] = _mm_loadh_pi(first, (const __m64 *)(table + indices[2 * i + 1]));
    }
    Floats low = join_parts(pairs[0]);
    Floats high = join_parts(pairs[1]);
    *starts = V(shuffle_ps)(low, high, _MM_SHUFFLE(2, 0, 2, 0));
    *ends = V(shuffle_ps)(low, high, _MM_SHUFFLE(3, 1, 3, 1));
}

static inline Floats apply_curve(const Curve *curve, Floats value)
{
    Ints bits = V(sub_epi32)((Ints)value, V(set1_epi32)((127 + CURVE_FIRST_EXPONENT) << 23));
    Ints segment =
        V(min_epu32)(V(srli_epi32)(bits, FRACTION_BITS), V(set1_epi32)(CURVE_SEGMENTS - 1));
    Ints fraction = V(sub_epi32)(bits, V(slli_epi32)(segment, FRACTION_BITS));
    Floats along = V(mul_ps)(V(cvtepi32_ps)(fraction), V(set1_ps)(1.0F / (1 << FRACTION_BITS)));
    Floats start;
    Floats end;
    load_segments(curve->table, segment, &start, &end);
    Floats rise = V(sub_ps)(end, start);
    return where_above(value, V(set1_ps)(curve->knee), V(fmadd_ps)(along, rise, start),
                       V(mul_ps)(value, V(set1_ps)(curve->slope)));
}

static void convert_depth(float *samples, const DepthPass *depth, int channels, size_t count)
{
    const DepthPass local = *depth;
    for (size_t i = 0; i < count; i += LANES) {
        Floats value = V(div_ps)(V(loadu_ps)(samples + i), V(set1_ps)(local.in_white));
        if (local.curve.table)
            value = where_above(alpha_lanes(channels), V(setzero_ps)(), value,
                                apply_curve(&local.curve, value));
        V(storeu_ps)(samples + i, V(mul_ps)(value, V(set1_ps)(local.out_white)));
    }
}

void FOR_THIS_SET(enter_floats)(Kernels *kernels)
{
    kernels->weigh_colour = weigh_colour;
    kernels->unweigh_colour = unweigh_colour;
    kernels->convert_depth = convert_depth;
}
