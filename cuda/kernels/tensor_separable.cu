/*
 * 8-bit resizes and blurs on tensor cores. A block walks down a strip: it filters input rows along
 * x into a ring of bands in shared memory, and makes each tile of output rows once the ring holds
 * its bands. Where the ring or the input rows outgrow shared memory, two kernels meet in global
 * memory.
 */
#include "cuda/kernels/stage.cuh"
#include "cuda/kernels/tensor_axes.cuh"

namespace
{

constexpr int STAGED_ROWS = 2 * TENSOR_TILE;
constexpr int STAGES = 2;
constexpr int MAX_THREADS = 256;

/* One more than a tile needs, since bands arrive in pairs. */
__host__ __device__ int ring_bands(const TensorSeparable &job)
{
    return 2 * job.y.steps + 1;
}

template <typename Filter, int CHANNELS>
__global__ void __launch_bounds__(MAX_THREADS, Filter::ONE_STEP ? 3 : 2)
    fused_kernel(const __grid_constant__ TensorSeparable job, int pitch, int segment_tiles)
{
    constexpr int TILES = strip_tiles(CHANNELS);
    constexpr int BAND_WORDS = Filter::PLANES * PLANE_WORDS;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
    const int strip = blockIdx.x % strip_count(job);
    const int first_x_tile = strip * TILES;
    const int x_tiles = min(TILES, job.x.tiles - first_x_tile);
    int y_tile = blockIdx.x / strip_count(job) * segment_tiles;
    const int end_y_tile = min(y_tile + segment_tiles, job.y.tiles);

    const int32_t *x_first = job.x.first + first_x_tile;
    const int left = __ldg(x_first) * CHANNELS & ~15;
    const int right = (__ldg(x_first + x_tiles - 1) + job.x.steps * TENSOR_STEP) * CHANNELS;
    const StagedColumns stage = {left, (right - left + 15) & ~15, pitch, job.border};
    const Margins margins(job.in, stage, job.reach);
    uint8_t *staged = shared_memory<uint8_t>();
    uint32_t *ring = reinterpret_cast<uint32_t *>(staged + STAGES * STAGED_ROWS * pitch);
    const int bands = ring_bands(job);
    const int tile_rows = job.y.steps * TENSOR_STEP;

    /* Rows count from the axis's origin. `slot` is where the band at `top` goes. */
    int top = __ldg(job.y.first + y_tile), slot = 0;
    const int bottom = __ldg(job.y.first + end_y_tile - 1) + tile_rows;
    auto start_stage = [&](int buffer, int row) {
        if (row < bottom)
            start_rows(job.in, stage, staged + buffer * STAGED_ROWS * pitch, job.y.origin + row,
                       STAGED_ROWS);
        commit_copies();
    };
    for (int buffer = 0; buffer < STAGES; buffer++)
        start_stage(buffer, top + buffer * STAGED_ROWS);

    for (int buffer = 0; top < bottom; buffer = (buffer + 1) % STAGES) {
        /* Each lane looks at one tile, to find how many these rows will complete. */
        auto lane_first = [&] {
            return y_tile + lane < end_y_tile ? __ldg(job.y.first + y_tile + lane) : INT32_MAX;
        };
        int first = lane_first();
        uint8_t *rows = staged + buffer * STAGED_ROWS * pitch;
        await_copies<STAGES - 1>();
        __syncthreads();
        if (Filter::BLURS && margins.any()) {
            fill_margins(job.in, stage, margins, rows, job.y.origin + top, STAGED_ROWS);
            __syncthreads();
        }
        const int next_slot = slot + 1 == bands ? 0 : slot + 1;
        for (int item = warp; item < 2 * x_tiles; item += warps) {
            const int tile = item / 2, lower = item % 2;
            const uint8_t *own = rows + (lower * TENSOR_TILE + lane / 4) * pitch +
                                 (__ldg(x_first + tile) + lane % 4 * 8) * CHANNELS - left;
            filter_along_x<Filter, CHANNELS>(
                job.x, first_x_tile + tile, tile, ring + (lower ? next_slot : slot) * BAND_WORDS,
                [&](int half, int step) {
                    return octet_at<CHANNELS>(own + half * 8 * pitch +
                                              step * TENSOR_STEP * CHANNELS);
                });
        }
        __syncthreads();
        start_stage(buffer, top + STAGES * STAGED_ROWS);
        top += STAGED_ROWS;
        slot = next_slot + 1 == bands ? 0 : next_slot + 1;

        for (;; first = lane_first()) {
            const int ready = __popc(__ballot_sync(~0U, first <= top - tile_rows));
            for (int item = warp; item < ready * GROUPS; item += warps) {
                int at = slot - (top - __shfl_sync(~0U, first, item / GROUPS)) / TENSOR_TILE;
                at += at < 0 ? bands : 0;
                filter_along_y<Filter>(job, y_tile + item / GROUPS, strip, item % GROUPS, [&] {
                    const uint32_t *band = ring + at * BAND_WORDS;
                    at = at + 1 == bands ? 0 : at + 1;
                    return band;
                });
            }
            y_tile += ready;
            if (ready < WARP)
                break;
        }
    }
}

/* ---- Two kernels. `between` holds all the bands of strip 0, then those of strip 1, ... ---- */

constexpr int ACROSS_WARPS = 4;
constexpr int DOWN_WARPS = 8;

/* At least as many as the last tile of rows reads. */
__host__ __device__ int band_count(const TensorSeparable &job)
{
    int last_first = job.blurs ? job.y.tiles - 1 : (int)job.in.shape.height / TENSOR_TILE;
    return last_first + 2 * job.y.steps;
}

template <int CHANNELS>
__device__ __noinline__ Octet<CHANNELS> gather_octet(const uint8_t *row, int x, int width,
                                                     Border border)
{
    uint8_t bytes[8 * CHANNELS];
#pragma unroll
    for (int i = 0; i < 8; i++) {
        int source = border_index(x + i, width, border);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            bytes[i * CHANNELS + c] = source < 0 ? 0 : row[source * CHANNELS + c];
    }
    Octet<CHANNELS> octet;
    memcpy(&octet, bytes, sizeof bytes);
    return octet;
}

template <typename Filter, int CHANNELS>
__global__ void __launch_bounds__(ACROSS_WARPS *WARP)
    across_kernel(unsigned first_block, const __grid_constant__ TensorSeparable job)
{
    constexpr int TILES = strip_tiles(CHANNELS);
    constexpr int BAND_WORDS = Filter::PLANES * PLANE_WORDS;
    const int lane = threadIdx.x % WARP, width = (int)job.in.shape.width;
    const unsigned block = first_block + blockIdx.x;
    const int strip = block % strip_count(job), band = block / strip_count(job);
    const int x_tiles = min(TILES, job.x.tiles - strip * TILES);
    int ys[2];
#pragma unroll
    for (int half = 0; half < 2; half++)
        ys[half] = border_index(job.y.origin + band * TENSOR_TILE + half * 8 + lane / 4,
                                (int)job.in.shape.height, job.border);

    for (int tile = threadIdx.x / WARP; tile < x_tiles; tile += ACROSS_WARPS) {
        const int left = __ldg(job.x.first + strip * TILES + tile) + lane % 4 * 8;
        filter_along_x<Filter, CHANNELS>(
            job.x, strip * TILES + tile, tile, shared_memory<uint32_t>(), [&](int half, int step) {
                const int x = left + step * TENSOR_STEP;
                const uint8_t *row = row_of(job.in, max(ys[half], 0));
                /* A resize gives no weight to what lies outside, so any bytes will do. */
                if (!Filter::BLURS)
                    return octet_at<CHANNELS>(row + (x < width ? x : 0) * CHANNELS);
                if (ys[half] < 0)
                    return Octet<CHANNELS>{};
                if (x < 0 || x + 8 > width)
                    return gather_octet<CHANNELS>(row, x, width, job.border);
                return octet_at<CHANNELS>(row + x * CHANNELS);
            });
    }
    __syncthreads();
    uint4 *to = reinterpret_cast<uint4 *>(job.between) +
                ((size_t)strip * band_count(job) + band) * (BAND_WORDS / 4);
    for (int i = threadIdx.x; i < BAND_WORDS / 4; i += ACROSS_WARPS * WARP)
        to[i] = shared_memory<uint4>()[i];
}

/* A block's warps take neighbouring tiles of one group, and so find most bands in the cache. */
template <typename Filter>
__global__ void __launch_bounds__(DOWN_WARPS *WARP)
    down_kernel(unsigned first_block, const __grid_constant__ TensorSeparable job)
{
    constexpr int BAND_WORDS = Filter::PLANES * PLANE_WORDS;
    const int blocks_down = divide_up(job.y.tiles, DOWN_WARPS);
    const unsigned block = first_block + blockIdx.x;
    const int tile = block % blocks_down * DOWN_WARPS + threadIdx.x / WARP;
    const int strip = block / blocks_down / GROUPS, group = block / blocks_down % GROUPS;
    if (tile >= job.y.tiles)
        return;
    size_t band = (size_t)strip * band_count(job) + __ldg(job.y.first + tile) / TENSOR_TILE;
    filter_along_y<Filter>(job, tile, strip, group, [&] {
        return reinterpret_cast<const uint32_t *>(job.between) + band++ * BAND_WORDS;
    });
}

/* ---- Launchers ---- */

size_t band_bytes(const TensorSeparable &job)
{
    return (job.blurs ? Blurring::PLANES : Resampling::PLANES) * PLANE_WORDS * sizeof(uint32_t);
}

/* An odd multiple of 32 bytes spreads a warp's reads over all banks. */
size_t stage_pitch(const TensorSeparable &job)
{
    size_t pixels = job.x.most_strip_input + (size_t)job.x.steps * TENSOR_STEP;
    return (divide_up(pixels * job.in.shape.channels + 8, 32) | 1) * 32;
}

size_t fused_shared_bytes(const TensorSeparable &job)
{
    return STAGES * STAGED_ROWS * stage_pitch(job) + ring_bands(job) * band_bytes(job);
}

template <typename Filter, int CHANNELS>
cudaError_t launch_fused(Queue *queue, const TensorSeparable &job)
{
    auto kernel = fused_kernel<Filter, CHANNELS>;
    Grid grid = {0, 1, 0, fused_shared_bytes(job)};
    grid.threads = grid.shared_bytes * 4 > queue->shared_limit ? MAX_THREADS : MAX_THREADS / 2;
    int resident = 0;
    cudaError_t status = allow_shared(queue, (const void *)kernel, grid.shared_bytes);
    if (status == cudaSuccess)
        status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, grid.threads,
                                                               grid.shared_bytes);
    if (status != cudaSuccess)
        return status;
    /*
     * Each segment of a strip repeats some rows, but short ones even out the load. So there are a
     * few for each block that the device holds, unless that would leave them very short.
     */
    constexpr int WAVES = Filter::BLURS ? 4 : 2, SHORT_SEGMENT = 6;
    auto tiles_for = [&](int waves) {
        int segments = waves * resident * queue->multiprocessors / strip_count(job);
        return divide_up(job.y.tiles, std::max(segments, 1));
    };
    int segment_tiles = std::max(tiles_for(WAVES), std::min(tiles_for(1), SHORT_SEGMENT));
    grid.blocks = (size_t)strip_count(job) * divide_up(job.y.tiles, segment_tiles);
    return launch(queue, kernel, grid, job, (int)stage_pitch(job), segment_tiles);
}

