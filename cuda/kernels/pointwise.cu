/* Passes in which a thread makes a pixel from very few others: depth, channels, OpenCV's resize. */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int TILE_WIDTH = 64;
constexpr int TILE_HEIGHT = 16;

template <typename Visit>
__device__ void for_each_pixel(const Shape &shape, Visit visit)
{
    int2 corner = tile_corner(shape.width, TILE_WIDTH, TILE_HEIGHT);
    int x = corner.x + threadIdx.x % TILE_WIDTH;
    int bottom = min(corner.y + TILE_HEIGHT, (int)shape.height);
    if (x >= (int)shape.width)
        return;
    for (int y = corner.y + threadIdx.x / TILE_WIDTH; y < bottom; y += THREADS / TILE_WIDTH)
        visit(x, y);
}

template <int CHANNELS>
__global__ void depth_kernel(const PassJob *jobs)
{
    using Floats = Pixel<float, CHANNELS>;
    const PassJob &job = jobs[blockIdx.y];
    const Image in = job.in, out = job.out;
    const DepthPass depth = job.pass.depth;
    for_each_pixel(out.shape, [&](int x, int y) {
        Floats pixel = load_pixel<Floats>(in, x, y, false);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            pixel.at[c] = depth_convert(&depth, pixel.at[c], c == Floats::COLOURS);
        store_pixel(out, x, y, pixel);
    });
}

template <typename Sample>
__device__ void change_channels(const ChannelsPass &pass, const Sample *in, int in_channels,
                                Sample *out, int out_channels)
{
    constexpr bool FLOAT = std::is_same_v<Sample, float>;
    Sample alpha = in_channels % 2 ? (Sample)pass.white : in[in_channels - 1];
    Sample rgb[3];
#pragma unroll
    for (int c = 0; c < 3; c++) {
        rgb[c] = in[in_channels < 3 ? 0 : c];
        if (!pass.flattens)
            continue;
        if constexpr (FLOAT)
            rgb[c] = flatten_float(rgb[c], alpha, pass.background[c], pass.white);
        else
            rgb[c] = flatten_integer(rgb[c], alpha, (uint32_t)pass.background[c], (Sample)~0U);
    }
    if (out_channels >= 3) {
        out[1] = rgb[1];
        out[2] = rgb[2];
    } else if (in_channels >= 3) {
        if constexpr (FLOAT)
            rgb[0] = luma_float(rgb[0], rgb[1], rgb[2]);
        else
            rgb[0] = luma_integer(rgb[0], rgb[1], rgb[2]);
    }
    out[0] = rgb[0];
    if (out_channels % 2 == 0)
        out[out_channels - 1] = alpha;
}

__global__ void channels_kernel(const PassJob *jobs)
{
    const PassJob &job = jobs[blockIdx.y];
    const Image in = job.in, out = job.out;
    const ChannelsPass pass = job.pass.channels;
    with_sample(in.shape.type, [&](auto sample) {
        using Sample = decltype(sample);
        for_each_pixel(out.shape, [&](int x, int y) {
            change_channels(pass, &pixel_of<Sample>(in, x * in.shape.channels, y),
                            in.shape.channels, &pixel_of<Sample>(out, x * out.shape.channels, y),
                            out.shape.channels);
        });
    });
}

template <int CHANNELS>
__global__ void lerp_kernel(const PassJob *jobs)
{
    using Sums = Pixel<int, CHANNELS>;
    const PassJob &job = jobs[blockIdx.y];
    const Image in = job.in, out = job.out;
    const LerpPass lerp = job.pass.lerp;
    for_each_pixel(out.shape, [&](int x, int y) {
        const LerpTap across = lerp.x[x], down = lerp.y[y];
        Sums rows[2] = {};
#pragma unroll
        for (int i = 0; i < 4; i++) {
            Sums pixel = load_pixel<Sums>(in, across.index[i % 2], down.index[i / 2], false);
            rows[i / 2] = multiply_add(across.weight[i % 2], pixel, rows[i / 2]);
        }
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            rows[0].at[c] = lerp_rows(rows[0].at[c], rows[1].at[c], &down);
        store_pixel(out, x, y, rows[0]);
    });
}

cudaError_t launch_pointwise(Queue *queue, void (*kernel)(const PassJob *), PassJobs jobs)
{
    size_t tiles = most_tiles(jobs.host, jobs.count, TILE_WIDTH, TILE_HEIGHT);
    return launch(queue, kernel, {tiles, jobs.count, THREADS, 0}, jobs.device);
}

} // namespace

cudaError_t launch_depth(Queue *queue, PassJobs jobs)
{
    return with_constant<1, 2, 3, 4>(jobs.host->in.shape.channels, [&](auto channels) {
        return launch_pointwise(queue, depth_kernel<channels()>, jobs);
    });
}

cudaError_t launch_channels(Queue *queue, PassJobs jobs)
{
    return launch_pointwise(queue, channels_kernel, jobs);
}

cudaError_t launch_lerp(Queue *queue, PassJobs jobs)
{
    return with_constant<1, 2, 3, 4>(jobs.host->in.shape.channels, [&](auto channels) {
        return launch_pointwise(queue, lerp_kernel<channels()>, jobs);
    });
}
