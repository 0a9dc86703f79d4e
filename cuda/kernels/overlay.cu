/* Overlays. A tile that the overlay does not touch is a plain copy. */
#include "cuda/kernels/pixels.cuh"
#include "cuda/kernels/vectors.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int TILE_WIDTH = 256;
constexpr int TILE_HEIGHT = 16;

template <typename Lower, typename Upper>
__device__ inline Lower cover(Lower lower, const Upper &upper, float white)
{
    using Sample = typename Lower::Value;
    const Sample alpha = upper.at[Upper::COLOURS];
    if (!(alpha > 0))
        return lower;
    const float showing = over_showing(alpha, lower.at[Lower::SIZE - 1], white);
#pragma unroll
    for (int c = 0; c < Lower::COLOURS; c++) {
        if constexpr (Lower::HAS_ALPHA)
            lower.at[c] = store_as<Sample>(over_colour(upper.at[c], alpha, lower.at[c], showing));
        else if constexpr (Lower::FIXED)
            lower.at[c] = flatten_integer(upper.at[c], alpha, lower.at[c], (Sample)~0U);
        else
            lower.at[c] = flatten_float(upper.at[c], alpha, lower.at[c], white);
    }
    if constexpr (Lower::HAS_ALPHA)
        lower.at[Lower::COLOURS] = store_as<Sample>(over_alpha(alpha, showing));
    return lower;
}

template <typename Lower>
__device__ void cover_tile(const Image &in, const Image &out, const OverlayPass &overlay,
                           int2 corner)
{
    using Upper = Pixel<typename Lower::Value, Lower::COLOURS + 1>;
    using Run = PixelRun<Lower>;
    constexpr int RUNS = TILE_WIDTH / Run::SIZE;
    const int x = corner.x + threadIdx.x % RUNS * Run::SIZE;
    const int bottom = min(corner.y + TILE_HEIGHT, (int)out.shape.height);
    if (x >= (int)out.shape.width)
        return;
#pragma unroll 1
    for (int y = corner.y + threadIdx.x / RUNS; y < bottom; y += THREADS / RUNS) {
        Run run = load_run<Lower>(in, x, y);
        const unsigned row = y - (int)overlay.top, column = x - (int)overlay.left;
        const Upper *line = reinterpret_cast<const Upper *>(overlay.pixels) + row * overlay.width;
        Upper uppers[Run::SIZE] = {};
#pragma unroll
        for (int i = 0; i < Run::SIZE; i++)
            if (row < (unsigned)overlay.height && column + i < (unsigned)overlay.width)
                uppers[i] = line[column + i];
#pragma unroll
        for (int i = 0; i < Run::SIZE; i++)
            run.at[i] = cover(run.at[i], uppers[i], overlay.white);
        store_run(out, x, y, run);
    }
}

template <int CHANNELS>
__device__ void copy_tile(const Image &in, const Image &out, int2 corner)
{
    constexpr int LANES = THREADS / TILE_HEIGHT, STEP = LANES * VECTOR;
    const int y = corner.y + threadIdx.x / LANES, pixel_bytes = pixel_bytes_of(in);
    const int end = min(corner.x + TILE_WIDTH, (int)in.shape.width) * pixel_bytes;
    if (y >= (int)in.shape.height)
        return;
#pragma unroll 1
    for (int byte = corner.x * pixel_bytes + threadIdx.x % LANES * VECTOR; byte < end;
         byte += CHANNELS * STEP) {
        uint4 vectors[CHANNELS];
#pragma unroll
        for (int k = 0; k < CHANNELS; k++)
            if (byte + k * STEP < end)
                vectors[k] = __ldg(&vector_of(in, byte + k * STEP, y));
#pragma unroll
        for (int k = 0; k < CHANNELS; k++)
            if (byte + k * STEP < end)
                vector_of(out, byte + k * STEP, y) = vectors[k];
    }
}

/* The tiles are taken from the last, since a watermark's slower ones mostly lie at the bottom. */
template <typename Lower>
__global__ void __launch_bounds__(THREADS) overlay_kernel(const PassJob *jobs)
{
    const PassJob &job = jobs[blockIdx.y];
    const Image in = job.in, out = job.out;
    const OverlayPass overlay = job.pass.overlay;
    const int2 corner =
        tile_corner(out.shape.width, TILE_WIDTH, TILE_HEIGHT, gridDim.x - 1 - 2 * blockIdx.x);
    const int left = corner.x - (int)overlay.left, top = corner.y - (int)overlay.top;
    if (left > -TILE_WIDTH && left < (int)overlay.width && top > -TILE_HEIGHT &&
        top < (int)overlay.height)
        cover_tile<Lower>(in, out, overlay, corner);
    else
        copy_tile<Lower::SIZE>(in, out, corner);
}

} // namespace

cudaError_t launch_overlay(Queue *queue, PassJobs jobs)
{
    Grid grid = {most_tiles(jobs.host, jobs.count, TILE_WIDTH, TILE_HEIGHT), jobs.count, THREADS,
                 0};
    return with_pixel(jobs.host->in.shape, [&](auto pixel) {
        return launch(queue, overlay_kernel<decltype(pixel)>, grid, jobs.device);
    });
}
