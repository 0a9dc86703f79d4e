/*
 * 8-bit resizes and blurs on tensor cores. A block walks down a strip of the output. It filters
 * each band of TENSOR_TILE input rows along x into a ring in shared memory, laid out as the
 * operands of the filter along y, and makes each tile of output rows once the ring holds its bands.
 * Where the ring or the input rows outgrow shared memory, two kernels meet in global memory.
 */
#include "cuda/kernels/stage.cuh"

namespace
{

constexpr int STRIP_BYTES = 192;
constexpr int GROUP_BYTES = 32; /* the columns that one warp filters along y */
constexpr int GROUPS = STRIP_BYTES / GROUP_BYTES;
constexpr int PLANE_WORDS = STRIP_BYTES * TENSOR_TILE / 4;
constexpr int STAGED_ROWS = 2 * TENSOR_TILE;
constexpr int STAGES = 2;
constexpr int MAX_THREADS = 256;

struct Resampling {
    static constexpr bool ONE_STEP = false;
    static constexpr bool BLURS = false;
    static constexpr int LIMBS = RESAMPLE_LIMBS;
    static constexpr int PLANES = 1; /* the bytes of a value between the axes */
};

struct Blurring {
    static constexpr bool ONE_STEP = false;
    static constexpr bool BLURS = true;
    static constexpr int LIMBS = BLUR_LIMBS;
    static constexpr int PLANES = 2;
};

/* Up to 17 taps. With no loop over steps it needs fewer registers, and more blocks fit. */
struct ShortBlurring : Blurring {
    static constexpr bool ONE_STEP = true;
};

__host__ __device__ constexpr int strip_tiles(int channels)
{
    return STRIP_BYTES / TENSOR_TILE / channels;
}

__host__ __device__ int strip_count(const TensorSeparable &job)
{
    return divide_up(job.x.tiles, strip_tiles(job.in.shape.channels));
}

template <typename Filter>
__device__ const uint4 *fragments_of(const TensorAxis &axis, int tile)
{
    size_t before = Filter::BLURS ? 0 : (size_t)tile * axis.steps * Filter::LIMBS;
    return reinterpret_cast<const uint4 *>(axis.fragments) + before * WARP + threadIdx.x % WARP;
}

/* Only the top limb has a sign. */
template <int LIMBS>
__device__ void multiply_limb(int (&sums)[4], const uint4 (&weights)[LIMBS], int limb, uint32_t b0,
                              uint32_t b1)
{
    if (limb == LIMBS - 1)
        mma<true, false>(sums, weights[limb], b0, b1);
    else
        mma<false, false>(sums, weights[limb], b0, b1);
}

/* Sums of the three bytes of a product, put together. They may wrap on the way, but not in all. */
template <int PLACES>
__device__ int join(const int (&sums)[PLACES][4], int i)
{
    uint32_t sum = sums[PLACES - 1][i];
#pragma unroll
    for (int place = PLACES - 2; place >= 0; place--)
        sum = sum * 256 + sums[place][i];
    return (int)sum;
}

/* Sums start at the half that rounds them. */
template <int PLACES>
__device__ void begin_sums(int (&sums)[PLACES][4], int shift)
{
#pragma unroll
    for (int i = 0; i < 4 * PLACES; i++)
        sums[i / 4][i % 4] = i < 4 ? 1 << (shift - 1) : 0;
}

/* Eight neighbouring pixels as they lie in a row. */
template <int CHANNELS>
struct Octet {
    uint2 words[CHANNELS];

    /* One channel of four of them. */
    __device__ uint32_t channel(int c, int half) const
    {
        auto word = [&](int i) { return i % 2 ? words[i / 2].y : words[i / 2].x; };
        if constexpr (CHANNELS == 1) {
            return word(half);
        } else {
            uint32_t a = word(3 * half), b = word(3 * half + 1), d = word(3 * half + 2);
            /* Green and blue share their first step. */
            uint32_t early = __byte_perm(a, b, 0x5241), late = __byte_perm(b, d, 0x7463);
            if (c == 0)
                return __byte_perm(__byte_perm(a, b, 0x0630), d, 0x5210);
            return __byte_perm(early, late, c == 1 ? 0x5410 : 0x7632);
        }
    }
};

/*
 * A warp filters one tile of one band along x; read(half, step) gives this lane's pixels in the
 * upper or lower eight rows. The lane ends with rows 2t, 2t + 1, 2t + 8 and 2t + 9 of two pixels,
 * and puts each column's word where the lane that needs it along y will look.
 */
template <typename Filter, int CHANNELS, typename Read>
__device__ void filter_along_x(const TensorAxis &axis, int tile, int tile_in_strip, uint32_t *band,
                               Read read)
{
    const int shift = Filter::BLURS ? axis.shift - BLUR_EXTRA_BITS : RESAMPLE_SHIFT;
    int sums[CHANNELS][2][Filter::LIMBS][4];
#pragma unroll
    for (int i = 0; i < 2 * CHANNELS; i++)
        begin_sums(sums[i / 2][i % 2], shift);
    const uint4 *fragments = fragments_of<Filter>(axis, tile);
    auto take = [&](int step) {
        uint4 weights[Filter::LIMBS];
#pragma unroll
        for (int limb = 0; limb < Filter::LIMBS; limb++)
            weights[limb] = __ldg(fragments + (step * Filter::LIMBS + limb) * WARP);
        const Octet<CHANNELS> pixels[2] = {read(0, step), read(1, step)};
#pragma unroll
        for (int half = 0; half < 2; half++)
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
#pragma unroll
                for (int limb = 0; limb < Filter::LIMBS; limb++)
                    multiply_limb(sums[c][half][limb], weights, limb, pixels[half].channel(c, 0),
                                  pixels[half].channel(c, 1));
    };
    /* Apart from the loop, the first step needs no registers cleared. */
    take(0);
#pragma unroll 1
    for (int step = 1; !Filter::ONE_STEP && step < axis.steps; step++)
        take(step);

    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
#pragma unroll
        for (int side = 0; side < 2; side++) {
            int rows[4];
#pragma unroll
            for (int i = 0; i < 4; i++)
                rows[i] = join(sums[c][i / 2], 2 * side + i % 2) >> shift;
            /* Eight columns share 32 words: the even ones first, each lane's four side by side. */
            const int column = g * CHANNELS + c;
            uint32_t *word = band + (2 * tile_in_strip + side) * CHANNELS * 32 + column / 8 * 32 +
                             column % 2 * 16 + t * 4 + column % 8 / 2;
            if constexpr (Filter::BLURS) {
                uint32_t upper = __byte_perm(rows[0], rows[1], 0x5140);
                uint32_t lower = __byte_perm(rows[2], rows[3], 0x5140);
                word[0] = __byte_perm(upper, lower, 0x5410);
                word[PLANE_WORDS] = __byte_perm(upper, lower, 0x7632);
            } else {
                word[0] = pack_clamped(rows[0], rows[1], rows[2], rows[3]);
            }
        }
    }
}

