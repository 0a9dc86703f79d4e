/*
 * 8-bit resizes and blurs on tensor cores. A block walks down a strip of the input, which it stages
 * in shared memory. Each warp filters those rows along x into its own ring of bands, and makes each
 * tile of its column once the ring holds its bands. Where the rings or the input rows outgrow
 * shared memory, two kernels meet in global memory.
 */
#include "cuda/kernels/stage.cuh"
#include "cuda/kernels/tensor_axes.cuh"

namespace
{

constexpr int STAGES = 2;

constexpr int WARPS = 4;
/* Up to so many steps, a warp keeps the weights that do not change in registers. */
constexpr int MOST_HELD_STEPS = 3;

template <typename Filter, int STEPS>
struct HeldWeights {
    StepWeights<Filter> steps[STEPS ? STEPS : 1];

    __device__ explicit HeldWeights(const uint4 *fragments)
    {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            steps[step] = load_weights<Filter>(fragments, step);
    }

    __device__ StepWeights<Filter> get(const uint4 *fragments, int step) const
    {
        return STEPS ? steps[step] : load_weights<Filter>(fragments, step);
    }
};

/* A blur's weights are the same everywhere, so a block keeps them in shared memory. */
__host__ __device__ int shared_fragments(const TensorAxis &axis, bool blurs)
{
    return blurs ? axis.steps * BLUR_LIMBS * WARP : 0;
}

__device__ void share_fragments(uint4 *to, const TensorAxis &axis)
{
    for (int i = threadIdx.x; i < shared_fragments(axis, true); i += blockDim.x)
        to[i] = fragments_of<Blurring>(axis, 0)[i];
}

/* STEPS and Y_STEPS are those of the axes, or 0 for any number. */
template <typename Filter, int CHANNELS, int STEPS, int Y_STEPS>
__global__ void __launch_bounds__(WARPS *WARP, STEPS == 1 ? 4 : 3)
    fused_kernel(const __grid_constant__ TensorSeparable job, int pitch, int segment_tiles)
{
    constexpr int WORDS = BAND_WORDS<Filter>;

    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    /* The strips at both edges take longer, so they start first. */
    const int strips = divide_up(column_count(job), WARPS), segments = gridDim.x / strips;
    const int first_column = (blockIdx.x / segments + strips - 1) % strips * WARPS;
    const int column = first_column + warp;
    int y_tile = blockIdx.x % segments * segment_tiles;
    const int end_y_tile = min(y_tile + segment_tiles, job.y.tiles);

    auto first_byte = [&](int column, int part) {
        return __ldg(job.x.first + tile_of_column<CHANNELS>(job, column, part)) * CHANNELS;
    };
    const int left = first_byte(first_column, 0) & ~15;
    const int right = first_byte(first_column + WARPS - 1, column_tiles(CHANNELS) - 1) +
                      job.x.steps * TENSOR_STEP * CHANNELS;
    const StagedColumns stage = {left, (right - left + 15) & ~15, pitch, job.border};
    const Margins margins(job.in, stage, job.reach);
    int own_bytes[column_tiles(CHANNELS)];
#pragma unroll
    for (int part = 0; part < column_tiles(CHANNELS); part++)
        own_bytes[part] =
            lane / 4 * pitch + lane % 4 * 8 * CHANNELS + first_byte(column, part) - left;

    const int bands = Filter::BLURS && STEPS == 1 ? 2 : job.y.bands,
              stage_bytes = TENSOR_TILE * pitch;
    uint4 *x_fragments = shared_memory<uint4>();
    uint4 *y_fragments = x_fragments + shared_fragments(job.x, Filter::BLURS);
    uint8_t *staged =
        reinterpret_cast<uint8_t *>(y_fragments + shared_fragments(job.y, Filter::BLURS));
    uint32_t *ring = reinterpret_cast<uint32_t *>(staged + STAGES * stage_bytes) +
                     warp * (bands * WORDS + OUTPUT_TILE_BYTES / 4);
    uint32_t *made = ring + bands * WORDS;
    const TileWriter writer(job.out, column, made);

    /* Rows count from the axis's origin. */
    auto last_top = [&](int tile) {
        return (Filter::BLURS ? tile * TENSOR_TILE
                              : __ldg(job.y.first + min(tile, job.y.tiles - 1))) +
               (bands - 1) * TENSOR_TILE;
    };
    int due = last_top(y_tile), top = due - (bands - 1) * TENSOR_TILE;
    const int last = last_top(end_y_tile - 1);
    constexpr int ROW_LANES = WARPS * WARP / TENSOR_TILE;
    const RowCopier<ROW_LANES> copier(job.in, stage);
    auto start_stage = [&](int buffer, int row) {
        const int own = threadIdx.x / ROW_LANES;
        if (row <= last)
            copier.start(job.in, job.border, staged + buffer * stage_bytes + own * pitch,
                         job.y.origin + row + own);
        commit_copies();
    };
#pragma unroll 1
    for (int buffer = 0; buffer < STAGES - 1; buffer++)
        start_stage(buffer, top + buffer * TENSOR_TILE);
    auto fragments = [&](const TensorAxis &axis, const uint4 *shared, int tile) {
        return Filter::BLURS ? shared : fragments_of<Filter>(axis, tile);
    };
    if (Filter::BLURS) {
        share_fragments(x_fragments, job.x);
        share_fragments(y_fragments, job.y);
        __syncthreads();
    }
    const HeldWeights<Filter, Filter::BLURS && (STEPS > 1) ? 0 : STEPS> along_x(
        fragments(job.x, x_fragments, tile_of_column<CHANNELS>(job, column, 0)));
    const HeldWeights<Filter, Filter::BLURS && STEPS == 1> along_y(y_fragments);

    /* The shortest blur needs no ring but this. */
    BandWords<Filter> previous = {};
    for (int buffer = 0, slot = 0; top <= last; top += TENSOR_TILE) {
        uint8_t *rows = staged + buffer * stage_bytes;
        await_copies<STAGES - 2>();
        __syncthreads();
        start_stage(buffer ? buffer - 1 : STAGES - 1, top + (STAGES - 1) * TENSOR_TILE);
        if (Filter::BLURS && margins.any()) {
            fill_margins(job.in, stage, margins, rows, job.y.origin + top, TENSOR_TILE, CHANNELS);
            __syncthreads();
        }
        const BandWords<Filter> band = filter_along_x<Filter, CHANNELS, STEPS>(
            job.x,
            [&](int part, int step) {
                return along_x.get(
                    fragments(job.x, x_fragments, tile_of_column<CHANNELS>(job, column, part)),
                    step);
            },
            [&](int part, int half, int step) {
                return octet_at<CHANNELS>(rows + own_bytes[part] + half * 8 * pitch +
                                          step * TENSOR_STEP * CHANNELS);
            });
        buffer = buffer + 1 == STAGES ? 0 : buffer + 1;
        auto make_tile = [&](auto bands_of) {
            filter_along_y<Filter, CHANNELS, Y_STEPS>(
                job.y, made,
                [&](int step) { return along_y.get(fragments(job.y, y_fragments, y_tile), step); },
                bands_of);
            writer.store(job.out, y_tile++);
        };
        if constexpr (Filter::BLURS && STEPS == 1) {
            if (top >= due)
                make_tile([&](int) {
                    return [&](int i) {
                        return uint4{previous.words[2 * i], band.words[2 * i],
                                     previous.words[2 * i + 1], band.words[2 * i + 1]};
                    };
                });
            previous = band;
            continue;
        }
        band.store(ring + slot * WORDS);
        __syncwarp();
        slot = slot + 1 == bands ? 0 : slot + 1;

        /* A tile that is due reads the whole ring, from the oldest band on, which is at `slot`. */
        while (due == top && y_tile < end_y_tile) {
            due = last_top(y_tile + 1);
            make_tile([&](int step) {
                const int at = slot + 2 * step + lane / 8 % 2;
                const uint32_t *row =
                    ring + (at < bands ? at : at - bands) * WORDS + lane / 16 * WARP + lane % 8 * 4;
                return [=](int i) { return load_matrices(row + 2 * i * WARP); };
            });
        }
    }
}

/* ---- Two kernels. `between` holds all the bands of column 0, then those of column 1, ... ---- */

constexpr int ACROSS_WARPS = 4;
constexpr int DOWN_WARPS = 8;

/* At least as many as the last tile of rows reads. */
__host__ __device__ int band_count(const TensorSeparable &job)
{
    int last_first = job.blurs ? job.y.tiles - 1 : (int)job.in.shape.height / TENSOR_TILE;
    return last_first + 2 * job.y.steps;
}

template <typename Filter>
__device__ uint32_t *band_between(const TensorSeparable &job, int column, int band)
{
    return reinterpret_cast<uint32_t *>(job.between) +
           ((size_t)column * band_count(job) + band) * BAND_WORDS<Filter>;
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
    const int lane = threadIdx.x % WARP, width = (int)job.in.shape.width;
    const int2 corner = tile_corner(column_count(job), ACROSS_WARPS, 1, first_block);
    const int column = corner.x + threadIdx.x / WARP, band = corner.y;
    if (column >= column_count(job))
        return;
    int ys[2], lefts[column_tiles(CHANNELS)];
#pragma unroll
    for (int half = 0; half < 2; half++)
        ys[half] = border_index(job.y.origin + band * TENSOR_TILE + half * 8 + lane / 4,
                                (int)job.in.shape.height, job.border);
#pragma unroll
    for (int part = 0; part < column_tiles(CHANNELS); part++)
        lefts[part] =
            __ldg(job.x.first + tile_of_column<CHANNELS>(job, column, part)) + lane % 4 * 8;

    const BandWords<Filter> words = filter_along_x<Filter, CHANNELS, 0>(
        job.x,
        [&](int part, int step) {
            return load_weights<Filter>(
                fragments_of<Filter>(job.x, tile_of_column<CHANNELS>(job, column, part)), step);
        },
        [&](int part, int half, int step) {
            const int x = lefts[part] + step * TENSOR_STEP;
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
    words.store(band_between<Filter>(job, column, band));
}

/* A block's warps take neighbouring tiles of one column, and so find most bands in the cache. */
template <typename Filter, int CHANNELS>
__global__ void __launch_bounds__(DOWN_WARPS *WARP, 2)
    down_kernel(unsigned first_block, const __grid_constant__ TensorSeparable job)
{
    constexpr int WORDS = BAND_WORDS<Filter>;
    const int2 corner = tile_corner(job.y.tiles, DOWN_WARPS, 1, first_block);
    const int warp = threadIdx.x / WARP, tile = corner.x + warp, column = corner.y;
    if (tile >= job.y.tiles)
        return;
    const uint32_t *first =
        band_between<Filter>(job, column, __ldg(job.y.first + tile) / TENSOR_TILE) +
        threadIdx.x % WARP;
    uint32_t *made = shared_memory<uint32_t>() + warp * OUTPUT_TILE_BYTES / 4;
    filter_along_y<Filter, CHANNELS, 0>(
        job.y, made,
        [&](int step) { return load_weights<Filter>(fragments_of<Filter>(job.y, tile), step); },
        [&](int step) {
            return [=](int i) {
                const uint32_t *word = first + (size_t)step * 2 * WORDS + 2 * i * WARP;
                return uint4{__ldg(word), __ldg(word + WORDS), __ldg(word + WARP),
                             __ldg(word + WORDS + WARP)};
            };
        });
    TileWriter(job.out, column, made).store(job.out, tile);
}

/* ---- Launchers ---- */

size_t band_bytes(const TensorSeparable &job)
{
    return (job.blurs ? BAND_WORDS<Blurring> : BAND_WORDS<Resampling>)*sizeof(uint32_t);
}

/* An odd multiple of 32 bytes spreads a warp's reads over all banks. */
size_t stage_pitch(const TensorSeparable &job)
{
    size_t pixels = job.x.most_strip_input + (size_t)job.x.steps * TENSOR_STEP;
    return (divide_up(pixels * job.in.shape.channels + 8, 32) | 1) * 32;
}

size_t fused_shared_bytes(const TensorSeparable &job)
{
    const int fragments = shared_fragments(job.x, job.blurs) + shared_fragments(job.y, job.blurs);
    return fragments * sizeof(uint4) + STAGES * TENSOR_TILE * stage_pitch(job) +
           WARPS * (std::max(job.y.bands, 2) * band_bytes(job) + OUTPUT_TILE_BYTES);
}

template <typename Filter, int CHANNELS, int STEPS, int Y_STEPS>
cudaError_t launch_fused(Queue *queue, const TensorSeparable &job)
{
    auto kernel = fused_kernel<Filter, CHANNELS, STEPS, Y_STEPS>;
    const int strips = divide_up(column_count(job), WARPS);
    Grid grid = {0, 1, WARPS * WARP, fused_shared_bytes(job)};
    int resident = 0;
    const cudaError_t status = count_resident_blocks(queue, kernel, grid, resident);
    if (status != cudaSuccess)
        return status;
    /*
     * Each segment of a strip repeats some rows, but short ones even out the load. So there are a
     * few for each block that the device holds, unless that would leave them very short.
     */
    constexpr int WAVES = Filter::BLURS ? 3 : 1, SHORT_SEGMENT = 6;
    auto tiles_for = [&](int waves) {
        int segments = waves * resident / strips;
        return divide_up(job.y.tiles, std::max(segments, 1));
    };
    int segment_tiles = std::max(tiles_for(WAVES), std::min(tiles_for(1), SHORT_SEGMENT));
    grid.blocks = (size_t)strips * divide_up(job.y.tiles, segment_tiles);
    return launch(queue, kernel, grid, job, (int)stage_pitch(job), segment_tiles);
}

/* The usual filters have as many steps along y as along x, or in a resize one more. */
template <typename Filter, int CHANNELS>
cudaError_t launch_by_steps(Queue *queue, const TensorSeparable &job)
{
    const int more = job.y.steps - job.x.steps;
    /* The three tiles of a grey column have different weights in a resize: too many to hold. */
    if constexpr (Filter::BLURS || CHANNELS == 3)
        if (job.x.steps <= MOST_HELD_STEPS && more >= 0 && more <= !Filter::BLURS)
            return with_constant<1, 2, MOST_HELD_STEPS>(job.x.steps, [&](auto steps) {
                constexpr int STEPS = steps();
                return more ? launch_fused<Filter, CHANNELS, STEPS, STEPS + !Filter::BLURS>(queue,
                                                                                            job)
                            : launch_fused<Filter, CHANNELS, STEPS, STEPS>(queue, job);
            });
    return launch_fused<Filter, CHANNELS, 0, 0>(queue, job);
}

template <typename Filter, int CHANNELS>
cudaError_t launch_filter(Queue *queue, const TensorSeparable &job)
{
    if (tensor_is_fused(queue, &job))
        return launch_by_steps<Filter, CHANNELS>(queue, job);
    const size_t columns = column_count(job);
    Grid across = {divide_up(columns, ACROSS_WARPS) * band_count(job), 1, ACROSS_WARPS * WARP, 0};
    Grid down = {columns * divide_up(job.y.tiles, DOWN_WARPS), 1, DOWN_WARPS * WARP,
                 DOWN_WARPS * OUTPUT_TILE_BYTES};
    /* A warp issues up to 24 products for each step of a tile. */
    const size_t step = 24 * MMA_STEPS;
    cudaError_t status =
        launch_in_parts(queue, across_kernel<Filter, CHANNELS>, across, step * job.x.steps, job);
    return status != cudaSuccess ? status
                                 : launch_in_parts(queue, down_kernel<Filter, CHANNELS>, down,
                                                   step * job.y.steps, job);
}

} // namespace

int tensor_strip_tiles(int channels)
{
    return WARPS * column_tiles(channels);
}

/* With fewer than two blocks on a multiprocessor, or for a far shrink, two kernels are as fast. */
bool tensor_is_fused(const Queue *queue, const TensorSeparable *job)
{
    const size_t bytes = fused_shared_bytes(*job);
    return bytes <= queue->shared_limit / 2 - KIB && (job->blurs || bytes <= 75 * KIB);
}

size_t tensor_between_bytes(const TensorSeparable *job)
{
    return (size_t)column_count(*job) * band_count(*job) * band_bytes(*job);
}

cudaError_t launch_tensor_separable(Queue *queue, const TensorSeparable *job)
{
    return with_constant<1, 3>(job->in.shape.channels, [&](auto channels) {
        return job->blurs ? launch_filter<Blurring, channels()>(queue, *job)
                          : launch_filter<Resampling, channels()>(queue, *job);
    });
}
