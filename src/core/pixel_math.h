/* The arithmetic on single samples that C and CUDA code share, so that their results are equal. */
#pragma once

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/pass.h"
#include "core/shared_code.h"

/* The index that stands for `index` on an axis of `size`; -1 where the value is zero. */
SHARED_CODE int border_index(int index, int size, Border border)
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

SHARED_CODE uint8_t clamp_u8(int32_t value)
{
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

/* NaN becomes 0. */
SHARED_CODE uint32_t round_clamped(float value, float white)
{
    float positive = value > 0.0F ? value : 0.0F;
    return (uint32_t)(int32_t)((positive < white ? positive : white) + 0.5F);
}

SHARED_CODE uint8_t store_u8(float value)
{
    return (uint8_t)round_clamped(value, 255.0F);
}

SHARED_CODE uint16_t store_u16(float value)
{
    return (uint16_t)round_clamped(value, 65535.0F);
}

SHARED_CODE uint32_t float_bits(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SHARED_CODE float float_of_bits(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Processors disagree on which NaN an operation yields, so only one is ever stored. */
SHARED_CODE float store_f32(float value)
{
    uint32_t bits = float_bits(value);
    return float_of_bits((bits & 0x7fffffffU) > 0x7f800000U ? 0x7fc00000U : bits);
}

SHARED_CODE float sample_at(const void *row, SampleType type, size_t index)
{
    if (type == SAMPLE_U8)
        return ((const uint8_t *)row)[index];
    if (type == SAMPLE_U16)
        return ((const uint16_t *)row)[index];
    return ((const float *)row)[index];
}

SHARED_CODE void store_at(void *row, SampleType type, size_t index, float value)
{
    if (type == SAMPLE_U8)
        ((uint8_t *)row)[index] = store_u8(value);
    else if (type == SAMPLE_U16)
        ((uint16_t *)row)[index] = store_u16(value);
    else
        ((float *)row)[index] = store_f32(value);
}

SHARED_CODE uint8_t resample_round(int32_t sum)
{
    return clamp_u8((sum + (1 << (RESAMPLE_SHIFT - 1))) >> RESAMPLE_SHIFT);
}

SHARED_CODE uint8_t lerp_rows(int32_t upper, int32_t lower, const LerpTap *y)
{
    int32_t sum = ((y->weight[0] * (upper >> 4)) >> 16) + ((y->weight[1] * (lower >> 4)) >> 16);
    return clamp_u8((sum + 2) >> 2);
}

/* At most 255 << BLUR_EXTRA_BITS, so two of them add up within 15 bits. */
SHARED_CODE uint16_t blur_round_x(int32_t sum, int shift)
{
    return (uint16_t)((sum + (1 << (shift - BLUR_EXTRA_BITS - 1))) >> (shift - BLUR_EXTRA_BITS));
}

SHARED_CODE uint8_t blur_round_y(int32_t sum, int shift)
{
    return (uint8_t)((sum + (1 << (shift + BLUR_EXTRA_BITS - 1))) >> (shift + BLUR_EXTRA_BITS));
}

SHARED_CODE uint32_t box_area(const BoxPass *box)
{
    return (uint32_t)box->around.width * (uint32_t)box->around.height;
}

SHARED_CODE uint16_t box_mean(uint64_t sum, uint64_t weight)
{
    return (uint16_t)(weight ? (sum + weight / 2) / weight : 0);
}

SHARED_CODE uint8_t dense_round(int32_t sum, const DensePass *dense)
{
    return clamp_u8(((dense->absolute && sum < 0 ? -sum : sum) + dense->offset) >> dense->shift);
}

SHARED_CODE float unweight(float weighted_colour, float alpha)
{
    return alpha > 0.0F ? weighted_colour / alpha : 0.0F;
}

SHARED_CODE float sharpen(float original, float blurred, float amount)
{
    return fmaf(amount, original - blurred, original);
}

SHARED_CODE float magnitude(float first, float second)
{
    return sqrtf(fmaf(second, second, first * first));
}

SHARED_CODE float dense_finish(float colour, const DensePass *dense)
{
    float scaled = colour * dense->gain;
    return (dense->absolute ? fabsf(scaled) : scaled) + dense->bias;
}

/* `other` is the sum of alpha if colour is `weighted`, else that of the second kernel, if any. */
SHARED_CODE float precise_finish(double sum, double other, bool weighted, const DensePass *dense)
{
    if (weighted)
        sum = other > 0 ? sum / other : 0;
    else if (dense->precise_second)
        sum = sqrt(fma(other, other, sum * sum));
    sum *= dense->precise_gain;
    return (float)((dense->absolute ? fabs(sum) : sum) + dense->precise_bias);
}

/* The table has equal steps within each power of two; its last segment runs on for ever. */
SHARED_CODE float curve_apply(const Curve *curve, float value)
{
    if (!(value > curve->knee))
        return value * curve->slope;
    const int fraction_bits = 23 - CURVE_SEGMENT_BITS;
    uint32_t bits = float_bits(value) - ((uint32_t)(127 + CURVE_FIRST_EXPONENT) << 23);
    uint32_t segment = bits >> fraction_bits;
    if (segment >= CURVE_SEGMENTS)
        segment = CURVE_SEGMENTS - 1;
    float along = (float)(bits - (segment << fraction_bits)) / (float)(1 << fraction_bits);
    float start = curve->table[segment];
    return fmaf(along, curve->table[segment + 1] - start, start);
}

SHARED_CODE float depth_convert(const DepthPass *depth, float sample, bool is_alpha)
{
    float value = sample / depth->in_white;
    if (depth->curve.table && !is_alpha)
        value = curve_apply(&depth->curve, value);
    return value * depth->out_white;
}

SHARED_CODE uint32_t flatten_integer(uint32_t colour, uint32_t alpha, uint32_t background,
                                     uint32_t white)
{
    return (colour * alpha + background * (white - alpha) + white / 2) / white;
}

/* Ends in store_f32(), as does luma_float(). */
SHARED_CODE float flatten_float(float colour, float alpha, float background, float white)
{
    float cover = alpha / white;
    return store_f32(fmaf(colour, cover, background * (1.0F - cover)));
}

/* BT.601, with Pillow's integers. */
SHARED_CODE uint32_t luma_integer(uint32_t red, uint32_t green, uint32_t blue)
{
    return (red * 19595 + green * 38470 + blue * 7471 + 32768) >> 16;
}

SHARED_CODE float luma_float(float red, float green, float blue)
{
    return store_f32(fmaf(0.299F, red - green, fmaf(0.114F, blue - green, green)));
}

/* Orders all floats: -0 comes before +0, and NaN after infinity. An integer is its own key. */
SHARED_CODE uint32_t sample_key(float value)
{
    uint32_t bits = float_bits(store_f32(value));
    return bits >> 31 ? ~bits : bits | 0x80000000U;
}

SHARED_CODE float sample_of_key(uint32_t key)
{
    return float_of_bits(key >> 31 ? key & 0x7fffffffU : ~key);
}

/* The greatest dx with dx * dx + dy * dy <= radius * radius. */
SHARED_CODE int disk_reach(int radius, int dy)
{
    return (int)sqrtf((float)(radius * radius - dy * dy));
}

/* For exponents from -125 to 127, within 3e-7. Unlike exp2f(), it is the same on every device. */
SHARED_CODE float power_of_two(float exponent)
{
    const float rounder = 12582912.0F; /* adding it leaves the nearest integer in the low bits */
    float rounded = exponent + rounder;
    float rest = exponent - (rounded - rounder);
    float power = fmaf(0.00132647273F, rest, 0.00967151299F);
    power =
        fmaf(fmaf(fmaf(fmaf(power, rest, 0.0555073358F), rest, 0.240222424F), rest, 0.693147004F),
             rest, 1.0F);
    return float_of_bits(float_bits(power) + (float_bits(rounded) << 23));
}

/* The base 2 logarithm of a positive, normal float, by the series of atanh. */
SHARED_CODE float logarithm(float value)
{
    int32_t octave = (int32_t)(float_bits(value) - float_bits(0.70710678F)) >> 23;
    float near_one = float_of_bits(float_bits(value) - ((uint32_t)octave << 23));
    float ratio = (near_one - 1.0F) / (near_one + 1.0F);
    float square = ratio * ratio;
    float series = fmaf(fmaf(fmaf(1.0F / 7, square, 0.2F), square, 1.0F / 3), square, 1.0F);
    return fmaf(ratio * series, 2.88539008F, (float)octave);
}

SHARED_CODE float range_square(float distance, float range_scale)
{
    float scaled = distance * range_scale;
    return scaled * scaled;
}

/* It ends at 2^-60, so that no product of weights is denormal and slow. NaN gives 0. */
SHARED_CODE float range_falloff(float square)
{
    return square < 60.0F ? power_of_two(-square) : 0.0F;
}

SHARED_CODE float range_weight(float distance, float range_scale)
{
    return range_falloff(range_square(distance, range_scale));
}

SHARED_CODE int64_t rotate_position(const RotateAxis *axis, int64_t x, int64_t y)
{
    return axis->origin + x * axis->per_x + y * axis->per_y;
}

SHARED_CODE int rotate_first(int64_t position, int taps)
{
    return (int)(position >> 32) - (taps == 4);
}

SHARED_CODE uint32_t rotate_phase(int64_t position)
{
    return (uint32_t)position >> (32 - ROTATE_PHASE_BITS);
}

/* For 2 taps a straight line, and for 4 Keys' cubic with a = -0.5. */
SHARED_CODE void rotate_weights(int64_t position, int taps, float *weights)
{
    float t = (float)(int32_t)((uint32_t)position >> 8) * (1.0F / 16777216);
    if (taps == 2) {
        weights[0] = 1.0F - t;
        weights[1] = t;
        return;
    }
    weights[0] = fmaf(fmaf(-0.5F, t, 1.0F), t, -0.5F) * t;
    weights[1] = fmaf(fmaf(1.5F, t, -2.5F), t * t, 1.0F);
    weights[2] = fmaf(fmaf(-1.5F, t, 2.0F), t, 0.5F) * t;
    weights[3] = fmaf(0.5F, t, -0.5F) * (t * t);
}

/* Keeps 6 fractional bits, and fits 16. */
SHARED_CODE int32_t rotate_round_x(int32_t sum)
{
    return (sum + 128) >> 8;
}

SHARED_CODE uint8_t rotate_round_y(int32_t sum)
{
    return clamp_u8((sum + (1 << 19)) >> 20);
}

/* Floats are not clamped, so the power keeps the sign of a value below black. */
SHARED_CODE float tone_apply(const ToneMap *map, float value)
{
    if (map->thresholds)
        return value > map->black ? map->white : 0.0F;
    float level = (value - map->black) / map->range;
    float size = fabsf(level);
    if (map->exponent != 1.0F && size >= FLT_MIN && size <= FLT_MAX) {
        float exponent = logarithm(size) * map->exponent;
        exponent = exponent < -125.0F ? -125.0F : exponent > 127.0F ? 127.0F : exponent;
        level = copysignf(power_of_two(exponent), level);
    }
    return fmaf(level, map->white, 0.0F);
}

/* Porter and Duff's "over" on straight alpha: first the part of the lower alpha that shows. */
SHARED_CODE float over_showing(float upper_alpha, float lower_alpha, float white)
{
    return lower_alpha * (1.0F - upper_alpha / white);
}

SHARED_CODE float over_alpha(float upper_alpha, float showing)
{
    return upper_alpha + showing;
}

SHARED_CODE float over_colour(float upper, float upper_alpha, float lower, float showing)
{
    return fmaf(upper, upper_alpha, lower * showing) / over_alpha(upper_alpha, showing);
}

/* The colour of an invisible pixel is not compared, and NaN is like NaN alone. */
SHARED_CODE bool differs(const float *pixel, const float *corner, int channels, float tolerance)
{
    int last = channels - 1;
    bool invisible = channels % 2 == 0 && !(pixel[last] > 0.0F && corner[last] > 0.0F);
    bool found = false;
    for (int c = 0; c < channels; c++)
        if (c == last || !invisible)
            found |= fabsf(pixel[c] - corner[c]) > tolerance ||
                     (pixel[c] != pixel[c]) != (corner[c] != corner[c]);
    return found;
}
