/* Erodes and dilates along one axis, at a cost that hardly grows with the length. */
#include "cuda/kernels/nonlinear/morphology.cuh"

namespace
{

/* An odd count, so that lanes do not meet in a bank of shared memory. */
constexpr int LANE_VECTORS = 5, WARP_VECTORS = LANE_VECTORS * WARP, WARPS = 4;

constexpr int SEGMENT_ROWS = 8, SEGMENTS = 32, COLUMNS = 8;
constexpr int TILE_ROWS = SEGMENTS * SEGMENT_ROWS, TILE_THREADS = SEGMENTS * COLUMNS;

/* The vectors on each side that give no output. */
__host__ __device__ int margin_of(const Line &line)
{
    return divide_up(line.reach * pixel_bytes_of(line.in), VECTOR);
}

__host__ __device__ int output_bytes_of(const Line &line)
{
    return (WARP_VECTORS - 2 * margin_of(line)) * VECTOR;
}

/* A warp takes a piece of a row. Shared memory turns it into one run for each lane, and back. */
template <SampleType TYPE>
__global__ void __launch_bounds__(WARPS *WARP) across_kernel(const __grid_constant__ Line line)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int row_bytes = row_bytes_of(line.in), margin = margin_of(line) * VECTOR;
    const int2 corner = tile_corner(row_bytes, output_bytes_of(line), WARPS);
    const int y = corner.y + warp, first = corner.x - margin + lane * VECTOR;
    if (y >= (int)line.out.shape.height)
        return;
    uint4 *piece = shared_memory<uint4>() + warp * WARP_VECTORS;
    uint4 own[LANE_VECTORS];
#pragma unroll
    for (int k = 0; k < LANE_VECTORS; k++) {
        const int byte = first + k * WARP * VECTOR;
        own[k] = lies_inside(line.in, byte, y, VECTOR, 1) ? __ldg(&vector_of(line.in, byte, y))
                                                          : uint4{};
    }
#pragma unroll
    for (int k = 0; k < LANE_VECTORS; k++)
        piece[k * WARP + lane] = own[k];
    if (!lies_inside(line.in, corner.x - margin, y, WARP_VECTORS * VECTOR, 1)) {
        for (int k = 0; k < LANE_VECTORS; k++) {
            const int byte = first + k * WARP * VECTOR;
            if (!lies_inside(line.in, byte, y, VECTOR, 1) && byte < row_bytes + margin)
                piece[k * WARP + lane] = load_vector(line.in, byte, y, line.border);
        }
    }
    __syncwarp();
#pragma unroll
    for (int k = 0; k < LANE_VECTORS; k++)
        own[k] = keys_of<TYPE>(piece[lane * LANE_VECTORS + k], line.inversion);
    spread_along_warp<TYPE, 1, LANE_VECTORS>(own, line.reach, pixel_bytes_of(line.in));
#pragma unroll
    for (int k = 0; k < LANE_VECTORS; k++)
        piece[lane * LANE_VECTORS + k] = samples_of<TYPE>(own[k], line.inversion);
    __syncwarp();
    const int right = min(corner.x + output_bytes_of(line), row_bytes);
#pragma unroll
    for (int k = 0; k < LANE_VECTORS; k++) {
        const int byte = first + k * WARP * VECTOR;
        if (byte >= corner.x && byte < right)
            vector_of(line.out, byte, y) = piece[k * WARP + lane];
    }
}

__host__ __device__ int output_rows_of(const Line &line)
{
    return TILE_ROWS - 2 * line.reach;
}

/*
 * A thread takes a segment of a column of vectors. A window is the end of its own segment, some
 * whole ones and the start of another, so the threads share the greatest value of every start.
 */
