/*
 * Resizing without tensor cores. One kernel resizes along rows and writes its result transposed;
 * running it twice does both axes. Each lane takes a row, so a warp shares every weight.
 */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int WARPS = 8;
constexpr int OUTPUTS_PER_WARP = 4;
constexpr int OUTPUTS = WARPS * OUTPUTS_PER_WARP;
/* How many inputs of a row are in shared memory at once. Odd, to avoid bank conflicts. */
constexpr int SLICE = 63;

template <typename Sums>
__global__ void __launch_bounds__(WARPS *WARP) resample_kernel(const PassJob *jobs, bool second)
{
    const PassJob &job = jobs[blockIdx.y];
    const Image in = second ? job.between : job.in;
    const Image out = second ? job.out : job.between;
    const ResampleAxis axis = second ? job.pass.resample.y : job.pass.resample.x;
    const AlphaRule alpha = job.pass.alpha;
    const int rows = (int)out.shape.width, outputs = (int)out.shape.height, taps = (int)axis.taps;
    const int2 corner = tile_corner(rows, WARP, OUTPUTS);
    if (corner.y >= outputs)
        return;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    Sums *tile = shared_memory<Sums>();

    Sums totals[OUTPUTS_PER_WARP], runs[OUTPUTS_PER_WARP] = {};
    int firsts[OUTPUTS_PER_WARP];
#pragma unroll
    for (int i = 0; i < OUTPUTS_PER_WARP; i++) {
        totals[i] = empty_total<Sums>();
        firsts[i] = axis.first[min(corner.y + warp + i * WARPS, outputs - 1)];
    }
    const int end = axis.first[min(corner.y + OUTPUTS, outputs) - 1] + taps;
    for (int left = axis.first[corner.y]; left < end; left += SLICE) {
        const int count = min(SLICE, end - left);
        Window window = {left,          corner.x,
                         max(count, 2), min(WARP, rows - corner.x),
                         BORDER_ZERO,   !second && alpha == ALPHA_WEIGHTED};
        __syncthreads();
        read_window<Sums>(in, window, [&](int column, int row, const Sums &pixel) {
            tile[row * SLICE + column] = pixel;
        });
        __syncthreads();
#pragma unroll
        for (int i = 0; i < OUTPUTS_PER_WARP; i++) {
            size_t output = min(corner.y + warp + i * WARPS, outputs - 1);
            const auto *weights = weights_of<Sums>(axis) + output * taps;
            const int under_first = lane * SLICE + firsts[i] - left;
            const int stop = min(taps, left + count - firsts[i]);
            for (int tap = max(left - firsts[i], 0); tap < stop;) {
                const int run_end = min((tap / FLOAT_RUN + 1) * FLOAT_RUN, taps);
#pragma unroll 4
                for (const int last = min(stop, run_end); tap < last; tap++)
                    runs[i] = multiply_add(__ldg(weights + tap), tile[under_first + tap], runs[i]);
                if (tap == run_end)
                    end_run(totals[i], runs[i]);
            }
        }
    }

#pragma unroll
    for (int i = 0; i < OUTPUTS_PER_WARP; i++) {
        int output = corner.y + warp + i * WARPS;
        if (output >= outputs || corner.x + lane >= rows)
            break;
        if constexpr (Sums::FIXED) {
#pragma unroll
            for (int c = 0; c < Sums::SIZE; c++)
                totals[i].at[c] = resample_round(totals[i].at[c]);
        } else if (second) {
            totals[i] = unweighted(totals[i], alpha);
        }
        store_pixel(out, corner.x + lane, output, totals[i]);
    }
}

} // namespace

Shape resample_between(const Pass *pass)
{
    return {pass->in.height, pass->out.width, pass->in.channels,
            pass->fixed_point ? SAMPLE_U8 : SAMPLE_F32};
}

cudaError_t launch_resample(Queue *queue, PassJobs jobs)
{
    return with_sums(jobs.host->pass, [&](auto sums) {
        Grid grid = {0, jobs.count, WARPS * WARP, WARP * SLICE * sizeof sums};
        for (size_t i = 0; i < jobs.count; i++)
            grid.blocks =
                std::max(grid.blocks, tile_count(jobs.host[i].between.shape, WARP, OUTPUTS));
        auto kernel = resample_kernel<decltype(sums)>;
        cudaError_t status = launch(queue, kernel, grid, jobs.device, false);
        grid.blocks = most_tiles(jobs.host, jobs.count, WARP, OUTPUTS);
        return status != cudaSuccess ? status : launch(queue, kernel, grid, jobs.device, true);
    });
}
