/*
 * Medians of up to 7x7 by sorting networks. A thread sorts each row of a column of windows once,
 * and neighbouring windows share the merges of the rows that they have in common. The compiler
 * drops the comparisons whose results go unused.
 */
#include "cuda/kernels/vectors.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int TILE_BYTES = 512;
constexpr int TILE_ROWS = 32;
constexpr int MOST_MARGIN = 64;
constexpr int PITCH = TILE_BYTES + 2 * MOST_MARGIN;

/* Chips that compare two 16-bit halves in one instruction sort two integers in each word. */
#if __CUDA_ARCH__ >= 900
constexpr bool COMPARES_HALVES = true;
#else
constexpr bool COMPARES_HALVES = false;
#endif

/* Keys in rising order; in each half by itself, if HALVES. */
template <int COUNT, bool HALVES>
struct Sorted {
    uint32_t at[COUNT];

    template <int FIRST, int TAKEN, int STEP = 1>
    __device__ __forceinline__ Sorted<TAKEN, HALVES> take() const
    {
        Sorted<TAKEN, HALVES> part;
#pragma unroll
        for (int i = 0; i < TAKEN; i++)
            part.at[i] = at[FIRST + i * STEP];
        return part;
    }

    __device__ __forceinline__ void put_in_order(int i, uint32_t a, uint32_t b)
    {
        at[i] = HALVES ? __vminu2(a, b) : min(a, b);
        at[i + 1] = HALVES ? __vmaxu2(a, b) : max(a, b);
    }
};

/* Batcher's odd-even merge. */
template <int A, int B, bool HALVES>
__device__ __forceinline__ Sorted<A + B, HALVES> merge(const Sorted<A, HALVES> &a,
                                                       const Sorted<B, HALVES> &b)
{
    Sorted<A + B, HALVES> all;
    if constexpr (A < B) {
        all = merge(b, a);
    } else if constexpr (A == 1) {
        all.put_in_order(0, a.at[0], b.at[0]);
    } else {
        constexpr int EVENS = (A + 1) / 2 + (B + 1) / 2, ODDS = A / 2 + B / 2;
        const auto evens =
            merge(a.template take<0, (A + 1) / 2, 2>(), b.template take<0, (B + 1) / 2, 2>());
        Sorted<ODDS, HALVES> odds;
        if constexpr (B == 1)
            odds = a.template take<1, A / 2, 2>();
        else
            odds = merge(a.template take<1, A / 2, 2>(), b.template take<1, B / 2, 2>());
        all.at[0] = evens.at[0];
        all.at[A + B - 1] = EVENS == ODDS ? odds.at[ODDS - 1] : evens.at[EVENS - 1];
#pragma unroll
        for (int i = 0; i < (A + B - 1) / 2; i++)
            all.put_in_order(2 * i + 1, odds.at[i], evens.at[i + 1]);
    }
    return all;
}

template <int LISTS, int EACH, bool HALVES>
__device__ __forceinline__ Sorted<LISTS * EACH, HALVES> merge_all(const Sorted<EACH, HALVES> *lists)
{
    constexpr int FIRST = LISTS / 2;
    if constexpr (LISTS == 1)
        return lists[0];
    else
        return merge(merge_all<FIRST>(lists), merge_all<LISTS - FIRST>(lists + FIRST));
}

/* The medians of COUNT windows, from the sorted keys of the rows that all of them have. */
template <int COUNT, int SIDE, int COMMON, bool HALVES>
__device__ __forceinline__ void find_medians(const Sorted<SIDE, HALVES> *rows,
                                             const Sorted<COMMON, HALVES> &common,
                                             uint32_t *medians)
{
    /* With n keys still to come, only the middle n + 1 can become the median. */
    constexpr int CANDIDATES = (COUNT - 1) * SIDE + 1;
    constexpr int KEPT = COMMON < CANDIDATES ? COMMON : CANDIDATES, HALF = COUNT / 2;
    const auto kept = common.template take<(COMMON - KEPT) / 2, KEPT>();
    if constexpr (COUNT == 1) {
        medians[0] = kept.at[0];
    } else {
        find_medians<HALF>(rows, merge(kept, merge_all<HALF>(rows + HALF - 1)), medians);
        find_medians<HALF>(rows + HALF, merge(kept, merge_all<HALF>(rows + SIDE)), medians + HALF);
    }
}

/* Down a column of ROWS windows, whose first key starts at `byte` of the tile. */
template <int SIDE, int ROWS, bool HALVES>
__device__ __forceinline__ void column_medians(int byte, int pixel_bytes, uint32_t *medians)
{
    constexpr int SHARING = SIDE == 3 ? 2 : 4;
    Sorted<SIDE, HALVES> rows[ROWS + SIDE - 1];
#pragma unroll
    for (int y = 0; y < ROWS + SIDE - 1; y++) {
        Sorted<1, HALVES> keys[SIDE];
#pragma unroll
        for (int x = 0; x < SIDE; x++) {
            const int start = byte + x * pixel_bytes;
            const uint32_t *words = shared_memory<uint32_t>() + (start >> 2) + y * (PITCH / 4);
            keys[x].at[0] = __funnelshift_r(words[0], words[1], start * 8);
        }
        rows[y] = merge_all<SIDE>(keys);
    }
#pragma unroll
    for (int y = 0; y < ROWS; y += SHARING)
        find_medians<SHARING>(rows + y, merge_all<SIDE - SHARING + 1>(rows + y + SHARING - 1),
                              medians + y);
}

