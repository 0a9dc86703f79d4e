/* The arithmetic on single samples that C and CUDA code share, so that their results are equal. */
#pragma once

#include <math.h>
#include <string.h>

#include "core/pass.h"

#ifdef __CUDACC__
#define PIXEL_MATH static inline __host__ __device__
#else
#define PIXEL_MATH static inline
#endif

/* The index that stands for `index` on an axis of `size`; -1 where the value is zero. */
PIXEL_MATH int border_index(int index, int size, Border border)
{
    if (index >= 0 && index < size)
        return index;
    if (border == BORDER_ZERO)
        return -1;
    if (border == BORDER_REPLICATE || size == 1)
        return index < 0 ? 0 : size - 1;
    int period = border == BORDER_WRAP ? size : border == BORDER_REFLECT ? 2 * size : 2 * size - 2;
    int phase = index % period;
    if (phase < 0)
        phase += period;
    if (phase < size)
        return phase;
    return border == BORDER_REFLECT ? period - 1 - phase : period - phase;
}

PIXEL_MATH uint8_t clamp_u8(int32_t value)
{
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

/* NaN becomes 0. */
PIXEL_MATH uint32_t round_clamped(float value, float white)
{
    float positive = value > 0.0F ? value : 0.0F;
    return (uint32_t)(int32_t)((positive < white ? positive : white) + 0.5F);
}

PIXEL_MATH uint8_t store_u8(float value)
{
    return (uint8_t)round_clamped(value, 255.0F);
}

PIXEL_MATH uint16_t store_u16(float value)
{
    return (uint16_t)round_clamped(value, 65535.0F);
}

/* Processors disagree on which NaN an operation yields, so only one is ever stored. */
PIXEL_MATH float store_f32(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if ((bits & 0x7fffffffU) > 0x7f800000U)
        bits = 0x7fc00000U;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

PIXEL_MATH uint8_t resample_round(int32_t sum)
{
    return clamp_u8((sum + (1 << (RESAMPLE_SHIFT - 1))) >> RESAMPLE_SHIFT);
}

PIXEL_MATH uint8_t lerp_rows(int32_t upper, int32_t lower, const LerpTap *y)
{
    int32_t sum = ((y->weight[0] * (upper >> 4)) >> 16) + ((y->weight[1] * (lower >> 4)) >> 16);
    return clamp_u8((sum + 2) >> 2);
}

/* At most 255 << BLUR_EXTRA_BITS, so two of them add up within 15 bits. */
PIXEL_MATH uint16_t blur_round_x(int32_t sum, int shift)
{
    return (uint16_t)((sum + (1 << (shift - BLUR_EXTRA_BITS - 1))) >> (shift - BLUR_EXTRA_BITS));
}

PIXEL_MATH uint8_t blur_round_y(int32_t sum, int shift)
{
    return (uint8_t)((sum + (1 << (shift + BLUR_EXTRA_BITS - 1))) >> (shift + BLUR_EXTRA_BITS));
}

PIXEL_MATH uint8_t dense_round(int32_t sum, const DensePass *dense)
{
    return clamp_u8(((dense->absolute && sum < 0 ? -sum : sum) + dense->offset) >> dense->shift);
}

PIXEL_MATH float unweight(float weighted_colour, float alpha)
{
    return alpha > 0.0F ? weighted_colour / alpha : 0.0F;
}

PIXEL_MATH float sharpen(float original, float blurred, float amount)
{
    return fmaf(amount, original - blurred, original);
}

PIXEL_MATH float magnitude(float first, float second)
{
    return sqrtf(fmaf(second, second, first * first));
}

PIXEL_MATH float dense_finish(float colour, const DensePass *dense)
{
    float scaled = colour * dense->gain;
    return (dense->absolute ? fabsf(scaled) : scaled) + dense->bias;
}

/* The table has equal steps within each power of two; its last segment runs on for ever. */
PIXEL_MATH float curve_apply(const Curve *curve, float value)
{
    if (!(value > curve->knee))
        return value * curve->slope;
    const int fraction_bits = 23 - CURVE_SEGMENT_BITS;
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits -= (uint32_t)(127 + CURVE_FIRST_EXPONENT) << 23;
    uint32_t segment = bits >> fraction_bits;
    if (segment >= CURVE_SEGMENTS)
        segment = CURVE_SEGMENTS - 1;
    float along = (float)(bits - (segment << fraction_bits)) / (float)(1 << fraction_bits);
    float start = curve->table[segment];
    return fmaf(along, curve->table[segment + 1] - start, start);
}

PIXEL_MATH float depth_convert(const DepthPass *depth, float sample, bool is_alpha)
{
    float value = sample / depth->in_white;
    if (depth->curve.table && !is_alpha)
        value = curve_apply(&depth->curve, value);
    return value * depth->out_white;
}

PIXEL_MATH uint32_t flatten_integer(uint32_t colour, uint32_t alpha, uint32_t background,
                                    uint32_t white)
{
    return (colour * alpha + background * (white - alpha) + white / 2) / white;
}

/* Ends in store_f32(), as does luma_float(). */
PIXEL_MATH float flatten_float(float colour, float alpha, float background, float white)
{
    float cover = alpha / white;
    return store_f32(fmaf(colour, cover, background * (1.0F - cover)));
}

/* BT.601, with Pillow's integers. */
PIXEL_MATH uint32_t luma_integer(uint32_t red, uint32_t green, uint32_t blue)
{
    return (red * 19595 + green * 38470 + blue * 7471 + 32768) >> 16;
}

PIXEL_MATH float luma_float(float red, float green, float blue)
{
    return store_f32(fmaf(0.299F, red - green, fmaf(0.114F, blue - green, green)));
}