template <typename Filter, int CHANNELS>
cudaError_t launch_filter(Queue *queue, const TensorSeparable &job)
{
    if (tensor_is_fused(queue, &job))
        return launch_fused<Filter, CHANNELS>(queue, job);
    size_t strips = strip_count(job);
    Grid across = {strips * band_count(job), 1, ACROSS_WARPS * WARP, band_bytes(job)};
    Grid down = {strips * GROUPS * divide_up(job.y.tiles, DOWN_WARPS), 1, DOWN_WARPS * WARP, 0};
    /* A warp issues up to about 16 products for each step of a tile. */
    size_t across_steps =
        16 * MMA_STEPS * job.x.steps * divide_up(strip_tiles(CHANNELS), ACROSS_WARPS);
    size_t down_steps = 16 * MMA_STEPS * job.y.steps;
    cudaError_t status =
        launch_in_parts(queue, across_kernel<Filter, CHANNELS>, across, across_steps, job);
    return status != cudaSuccess
               ? status
               : launch_in_parts(queue, down_kernel<Filter>, down, down_steps, job);
}

} // namespace

int tensor_strip_tiles(int channels)
{
    return strip_tiles(channels);
}

/* With fewer than two blocks on a multiprocessor, two kernels are as fast. */
bool tensor_is_fused(const Queue *queue, const TensorSeparable *job)
{
    return fused_shared_bytes(*job) <= queue->shared_limit / 2 - KIB;
}

size_t tensor_between_bytes(const TensorSeparable *job)
{
    return (size_t)strip_count(*job) * band_count(*job) * band_bytes(*job);
}

cudaError_t launch_tensor_separable(Queue *queue, const TensorSeparable *job)
{
    return with_constant<1, 3>(job->in.shape.channels, [&](auto channels) {
        if (job->blurs && job->x.steps == 1 && job->y.steps == 1)
            return launch_fused<ShortBlurring, channels()>(queue, *job);
        return job->blurs ? launch_filter<Blurring, channels()>(queue, *job)
                          : launch_filter<Resampling, channels()>(queue, *job);
    });
}
