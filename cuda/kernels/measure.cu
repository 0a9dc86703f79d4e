/* The figures for --trim and --normalize. A block takes part of one group of rows. */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int OWN_RUNS = 16;
constexpr int BYTE_BINS = 256;

struct Share {
    int top, rows; /* the group */
    int first_run; /* counted along its rows */
    uint32_t *words;
};

/* Calls visit(x, y within the group, pixel) for each of this thread's pixels. */
template <typename Stored, typename Visit>
__device__ inline void for_each_pixel(const Image &in, const Share &share, Visit visit)
{
    using Run = PixelRun<Stored>;
    const unsigned width = (unsigned)in.shape.width, across = divide_up(width, Run::SIZE);
    const int end = min(share.first_run + THREADS * OWN_RUNS, share.rows * (int)across);
#pragma unroll 1
    for (int index = share.first_run + threadIdx.x; index < end; index += THREADS) {
        const unsigned y = index / across, x = (index - y * across) * Run::SIZE;
        const Run run = load_run<Stored>(in, x, share.top + y);
#pragma unroll
        for (int i = 0; i < Run::SIZE; i++)
            if (x + i < width)
                visit(x + i, y, run.at[i]);
    }
}

template <typename Stored, typename Visit>
__device__ inline void for_each_key(const Image &in, const Share &share, Visit visit)
{
    for_each_pixel<Stored>(in, share, [&](unsigned, unsigned, const Stored &pixel) {
        if (Stored::HAS_ALPHA && !(pixel.at[Stored::SIZE - 1] > 0))
            return;
#pragma unroll
        for (int c = 0; c < Stored::COLOURS; c++) {
            if constexpr (Stored::FIXED)
                visit(pixel.at[c]);
            else if (isfinite(pixel.at[c]))
                visit(sample_key(pixel.at[c]));
        }
    });
}

template <int COUNT>
__device__ inline void raise_words(uint32_t *words, const uint32_t (&values)[COUNT])
{
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        uint32_t value = values[i];
#pragma unroll
        for (int step = WARP / 2; step > 0; step /= 2)
            value = max(value, __shfl_xor_sync(~0U, value, step));
        if (threadIdx.x % WARP == 0 && value > 0)
            atomicMax(&words[i], value);
    }
}

template <typename Stored>
__device__ void measure_bounds(const PassJob &job, const Share &share)
{
    using Floats = Pixel<float, Stored::SIZE>;
    const MeasurePass &measure = job.pass.measure;
    Floats corner = widen<Floats>(pixel_of<Stored>(job.in, 0, 0), false);
    if (measure.has_corner)
        memcpy(corner.at, measure.corner, sizeof corner.at);
    uint32_t bounds[4] = {};
    for_each_pixel<Stored>(job.in, share, [&](unsigned x, unsigned y, const Stored &pixel) {
        if (!differs(widen<Floats>(pixel, false).at, corner.at, Stored::SIZE, measure.tolerance))
            return;
        bounds[0] = max(bounds[0], ~x);
        bounds[1] = max(bounds[1], ~y);
        bounds[2] = max(bounds[2], x + 1);
        bounds[3] = y + 1;
    });
    raise_words(share.words, bounds);
}

template <typename Stored>
__device__ void measure_range(const Image &in, const Share &share)
{
    uint32_t range[2] = {};
    for_each_key<Stored>(in, share, [&](uint32_t key) {
        range[0] = max(range[0], ~key);
        range[1] = max(range[1], key);
    });
    raise_words(share.words, range);
}

template <typename Stored>
__device__ void count_bytes(const Image &in, const Share &share)
{
    static_assert(THREADS == BYTE_BINS, "a thread keeps one bin");
    __shared__ uint32_t bins[BYTE_BINS];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for_each_key<Stored>(in, share, [&](uint32_t key) { atomicAdd(&bins[key], 1); });
    __syncthreads();
    if (bins[threadIdx.x])
        atomicAdd(&share.words[threadIdx.x], bins[threadIdx.x]);
}

/* Counts into device memory. Equal keys in a row are added at once, or a flat image would crawl. */
template <typename Stored>
__device__ void count_keys(const PassJob &job, const Share &share)
{
    const MeasurePass &measure = job.pass.measure;
    const bool fine = !Stored::FIXED && measure.kind == MEASURE_FINE_HISTOGRAMS;
    uint32_t last = 0, repeats = 0;
    auto flush = [&] {
        if (repeats && (!fine || last >> 16 == measure.prefix[0]))
            atomicAdd(&share.words[last & 0xffff], repeats);
        if (repeats && fine && last >> 16 == measure.prefix[1])
            atomicAdd(&share.words[0x10000 | (last & 0xffff)], repeats);
        repeats = 0;
    };
    for_each_key<Stored>(job.in, share, [&](uint32_t key) {
        key = Stored::FIXED || fine ? key : key >> 16;
        if (key != last)
            flush();
        last = key;
        repeats++;
    });
    flush();
}

template <typename Stored>
__global__ void __launch_bounds__(THREADS)
    measure_kernel(unsigned first_block, const __grid_constant__ PassJob job, int group_runs)
{
    const MeasurePass &measure = job.pass.measure;
    const int2 place = tile_corner(group_runs, THREADS * OWN_RUNS, 1, first_block);
    const int top = place.y * (int)measure.rows;
    const Share share = {top, min((int)measure.rows, (int)job.in.shape.height - top), place.x,
                         reinterpret_cast<uint32_t *>(row_of(job.out, place.y))};
    if (measure.kind == MEASURE_BOUNDS)
        measure_bounds<Stored>(job, share);
    else if (measure.kind == MEASURE_RANGE)
        measure_range<Stored>(job.in, share);
    else if constexpr (sizeof(typename Stored::Value) == 1)
        count_bytes<Stored>(job.in, share);
    else
        count_keys<Stored>(job, share);
}

} // namespace

cudaError_t launch_measure(Queue *queue, const PassJob *job)
{
    const Image &out = job->out;
    cudaError_t status = cudaMemsetAsync(out.data, 0, out.stride * out.shape.height, queue->stream);
    if (status != cudaSuccess)
        return status;
    return with_pixel(job->in.shape, [&](auto pixel) {
        using Stored = decltype(pixel);
        const size_t runs =
            divide_up(job->in.shape.width, PixelRun<Stored>::SIZE) * job->pass.measure.rows;
        ASSERT(runs < INT32_MAX / 2);
        Grid grid = {divide_up(runs, THREADS * OWN_RUNS) * out.shape.height, 1, THREADS, 0};
        return launch_in_parts(queue, measure_kernel<Stored>, grid, 1000 * OWN_RUNS, *job,
                               (int)runs);
    });
}
