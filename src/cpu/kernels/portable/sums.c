/* Weighted sums of lines in C, a block at a time, for the compiler to vectorise. */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

static const int16_t *integers_at(Lines lines, Tap tap, size_t x)
{
    return (const int16_t *)(lines[tap.line] + tap.offset) + x;
}

/* Unsigned, as whatever lies beyond the end of a row may overflow. */
static void add_integers(const IntegerSum *sum, Lines lines, size_t x, uint32_t *restrict sums)
{
    const Tap *tap = sum->taps;
    for (size_t k = 0; k < 2 * sum->folded; k++) {
        const int16_t *one = integers_at(lines, *tap++, x);
        const int16_t *other = integers_at(lines, *tap++, x);
        for (size_t i = 0; i < BLOCK; i++)
            sums[i] += (uint32_t)(sum->weights[k] * (int16_t)(one[i] + other[i]));
    }
    for (size_t k = 2 * sum->folded; k < 2 * (sum->folded + sum->plain); k++) {
        const int16_t *values = integers_at(lines, *tap++, x);
        for (size_t i = 0; i < BLOCK; i++)
            sums[i] += (uint32_t)(sum->weights[k] * values[i]);
    }
}

static void sum_i16(const IntegerSum *sum, Lines lines, Interval samples, void *out)
{
    for (size_t done = 0; samples.begin + done < samples.end; done += BLOCK) {
        uint32_t sums[BLOCK] = {0};
        add_integers(sum, lines, samples.begin + done, sums);
        int32_t results[BLOCK];
        for (size_t i = 0; i < BLOCK; i++) {
            uint32_t value = sum->absolute && (int32_t)sums[i] < 0 ? -sums[i] : sums[i];
            results[i] = (int32_t)(value + (uint32_t)sum->offset) >> sum->shift;
        }
        if (sum->to_bytes)
            for (size_t i = 0; i < BLOCK; i++)
                ((uint8_t *)out)[done + i] = clamp_u8(results[i]);
        else
            for (size_t i = 0; i < BLOCK; i++)
                ((int16_t *)out)[done + i] = (int16_t)results[i];
    }
}

static void sum_f32(const FloatSum *sum, Lines lines, Interval samples, float *restrict out)
{
    for (size_t x = samples.begin; x < samples.end; x += BLOCK, out += BLOCK) {
        for (size_t i = 0; i < BLOCK; i++)
            out[i] = sum->start;
        for (size_t first = 0; first < sum->count; first += sum->run) {
            float sums[BLOCK] = {0};
            for (size_t k = first; k < size_min(first + sum->run, sum->count); k++) {
                Tap tap = sum->taps[k];
                const float *values = (const float *)(lines[tap.line] + tap.offset) + x;
                for (size_t i = 0; i < BLOCK; i++)
                    sums[i] = fmaf(sum->weights[k], values[i], sums[i]);
            }
            for (size_t i = 0; i < BLOCK; i++)
                out[i] += sums[i];
        }
    }
}

void enter_sums_portable(Kernels *kernels)
{
    kernels->sum_i16 = sum_i16;
    kernels->sum_f32 = sum_f32;
}
