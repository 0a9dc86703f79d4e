/*
 * Medians of any size, for one channel of a tile at a time. The block sorts all the samples under
 * the tile. For each 32 of them in that order, it makes a mask of those that each column of windows
 * covers, and one for each row. A window holds the samples that are in both its masks, so counting
 * bits finds its middle one.
 */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int TILE = WARP;
constexpr int WARPS = 16;
constexpr int THREADS = WARPS * WARP;
constexpr int OWN_ROWS = TILE / WARPS;
constexpr int MOST_OWN_SAMPLES = 35; /* enough for a side of 101 */
constexpr int DIGITS = 256;
constexpr int GROUP = 4 * WARP; /* the samples that a uint4 of masks stands for */
constexpr unsigned ALL_LANES = ~0U;
constexpr uint16_t NOWHERE = 0xffff;

/* A sample is known by its place under the tile, y << 8 | x. */
struct Region {
    int side, count;

    __host__ __device__ explicit Region(int window_side)
        : side(TILE + window_side - 1), count(side * side)
    {
    }

    __host__ __device__ int padded_count() const
    {
        return divide_up(count, GROUP) * GROUP;
    }

    __device__ int index_of(int place) const
    {
        return (place >> 8) * side + (place & 255);
    }
};

/* Shared memory holds the places in order, then this, then a digit for each sample. */
struct Counters {
    uint16_t of[WARPS][DIGITS];
    uint32_t warp_totals[DIGITS / WARP];
};

/* Of a group for each warp. They replace the counters and digits once the order is known. */
struct Masks {
    uint4 columns[WARPS][TILE], rows[WARPS][TILE];
};

/* One channel of the image, from the top left of a region. */
struct Plane {
    const Image &image;
    int left, top, channel;
    Border border;

    __device__ uint32_t key(int column, int row) const
    {
        const int x = border_index(left + column, (int)image.shape.width, border);
        const int y = border_index(top + row, (int)image.shape.height, border);
        uint32_t key;
        with_sample(image.shape.type, [&](auto sample) {
            if (x >= 0 && y >= 0)
                sample = pixel_of<decltype(sample)>(image, x * image.shape.channels + channel, y);
            key = sizeof sample == sizeof(float) ? sample_key(sample) : (uint32_t)sample;
        });
        return key;
    }
};

__device__ inline unsigned lanes_with_same(int digit)
{
    unsigned same = ALL_LANES;
#pragma unroll
    for (int bit = 1; bit < DIGITS; bit *= 2) {
        const unsigned set = __ballot_sync(ALL_LANES, digit & bit);
        same &= digit & bit ? set : ~set;
    }
    return same;
}

/* Turns each warp's count of each digit into the position of its first such sample. */
__device__ void accumulate(Counters &counters)
{
    const int digit = threadIdx.x, lane = threadIdx.x % WARP;
    uint32_t total = 0, end = 0;
    if (digit < DIGITS) {
        for (int warp = 0; warp < WARPS; warp++)
            total += counters.of[warp][digit];
        end = total;
#pragma unroll
        for (int step = 1; step < WARP; step *= 2) {
            const uint32_t earlier = __shfl_up_sync(ALL_LANES, end, step);
            end += lane >= step ? earlier : 0;
        }
        if (lane == WARP - 1)
            counters.warp_totals[digit / WARP] = end;
    }
    __syncthreads();
    if (digit < DIGITS) {
        uint32_t position = end - total;
        for (int i = 0; i < digit / WARP; i++)
            position += counters.warp_totals[i];
        for (int warp = 0; warp < WARPS; warp++) {
            const uint32_t count = counters.of[warp][digit];
            counters.of[warp][digit] = (uint16_t)position;
            position += count;
        }
    }
    __syncthreads();
}

/* One round of a stable radix sort. Each warp takes a run of the present order. */
__device__ void sort_by_digit(const Region &region, uint16_t *order, Counters &counters,
                              const uint8_t *digits)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int each = divide_up(region.count, THREADS), first = warp * each * WARP + lane;
    uint16_t *counts = counters.of[warp];
    reinterpret_cast<uint4 *>(counts)[lane] = {};
    __syncthreads();
    uint32_t held[MOST_OWN_SAMPLES]; /* a place, under its rank among the warp's equal digits */
