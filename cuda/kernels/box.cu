/* A box by running sums: a thread slides down a column, and then a warp along a row of those. */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int THREADS = 256;

/* Each stretch begins by adding up a whole side, so it is not shorter than that. */
__host__ __device__ inline int stretch_rows(const Neighbourhood &around)
{
    return around.height > 256 ? around.height : 256;
}

constexpr int STRETCH_PIXELS = 8192;

/* A thread's share of a row. With alpha, that is whole pixels. */
constexpr int DOWN_SAMPLES = 4, DOWN_THREADS = 64;

template <typename Sample, typename Sum>
__global__ void __launch_bounds__(DOWN_THREADS)
    box_down_kernel(unsigned first_block, const __grid_constant__ PassJob job)
{
    using Words = PixelWords<Pixel<Sample, DOWN_SAMPLES>>;
    using Sums = Pixel<Sum, DOWN_SAMPLES>;
    const Neighbourhood &around = job.pass.box.around;
    const int channels = job.in.shape.channels;
    const int shares = divide_up((int)job.in.shape.width * channels, DOWN_SAMPLES);
    const int2 corner = tile_corner(shares, DOWN_THREADS, stretch_rows(around), first_block);
    const int at = corner.x + threadIdx.x;
    if (at >= shares)
        return;
    const bool is_weighted = sizeof(Sum) == 8 && job.pass.alpha == ALPHA_WEIGHTED;
    auto term = [&](const Words &words, int i) -> Sum {
        const auto samples = words.pixel();
        const uint32_t alpha = channels == 2 ? samples.at[i | 1] : samples.at[3];
        const bool is_alpha = i == 3 || (channels == 2 && i == 1);
        return samples.at[i] * (is_weighted && !is_alpha ? alpha : 1U);
    };
    constexpr int BATCH = 32;
    auto load = [&](Words(&rows)[BATCH], int first) {
        if (first >= 0 && first + BATCH <= (int)job.in.shape.height) {
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                rows[i] = pixel_of<Words>(job.in, at, first + i);
            return;
        }
        int ys[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            ys[i] = row_through_border(job.in, first + i, around.border);
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            rows[i] = ys[i] < 0 ? Words{} : pixel_of<Words>(job.in, at, ys[i]);
    };
    Sums sums = {};
    Words entering[BATCH], leaving[BATCH];
    for (int done = 0; done < around.height - 1; done += BATCH) {
        load(entering, corner.y + around.origin_y + done);
#pragma unroll
        for (int i = 0; i < BATCH * DOWN_SAMPLES; i++)
            if (done + i / DOWN_SAMPLES < around.height - 1)
                sums.at[i % DOWN_SAMPLES] += term(entering[i / DOWN_SAMPLES], i % DOWN_SAMPLES);
    }
    const int end = min(corner.y + stretch_rows(around), (int)job.out.shape.height);
    for (int y = corner.y; y < end; y += BATCH) {
        load(entering, y + around.origin_y + around.height - 1);
        load(leaving, y + around.origin_y);
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
#pragma unroll
            for (int k = 0; k < DOWN_SAMPLES; k++)
                sums.at[k] += term(entering[i], k);
            if (y + i < end)
                pixel_of<Sums>(job.between, at, y + i) = sums;
#pragma unroll
            for (int k = 0; k < DOWN_SAMPLES; k++)
                sums.at[k] -= term(leaving[i], k);
        }
    }
}

template <typename Sum>
__device__ inline Sum sum_through_lane(Sum own)
{
#pragma unroll
    for (int reach = 1; reach < WARP; reach *= 2) {
        const Sum before = __shfl_up_sync(~0U, own, reach);
        own += (int)threadIdx.x % WARP >= reach ? before : 0;
    }
    return own;
}

