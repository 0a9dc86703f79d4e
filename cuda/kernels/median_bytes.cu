/*
 * The commonest median: 3x3 of 8-bit samples. A thread takes a vector down some rows, in registers.
 * Each half of a word holds a sample in its upper byte, and the lower byte only breaks ties.
 */
#include "cuda/kernels/vectors.cuh"

namespace
{

constexpr int THREADS = 32, ROWS = 6, WORDS = VECTOR / 4;

struct Ranked {
    uint32_t least, middle, greatest;
};

__device__ __forceinline__ Ranked rank(uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t least = __vimin3_u16x2(a, b, c), greatest = __vimax3_u16x2(a, b, c);
    return {least, a ^ b ^ c ^ least ^ greatest, greatest};
}

__device__ __forceinline__ uint32_t median_of(Ranked a, Ranked b, Ranked c)
{
    return rank(__vimax3_u16x2(a.least, b.least, c.least),
                rank(a.middle, b.middle, c.middle).middle,
                __vimin3_u16x2(a.greatest, b.greatest, c.greatest))
        .middle;
}

/* A vector, with a word from each side. */
struct WideVector {
    uint32_t words[WORDS + 2];

    /* The samples at `byte` and two bytes on. */
    __device__ __forceinline__ uint32_t pair_at(int byte) const
    {
        const int start = byte + 3;
        if (start < 0)
            return words[0] << 8;
        return start % 4 == 0
                   ? words[start / 4]
                   : __funnelshift_r(words[start / 4], words[start / 4 + 1], start % 4 * 8);
    }
};

__device__ __forceinline__ WideVector load_wide(const Image &in, int byte, int y, Border border)
{
    y = y >= 0 && y < (int)in.shape.height ? y : border_index(y, (int)in.shape.height, border);
    if (y < 0)
        return {};
    const uint32_t *words = reinterpret_cast<const uint32_t *>(row_of(in, y) + byte);
    const int spare = row_bytes_of(in) - byte - VECTOR;
    const uint4 own =
        spare >= 0 ? __ldg(&vector_of(in, byte, y)) : load_vector(in, byte, y, border);
    const uint32_t left = byte > 0 ? __ldg(words - 1) : load_vector(in, -VECTOR, y, border).w;
    const uint32_t right =
        spare >= 4 ? __ldg(words + WORDS) : load_vector(in, byte + VECTOR, y, border).x;
    return {{left, own.x, own.y, own.z, own.w, right}};
}

template <int CHANNELS>
struct MedianWindow {
    Ranked first[2 * WORDS], second[2 * WORDS];

    /* Gives the medians of this row and the two before it. */
    __device__ __forceinline__ uint4 add(const WideVector &row)
    {
        uint32_t medians[2 * WORDS];
#pragma unroll
        for (int i = 0; i < 2 * WORDS; i++) {
            const int at = i / 2 * 4 + i % 2;
            const Ranked third =
                rank(row.pair_at(at - CHANNELS), row.pair_at(at), row.pair_at(at + CHANNELS));
            medians[i] = median_of(first[i], second[i], third);
            first[i] = second[i];
            second[i] = third;
        }
        auto word = [&](int i) { return __byte_perm(medians[2 * i], medians[2 * i + 1], 0x7351); };
        return {word(0), word(1), word(2), word(3)};
    }
};

template <int CHANNELS>
__global__ void __launch_bounds__(THREADS, 16)
    byte_median_kernel(unsigned first_block, const __grid_constant__ PassJob job)
{
    const Neighbourhood &around = job.pass.median.around;
    const int2 corner = tile_corner(row_bytes_of(job.out), THREADS * VECTOR, ROWS, first_block);
    const int byte = corner.x + threadIdx.x * VECTOR, top = corner.y + around.origin_y;
    const int count = min(ROWS, (int)job.out.shape.height - corner.y);
    const bool is_inside =
        __all_sync(~0U, lies_inside(job.in, byte - 4, top, VECTOR + 8, ROWS + 2));
    if (byte >= row_bytes_of(job.out))
        return;
    MedianWindow<CHANNELS> window = {};
    if (!is_inside || count < ROWS) {
#pragma unroll 1
        for (int y = 0; y < count + 2; y++) {
            const uint4 medians = window.add(load_wide(job.in, byte, top + y, around.border));
            if (y >= 2)
                vector_of(job.out, byte, corner.y + y - 2) = medians;
        }
        return;
    }
    const uint8_t *from = row_of(job.in, top) + byte;
    auto load = [&](int y) {
        const uint32_t *words = reinterpret_cast<const uint32_t *>(from + y * job.in.stride);
        const uint4 own = __ldg(reinterpret_cast<const uint4 *>(words));
        return WideVector{{__ldg(words - 1), own.x, own.y, own.z, own.w, __ldg(words + WORDS)}};
    };
    WideVector ahead[2] = {load(0), load(1)};
#pragma unroll
    for (int y = 0; y < ROWS + 2; y++) {
        const WideVector row = ahead[y % 2];
        if (y < ROWS)
            ahead[y % 2] = load(y + 2);
        const uint4 medians = window.add(row);
        if (y >= 2)
            vector_of(job.out, byte, corner.y + y - 2) = medians;
    }
}

} // namespace

cudaError_t launch_byte_median(Queue *queue, const PassJob *job)
{
    const size_t tiles = divide_up((size_t)row_bytes_of(job->out), THREADS * VECTOR) *
                         divide_up(job->out.shape.height, ROWS);
    return with_constant<1, 2, 3, 4>(job->in.shape.channels, [&](auto channels) {
        return launch_in_parts(queue, byte_median_kernel<channels()>, Grid{tiles, 1, THREADS, 0},
                               2000, *job);
    });
}