#pragma unroll 1
    for (int i = 0; i < each; i++) {
        const bool present = first + i * WARP < region.count;
        const int place = present ? order[first + i * WARP] : 0;
        const int digit = digits[region.index_of(place)];
        const unsigned same = lanes_with_same(digit) & __ballot_sync(ALL_LANES, present);
        const uint32_t rank = counts[digit] + __popc(same & ((1U << lane) - 1));
        __syncwarp();
        if (same >> lane == 1)
            counts[digit] = (uint16_t)(rank + 1);
        __syncwarp();
        held[i] = rank << 16 | place;
    }
    __syncthreads();
    accumulate(counters);
#pragma unroll 1
    for (int i = 0; first + i * WARP < region.count && i < each; i++) {
        const uint16_t place = (uint16_t)held[i];
        order[counts[digits[region.index_of(place)]] + (held[i] >> 16)] = place;
    }
    __syncthreads();
}

__device__ void sort_region(const Region &region, const Plane &plane, uint16_t *order)
{
    Counters &counters = *reinterpret_cast<Counters *>(order + region.padded_count());
    uint8_t *digits = reinterpret_cast<uint8_t *>(&counters + 1);
    const unsigned reciprocal = UINT32_MAX / region.side + 1;
    if (region.count + threadIdx.x < region.padded_count())
        order[region.count + threadIdx.x] = NOWHERE;
    for (int shift = 0; shift < 8 << plane.image.shape.type; shift += 8) {
        for (int i = threadIdx.x; i < region.count; i += THREADS) {
            const int row = __umulhi(i, reciprocal), column = i - row * region.side;
            digits[i] = (uint8_t)(plane.key(column, row) >> shift);
            if (shift == 0)
                order[i] = (uint16_t)(row << 8 | column);
        }
        sort_by_digit(region, order, counters, digits);
    }
}

/* Bit i of lane j changes places with bit j of lane i. */
__device__ inline uint32_t transpose_bits(uint32_t bits)
{
    uint32_t lower = 0x0000ffff;
#pragma unroll
    for (int step = WARP / 2; step > 0; step /= 2, lower ^= lower << step) {
        const bool upper_lane = threadIdx.x & step;
        const uint32_t other = __shfl_xor_sync(ALL_LANES, bits, step);
        const uint32_t kept = upper_lane ? ~lower : lower;
        bits = (bits & kept) | (__funnelshift_r(other, other, upper_lane ? step : -step) & ~kept);
    }
    return bits;
}

/* Each lane brings a sample's x or y, and gets the mask of those that its own window covers. */
__device__ inline uint32_t covered_lanes(int position, int side)
{
    auto up_to = [](int last) { return __funnelshift_lc(~0U, 0, max(last + 1, 0)); };
    return transpose_bits(up_to(position) & ~up_to(position - side));
}

__device__ void make_masks(const uint16_t *places, int side, uint4 &columns, uint4 &rows)
{
    uint32_t x[4], y[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const int place = places[i * WARP + threadIdx.x % WARP];
        x[i] = covered_lanes(place & 255, side);
        y[i] = covered_lanes(place >> 8, side);
    }
    columns = {x[0], x[1], x[2], x[3]};
    rows = {y[0], y[1], y[2], y[3]};
}

/* The position of the bit that has `before` set bits before it, among those of both masks. */
__device__ int select_bit(uint4 a, uint4 b, int before)
{
    const uint32_t words[] = {a.x & b.x, a.y & b.y, a.z & b.z, a.w & b.w};
    uint32_t word = words[0];
    int position = 0;
#pragma unroll
    for (int i = 1; i < 4; i++) {
        if (before >= __popc(word)) {
            before -= __popc(word);
            word = words[i];
            position += 32;
        }
    }
#pragma unroll
    for (int step = 16; step > 0; step /= 2) {
        const int count = __popc(word & ((1U << step) - 1));
        if (before >= count) {
            before -= count;
            word >>= step;
            position += step;
        }
    }
    return position;
}

