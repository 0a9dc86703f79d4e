/* Other convolutions without tensor cores. A thread makes ROWS outputs of one column. */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int WARPS = 8;
constexpr int ROWS = 4;
constexpr int TILE_HEIGHT = WARPS * ROWS;

/* Passed by value, which puts the weights in constant memory. SIDE is 0 for any other size. */
template <typename Weight, int SIDE>
struct SmallWeights {
    Weight at[2][SIDE ? SIDE * SIDE : 1];
};

template <typename Sums>
__device__ void finish(const PassJob &job, int x, int y, Sums sums)
{
    const DensePass &dense = job.pass.dense;
    if constexpr (Sums::FIXED) {
#pragma unroll
        for (int c = 0; c < Sums::SIZE; c++)
            sums.at[c] = dense_round(sums.at[c], &dense);
    } else {
        sums = unweighted(sums, job.pass.alpha);
#pragma unroll
        for (int c = 0; c < Sums::COLOURS; c++)
            sums.at[c] = dense_finish(sums.at[c], &dense);
        if (Sums::HAS_ALPHA && job.pass.alpha == ALPHA_KEPT)
            sums.at[Sums::SIZE - 1] = load_pixel<Sums>(job.in, x + dense.origin_x + dense.width / 2,
                                                       y + dense.origin_y + dense.height / 2, false)
                                          .at[Sums::SIZE - 1];
    }
    store_pixel(job.out, x, y, sums);
}

/* Adds one input row to all the outputs. For the first of them it meets kernel row `under`. */
template <int SIDE, typename Sums, typename WeightAt>
__device__ void add_row(Sums (&totals)[ROWS], const Sums *row, int under, const DensePass &dense,
                        WeightAt weight_at)
{
    const int width = SIDE ? SIDE : dense.width, height = SIDE ? SIDE : dense.height;
    Sums chains[ROWS] = {};
#pragma unroll(SIDE ? SIDE : 2)
    for (int k = 0; k < width; k++) {
        const Sums pixel = row[k];
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            chains[i] = multiply_add(weight_at(min(max(under - i, 0), height - 1) * width + k),
                                     pixel, chains[i]);
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (under - i >= 0 && under - i < height)
            end_run(totals[i], chains[i]);
}

/* The input is staged in shared memory, `slice` rows at a time. Small kernels need one slice. */
template <typename Sums, int SIDE>
__global__ void __launch_bounds__(WARPS *WARP)
    dense_kernel(unsigned first_block, const __grid_constant__ PassJob job,
                 const __grid_constant__ SmallWeights<typename Sums::Value, SIDE> small, int slice)
{
    const DensePass &dense = job.pass.dense;
    const int2 corner = tile_corner(job.out.shape.width, WARP, TILE_HEIGHT, first_block);
    const int lane = threadIdx.x % WARP, own_top = threadIdx.x / WARP * ROWS;
    const int pitch = WARP + (SIDE ? SIDE : dense.width) - 1;
    const int rows = TILE_HEIGHT + dense.height - 1;
    Sums *tile = shared_memory<Sums>();

    Sums results[ROWS];
    const int kernels = !Sums::FIXED && dense.second ? 2 : 1;
    for (int which = 0; which < kernels; which++) {
        Sums totals[ROWS] = {};
        for (int top = 0; top < rows; top += slice) {
            Window window = {corner.x + dense.origin_x,
                             corner.y + dense.origin_y + top,
                             pitch,
                             min(slice, rows - top),
                             dense.border,
                             job.pass.alpha == ALPHA_WEIGHTED};
            if (which == 0 || slice < rows) {
                __syncthreads();
                read_window<Sums>(job.in, window, [&](int column, int row, const Sums &pixel) {
                    tile[row * pitch + column] = pixel;
                });
                __syncthreads();
            }
            if constexpr (SIDE > 0) {
#pragma unroll
                for (int under = 0; under < ROWS + SIDE - 1; under++)
                    add_row<SIDE>(totals, tile + (own_top + under) * pitch + lane, under, dense,
                                  [&](int i) { return small.at[which][i]; });
            } else {
                const auto *weights = weights_of<Sums>(dense);
                if constexpr (!Sums::FIXED)
                    weights = which ? dense.second : weights;
                int end = min(top + window.height, own_top + ROWS + dense.height - 1);
                for (int row = max(top, own_top); row < end; row++)
                    add_row<0>(totals, tile + (row - top) * pitch + lane, row - own_top, dense,
                               [&](int i) { return __ldg(weights + i); });
            }
        }
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
#pragma unroll
            for (int c = 0; c < Sums::SIZE; c++) {
                if (Sums::FIXED || which == 0)
                    results[i].at[c] = totals[i].at[c];
                else
                    results[i].at[c] = magnitude(results[i].at[c], totals[i].at[c]);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        int x = corner.x + lane, y = corner.y + own_top + i;
        if (x < (int)job.out.shape.width && y < (int)job.out.shape.height)
            finish(job, x, y, results[i]);
    }
}

template <typename Sums, int SIDE>
cudaError_t launch_sized(Queue *queue, const PassJob &job, const DensePass &original)
{
    SmallWeights<typename Sums::Value, SIDE> small = {};
    std::copy_n(weights_of<Sums>(original), SIDE * SIDE, small.at[0]);
    if (original.second)
        std::copy_n(original.second, SIDE * SIDE, small.at[1]);
    size_t row_bytes = (WARP + original.width - 1) * sizeof(Sums);
    int slice =
        std::min(TILE_HEIGHT + original.height - 1, (int)(DEFAULT_SHARED_LIMIT / row_bytes));
    Grid grid = {tile_count(job.out.shape, WARP, TILE_HEIGHT), 1, WARPS * WARP, slice * row_bytes};
    size_t steps = original.width * (original.height + ROWS) * (ROWS + 1) * (Sums::SIZE + 1);
    return launch_in_parts(queue, dense_kernel<Sums, SIDE>, grid, steps, job, small, slice);
}

} // namespace

cudaError_t launch_dense(Queue *queue, const PassJob *job, const Pass *original)
{
    const DensePass &dense = original->dense;
    bool unrolled = dense.width == dense.height && (dense.width == 3 || dense.width == 5);
    return with_sums(job->pass, [&](auto sums) {
        using Sums = decltype(sums);
        /* The plan gives no such pass. */
        if constexpr (Sums::FIXED && Sums::HAS_ALPHA)
            return cudaErrorInvalidValue;
        else
            return with_constant<0, 3, 5>(unrolled ? dense.width : 0, [&](auto side) {
                return launch_sized<Sums, side()>(queue, *job, dense);
            });
    });
}