template <typename Sample, typename Sum, int CHANNELS>
__global__ void __launch_bounds__(THREADS)
    box_across_kernel(unsigned first_block, const __grid_constant__ PassJob job)
{
    const Neighbourhood &around = job.pass.box.around;
    const int width = (int)job.in.shape.width, lane = threadIdx.x % WARP;
    const int2 corner = tile_corner(width, STRETCH_PIXELS, THREADS / WARP, first_block);
    const int y = corner.y + threadIdx.x / WARP, end = min(corner.x + STRETCH_PIXELS, width);
    if (y >= (int)job.out.shape.height)
        return;
    const Sum *columns = reinterpret_cast<const Sum *>(row_of(job.between, y));
    auto column = [&](int x, int c, bool is_last_use = false) -> Sum {
        const Sum *from = columns + max(x, 0) * CHANNELS + c;
        const Sum sum = is_last_use ? __ldcs(from) : __ldg(from);
        return x < 0 ? 0 : sum;
    };
    /* This lane's part of the window of the pixel before the stretch. */
    Sum before[CHANNELS] = {};
    for (int i = lane; i < around.width; i += WARP) {
        const int x = border_index(corner.x - 1 + around.origin_x + i, width, around.border);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            before[c] += column(x, c);
    }
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        before[c] = __shfl_sync(~0U, sum_through_lane(before[c]), WARP - 1);
    const uint32_t area = box_area(&job.pass.box);
    Sample *out = reinterpret_cast<Sample *>(row_of(job.out, y));
    constexpr int BATCH = 16 / sizeof(Sum);
    for (int first = corner.x + lane; first - lane < end; first += BATCH * WARP) {
        int entering[BATCH], leaving[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            const int left = first + i * WARP + around.origin_x;
            entering[i] = border_index(left + around.width - 1, width, around.border);
            leaving[i] = border_index(left - 1, width, around.border);
        }
        Sum sums[BATCH][CHANNELS];
#pragma unroll
        for (int i = 0; i < BATCH * CHANNELS; i++)
            sums[i / CHANNELS][i % CHANNELS] = column(entering[i / CHANNELS], i % CHANNELS) -
                                               column(leaving[i / CHANNELS], i % CHANNELS, true);
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                sums[i][c] = before[c] + sum_through_lane(sums[i][c]);
                before[c] = __shfl_sync(~0U, sums[i][c], WARP - 1);
            }
            const int x = first + i * WARP;
#pragma unroll
            for (int c = 0; x < end && c < CHANNELS; c++) {
                const bool is_weighted = job.pass.alpha == ALPHA_WEIGHTED && c < CHANNELS - 1;
                out[x * CHANNELS + c] =
                    sizeof(Sum) == 4
                        ? (sums[i][c] + area / 2) / area
                        : box_mean(sums[i][c], is_weighted ? sums[i][CHANNELS - 1] : area);
            }
        }
    }
}

template <typename Sample, typename Sum>
cudaError_t launch_sums(Queue *queue, const PassJob *job)
{
    const Neighbourhood &around = job->pass.box.around;
    const Shape &out = job->out.shape;
    const Grid down = {divide_up(out.width * out.channels, DOWN_THREADS * DOWN_SAMPLES) *
                           divide_up(out.height, stretch_rows(around)),
                       1, DOWN_THREADS, 0};
    const cudaError_t status =
        launch_in_parts(queue, box_down_kernel<Sample, Sum>, down, 80 * stretch_rows(around), *job);
    if (status != cudaSuccess)
        return status;
    const Grid across = {tile_count(out, STRETCH_PIXELS, THREADS / WARP), 1, THREADS, 0};
    return with_constant<1, 2, 3, 4>(out.channels, [&](auto channels) {
        return launch_in_parts(queue, box_across_kernel<Sample, Sum, channels()>, across,
                               10 * STRETCH_PIXELS, *job);
    });
}

} // namespace

Shape box_between(const Pass *pass)
{
    return {size_round_up(pass->out.width, DOWN_SAMPLES) * (pass->fixed_point ? 1 : 2),
            pass->out.height, pass->out.channels, SAMPLE_F32};
}

cudaError_t launch_box(Queue *queue, const PassJob *job)
{
    return job->pass.fixed_point ? launch_sums<uint8_t, uint32_t>(queue, job)
           : job->in.shape.type == SAMPLE_U8
               ? launch_sums<uint8_t, unsigned long long>(queue, job)
               : launch_sums<uint16_t, unsigned long long>(queue, job);
}
