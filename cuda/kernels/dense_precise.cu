/* Convolutions in double precision. A thread makes ROWS outputs of one column. */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int WARPS = 8;
constexpr int ROWS = 4;
constexpr int TILE_HEIGHT = WARPS * ROWS;
/* Most cards take this many times longer over an instruction on doubles. */
constexpr int DOUBLE_COST = 64;

template <int CHANNELS>
struct Doubles {
    double at[CHANNELS];
};

/* Adds an input row to the outputs that it lies under. The first gives it kernel row `under`. */
template <bool UNDER_ALL, int CHANNELS>
__device__ void add_row(Doubles<CHANNELS> (&sums)[ROWS], const Doubles<CHANNELS> *row, int under,
                        const DensePass &dense, const double *weights)
{
#pragma unroll 2
    for (int k = 0; k < dense.width; k++) {
        const Doubles<CHANNELS> pixel = row[k];
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            if (!UNDER_ALL && (under < i || under - i >= dense.height))
                continue;
            const double weight = __ldg(weights + (under - i) * dense.width + k);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                sums[i].at[c] = fma(weight, pixel.at[c], sums[i].at[c]);
        }
    }
}

/* The input is staged in shared memory, `slice` rows at a time. */
template <int CHANNELS>
__device__ void sum_tile(Doubles<CHANNELS> (&sums)[ROWS], const PassJob &job, int2 corner,
                         const double *weights, int slice)
{
    using Floats = Pixel<float, CHANNELS>;
    const DensePass &dense = job.pass.dense;
    const int own_top = threadIdx.x / WARP * ROWS;
    const int pitch = WARP + dense.width - 1, rows = TILE_HEIGHT + dense.height - 1;
    Doubles<CHANNELS> *tile = shared_memory<Doubles<CHANNELS>>();
    for (int top = 0; top < rows; top += slice) {
        const Window window = {corner.x + dense.origin_x,
                               corner.y + dense.origin_y + top,
                               pitch,
                               min(slice, rows - top),
                               dense.border,
                               false};
        __syncthreads();
        read_window<Floats>(job.in, window, [&](int column, int row, const Floats &pixel) {
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                tile[row * pitch + column].at[c] =
                    c < CHANNELS - 1 && job.pass.alpha == ALPHA_WEIGHTED
                        ? (double)pixel.at[c] * pixel.at[CHANNELS - 1]
                        : pixel.at[c];
        });
        __syncthreads();
        const int end = min(top + window.height, own_top + ROWS + dense.height - 1);
        for (int row = max(top, own_top); row < end; row++) {
            const Doubles<CHANNELS> *pixels = tile + (row - top) * pitch + threadIdx.x % WARP;
            const int under = row - own_top;
            if (under >= ROWS - 1 && under < dense.height)
                add_row<true>(sums, pixels, under, dense, weights);
            else
                add_row<false>(sums, pixels, under, dense, weights);
        }
    }
}

template <int CHANNELS>
__global__ void __launch_bounds__(WARPS *WARP)
    precise_kernel(unsigned first_block, const __grid_constant__ PassJob job, int slice)
{
    using Floats = Pixel<float, CHANNELS>;
    constexpr int LAST = CHANNELS - 1;
    const DensePass &dense = job.pass.dense;
    const int2 corner = tile_corner(job.out.shape.width, WARP, TILE_HEIGHT, first_block);
    Doubles<CHANNELS> sums[ROWS] = {}, seconds[ROWS] = {};
    if (dense.precise_second)
        sum_tile(seconds, job, corner, dense.precise_second, slice);
    sum_tile(sums, job, corner, dense.precise, slice);

    const bool weighted = Floats::HAS_ALPHA && job.pass.alpha == ALPHA_WEIGHTED;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const int x = corner.x + threadIdx.x % WARP, y = corner.y + threadIdx.x / WARP * ROWS + i;
        if (x >= (int)job.out.shape.width || y >= (int)job.out.shape.height)
            return;
        Floats result;
#pragma unroll
        for (int c = 0; c < Floats::COLOURS; c++)
            result.at[c] = precise_finish(
                sums[i].at[c], weighted ? sums[i].at[LAST] : seconds[i].at[c], weighted, &dense);
        if constexpr (Floats::HAS_ALPHA)
            result.at[LAST] = job.pass.alpha == ALPHA_KEPT
                                  ? load_pixel<Floats>(job.in, x + dense.origin_x + dense.width / 2,
                                                       y + dense.origin_y + dense.height / 2, false)
                                        .at[LAST]
                                  : (float)sums[i].at[LAST];
        store_pixel(job.out, x, y, result);
    }
}

} // namespace

cudaError_t launch_precise_dense(Queue *queue, const PassJob *job)
{
    const DensePass &dense = job->pass.dense;
    return with_constant<1, 2, 3, 4>(job->in.shape.channels, [&](auto channels) {
        const size_t row_bytes = (WARP + dense.width - 1) * sizeof(double) * channels();
        const int slice =
            std::min(TILE_HEIGHT + dense.height - 1, (int)(DEFAULT_SHARED_LIMIT / row_bytes));
        Grid grid = {tile_count(job->out.shape, WARP, TILE_HEIGHT), 1, WARPS * WARP,
                     slice * row_bytes};
        const size_t steps = (size_t)dense.width * dense.height * ROWS * channels() * DOUBLE_COST;
        return launch_in_parts(queue, precise_kernel<channels()>, grid,
                               steps * (dense.precise_second ? 2 : 1), *job, slice);
    });
}
