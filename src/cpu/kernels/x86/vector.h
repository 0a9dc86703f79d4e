/* What differs between AVX2 and AVX-512, so that each kernel is written once for both. */
#pragma once

#include <immintrin.h>
#include <string.h>

#include "cpu/kernels/sets.h"

/* A vector is made of parts of 16 bytes, and most shuffles stay within each part. */
#ifdef __AVX512BW__
typedef __m512i Ints;
typedef __m512 Floats;
#define V(name) _mm512_##name
#define V_WHOLE(name) _mm512_##name##_si512
#else
typedef __m256i Ints;
typedef __m256 Floats;
#define V(name) _mm256_##name
#define V_WHOLE(name) _mm256_##name##_si256
#endif

enum { LANES = sizeof(Ints) / 4, PARTS = sizeof(Ints) / 16 };

static inline Ints load_ints(const void *from)
{
    return V_WHOLE(loadu)(from);
}

static inline void store_ints(void *to, Ints value)
{
    V_WHOLE(storeu)(to, value);
}

static inline Ints repeat_32_bits(const void *from)
{
    int32_t bits = 0;
    memcpy(&bits, from, sizeof bits);
    return V(set1_epi32)(bits);
}

static inline __m128i load_part(const void *from)
{
    return _mm_loadu_si128(from);
}

static inline void store_part(void *to, __m128i part)
{
    _mm_storeu_si128(to, part);
}

#ifdef __AVX512BW__

static inline Ints repeat_part(__m128i part)
{
    return _mm512_broadcast_i32x4(part);
}

/* Part p comes from, or goes to, rows[4 * p]. */
static inline Ints load_parts(Lines rows, size_t offset)
{
    Ints parts = _mm512_castsi128_si512(load_part(rows[0] + offset));
    parts = _mm512_inserti32x4(parts, load_part(rows[4] + offset), 1);
    parts = _mm512_inserti32x4(parts, load_part(rows[8] + offset), 2);
    return _mm512_inserti32x4(parts, load_part(rows[12] + offset), 3);
}

static inline void store_parts(uint8_t *const *rows, size_t offset, Ints parts)
{
    store_part(rows[0] + offset, _mm512_castsi512_si128(parts));
    store_part(rows[4] + offset, _mm512_extracti32x4_epi32(parts, 1));
    store_part(rows[8] + offset, _mm512_extracti32x4_epi32(parts, 2));
    store_part(rows[12] + offset, _mm512_extracti32x4_epi32(parts, 3));
}

static inline Ints pick_lanes(Ints from, Ints indices)
{
    return _mm512_permutexvar_epi32(indices, from);
}

/* To each lane of `sums`, adds the two products of the 16-bit numbers in that lane. */
static inline Ints add_products(Ints sums, Ints values, Ints weights)
{
    return _mm512_dpwssd_epi32(sums, values, weights);
}

/* Clamps two vectors of 16-bit numbers to bytes, in their order. */
static inline Ints pack_bytes(Ints first, Ints second)
{
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                    _mm512_packus_epi16(first, second));
}

static inline Floats join_parts(const __m128 *parts)
{
    __m512 low = _mm512_castps256_ps512(_mm256_set_m128(parts[1], parts[0]));
    return _mm512_insertf32x8(low, _mm256_set_m128(parts[3], parts[2]), 1);
}

/* a > b ? yes : no */
static inline Floats where_above(Floats a, Floats b, Floats yes, Floats no)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), no, yes);
}

#else

static inline Ints repeat_part(__m128i part)
{
    return _mm256_broadcastsi128_si256(part);
}

static inline Ints load_parts(Lines rows, size_t offset)
{
    return _mm256_set_m128i(load_part(rows[4] + offset), load_part(rows[0] + offset));
}

static inline void store_parts(uint8_t *const *rows, size_t offset, Ints parts)
{
    store_part(rows[0] + offset, _mm256_castsi256_si128(parts));
    store_part(rows[4] + offset, _mm256_extracti128_si256(parts, 1));
}

static inline Ints pick_lanes(Ints from, Ints indices)
{
    return _mm256_permutevar8x32_epi32(from, indices);
}

static inline Ints add_products(Ints sums, Ints values, Ints weights)
{
    return _mm256_add_epi32(sums, _mm256_madd_epi16(values, weights));
}

static inline Ints pack_bytes(Ints first, Ints second)
{
    return _mm256_permute4x64_epi64(_mm256_packus_epi16(first, second), 0xd8);
}

static inline Floats join_parts(const __m128 *parts)
{
    return _mm256_set_m128(parts[1], parts[0]);
}

static inline Floats where_above(Floats a, Floats b, Floats yes, Floats no)
{
    return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(a, b, _CMP_GT_OQ));
}

#endif

/* Each part of the result has that part's four lanes of each of the four. */
static inline Ints clamp_to_bytes(const Ints v[4])
{
    return V(packus_epi16)(V(packs_epi32)(v[0], v[1]), V(packs_epi32)(v[2], v[3]));
}

/* Transposes the 4x4 lanes of each part. */
static inline void transpose_parts(Ints v[4])
{
    Ints low01 = V(unpacklo_epi32)(v[0], v[1]);
    Ints high01 = V(unpackhi_epi32)(v[0], v[1]);
    Ints low23 = V(unpacklo_epi32)(v[2], v[3]);
    Ints high23 = V(unpackhi_epi32)(v[2], v[3]);
    v[0] = V(unpacklo_epi64)(low01, low23);
    v[1] = V(unpackhi_epi64)(low01, low23);
    v[2] = V(unpacklo_epi64)(high01, high23);
    v[3] = V(unpackhi_epi64)(high01, high23);
}

/* Lane r of columns[k] is the k-th 4 of 16 bytes from rows[r], which are first put in `order`. */
SPECIALISED void load_columns(Lines rows, size_t offset, const Ints *order, Ints columns[4])
{
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        columns[i] = load_parts(rows + i, offset);
        if (order)
            columns[i] = V(shuffle_epi8)(columns[i], *order);
    }
    transpose_parts(columns);
}

SPECIALISED void store_columns(uint8_t *const *rows, size_t offset, Ints columns[4])
{
    transpose_parts(columns);
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        store_parts(rows + i, offset, columns[i]);
}
