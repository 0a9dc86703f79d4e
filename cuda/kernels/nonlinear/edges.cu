#include "cuda/kernels/nonlinear/edges.cuh"

namespace
{

constexpr int ROWS = 16;

/* A thread for each byte. */
__global__ void __launch_bounds__(VECTOR *ROWS)
    edges_kernel(const __grid_constant__ PassJob job, Border border)
{
    const int2 corner = tile_corner(job.between.shape.width, VECTOR, ROWS);
    const int at = corner.x + threadIdx.x % VECTOR, y = corner.y + threadIdx.x / VECTOR;
    if (y >= (int)job.in.shape.height)
        return;
    const int beside = at - margin_bytes_of(job.between), size = pixel_bytes_of(job.in);
    const int byte = beside < 0 ? beside : whole_bytes_of(job.in) + beside;
    const int x = (byte < 0 ? byte - size + 1 : byte) / size;
    const int source = border_index(x, (int)job.in.shape.width, border);
    row_of(job.between, y)[at] = source < 0 ? 0 : row_of(job.in, y)[(source - x) * size + byte];
}

} // namespace

cudaError_t launch_edges(Queue *queue, const PassJob *job, Border border)
{
    const Grid grid = {tile_count(job->between.shape, VECTOR, ROWS), 1, VECTOR * ROWS, 0};
    return launch(queue, edges_kernel, grid, *job, border);
}