/*
 * A warp filters one tile of rows along y for one group of columns; each call of next_band() gives
 * the next of the tile's bands. The lane ends with eight neighbouring bytes of two rows.
 */
template <typename Filter, typename NextBand>
__device__ void filter_along_y(const TensorSeparable &job, int tile, int strip, int group,
                               NextBand next_band)
{
    const int lane = threadIdx.x % WARP;
    const int shift = Filter::BLURS ? job.y.shift + BLUR_EXTRA_BITS : RESAMPLE_SHIFT;
    int sums[4][Filter::LIMBS + Filter::PLANES - 1][4];
#pragma unroll
    for (int pair = 0; pair < 4; pair++)
        begin_sums(sums[pair], shift);
    const uint4 *fragments = fragments_of<Filter>(job.y, tile);
    auto take = [&](int step) {
        uint4 weights[Filter::LIMBS];
#pragma unroll
        for (int limb = 0; limb < Filter::LIMBS; limb++)
            weights[limb] = __ldg(fragments + (step * Filter::LIMBS + limb) * WARP);
        const uint4 *upper = reinterpret_cast<const uint4 *>(next_band()) + group * WARP + lane;
        const uint4 *lower = reinterpret_cast<const uint4 *>(next_band()) + group * WARP + lane;
#pragma unroll
        for (int plane = 0; plane < Filter::PLANES; plane++) {
            const uint4 a = upper[plane * PLANE_WORDS / 4], b = lower[plane * PLANE_WORDS / 4];
            const uint32_t b0[4] = {a.x, a.y, a.z, a.w}, b1[4] = {b.x, b.y, b.z, b.w};
#pragma unroll
            for (int limb = 0; limb < Filter::LIMBS; limb++)
#pragma unroll
                for (int pair = 0; pair < 4; pair++)
                    multiply_limb(sums[pair][plane + limb], weights, limb, b0[pair], b1[pair]);
        }
    };
    take(0);
#pragma unroll 1
    for (int step = 1; !Filter::ONE_STEP && step < job.y.steps; step++)
        take(step);

    const int column = strip * STRIP_BYTES + group * GROUP_BYTES + lane % 4 * 8;
    if (column >= (int)job.out.shape.width * job.out.shape.channels)
        return;
#pragma unroll
    for (int side = 0; side < 2; side++) {
        int bytes[8];
#pragma unroll
        for (int i = 0; i < 8; i++)
            bytes[i] = join(sums[i / 2], 2 * side + i % 2) >> shift;
        const int y = tile * TENSOR_TILE + side * 8 + lane / 4;
        if (y < (int)job.out.shape.height)
            *reinterpret_cast<uint2 *>(row_of(job.out, y) + column) =
                make_uint2(pack_clamped(bytes[0], bytes[1], bytes[2], bytes[3]),
                           pack_clamped(bytes[4], bytes[5], bytes[6], bytes[7]));
    }
}

template <int CHANNELS>
__device__ Octet<CHANNELS> octet_at(const uint8_t *bytes)
{
    return *reinterpret_cast<const Octet<CHANNELS> *>(bytes);
}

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
    const Stage stage = {left, (right - left + 15) & ~15, pitch, job.border};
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
    across_kernel(const __grid_constant__ TensorSeparable job)
{
    constexpr int TILES = strip_tiles(CHANNELS);
    constexpr int BAND_WORDS = Filter::PLANES * PLANE_WORDS;
    const int lane = threadIdx.x % WARP, width = (int)job.in.shape.width;
    const int strip = blockIdx.x % strip_count(job), band = blockIdx.x / strip_count(job);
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
    down_kernel(const __grid_constant__ TensorSeparable job)
{
    constexpr int BAND_WORDS = Filter::PLANES * PLANE_WORDS;
    const int blocks_down = divide_up(job.y.tiles, DOWN_WARPS);
    const int tile = blockIdx.x % blocks_down * DOWN_WARPS + threadIdx.x / WARP;
    const int strip = blockIdx.x / blocks_down / GROUPS, group = blockIdx.x / blocks_down % GROUPS;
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
    cudaError_t status = allow_shared(queue, kernel, grid.shared_bytes);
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
    cudaError_t status = launch(queue, across_kernel<Filter, CHANNELS>, across, job);
    return status != cudaSuccess ? status : launch(queue, down_kernel<Filter>, down, job);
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
