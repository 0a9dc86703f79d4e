/* What the JPEG decoder and encoder share. */
#pragma once

#include "cuda/jpeg/kernels.h"
#include "cuda/kernels/launch.cuh"

constexpr int BLOCK_SIZE = 64;

/* Where (row, column) comes in the zigzag order. */
__host__ __device__ constexpr int zigzag_rank(int row, int column)
{
    const bool mirrored = row + column > 7;
    const int diagonal = mirrored ? 14 - row - column : row + column;
    const int along = diagonal % 2 ? row : column;
    const int rank = diagonal * (diagonal + 1) / 2 + (mirrored ? 7 - along : along);
    return mirrored ? BLOCK_SIZE - 1 - rank : rank;
}

/* Luma's blocks come first in an MCU, then one of each chroma. */
__device__ inline int component_of(int block_in_mcu, Subsampling subsampling)
{
    return max(block_in_mcu + 1 - subsampling.x * subsampling.y, 0);
}

/* In blocks of its component's plane. */
struct BlockSpot {
    int component, x, y;
};

template <typename Job>
__device__ BlockSpot locate_block(const Job &job, int block)
{
    const int mcu = block / job.mcu_blocks, in_mcu = block % job.mcu_blocks;
    const Subsampling luma = job.subsampling;
    const int x = mcu % job.mcu_columns, y = mcu / job.mcu_columns;
    if (int component = component_of(in_mcu, luma))
        return {component, x, y};
    return {0, x * luma.x + in_mcu % luma.x, y * luma.y + in_mcu / luma.x};
}

/*
 * The odd half of libjpeg-turbo's accurate DCT, alike in both directions. Its butterflies are
 * multiplied out here, which in integers changes nothing; hence the weights that differ by one.
 */
template <typename Value>
__device__ Value odd_part(int i, Value a, Value b, Value c, Value d)
{
    constexpr int WEIGHTS[4][4] = {{11363, 9633, 6437, 2260},
                                   {9633, -2259, -11362, -6436},
                                   {6437, -11362, 2261, 9633},
                                   {2260, -6436, 9633, -11363}};
    return a * WEIGHTS[i][0] + b * WEIGHTS[i][1] + c * WEIGHTS[i][2] + d * WEIGHTS[i][3];
}
