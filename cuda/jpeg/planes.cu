/* From a JPEG's planes to RGB, with libjpeg-turbo's upsampling and rounding. */
#include "cuda/jpeg/kernels.h"
#include "cuda/kernels/launch.cuh"

namespace
{

constexpr int PIXELS = 4; /* of a thread: three whole words of RGB */
constexpr int TILE_WIDTH = WARP * PIXELS;
constexpr int TILE_HEIGHT = 8;

/* Each output is 3/4 of the nearer sample and 1/4 of the farther; the roundings alternate. */
__device__ void upsample(const Image &plane, Subsampling factor, int x, int y, int (&out)[PIXELS])
{
    const int width = (int)plane.shape.width;
    /* libjpeg-turbo only repeats the samples of so narrow a plane. */
    const bool smooth = factor.x == 1 || width > 2;
    const int near_y = factor.y == 2 ? y / 2 : y;
    const int far_y = min(max(near_y + (y % 2 ? 1 : -1), 0), (int)plane.shape.height - 1);
    const uint8_t *near = row_of(plane, near_y);
    const uint8_t *far = factor.y == 2 && smooth ? row_of(plane, far_y) : near;

    int fourfold[PIXELS];
#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
        int column = min(max((factor.x == 2 ? x / 2 - 1 : x) + i, 0), width - 1);
        fourfold[i] = 3 * near[column] + far[column];
    }
#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
        int nearer = fourfold[1 + i / 2];
        int farther = smooth ? fourfold[i / 2 + i % 2 * 2] : nearer;
        int rounding = factor.y == 2 ? 8 - i % 2 : 4 + i % 2 * 4;
        out[i] =
            factor.x == 2 ? (3 * nearer + farther + rounding) >> 4 : (fourfold[i] + 1 + y % 2) >> 2;
    }
}

__global__ void planes_kernel(const PlanesJob *jobs)
{
    const PlanesJob &job = jobs[blockIdx.y];
    const int2 corner = tile_corner(job.out.shape.width, TILE_WIDTH, TILE_HEIGHT);
    const int x = corner.x + threadIdx.x % WARP * PIXELS, y = corner.y + threadIdx.x / WARP;
    if (x >= (int)job.out.shape.width || y >= (int)job.out.shape.height)
        return;
    const uint32_t luma = *reinterpret_cast<const uint32_t *>(row_of(job.luma, y) + x);
    int blue[PIXELS], red[PIXELS];
    upsample(job.blue, job.subsampling, x, y, blue);
    upsample(job.red, job.subsampling, x, y, red);

    uint32_t words[3] = {};
#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
        int cb = blue[i] - 128, cr = red[i] - 128;
        int offsets[3] = {91881 * cr, -22554 * cb - 46802 * cr, 116130 * cb};
#pragma unroll
        for (int c = 0; c < 3; c++) {
            uint32_t sample = clamp_u8((int)(luma >> 8 * i & 255) + ((offsets[c] + 32768) >> 16));
            words[(3 * i + c) / 4] |= sample << (3 * i + c) % 4 * 8;
        }
    }
    /* Words that start within the row end within its stride. */
#pragma unroll
    for (int i = 0; i < 3; i++)
        if (3 * x + 4 * i < 3 * (int)job.out.shape.width)
            reinterpret_cast<uint32_t *>(row_of(job.out, y) + 3 * x)[i] = words[i];
}

} // namespace

cudaError_t launch_planes(Queue *queue, const PlanesJob *host, const PlanesJob *device,
                          size_t count)
{
    Grid grid = {most_tiles(host, count, TILE_WIDTH, TILE_HEIGHT), count, TILE_HEIGHT * WARP, 0};
    return launch(queue, planes_kernel, grid, device);
}