/* Adding three of the words bit by bit saves one of the slow counts. */
__device__ inline int count_both(uint4 a, uint4 b)
{
    const uint32_t x = a.x & b.x, y = a.y & b.y, z = a.z & b.z;
    return __popc(x ^ y ^ z) + 2 * __popc((x & y) | (z & (x | y))) + __popc(a.w & b.w);
}

/* Gives the places of this thread's medians. */
__device__ void find_medians(const Region &region, uint16_t *order, int side,
                             int (&places)[OWN_ROWS])
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    auto &[columns, rows] = *reinterpret_cast<Masks *>(order + region.padded_count());
    int to_pass[OWN_ROWS]; /* the samples still to come before the median; negative after it */
#pragma unroll
    for (int k = 0; k < OWN_ROWS; k++)
        to_pass[k] = side * side / 2;
    bool searching = true;
    for (int first = 0; __syncthreads_or(searching); first += WARPS * GROUP) {
        const int groups = min(WARPS, (region.padded_count() - first) / GROUP);
        if (warp < groups)
            make_masks(order + first + warp * GROUP, side, columns[warp][lane], rows[warp][lane]);
        __syncthreads();
        if (!searching)
            continue;
        /* The least `to_pass` that was not negative, and in its low bits the last such group. */
        unsigned entered[OWN_ROWS];
#pragma unroll
        for (int k = 0; k < OWN_ROWS; k++)
            entered[k] = UINT32_MAX;
#pragma unroll 2
        for (int group = 0; group < groups; group++) {
            const uint4 column = columns[group][lane];
#pragma unroll
            for (int k = 0; k < OWN_ROWS; k++) {
                entered[k] = min(entered[k], (unsigned)(to_pass[k] * WARPS + WARPS - 1 - group));
                to_pass[k] -= count_both(column, rows[group][warp + k * WARPS]);
            }
        }
        searching = false;
#pragma unroll
        for (int k = 0; k < OWN_ROWS; k++) {
            searching |= to_pass[k] >= 0;
            if (to_pass[k] >= 0 || (int)entered[k] < 0)
                continue;
            const int group = WARPS - 1 - entered[k] % WARPS;
            places[k] = order[first + group * GROUP +
                              select_bit(columns[group][lane], rows[group][warp + k * WARPS],
                                         entered[k] / WARPS)];
        }
    }
}

__global__ void __launch_bounds__(THREADS, 2)
    large_median_kernel(unsigned first_block, const __grid_constant__ PassJob job)
{
    const Neighbourhood &around = job.pass.median.around;
    const int channels = job.in.shape.channels, width = (int)job.out.shape.width;
    const int2 tile = tile_corner(divide_up(width, TILE) * channels, 1, TILE, first_block);
    const int left = tile.x / channels * TILE, channel = tile.x % channels;
    const Plane plane = {job.in, left + around.origin_x, tile.y + around.origin_y, channel,
                         around.border};
    const Region region(around.width);
    uint16_t *order = shared_memory<uint16_t>();
    sort_region(region, plane, order);
    int places[OWN_ROWS];
    find_medians(region, order, around.width, places);
#pragma unroll
    for (int k = 0; k < OWN_ROWS; k++) {
        const int x = left + threadIdx.x % WARP, y = tile.y + threadIdx.x / WARP + k * WARPS;
        if (x >= width || y >= (int)job.out.shape.height)
            continue;
        const uint32_t key = plane.key(places[k] & 255, places[k] >> 8);
        with_sample(job.out.shape.type, [&](auto sample) {
            using Sample = decltype(sample);
            pixel_of<Sample>(job.out, x * channels + channel, y) =
                sizeof sample == sizeof(float) ? (Sample)sample_of_key(key) : (Sample)key;
        });
    }
}

} // namespace

cudaError_t launch_large_median(Queue *queue, const PassJob *job)
{
    const Region region(job->pass.median.around.width);
    ASSERT(region.count <= MOST_OWN_SAMPLES * THREADS);
    const size_t shared_bytes = region.padded_count() * sizeof(uint16_t) +
                                std::max(sizeof(Counters) + region.count, sizeof(Masks));
    Grid grid = {tile_count(job->out.shape, TILE, TILE) * job->out.shape.channels, 1, THREADS,
                 shared_bytes};
    return launch_in_parts(queue, large_median_kernel, grid, 2 * region.count, *job);
}
