/*
 * Undoes PNG's row filters, with a thread block for each image and a thread for each row. A pixel
 * needs those to its left and above it, so each thread stays one step behind the one above.
 */
#include "cuda/kernels/launch.cuh"
#include "cuda/png/kernels.h"

namespace
{

constexpr int THREADS = 256;
/* A step is four pixels, which is as many words as a pixel has bytes. */
constexpr int MOST_PIXEL_BYTES = 8;

struct UnfilterShared {
    uint32_t steps[2][MOST_PIXEL_BYTES][THREADS]; /* the latest of each row, and the one before */
};

__device__ uint32_t byte_of(const uint32_t *words, int index)
{
    return words[index / 4] >> index % 4 * 8 & 255;
}

/* Each array holds the step before, and then this one. */
template <int BYTES>
__device__ void undo_step(int filter, const uint32_t (&in)[BYTES],
                          const uint32_t (&above)[2 * BYTES], uint32_t (&out)[2 * BYTES])
{
#pragma unroll
    for (int i = 4 * BYTES; i < 8 * BYTES; i++) {
        const uint32_t left = byte_of(out, i - BYTES), up = byte_of(above, i);
        const uint32_t paeth = png_paeth(left, up, byte_of(above, i - BYTES));
        const uint32_t guess = filter == FILTER_PAETH     ? paeth
                               : filter == FILTER_AVERAGE ? (left + up) / 2
                               : filter == FILTER_UP      ? up
                               : filter == FILTER_SUB     ? left
                                                          : 0;
        const uint32_t byte = (byte_of(in, i - 4 * BYTES) + guess) & 255;
        out[i / 4] = i % 4 ? out[i / 4] | byte << i % 4 * 8 : byte;
    }
}

template <int BYTES>
__device__ void unfilter_band(const InflateJob &job, UnfilterShared &shared, int top)
{
    const int y = top + threadIdx.x, height = (int)job.rows.shape.height;
    const int row_bytes = (int)job.rows.shape.width * BYTES, row_words = divide_up(row_bytes, 4);
    const int steps = divide_up((int)job.rows.shape.width, 4);
    const uint32_t order = job.rows.shape.type == SAMPLE_U16 ? 0x2301 : 0x3210;
    const size_t start = (size_t)min(y, height - 1) * (row_bytes + 1) + 1;
    const uint32_t *words = reinterpret_cast<const uint32_t *>(job.filtered) + start / 4;
    const int filter = job.filtered[start - 1];
    if (filter >= FILTER_COUNT)
        *job.verdict = VERDICT_DAMAGED;

    /* The next step's words are fetched while this one is worked out. */
    uint32_t ahead[BYTES + 1], ahead_above[BYTES] = {}, above[2 * BYTES] = {}, out[2 * BYTES] = {};
    auto fetch = [&](int step) {
#pragma unroll
        for (int i = 0; i <= BYTES; i++)
            ahead[i] = words[step * BYTES + i];
#pragma unroll
        for (int i = 0; i < BYTES; i++)
            if (threadIdx.x == 0 && top > 0 && step * BYTES + i < row_words)
                ahead_above[i] =
                    reinterpret_cast<const uint32_t *>(row_of(job.rows, top - 1))[step * BYTES + i];
    };
    fetch(0);
    for (int turn = 0; turn < steps + min(THREADS, height - top) - 1; turn++) {
        const int step = turn - threadIdx.x;
        if (step >= 0 && step < steps && y < height) {
            uint32_t in[BYTES];
#pragma unroll
            for (int i = 0; i < BYTES; i++) {
                in[i] = __funnelshift_r(ahead[i], ahead[i + 1], start % 4 * 8);
                out[i] = out[BYTES + i];
                above[i] = above[BYTES + i];
                above[BYTES + i] = threadIdx.x ? shared.steps[(turn + 1) % 2][i][threadIdx.x - 1]
                                               : __byte_perm(ahead_above[i], 0, order);
            }
            fetch(step + 1);
            undo_step<BYTES>(filter, in, above, out);
#pragma unroll
            for (int i = 0; i < BYTES; i++) {
                shared.steps[turn % 2][i][threadIdx.x] = out[BYTES + i];
                if (step * BYTES + i < row_words)
                    reinterpret_cast<uint32_t *>(row_of(job.rows, y))[step * BYTES + i] =
                        __byte_perm(out[BYTES + i], 0, order);
            }
        }
        __syncthreads();
    }
}

__global__ void __launch_bounds__(THREADS) unfilter_kernel(const InflateJob *jobs)
{
    const InflateJob job = jobs[blockIdx.y];
    if (__syncthreads_or(*job.verdict != VERDICT_SOUND))
        return;
    UnfilterShared &shared = *shared_memory<UnfilterShared>();
    const int bytes = job.rows.shape.channels << job.rows.shape.type;
    for (int top = 0; top < (int)job.rows.shape.height; top += THREADS) {
        if (bytes == 1)
            unfilter_band<1>(job, shared, top);
        else if (bytes == 2)
            unfilter_band<2>(job, shared, top);
        else if (bytes == 3)
            unfilter_band<3>(job, shared, top);
        else if (bytes == 4)
            unfilter_band<4>(job, shared, top);
        else if (bytes == 6)
            unfilter_band<6>(job, shared, top);
        else
            unfilter_band<8>(job, shared, top);
    }
}

constexpr int TILE_HEIGHT = THREADS / WARP;

__global__ void __launch_bounds__(THREADS) palette_kernel(const InflateJob *jobs)
{
    const InflateJob &job = jobs[blockIdx.y];
    const Shape shape = job.out.shape;
    const int2 corner = tile_corner(shape.width, WARP, TILE_HEIGHT);
    const int x = corner.x + threadIdx.x % WARP, y = corner.y + threadIdx.x / WARP;
    if (!job.palette || x >= (int)shape.width || y >= (int)shape.height)
        return;
    const uint32_t index = row_of(job.rows, y)[x];
    if (index >= job.palette_size)
        *job.verdict = VERDICT_DAMAGED;
    for (int c = 0; c < shape.channels; c++)
        row_of(job.out, y)[x * shape.channels + c] = job.palette[index] >> 8 * c;
}

} // namespace

cudaError_t launch_unfilter(Queue *queue, const InflateJob *host, const InflateJob *device,
                            size_t count)
{
    Grid tiles = {0, count, THREADS, 0};
    for (size_t i = 0; i < count; i++)
        if (host[i].palette)
            tiles.blocks = std::max(tiles.blocks, tile_count(host[i].out.shape, WARP, TILE_HEIGHT));
    cudaError_t status =
        launch(queue, unfilter_kernel, {1, count, THREADS, sizeof(UnfilterShared)}, device);
    return status != cudaSuccess || tiles.blocks == 0
               ? status
               : launch(queue, palette_kernel, tiles, device);
}
