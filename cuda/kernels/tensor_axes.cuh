/*
 * One warp's part in an 8-bit resize or blur on tensor cores. The output is cut into strips of
 * STRIP_BYTES. A "band" is TENSOR_TILE rows of one strip after the filter along x, laid out as the
 * operands of the filter along y.
 */
#pragma once

#include "cuda/kernels/instructions.cuh"
#include "cuda/kernels/launch.cuh"

constexpr int STRIP_BYTES = 192;
constexpr int GROUP_BYTES = 32; /* the columns that one warp filters along y */
constexpr int GROUPS = STRIP_BYTES / GROUP_BYTES;
constexpr int PLANE_WORDS = STRIP_BYTES * TENSOR_TILE / 4;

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

__host__ __device__ inline int strip_count(const TensorSeparable &job)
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

/* Combines the sums of the three limbs. Partial sums may overflow; the total does not. */
template <int PLACES>
__device__ int join(const int (&sums)[PLACES][4], int i)
{
    uint32_t sum = sums[PLACES - 1][i];
#pragma unroll
    for (int place = PLACES - 2; place >= 0; place--)
        sum = sum * 256 + sums[place][i];
    return (int)sum;
}

/* Sums start at the rounding constant. */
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
    /* The first step is peeled off the loop, so that no registers need clearing. */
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
