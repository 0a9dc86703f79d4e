/*
 * Erodes and dilates by a rectangle of middling size, with no barrier. A thread finds the greatest
 * values down a column of vectors for ROWS outputs, which share most of their inputs. Its warp then
 * spreads them sideways.
 */
#include "cuda/kernels/nonlinear/edges.cuh"
#include "cuda/kernels/nonlinear/morphology.cuh"

namespace
{

constexpr int ROWS = 8, WARPS = 4;
constexpr int MOST_HEIGHT = 41, MOST_MARGIN = 4;

/* The lanes on each side that give no output. */
__host__ __device__ int margin_of(const Pass &pass)
{
    const int reach = pass.morphology.around.width / 2;
    return divide_up(reach * (pass.in.channels << pass.in.type), VECTOR);
}

/* load(i) gives input row i. Rows from ROWS - 1 to height - 1 lie under every output. */
template <SampleType TYPE, typename Load>
__device__ void greatest_down(uint4 (&own)[ROWS], int height, Load load)
{
    uint4 below[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        own[row] = load(row);
        below[row] = load(height - 1 + row);
    }
    uint4 common = greatest<TYPE>(own[ROWS - 1], below[0], below[0]);
#pragma unroll 4
    for (int row = ROWS; row < height - 1; row += 2)
        common = greatest<TYPE>(common, load(row), load(row + 1));
    own[ROWS - 1] = common;
#pragma unroll
    for (int row = ROWS - 2; row >= 0; row--)
        own[row] = greatest<TYPE>(own[row], own[row + 1], own[row + 1]);
#pragma unroll
    for (int row = 1; row < ROWS; row++) {
        below[row] = greatest<TYPE>(below[row], below[row - 1], below[row - 1]);
        own[row] = greatest<TYPE>(own[row], below[row], below[row]);
    }
}

template <SampleType TYPE>
__global__ void __launch_bounds__(WARPS *WARP, 4)
    small_rectangle_kernel(const __grid_constant__ PassJob job)
{
    const Neighbourhood &around = job.pass.morphology.around;
    const uint32_t inversion = job.pass.morphology.dilates ? 0 : ~0U;
    const int lane = threadIdx.x % WARP, margin = margin_of(job.pass);
    const int2 corner =
        tile_corner(row_bytes_of(job.out), (WARP - 2 * margin) * VECTOR, WARPS * ROWS);
    const int byte = corner.x + (lane - margin) * VECTOR, y = corner.y + threadIdx.x / WARP * ROWS;
    const int top = y + around.origin_y, height = (int)job.in.shape.height;
    if (y >= (int)job.out.shape.height)
        return;
    const ByteColumn column(job, byte);
    uint4 own[ROWS];
    if (top >= 0 && top + around.height - 1 + ROWS <= height)
        greatest_down<TYPE>(own, around.height, [&](int row) {
            return keys_of<TYPE>(column.inside<uint4>(top + row), inversion);
        });
    else
        greatest_down<TYPE>(own, around.height, [&](int row) {
            return keys_of<TYPE>(
                column.at<uint4>(row_through_border(job.in, top + row, around.border)), inversion);
        });

    spread_along_warp<TYPE, ROWS, 1>(own, around.width / 2, pixel_bytes_of(job.in));
    if (lane < margin || lane >= WARP - margin || byte >= row_bytes_of(job.out))
        return;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (y + row < (int)job.out.shape.height)
            vector_of(job.out, byte, y + row) = samples_of<TYPE>(own[row], inversion);
}

} // namespace

bool is_small_rectangle(const Pass &pass)
{
    const int height = pass.morphology.around.height;
    return !pass.morphology.disk && height > ROWS && height <= MOST_HEIGHT &&
           margin_of(pass) <= MOST_MARGIN;
}

Shape small_rectangle_between(const Pass &pass)
{
    return edges_shape(pass.in, margin_of(pass));
}

cudaError_t launch_small_rectangle(Queue *queue, const PassJob *job)
{
    const size_t across =
        divide_up((size_t)row_bytes_of(job->out), (WARP - 2 * margin_of(job->pass)) * VECTOR);
    const Grid grid = {across * divide_up(job->out.shape.height, WARPS * ROWS), 1, WARPS * WARP, 0};
    const cudaError_t status = launch_edges(queue, job, job->pass.morphology.around.border);
    if (status != cudaSuccess)
        return status;
    return with_constant<SAMPLE_U8, SAMPLE_U16, SAMPLE_F32>(job->in.shape.type, [&](auto type) {
        return launch(queue, small_rectangle_kernel<(SampleType)type()>, grid, *job);
    });
}
