/* From a block's coefficients to its samples, with libjpeg-turbo's arithmetic. */
#pragma once

#include "core/jpeg_limits.h"
#include "cuda/jpeg/jpeg.cuh"

/* libjpeg-turbo's accurate inverse DCT of eight values `step` apart. */
template <int SHIFT>
__device__ void inverse_dct(int *values, int step)
{
    uint32_t in[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        in[i] = values[i * step];
    const uint32_t sum = (in[0] + in[4]) * 8192 + (1 << (SHIFT - 1));
    const uint32_t difference = (in[0] - in[4]) * 8192 + (1 << (SHIFT - 1));
    const uint32_t outer = in[2] * 10703 + in[6] * 4433, inner = in[2] * 4433 - in[6] * 10704;
    const uint32_t even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint32_t odd = odd_part(i, in[1], in[3], in[5], in[7]);
        values[i * step] = (int)(even[i] + odd) >> SHIFT;
        values[(7 - i) * step] = (int)(even[i] - odd) >> SHIFT;
    }
}

/* Of the block at `x`, `y` in blocks. Returns non-zero if a value is extreme. */
__device__ inline uint32_t store_block(int (&values)[BLOCK_SIZE], const Image &plane, int x, int y)
{
    uint32_t extreme = 0;
#pragma unroll
    for (int column = 0; column < 8; column++)
        inverse_dct<11>(values + column, 8);
#pragma unroll
    for (int row = 0; row < 8; row++) {
        int *line = values + 8 * row;
#pragma unroll
        for (int i = 0; i < 8; i++)
            extreme |= beyond(line[i], VALUE_LIMIT);
        inverse_dct<18>(line, 1);
        uint32_t words[2] = {};
#pragma unroll
        for (int i = 0; i < 8; i++) {
            extreme |= beyond(line[i], SAMPLE_LIMIT);
            words[i / 4] |= (uint32_t)clamp_u8(line[i] + 128) << i % 4 * 8;
        }
        if (8 * y + row < (int)plane.shape.height)
            reinterpret_cast<uint2 *>(row_of(plane, 8 * y + row))[x] =
                make_uint2(words[0], words[1]);
    }
    return extreme;
}
