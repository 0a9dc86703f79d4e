/* A vector of keys: integer samples, or floats as sample_key() orders them. */
#pragma once

#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

#ifdef __AVX2__
#include "cpu/kernels/x86/vector.h"

typedef Ints Keys;

SPECIALISED Keys pick(SampleType type, bool greater, Keys a, Keys b)
{
    if (type == SAMPLE_U8)
        return greater ? V(max_epu8)(a, b) : V(min_epu8)(a, b);
    if (type == SAMPLE_U16)
        return greater ? V(max_epu16)(a, b) : V(min_epu16)(a, b);
    return greater ? V(max_epu32)(a, b) : V(min_epu32)(a, b);
}
#elif defined(__ARM_FEATURE_DOTPROD)
#include <arm_neon.h>

typedef uint8x16_t Keys;

SPECIALISED Keys pick(SampleType type, bool greater, Keys a, Keys b)
{
    if (type == SAMPLE_U8)
        return greater ? vmaxq_u8(a, b) : vminq_u8(a, b);
    if (type == SAMPLE_U16)
        return (Keys)(greater ? vmaxq_u16((uint16x8_t)a, (uint16x8_t)b)
                              : vminq_u16((uint16x8_t)a, (uint16x8_t)b));
    return (Keys)(greater ? vmaxq_u32((uint32x4_t)a, (uint32x4_t)b)
                          : vminq_u32((uint32x4_t)a, (uint32x4_t)b));
}
#else
typedef uint8_t Keys __attribute__((vector_size(16)));
typedef uint16_t DeepKeys __attribute__((vector_size(16)));
typedef uint32_t FloatKeys __attribute__((vector_size(16)));

SPECIALISED Keys pick(SampleType type, bool greater, Keys a, Keys b)
{
    Keys above = type == SAMPLE_U8    ? (Keys)(a > b)
                 : type == SAMPLE_U16 ? (Keys)((DeepKeys)a > (DeepKeys)b)
                                      : (Keys)((FloatKeys)a > (FloatKeys)b);
    return (greater ? b : a) ^ ((a ^ b) & above);
}
#endif

static inline Keys load_keys(const uint8_t *from)
{
    Keys keys;
    memcpy(&keys, from, sizeof keys);
    return keys;
}

static inline void store_keys(uint8_t *to, Keys keys)
{
    memcpy(to, &keys, sizeof keys);
}
