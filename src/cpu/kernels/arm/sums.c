/* Weighted sums of lines. Half of the registers hold the sums of one step. */
#include "cpu/kernels/arm/vector.h"

enum { SUM_VECTORS = 16, STEP = SUM_VECTORS * LANES };

static inline const void *values_of(Lines lines, Tap tap, size_t offset)
{
    return lines[tap.line] + tap.offset + offset;
}

SPECIALISED void add_tap(int32x4_t sums[SUM_VECTORS], const int16_t *values, const int16_t *twins,
                         bool is_folded, int16_t weight)
{
    UNROLLED
    for (size_t i = 0; i < SUM_VECTORS / 2; i++) {
        int16x8_t eight = vld1q_s16(values + 8 * i);
        if (is_folded)
            eight = (int16x8_t)((uint16x8_t)eight + (uint16x8_t)vld1q_s16(twins + 8 * i));
        sums[2 * i] = vmlal_n_s16(sums[2 * i], vget_low_s16(eight), weight);
        sums[2 * i + 1] = vmlal_high_n_s16(sums[2 * i + 1], eight, weight);
    }
}

static void sum_i16(const IntegerSum *sum, Lines lines, Interval samples, void *out)
{
    const IntegerSum local = *sum;
    for (size_t done = 0; samples.begin + done < samples.end; done += STEP) {
        size_t offset = (samples.begin + done) * sizeof(int16_t);
        int32x4_t sums[SUM_VECTORS] = {0};
        const Tap *tap = local.taps;
        const int16_t *weight = local.weights;
        for (size_t k = 0; k < 2 * local.folded; k++, tap += 2)
            add_tap(sums, values_of(lines, tap[0], offset), values_of(lines, tap[1], offset), true,
                    *weight++);
        for (size_t k = 0; k < 2 * local.plain; k++, tap++)
            add_tap(sums, values_of(lines, *tap, offset), NULL, false, *weight++);
        UNROLLED_FAR
        for (size_t i = 0; i < SUM_VECTORS; i++) {
            uint32x4_t value = (uint32x4_t)(local.absolute ? vabsq_s32(sums[i]) : sums[i]);
            sums[i] =
                vshlq_s32((int32x4_t)(value + (uint32_t)local.offset), vdupq_n_s32(-local.shift));
        }
        UNROLLED
        for (size_t i = 0; i < SUM_VECTORS; i += 4) {
            size_t at = done + i * LANES;
            if (local.to_bytes) {
                vst1q_u8((uint8_t *)out + at, clamp_to_bytes(sums + i));
            } else {
                vst1q_s16((int16_t *)out + at, vmovn_high_s32(vmovn_s32(sums[i]), sums[i + 1]));
                vst1q_s16((int16_t *)out + at + 8,
                          vmovn_high_s32(vmovn_s32(sums[i + 2]), sums[i + 3]));
            }
        }
    }
}

static void sum_f32(const FloatSum *sum, Lines lines, Interval samples, float *out)
{
    const FloatSum local = *sum;
    for (size_t x = samples.begin; x < samples.end; x += STEP, out += STEP) {
        UNROLLED_FAR
        for (size_t i = 0; i < SUM_VECTORS; i++)
            vst1q_f32(out + i * LANES, vdupq_n_f32(local.start));
        for (size_t k = 0; k < local.count;) {
            float32x4_t sums[SUM_VECTORS] = {0};
            for (size_t end = size_min(k + local.run, local.count); k < end; k++) {
                const float *values = values_of(lines, local.taps[k], x * sizeof(float));
                UNROLLED_FAR
                for (size_t i = 0; i < SUM_VECTORS; i++)
                    sums[i] = vfmaq_n_f32(sums[i], vld1q_f32(values + i * LANES), local.weights[k]);
            }
            UNROLLED_FAR
            for (size_t i = 0; i < SUM_VECTORS; i++)
                vst1q_f32(out + i * LANES, vld1q_f32(out + i * LANES) + sums[i]);
        }
    }
}

void enter_sums_neon(Kernels *kernels)
{
    kernels->sum_i16 = sum_i16;
    kernels->sum_f32 = sum_f32;
}
