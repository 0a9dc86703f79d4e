/*
 * 8-bit dense convolutions on tensor cores. Each row of the kernel is a banded matrix over the
 * bytes of an image row, whatever their channels, and the rows' products add up in the same sums.
 */
#include "cuda/kernels/stage.cuh"

namespace
{

constexpr int WARPS = 4;
constexpr int WARP_TILES = 4;
constexpr int WARP_BYTES = WARP_TILES * TENSOR_TILE;
constexpr int TILE_BYTES = WARPS * WARP_BYTES;
constexpr int TILE_HEIGHT = 64;
/* This and the stage's pitch are odd multiples of 16 bytes, which avoids bank conflicts. */
constexpr int RESULT_PITCH = WARP_BYTES + 16;

__host__ __device__ Stage stage_of(const TensorDense &job, int left)
{
    int start = job.first & ~15;
    int end = TILE_BYTES - TENSOR_TILE + job.first + job.steps * TENSOR_STEP;
    int bytes = (end - start + 15) & ~15;
    return {left + start, bytes, bytes | 16, job.dense.border};
}

__host__ __device__ int staged_bytes(const TensorDense &job)
{
    return (TILE_HEIGHT + job.dense.height - 1) * stage_of(job, 0).pitch;
}

/* A warp makes TENSOR_TILE rows of WARP_BYTES in `results`; `own` is this lane's first input. */
template <int LIMBS>
__device__ void convolve(const TensorDense &job, const uint8_t *own, int pitch, uint8_t *results)
{
    const int lane = threadIdx.x % WARP;
    int sums[WARP_TILES][2][LIMBS][4] = {};
    const uint4 *fragments = reinterpret_cast<const uint4 *>(job.fragments) + lane;
    for (int row = 0; row < job.dense.height; row++, own += pitch) {
#pragma unroll 1
        for (int step = 0; step < job.steps; step++, fragments += LIMBS * WARP) {
            /* A tile's step shares half of its bytes with that of the next tile. */
            uint32_t upper[WARP_TILES + 1], lower[WARP_TILES + 1];
#pragma unroll
            for (int i = 0; i <= WARP_TILES; i++) {
                const uint8_t *at = own + step * TENSOR_STEP + i * TENSOR_TILE;
                upper[i] = *reinterpret_cast<const uint32_t *>(at);
                lower[i] = *reinterpret_cast<const uint32_t *>(at + 8 * pitch);
            }
#pragma unroll
            for (int limb = 0; limb < LIMBS; limb++) {
                const uint4 weights = __ldg(fragments + limb * WARP);
#pragma unroll
                for (int i = 0; i < 2 * WARP_TILES; i++) {
                    const int tile = i / 2;
                    const uint4 bytes = {upper[tile], lower[tile], upper[tile + 1],
                                         lower[tile + 1]};
                    const uint32_t b0 = i % 2 ? weights.z : weights.x;
                    const uint32_t b1 = i % 2 ? weights.w : weights.y;
                    if (limb == LIMBS - 1)
                        mma<false, true>(sums[tile][i % 2][limb], bytes, b0, b1);
                    else
                        mma<false, false>(sums[tile][i % 2][limb], bytes, b0, b1);
                }
            }
        }
    }

#pragma unroll
    for (int i = 0; i < 2 * WARP_TILES; i++) {
        const int tile = i / 2, side = i % 2;
        int values[4];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const auto &limbs = sums[tile][k / 2];
            int sum = limbs[0][2 * side + k % 2];
            if (LIMBS == 2)
                sum += (uint32_t)limbs[LIMBS - 1][2 * side + k % 2] * 256;
            /* dense_round(), with the clamp left to the packing. */
            values[k] =
                ((job.dense.absolute ? abs(sum) : sum) + job.dense.offset) >> job.dense.shift;
        }
        *reinterpret_cast<uint32_t *>(results + (side * 8 + lane / 4) * RESULT_PITCH +
                                      tile * TENSOR_TILE + lane % 4 * 4) =
            pack_clamped(values[0], values[1], values[2], values[3]);
    }
}

template <int LIMBS>
__global__ void __launch_bounds__(WARPS *WARP) dense_kernel(const __grid_constant__ TensorDense job)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int row_bytes = (int)job.out.shape.width * job.out.shape.channels;
    const int2 corner = tile_corner(row_bytes, TILE_BYTES, TILE_HEIGHT);
    const int height = min(TILE_HEIGHT, (int)job.out.shape.height - corner.y);
    const int top = corner.y + job.dense.origin_y, rows = height + job.dense.height - 1;
    const Stage stage = stage_of(job, corner.x);
    uint8_t *staged = shared_memory<uint8_t>();
    uint8_t *results = staged + staged_bytes(job) + warp * TENSOR_TILE * RESULT_PITCH;

    start_rows(job.in, stage, staged, top, rows);
    commit_copies();
    await_copies<0>();
    __syncthreads();
    const Margins margins(job.in, stage, job.dense.width / 2);
    if (margins.any()) {
        fill_margins(job.in, stage, margins, staged, top, rows);
        __syncthreads();
    }

    const int left = corner.x + warp * WARP_BYTES;
    for (int done = 0; done < height && left < row_bytes; done += TENSOR_TILE) {
        convolve<LIMBS>(job,
                        staged + (done + lane / 4) * stage.pitch + left + job.first - stage.left +
                            lane % 4 * 4,
                        stage.pitch, results);
        __syncwarp();
#pragma unroll
        for (int side = 0; side < 2; side++) {
            const int row = side * 8 + lane / 4, column = lane % 4 * 16;
            if (done + row < height && left + column < row_bytes)
                *reinterpret_cast<uint4 *>(row_of(job.out, corner.y + done + row) + left + column) =
                    *reinterpret_cast<const uint4 *>(results + row * RESULT_PITCH + column);
        }
        __syncwarp();
    }
}

size_t shared_bytes(const TensorDense &job)
{
    return staged_bytes(job) + WARPS * TENSOR_TILE * RESULT_PITCH;
}

} // namespace

bool tensor_dense_fits(const Queue *queue, const TensorDense *job)
{
    return shared_bytes(*job) <= queue->shared_limit;
}

cudaError_t launch_tensor_dense(Queue *queue, const TensorDense *job)
{
    size_t blocks = divide_up(shape_row_bytes(&job->out.shape), TILE_BYTES) *
                    divide_up(job->out.shape.height, TILE_HEIGHT);
    return with_constant<1, 2>(job->limbs, [&](auto limbs) {
        return launch(queue, dense_kernel<limbs()>, {blocks, 1, WARPS * WARP, shared_bytes(*job)},
                      *job);
    });
}
