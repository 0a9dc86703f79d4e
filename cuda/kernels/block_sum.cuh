/* Sums over the threads of a block, whose size is a multiple of a warp's. */
#pragma once

#include "cuda/kernels/launch.cuh"

struct BlockSum {
    uint32_t through; /* of the threads up to and with this one */
    uint32_t total;
};

/* All threads call it. `warp_sums` is shared memory, with a word for each warp. */
__device__ inline BlockSum block_sum(uint32_t *warp_sums, uint32_t own)
{
    const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
#pragma unroll
    for (unsigned reach = 1; reach < WARP; reach *= 2) {
        const uint32_t before = __shfl_up_sync(~0U, own, reach);
        own += lane >= reach ? before : 0;
    }
    if (lane == WARP - 1)
        warp_sums[warp] = own;
    __syncthreads();
    BlockSum sum = {own, 0};
    for (unsigned i = 0; i < blockDim.x / WARP; i++) {
        sum.through += i < warp ? warp_sums[i] : 0;
        sum.total += warp_sums[i];
    }
    __syncthreads();
    return sum;
}
