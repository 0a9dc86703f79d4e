/* Weighted sums of lines. The sums of one step stay in registers while the taps go by. */
#include <math.h>

#include "cpu/kernels/x86/vector.h"

enum { SUM_VECTORS = 8, SHORT_VECTORS = SUM_VECTORS / 2, STEP = SUM_VECTORS * LANES };

SPECIALISED void add_two(Ints sums[SUM_VECTORS], bool folded, Lines lines, const Tap *taps,
                         const int16_t *weights, size_t offset)
{
    const size_t count = folded ? 4 : 2;
    const uint8_t *from[4];
    UNROLLED
    for (size_t k = 0; k < count; k++)
        from[k] = lines[taps[k].line] + taps[k].offset + offset;
    Ints both = repeat_32_bits(weights);
    UNROLLED
    for (size_t i = 0; i < SHORT_VECTORS; i++) {
        size_t at = i * sizeof(Ints);
        Ints first = load_ints(from[0] + at);
        Ints second = load_ints(from[1] + at);
        if (folded) {
            first = V(add_epi16)(first, second);
            second = V(add_epi16)(load_ints(from[2] + at), load_ints(from[3] + at));
        }
        sums[2 * i] = add_products(sums[2 * i], V(unpacklo_epi16)(first, second), both);
        sums[2 * i + 1] = add_products(sums[2 * i + 1], V(unpackhi_epi16)(first, second), both);
    }
}

SPECIALISED uint8_t *store_block(const IntegerSum *sum, Ints sums[SUM_VECTORS], uint8_t *out)
{
    UNROLLED
    for (size_t i = 0; i < SUM_VECTORS; i++) {
        Ints value = sum->absolute ? V(abs_epi32)(sums[i]) : sums[i];
        sums[i] = V(srav_epi32)(V(add_epi32)(value, V(set1_epi32)(sum->offset)),
                                V(set1_epi32)(sum->shift));
    }
    UNROLLED
    for (size_t i = 0; i < SUM_VECTORS; i += 4) {
        Ints first = V(packs_epi32)(sums[i], sums[i + 1]);
        Ints second = V(packs_epi32)(sums[i + 2], sums[i + 3]);
        if (sum->to_bytes) {
            store_ints(out, pack_bytes(first, second));
            out += sizeof(Ints);
        } else {
            store_ints(out, first);
            store_ints(out + sizeof(Ints), second);
            out += 2 * sizeof(Ints);
        }
    }
    return out;
}

static void sum_i16(const IntegerSum *sum, Lines lines, Interval samples, void *out)
{
    const IntegerSum local = *sum;
    for (size_t x = samples.begin; x < samples.end; x += STEP) {
        Ints sums[SUM_VECTORS] = {0};
        const Tap *taps = local.taps;
        const int16_t *weights = local.weights;
        for (size_t k = 0; k < local.folded; k++, taps += 4, weights += 2)
            add_two(sums, true, lines, taps, weights, x * sizeof(int16_t));
        for (size_t k = 0; k < local.plain; k++, taps += 2, weights += 2)
            add_two(sums, false, lines, taps, weights, x * sizeof(int16_t));
        out = store_block(&local, sums, out);
    }
}

/* Where each tap is a run of its own, its product is rounded before it is added. */
SPECIALISED void add_taps(Floats sums[SUM_VECTORS], bool fuses, const FloatSum *sum, Interval taps,
                          Lines lines, size_t x)
{
    for (size_t k = taps.begin; k < taps.end; k++) {
        Tap tap = sum->taps[k];
        const float *values = (const float *)(lines[tap.line] + tap.offset) + x;
        Floats weight = V(set1_ps)(sum->weights[k]);
        UNROLLED
        for (size_t i = 0; i < SUM_VECTORS; i++) {
            Floats value = V(loadu_ps)(values + i * LANES);
            sums[i] = fuses ? V(fmadd_ps)(weight, value, sums[i])
                            : V(add_ps)(sums[i], V(mul_ps)(weight, value));
        }
    }
}

static void sum_f32(const FloatSum *sum, Lines lines, Interval samples, float *out)
{
    const FloatSum local = *sum;
    const bool is_column = local.run == 1 && !signbit(local.start);
    const size_t run = is_column ? local.count : local.run;
    for (size_t x = samples.begin; x < samples.end; x += STEP, out += STEP) {
        for (size_t first = 0; first < local.count; first += run) {
            Floats sums[SUM_VECTORS] = {0};
            Interval taps = {first, size_min(first + run, local.count)};
            if (is_column)
                add_taps(sums, false, &local, taps, lines, x);
            else
                add_taps(sums, true, &local, taps, lines, x);
            UNROLLED
            for (size_t i = 0; i < SUM_VECTORS; i++) {
                Floats total = first == 0 ? V(set1_ps)(local.start) : V(loadu_ps)(out + i * LANES);
                V(storeu_ps)(out + i * LANES, V(add_ps)(total, sums[i]));
            }
        }
    }
}

void FOR_THIS_SET(enter_sums)(Kernels *kernels)
{
    kernels->sum_i16 = sum_i16;
    kernels->sum_f32 = sum_f32;
}