/* The tile gets the keys of the given bytes and rows, the first of them at its own `column`. */
__device__ inline void stage_keys(const Image &in, Border border, int left, int top, int bytes,
                                  int rows, int column)
{
    constexpr int IN_FLIGHT = 6;
    const int across = bytes / VECTOR, count = across * rows;
    const unsigned reciprocal = UINT32_MAX / across + 1;
    auto place_of = [&](int i) {
        const int row = __umulhi(i, reciprocal);
        return make_int2((i - row * across) * VECTOR, row);
    };
    auto put = [&](int2 place, uint4 vector) {
        shared_memory<uint4>()[(place.y * PITCH + column + place.x) / VECTOR] =
            in.shape.type == SAMPLE_F32 ? each_word(vector, key_of_bits) : vector;
    };
    if (!lies_inside(in, left, top, bytes, rows)) {
        for (int i = threadIdx.x; i < count; i += THREADS) {
            const int2 place = place_of(i);
            put(place, load_vector(in, left + place.x, top + place.y, border));
        }
        return;
    }
    uint4 vectors[IN_FLIGHT];
    static_assert(PITCH / VECTOR * (TILE_ROWS + MAX_SMALL_MEDIAN - 1) <= IN_FLIGHT * THREADS);
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
        const int2 place = place_of(threadIdx.x + k * THREADS);
        if (place.y < rows)
            vectors[k] = __ldg(&vector_of(in, left + place.x, top + place.y));
    }
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
        const int2 place = place_of(threadIdx.x + k * THREADS);
        if (place.y < rows)
            put(place, vectors[k]);
    }
}

/*
 * A thread makes one word of each row. Each round moves one of the word's samples to the top of
 * the word, or of both halves. The bits below it only break ties, so they need no clearing.
 */
template <int SIDE, bool INTEGERS>
__global__ void __launch_bounds__(THREADS)
    small_median_kernel(unsigned first_block, const __grid_constant__ PassJob job)
{
    constexpr bool HALVES = INTEGERS && COMPARES_HALVES;
    constexpr int ROWS = SIDE == 7 ? 4 : 8, WORDS = TILE_BYTES / 4;
    const Neighbourhood &around = job.pass.median.around;
    const int2 corner = tile_corner(row_bytes_of(job.out), TILE_BYTES, TILE_ROWS, first_block);
    const int pixel_bytes = pixel_bytes_of(job.in), reach = SIDE / 2 * pixel_bytes;
    const int margin = divide_up(reach, VECTOR) * VECTOR;
    const int bytes = min(TILE_BYTES, row_bytes_of(job.out) - corner.x);
    const int rows = min(TILE_ROWS, (int)job.out.shape.height - corner.y);
    stage_keys(job.in, around.border, corner.x - margin, corner.y + around.origin_y,
               divide_up(bytes, VECTOR) * VECTOR + 2 * margin, rows + SIDE - 1,
               MOST_MARGIN - margin);
    __syncthreads();

    const int byte = threadIdx.x % WORDS * 4, sample_bytes = 1 << job.in.shape.type;
    const uint32_t top_bits = ~0U << (32 - 8 * sample_bytes);
    const uint32_t mask = HALVES ? top_bits | top_bits >> 16 : top_bits;
    if (byte >= bytes)
        return;
    for (int top = threadIdx.x / WORDS * ROWS; top < rows; top += THREADS / WORDS * ROWS) {
        uint32_t words[ROWS] = {};
#pragma unroll 1
        for (int lift = 0; lift < (!INTEGERS ? 1 : HALVES ? 2 : 4); lift += sample_bytes) {
            uint32_t medians[ROWS];
            column_medians<SIDE, ROWS, HALVES>(top * PITCH + MOST_MARGIN + byte - reach - lift,
                                               pixel_bytes, medians);
#pragma unroll
            for (int y = 0; y < ROWS; y++)
                words[y] |= (medians[y] & mask) >> 8 * lift;
        }
        uint8_t *to = row_of(job.out, corner.y + top) + corner.x + byte;
#pragma unroll
        for (int y = 0; y < ROWS; y++, to += job.out.stride)
            if (top + y < rows)
                *reinterpret_cast<uint32_t *>(to) = INTEGERS ? words[y] : bits_of_key(words[y]);
    }
}

} // namespace

cudaError_t launch_small_median(Queue *queue, const PassJob *job)
{
    const int side = job->pass.median.around.width;
    const size_t tiles = divide_up((size_t)row_bytes_of(job->out), TILE_BYTES) *
                         divide_up(job->out.shape.height, TILE_ROWS);
    Grid grid = {tiles, 1, THREADS, (size_t)PITCH * (TILE_ROWS + side - 1)};
    return with_constant<3, 5, 7>(side, [&](auto constant) {
        auto kernel = job->in.shape.type == SAMPLE_F32 ? small_median_kernel<constant(), false>
                                                       : small_median_kernel<constant(), true>;
        return launch_in_parts(queue, kernel, grid, 50 * side * side * side, *job);
    });
}
