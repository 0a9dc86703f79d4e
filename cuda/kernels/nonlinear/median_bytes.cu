/*
 * The commonest median: 3x3 of 8-bit samples. A thread takes a vector down some rows, in registers.
 * Each half of a word holds a sample in its upper byte, and the lower byte only breaks ties.
 */
#include "cuda/kernels/vectors.cuh"

namespace
{

constexpr int WORDS = VECTOR / 4;
constexpr int ROWS = 22;
constexpr int AHEAD = 4; /* rows on their way from memory */

struct Ranked {
    uint32_t least, middle, greatest;
};

__device__ __forceinline__ Ranked rank(uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t least = __vimin3_u16x2(a, b, c), greatest = __vimax3_u16x2(a, b, c);
    return {least, a ^ b ^ c ^ least ^ greatest, greatest};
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

template <int CHANNELS>
struct MedianWindow {
    Ranked rows[2][2 * WORDS];

    /* Gives the medians that end in each of two rows. Both have the two rows in the middle. */
    __device__ __forceinline__ void add(const WideVector *next, uint4 (&medians)[2])
    {
        uint32_t pairs[2][2 * WORDS];
#pragma unroll
        for (int i = 0; i < 2 * WORDS; i++) {
            const int at = i / 2 * 4 + i % 2;
            auto ranked = [&](const WideVector &row) {
                return rank(row.pair_at(at - CHANNELS), row.pair_at(at),
                            row.pair_at(at + CHANNELS));
            };
            const Ranked outer[2] = {rows[0][i], ranked(next[1])}, a = rows[1][i],
                         b = ranked(next[0]);
            const uint32_t low = __vminu2(a.middle, b.middle), high = __vmaxu2(a.middle, b.middle);
#pragma unroll
            for (int k = 0; k < 2; k++)
                pairs[k][i] = rank(__vimax3_u16x2(a.least, b.least, outer[k].least),
                                   __vmaxu2(low, __vminu2(high, outer[k].middle)),
                                   __vimin3_u16x2(a.greatest, b.greatest, outer[k].greatest))
                                  .middle;
            rows[0][i] = b;
            rows[1][i] = outer[1];
        }
#pragma unroll
        for (int k = 0; k < 2; k++) {
            auto word = [&](int i) {
                return __byte_perm(pairs[k][2 * i], pairs[k][2 * i + 1], 0x7351);
            };
            medians[k] = {word(0), word(1), word(2), word(3)};
        }
    }
};

/* The vectors of a row that have a whole word of it on each side are 1 to this many. */
__host__ __device__ int inner_vectors(const Image &image)
{
    const int count = (row_bytes_of(image) - 4) / VECTOR - 1;
    return count > 0 ? count : 0;
}

/* The others, with a thread for each vector of each row. */
constexpr int EDGE_VECTORS = 3;

__host__ __device__ int edge_blocks(const Image &out)
{
    return EDGE_VECTORS * divide_up((int)out.shape.height, WARP);
}

template <int CHANNELS>
__device__ void edge_median(const PassJob &job, int block)
{
    const Neighbourhood &around = job.pass.median.around;
    const int which = block % EDGE_VECTORS, y = block / EDGE_VECTORS * WARP + threadIdx.x;
    const int byte = which == 0 ? 0 : (inner_vectors(job.in) + which) * VECTOR;
    if (byte >= row_bytes_of(job.out) || y >= (int)job.out.shape.height)
        return;
    auto load = [&](int row) {
        auto vector = [&](int offset) {
            return load_vector(job.in, byte + offset, y + around.origin_y + row, around.border);
        };
        const uint4 own = vector(0);
        return WideVector{{vector(-VECTOR).w, own.x, own.y, own.z, own.w, vector(VECTOR).x}};
    };
    const WideVector rows[] = {load(0), load(1), load(2), {}};
    MedianWindow<CHANNELS> window = {};
    uint4 medians[2];
    window.add(rows, medians);
    window.add(rows + 2, medians);
    vector_of(job.out, byte, y) = medians[0];
}

/* The blocks for the edges are slow, so they come first. */
template <int CHANNELS>
__global__ void __launch_bounds__(WARP, 16) byte_median_kernel(const __grid_constant__ PassJob job)
{
    if ((int)blockIdx.x < edge_blocks(job.out))
        return edge_median<CHANNELS>(job, blockIdx.x);
    const Neighbourhood &around = job.pass.median.around;
    const int2 corner = tile_corner(inner_vectors(job.in) + 1, WARP, ROWS, -edge_blocks(job.out));
    const int vector = corner.x + threadIdx.x;
    const int byte = min(max(vector, 1), inner_vectors(job.in)) * VECTOR;
    const int count = min(ROWS, (int)job.out.shape.height - corner.y);
    /* Each lane finds one input row, so that the loop below has no branches. */
    const int own_y = border_index(corner.y + around.origin_y + min((int)threadIdx.x, count + 1),
                                   (int)job.in.shape.height, around.border);
    auto load = [&](int row) {
        const int y = __shfl_sync(~0U, own_y, min(row, WARP - 1));
        const uint32_t *words = reinterpret_cast<const uint32_t *>(
            job.in.data + byte + (size_t)(uint32_t)max(y, 0) * (uint32_t)job.in.stride);
        if (y < 0)
            return WideVector{};
        const uint4 own = __ldg(reinterpret_cast<const uint4 *>(words));
        return WideVector{{__ldg(words - 1), own.x, own.y, own.z, own.w, __ldg(words + WORDS)}};
    };
    WideVector ahead[AHEAD];
#pragma unroll
    for (int row = 0; row < AHEAD; row++)
        ahead[row] = load(row);
    MedianWindow<CHANNELS> window = {};
    const unsigned stored = byte == vector * VECTOR ? count : 0;
    uint8_t *to = row_of(job.out, corner.y - 2) + byte;
#pragma unroll 1
    for (int done = 0; done < count + 2; done += AHEAD) {
#pragma unroll
        for (int pair = 0; pair < AHEAD; pair += 2) {
            const WideVector rows[] = {ahead[pair], ahead[pair + 1]};
            ahead[pair] = load(done + pair + AHEAD);
            ahead[pair + 1] = load(done + pair + 1 + AHEAD);
            uint4 medians[2];
            window.add(rows, medians);
#pragma unroll
            for (int k = 0; k < 2; k++, to += job.out.stride)
                if ((unsigned)(done + pair + k - 2) < stored)
                    *reinterpret_cast<uint4 *>(to) = medians[k];
        }
    }
}

} // namespace

cudaError_t launch_byte_median(Queue *queue, const PassJob *job)
{
    const size_t inner = inner_vectors(job->in);
    const size_t tiles =
        inner ? divide_up(inner + 1, WARP) * divide_up(job->out.shape.height, ROWS) : 0;
    const Grid grid = {edge_blocks(job->out) + tiles, 1, WARP, 0};
    return with_constant<1, 2, 3, 4>(job->in.shape.channels, [&](auto channels) {
        return launch(queue, byte_median_kernel<channels()>, grid, *job);
    });
}
