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
/* A block goes down its tile a slice at a time, while the next slice arrives. */
constexpr int SLICE_HEIGHT = 32;
/* This and the stage's pitch are odd multiples of 16 bytes, which avoids bank conflicts. */
constexpr int RESULT_PITCH = WARP_BYTES + 16;

__host__ __device__ StagedColumns stage_of(const TensorDense &job, int left)
{
    int start = job.first & ~15;
    int end = TILE_BYTES - TENSOR_TILE + job.first + job.steps * TENSOR_STEP;
    int bytes = (end - start + 15) & ~15;
    return {left + start, bytes, bytes | 16, job.dense.border};
}

__host__ __device__ int staged_bytes(const TensorDense &job)
{
    return (SLICE_HEIGHT + job.dense.height - 1) * stage_of(job, 0).pitch;
}

/* A warp makes TENSOR_TILE rows of WARP_BYTES in `results`; `own` is this lane's first input.
 * If SIDE is not 0, the kernel has that many rows of one step each. */
template <int LIMBS, int SIDE>
__device__ void convolve(const TensorDense &job, const uint8_t *own, int pitch, uint8_t *results)
{
    const int lane = threadIdx.x % WARP;
    int sums[WARP_TILES][2][LIMBS][4] = {};
    const uint4 *fragments = reinterpret_cast<const uint4 *>(job.fragments) + lane;
    const int steps = SIDE ? 1 : job.steps;
#pragma unroll(SIDE ? SIDE : 1)
    for (int row = 0; row < (SIDE ? SIDE : job.dense.height); row++, own += pitch) {
#pragma unroll 1
        for (int step = 0; step < steps; step++, fragments += LIMBS * WARP) {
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

/* The warp's results go out through shared memory, so that each lane stores 16 bytes. */
__device__ void store_results(const Image &out, const uint8_t *results, int left, int top)
{
    const int lane = threadIdx.x % WARP, column = lane % 4 * 16;
    __syncwarp();
#pragma unroll
    for (int row = lane / 4, side = 0; side < 2; side++, row += 8)
        if (top + row < (int)out.shape.height &&
            left + column < (int)out.shape.width * out.shape.channels)
            *reinterpret_cast<uint4 *>(row_of(out, top + row) + left + column) =
                *reinterpret_cast<const uint4 *>(results + row * RESULT_PITCH + column);
    __syncwarp();
}

template <int LIMBS, int SIDE>
__global__ void __launch_bounds__(WARPS *WARP, 4)
    dense_kernel(unsigned first_block, const __grid_constant__ TensorDense job, int tile_height)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int row_bytes = (int)job.out.shape.width * job.out.shape.channels;
    const int2 corner = tile_corner(row_bytes, TILE_BYTES, tile_height, first_block);
    const int bottom = min(corner.y + tile_height, (int)job.out.shape.height);
    const int left = corner.x + warp * WARP_BYTES, rows = SLICE_HEIGHT + job.dense.height - 1;
    const StagedColumns stage = stage_of(job, corner.x);
    const Margins margins(job.in, stage, job.dense.width / 2);
    uint8_t *staged = shared_memory<uint8_t>(), *arriving = staged + staged_bytes(job);
    uint8_t *results = arriving + staged_bytes(job) + warp * TENSOR_TILE * RESULT_PITCH;

    start_rows(job.in, stage, staged, corner.y + job.dense.origin_y, rows);
    for (int top = corner.y; top < bottom; top += SLICE_HEIGHT) {
        commit_copies();
        await_copies<0>();
        __syncthreads();
        if (top + SLICE_HEIGHT < bottom)
            start_rows(job.in, stage, arriving, top + SLICE_HEIGHT + job.dense.origin_y, rows);
        if (margins.any()) {
            fill_margins(job.in, stage, margins, staged, top + job.dense.origin_y, rows,
                         job.in.shape.channels);
            __syncthreads();
        }
        const uint8_t *own =
            staged + lane / 4 * stage.pitch + left + job.first - stage.left + lane % 4 * 4;
#pragma unroll 1
        for (int done = 0; done < SLICE_HEIGHT && left < row_bytes; done += TENSOR_TILE) {
            convolve<LIMBS, SIDE>(job, own + done * stage.pitch, stage.pitch, results);
            store_results(job.out, results, left, top + done);
        }
        uint8_t *used = staged;
        staged = arriving;
        arriving = used;
    }
}

size_t shared_bytes(const TensorDense &job)
{
    return 2 * staged_bytes(job) + WARPS * TENSOR_TILE * RESULT_PITCH;
}

} // namespace

bool tensor_dense_fits(const Queue *queue, const TensorDense *job)
{
    return shared_bytes(*job) <= queue->shared_limit;
}

cudaError_t launch_tensor_dense(Queue *queue, const TensorDense *job)
{
    size_t across = divide_up(shape_row_bytes(&job->out.shape), TILE_BYTES);
    int tile_height = 4 * SLICE_HEIGHT;
    auto blocks = [&] { return across * divide_up(job->out.shape.height, tile_height); };
    while (tile_height > SLICE_HEIGHT && blocks() < 8 * (size_t)queue->multiprocessors)
        tile_height /= 2;
    int side = job->steps == 1 && job->dense.height == 3 ? 3 : 0;
    Grid grid = {blocks(), 1, WARPS * WARP, shared_bytes(*job)};
    size_t steps = MMA_STEPS * 2 * WARP_TILES * (tile_height / TENSOR_TILE) * job->dense.height *
                   job->steps * job->limbs;
    return with_constant<1, 2>(job->limbs, [&](auto limbs) {
        return with_constant<0, 3>(side, [&](auto rows) {
            return launch_in_parts(queue, dense_kernel<decltype(limbs)::value, rows()>, grid, steps,
                                   *job, tile_height);
        });
    });
}
