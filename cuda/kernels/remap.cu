/* Crops, pads, flips, turns and nearest-neighbour resizes. */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int TILE = 32;
constexpr int WARPS = 8;

/* A transposed tile goes through shared memory, so that both reads and writes run along rows. */
template <typename Stored>
__global__ void remap_kernel(const PassJob *jobs)
{
    const PassJob &job = jobs[blockIdx.y];
    const Image in = job.in, out = job.out;
    const RemapPass &remap = job.pass.remap;
    const int width = (int)out.shape.width, height = (int)out.shape.height;
    const int2 corner = tile_corner(width, TILE, TILE);
    if (corner.y >= height)
        return;
    const bool transposed = remap.transposed;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    Stored fill;
    memcpy(&fill, remap.fill, sizeof fill);

    Stored pixels[TILE / WARPS];
#pragma unroll
    for (int i = 0; i < TILE / WARPS; i++) {
        int line = warp + i * WARPS;
        int for_x = remap.for_x[min(corner.x + (transposed ? line : lane), width - 1)];
        int for_y = remap.for_y[min(corner.y + (transposed ? lane : line), height - 1)];
        pixels[i] = fill;
        if (for_x >= 0 && for_y >= 0)
            pixels[i] =
                pixel_of<Stored>(in, transposed ? for_y : for_x, transposed ? for_x : for_y);
    }
    if (transposed) {
        Stored *tile = shared_memory<Stored>();
#pragma unroll
        for (int i = 0; i < TILE / WARPS; i++)
            tile[lane * (TILE + 1) + warp + i * WARPS] = pixels[i];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < TILE / WARPS; i++)
            pixels[i] = tile[(warp + i * WARPS) * (TILE + 1) + lane];
    }
#pragma unroll
    for (int i = 0; i < TILE / WARPS; i++) {
        int y = corner.y + warp + i * WARPS;
        if (corner.x + lane < width && y < height)
            pixel_of<Stored>(out, corner.x + lane, y) = pixels[i];
    }
}

} // namespace

cudaError_t launch_remap(Queue *queue, PassJobs jobs)
{
    size_t pixel_bytes = shape_pixel_bytes(&jobs.host->in.shape);
    return with_constant<1, 2, 3, 4, 6, 8, 12, 16>((int)pixel_bytes, [&](auto bytes) {
        using Word = std::conditional_t<bytes() % 4 == 0, uint32_t,
                                        std::conditional_t<bytes() % 2 == 0, uint16_t, uint8_t>>;
        Grid grid = {most_tiles(jobs.host, jobs.count, TILE, TILE), jobs.count, WARPS * WARP,
                     TILE * (TILE + 1) * pixel_bytes};
        return launch(queue, remap_kernel<Pixel<Word, bytes() / sizeof(Word)>>, grid, jobs.device);
    });
}
