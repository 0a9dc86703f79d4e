/* depth_convert() by vectors, as no compiler vectorises its look-up in the curve's table. */
#include "cpu/kernels/x86/vector.h"

enum { FRACTION_BITS = 23 - CURVE_SEGMENT_BITS };

static inline Floats apply_curve(const Curve *curve, Floats value)
{
    Ints bits = V(sub_epi32)((Ints)value, V(set1_epi32)((127 + CURVE_FIRST_EXPONENT) << 23));
    Ints segment =
        V(min_epu32)(V(srli_epi32)(bits, FRACTION_BITS), V(set1_epi32)(CURVE_SEGMENTS - 1));
    Ints fraction = V(sub_epi32)(bits, V(slli_epi32)(segment, FRACTION_BITS));
    Floats along = V(mul_ps)(V(cvtepi32_ps)(fraction), V(set1_ps)(1.0F / (1 << FRACTION_BITS)));
    Floats start = gather_floats(curve->table, segment);
    Floats rise = V(sub_ps)(gather_floats(curve->table + 1, segment), start);
    return where_above(value, V(set1_ps)(curve->knee), V(fmadd_ps)(along, rise, start),
                       V(mul_ps)(value, V(set1_ps)(curve->slope)));
}

static void convert_depth(float *samples, const DepthPass *depth, int channels, size_t count)
{
    const DepthPass local = *depth;
    float is_alpha[LANES];
    for (int i = 0; i < LANES; i++)
        is_alpha[i] = channels_have_alpha(channels) && i % channels == channels - 1;
    for (size_t i = 0; i < count; i += LANES) {
        Floats value = V(div_ps)(V(loadu_ps)(samples + i), V(set1_ps)(local.in_white));
        if (local.curve.table)
            value = where_above(V(loadu_ps)(is_alpha), V(setzero_ps)(), value,
                                apply_curve(&local.curve, value));
        V(storeu_ps)(samples + i, V(mul_ps)(value, V(set1_ps)(local.out_white)));
    }
}

void FOR_THIS_SET(enter_curve)(Kernels *kernels)
{
    kernels->convert_depth = convert_depth;
}
