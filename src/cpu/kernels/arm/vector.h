/* What the NEON kernels share. */
#pragma once

#include <arm_neon.h>
#include <string.h>

#include "cpu/kernels/sets.h"

enum { LANES = 4 };

static inline void transpose_lanes(uint32x4_t v[LANES])
{
    uint64x2_t even01 = (uint64x2_t)vtrn1q_u32(v[0], v[1]);
    uint64x2_t odd01 = (uint64x2_t)vtrn2q_u32(v[0], v[1]);
    uint64x2_t even23 = (uint64x2_t)vtrn1q_u32(v[2], v[3]);
    uint64x2_t odd23 = (uint64x2_t)vtrn2q_u32(v[2], v[3]);
    v[0] = (uint32x4_t)vtrn1q_u64(even01, even23);
    v[1] = (uint32x4_t)vtrn1q_u64(odd01, odd23);
    v[2] = (uint32x4_t)vtrn2q_u64(even01, even23);
    v[3] = (uint32x4_t)vtrn2q_u64(odd01, odd23);
}

/* Lane r of columns[k] is the k-th 4 of 16 bytes from rows[r], which are first put in `order`. */
SPECIALISED void load_columns(Lines rows, size_t offset, const uint8x16_t *order,
                              uint32x4_t columns[LANES])
{
    UNROLLED
    for (size_t i = 0; i < LANES; i++) {
        uint8x16_t bytes = vld1q_u8(rows[i] + offset);
        columns[i] = (uint32x4_t)(order ? vqtbl1q_u8(bytes, *order) : bytes);
    }
    transpose_lanes(columns);
}

static inline uint8x16_t clamp_to_bytes(const int32x4_t v[4])
{
    return vqmovun_high_s16(vqmovun_s16(vqmovn_high_s32(vqmovn_s32(v[0]), v[1])),
                            vqmovn_high_s32(vqmovn_s32(v[2]), v[3]));
}
