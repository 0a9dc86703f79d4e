/* Convolutions whose terms cancel too far for float. They are rare, so a thread just makes a pixel.
 */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int TILE_HEIGHT = 4;
/* Most cards take this many times longer over an instruction on doubles. */
constexpr int DOUBLE_COST = 64;

template <typename Floats>
__global__ void precise_kernel(unsigned first_block, const __grid_constant__ PassJob job)
{
    const DensePass &dense = job.pass.dense;
    const int2 corner = tile_corner(job.out.shape.width, WARP, TILE_HEIGHT, first_block);
    const int x = corner.x + threadIdx.x % WARP, y = corner.y + threadIdx.x / WARP;
    if (x >= (int)job.out.shape.width || y >= (int)job.out.shape.height)
        return;
    auto input = [&](int column, int row) {
        column = border_index(x + dense.origin_x + column, (int)job.in.shape.width, dense.border);
        row = border_index(y + dense.origin_y + row, (int)job.in.shape.height, dense.border);
        return column < 0 || row < 0 ? Floats{} : load_pixel<Floats>(job.in, column, row, false);
    };
    constexpr int LAST = Floats::SIZE - 1;
    const bool weighted = Floats::HAS_ALPHA && job.pass.alpha == ALPHA_WEIGHTED;
    double sums[Floats::SIZE] = {}, seconds[Floats::SIZE] = {};
    for (int row = 0, tap = 0; row < dense.height; row++) {
#pragma unroll 1
        for (int column = 0; column < dense.width; column++, tap++) {
            const Floats pixel = input(column, row);
#pragma unroll
            for (int c = 0; c < Floats::SIZE; c++) {
                const double value =
                    weighted && c < LAST ? (double)pixel.at[c] * pixel.at[LAST] : pixel.at[c];
                sums[c] = fma(dense.precise[tap], value, sums[c]);
                if (dense.precise_second)
                    seconds[c] = fma(dense.precise_second[tap], value, seconds[c]);
            }
        }
    }
    Floats result;
#pragma unroll
    for (int c = 0; c < Floats::COLOURS; c++)
        result.at[c] =
            precise_finish(sums[c], weighted ? sums[LAST] : seconds[c], weighted, &dense);
    if constexpr (Floats::HAS_ALPHA)
        result.at[LAST] = job.pass.alpha == ALPHA_KEPT
                              ? input(dense.width / 2, dense.height / 2).at[LAST]
                              : (float)sums[LAST];
    store_pixel(job.out, x, y, result);
}

} // namespace

cudaError_t launch_precise_dense(Queue *queue, const PassJob *job)
{
    const DensePass &dense = job->pass.dense;
    Grid grid = {tile_count(job->out.shape, WARP, TILE_HEIGHT), 1, WARP * TILE_HEIGHT, 0};
    return with_constant<1, 2, 3, 4>(job->in.shape.channels, [&](auto channels) {
        return launch_in_parts(queue, precise_kernel<Pixel<float, channels()>>, grid,
                               (size_t)dense.width * dense.height * 3 * channels() * DOUBLE_COST,
                               *job);
    });
}