template <SampleType TYPE>
__global__ void __launch_bounds__(TILE_THREADS) down_kernel(const __grid_constant__ Line line)
{
    const int2 corner = tile_corner(row_bytes_of(line.in), COLUMNS * VECTOR, output_rows_of(line));
    const int byte = corner.x + threadIdx.x % COLUMNS * VECTOR, span = 2 * line.reach;
    const int y = corner.y + threadIdx.x / COLUMNS * SEGMENT_ROWS;
    const int bottom = min(corner.y + output_rows_of(line), (int)line.out.shape.height);
    const int top = y + line.centre_y - line.reach;
    const bool is_in_row = byte < row_bytes_of(line.in);
    uint4 own[SEGMENT_ROWS] = {};
    if (is_in_row && lies_inside(line.in, 0, top, 0, SEGMENT_ROWS)) {
#pragma unroll
        for (int row = 0; row < SEGMENT_ROWS; row++)
            own[row] = __ldg(&vector_of(line.in, byte, top + row));
    } else if (is_in_row && y < bottom + span) {
#pragma unroll
        for (int row = 0; row < SEGMENT_ROWS; row++) {
            const int source = row_through_border(line.in, top + row, line.border);
            if (source >= 0)
                own[row] = __ldg(&vector_of(line.in, byte, source));
        }
    }
    /* From the start of the segment that holds `row`, counted from this thread's first, to it. */
    auto start_to = [](unsigned row) -> uint4 & {
        return shared_memory<uint4>()[row % SEGMENT_ROWS * TILE_THREADS +
                                      row / SEGMENT_ROWS * COLUMNS + threadIdx.x];
    };
    uint4 running = {};
#pragma unroll
    for (int row = 0; row < SEGMENT_ROWS; row++) {
        own[row] = keys_of<TYPE>(own[row], line.inversion);
        start_to(row) = running = greatest<TYPE>(running, own[row], own[row]);
    }
    __syncthreads();
    if (!is_in_row || y >= bottom)
        return;

    /* These segments lie in all of this thread's windows. One more lies in those that cross it. */
    running = {};
    for (int row = 2 * SEGMENT_ROWS - 1; row < span; row += SEGMENT_ROWS)
        running = greatest<TYPE>(running, start_to(row), start_to(row));
    const int crossing = SEGMENT_ROWS - span % SEGMENT_ROWS;
#pragma unroll
    for (int row = SEGMENT_ROWS - 1; row >= 0; row--) {
        running = greatest<TYPE>(running, own[row], own[row]);
        if (y + row >= bottom)
            continue;
        const uint4 last = start_to(span + row);
        const uint4 before = start_to(span + min(row, crossing - 1));
        vector_of(line.out, byte, y + row) =
            samples_of<TYPE>(greatest<TYPE>(running, before, last), line.inversion);
    }
}

} // namespace

bool suits_across_kernel(const Line &line)
{
    return margin_of(line) <= WARP_VECTORS / 4;
}

bool suits_down_kernel(const Line &line)
{
    return 2 * line.reach >= SEGMENT_ROWS && line.reach <= TILE_ROWS / 4;
}

cudaError_t launch_across_kernel(Queue *queue, const Line &line)
{
    const size_t across = divide_up((size_t)row_bytes_of(line.out), output_bytes_of(line));
    const Grid grid = {across * divide_up(line.out.shape.height, WARPS), 1, WARPS * WARP,
                       (size_t)WARPS * WARP_VECTORS * VECTOR};
    return with_constant<SAMPLE_U8, SAMPLE_U16, SAMPLE_F32>(line.in.shape.type, [&](auto type) {
        return launch(queue, across_kernel<(SampleType)type()>, grid, line);
    });
}

cudaError_t launch_down_kernel(Queue *queue, const Line &line)
{
    const size_t across = divide_up((size_t)row_bytes_of(line.out), COLUMNS * VECTOR);
    const Grid grid = {across * divide_up(line.out.shape.height, output_rows_of(line)), 1,
                       TILE_THREADS, (size_t)TILE_ROWS * COLUMNS * VECTOR};
    return with_constant<SAMPLE_U8, SAMPLE_U16, SAMPLE_F32>(line.in.shape.type, [&](auto type) {
        return launch(queue, down_kernel<(SampleType)type()>, grid, line);
    });
}
