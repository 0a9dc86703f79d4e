/*
 * One warp's part in an 8-bit resize or blur on tensor cores. A warp makes a column of the output,
 * COLUMN_BYTES wide, as three planes: the channels of one RGB tile, or three grey tiles. A "band"
 * is TENSOR_TILE rows of a column after the filter along x, as operands of the filter along y.
 */
#pragma once

#include "cuda/kernels/instructions.cuh"
#include "cuda/kernels/launch.cuh"

constexpr int PLANES = 3;
constexpr int COLUMN_BYTES = PLANES * TENSOR_TILE;
constexpr int OUTPUT_TILE_BYTES = TENSOR_TILE * COLUMN_BYTES;

struct Resampling {
    static constexpr bool BLURS = false;
    static constexpr int LIMBS = RESAMPLE_LIMBS;
    static constexpr int BYTES = 1; /* of a value between the axes */
};

struct Blurring {
    static constexpr bool BLURS = true;
    static constexpr int LIMBS = BLUR_LIMBS;
    static constexpr int BYTES = 2;
};

/* A band is [byte][plane][side][lane]. */
template <typename Filter>
constexpr int BAND_WORDS = Filter::BYTES *PLANES * 2 * WARP;

/* One lane's. */
template <typename Filter>
struct BandWords {
    uint32_t words[BAND_WORDS<Filter> / WARP];

    __device__ void store(uint32_t *band) const
    {
#pragma unroll
        for (int i = 0; i < BAND_WORDS<Filter> / WARP; i++)
            band[i * WARP + threadIdx.x % WARP] = words[i];
    }
};

__host__ __device__ constexpr int column_tiles(int channels)
{
    return PLANES / channels;
}

__host__ __device__ inline int column_count(const TensorSeparable &job)
{
    return divide_up(job.x.tiles, column_tiles(job.in.shape.channels));
}

/* Past the image's edge it is the last one, whose results are not stored. */
template <int CHANNELS>
__device__ int tile_of_column(const TensorSeparable &job, int column, int part)
{
    return min(column * column_tiles(CHANNELS) + part, job.x.tiles - 1);
}

template <typename Filter>
struct StepWeights {
    uint4 limbs[Filter::LIMBS];
};

template <typename Filter>
__device__ const uint4 *fragments_of(const TensorAxis &axis, int tile)
{
    const size_t before = Filter::BLURS ? 0 : (size_t)tile * axis.steps * Filter::LIMBS;
    return reinterpret_cast<const uint4 *>(axis.fragments) + before * WARP;
}

template <typename Filter>
__device__ StepWeights<Filter> load_weights(const uint4 *fragments, int step)
{
    StepWeights<Filter> weights;
#pragma unroll
    for (int limb = 0; limb < Filter::LIMBS; limb++)
        weights.limbs[limb] = fragments[(step * Filter::LIMBS + limb) * WARP + threadIdx.x % WARP];
    return weights;
}

/* For a step of each of a column's tiles, where they differ. */
template <typename Filter, int CHANNELS>
struct ColumnWeights {
    static constexpr int COUNT = Filter::BLURS ? 1 : column_tiles(CHANNELS);
    StepWeights<Filter> of[COUNT];
};

/*
 * Calls take(part, step, weights_of(step)) for all of them; STEPS is 0 unless it is a constant.
 * Finishing one part before the next keeps fewer sums in registers, but needs all weights at once.
 */
template <int PARTS, int STEPS, typename Weights, typename Take>
__device__ void each_part_and_step(const TensorAxis &axis, Weights weights_of, Take take)
{
    /* Even otherwise the first step is taken by itself, so that no sums need clearing. */
    constexpr int HELD = STEPS ? STEPS : 1;
    decltype(weights_of(0)) held[HELD];
#pragma unroll
    for (int step = 0; step < HELD; step++)
        held[step] = weights_of(step);
#pragma unroll
    for (int i = 0; i < PARTS * HELD; i++)
        take(i / HELD, i % HELD, held[i % HELD]);
#pragma unroll 1
    for (int step = 1; !STEPS && step < axis.steps; step++) {
        held[0] = weights_of(step);
#pragma unroll
        for (int part = 0; part < PARTS; part++)
            take(part, step, held[0]);
    }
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

template <int PLACES>
__device__ void begin_sums(int (&sums)[PLACES][4], int rounding)
{
#pragma unroll
    for (int i = 0; i < 4 * PLACES; i++)
        sums[i / 4][i % 4] = i < 4 ? rounding : 0;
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
 * A warp makes a band. weights(part, step) gives those of one of the column's tiles, and read(part,
 * half, step) this lane's pixels in the upper or lower eight rows. The lane ends with rows 2t,
 * 2t + 1, 2t + 8 and 2t + 9 of two pixels, one for each side: just what it must hold along y.
 */
template <typename Filter, int CHANNELS, int STEPS, typename Weights, typename Read>
__device__ BandWords<Filter> filter_along_x(const TensorAxis &axis, Weights weights_of, Read read)
{
    const int shift = Filter::BLURS ? axis.shift - BLUR_EXTRA_BITS : RESAMPLE_SHIFT;
    /* A blur's weights along y add up to exactly 1, so the half that rounds there is added here. */
    const int rounding = (Filter::BLURS ? 1 + (1 << BLUR_EXTRA_BITS) : 1) << (shift - 1);
    int sums[PLANES][2][Filter::LIMBS][4];
#pragma unroll
    for (int i = 0; i < 2 * PLANES; i++)
        begin_sums(sums[i / 2][i % 2], rounding);
    auto take = [&](int half, int step, const ColumnWeights<Filter, CHANNELS> &weights) {
#pragma unroll
        for (int part = 0; part < column_tiles(CHANNELS); part++) {
            const Octet<CHANNELS> pixels = read(part, half, step);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
#pragma unroll
                for (int limb = 0; limb < Filter::LIMBS; limb++)
                    multiply_limb(sums[part + c][half][limb],
                                  weights.of[part % weights.COUNT].limbs, limb,
                                  pixels.channel(c, 0), pixels.channel(c, 1));
        }
    };
    each_part_and_step<2, STEPS>(
        axis,
        [&](int step) {
            ColumnWeights<Filter, CHANNELS> weights;
#pragma unroll
            for (int part = 0; part < weights.COUNT; part++)
                weights.of[part] = weights_of(part, step);
            return weights;
        },
        take);

    BandWords<Filter> band;
#pragma unroll
    for (int i = 0; i < 2 * PLANES; i++) {
        int rows[4];
#pragma unroll
        for (int k = 0; k < 4; k++)
            rows[k] = join(sums[i / 2][k / 2], 2 * (i % 2) + k % 2) >> shift;

        if constexpr (Filter::BLURS) {
            uint32_t upper = __byte_perm(rows[0], rows[1], 0x5140);
            uint32_t lower = __byte_perm(rows[2], rows[3], 0x5140);
            band.words[i] = __byte_perm(upper, lower, 0x5410);
            band.words[2 * PLANES + i] = __byte_perm(upper, lower, 0x7632);
        } else {
            band.words[i] = pack_clamped(rows[0], rows[1], rows[2], rows[3]);
        }
    }
    return band;
}

/* A lane's part in storing the tiles that its warp has made in shared memory. */
struct TileWriter {
    static constexpr int ROW_VECTORS = COLUMN_BYTES / sizeof(uint4), ROWS = TENSOR_TILE / 2;
    const uint4 *from;
    uint8_t *to;
    int end; /* of the tiles' top rows for which the lane's first row is in the image */

    __device__ TileWriter(const Image &out, int column, const uint32_t *made)
    {
        const int lane = threadIdx.x % WARP, row = lane / ROW_VECTORS;
        const int byte = column * COLUMN_BYTES + lane % ROW_VECTORS * (int)sizeof(uint4);
        from = reinterpret_cast<const uint4 *>(made) + lane;
        to = row_of(out, row) + byte;
        end = row < ROWS && byte < (int)out.shape.width * out.shape.channels
                  ? (int)out.shape.height - row
                  : 0;
    }

    __device__ void store(const Image &out, int tile) const
    {
        __syncwarp();
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const uint32_t top = tile * TENSOR_TILE + half * ROWS;
            if ((int)top < end)
                *reinterpret_cast<uint4 *>(to + (size_t)top * (uint32_t)out.stride) =
                    from[half * ROWS * ROW_VECTORS];
        }
        __syncwarp();
    }
};

/*
 * A warp makes one tile of its column, in `made`. bands_of(step) gives a function, which gives this
 * lane's words for one byte of one plane: of the step's two bands for one side, then for the other.
 * The lane ends with four neighbouring pixels of each plane in two rows.
 */
template <typename Filter, int CHANNELS, int STEPS, typename Weights, typename Bands>
__device__ void filter_along_y(const TensorAxis &axis, uint32_t *made, Weights weights_of,
                               Bands bands_of)
{
    const int shift = Filter::BLURS ? axis.shift + BLUR_EXTRA_BITS : RESAMPLE_SHIFT;
    int sums[PLANES][2][Filter::LIMBS + Filter::BYTES - 1][4];
#pragma unroll
    for (int i = 0; i < 2 * PLANES; i++)
        begin_sums(sums[i / 2][i % 2], Filter::BLURS ? 0 : 1 << (shift - 1));
    auto take = [&](int plane, int step, const StepWeights<Filter> &weights) {
        const auto read = bands_of(step);
#pragma unroll
        for (int byte = 0; byte < Filter::BYTES; byte++) {
            const uint4 words = read(byte * PLANES + plane);
#pragma unroll
            for (int limb = 0; limb < Filter::LIMBS; limb++) {
                multiply_limb(sums[plane][0][byte + limb], weights.limbs, limb, words.x, words.y);
                multiply_limb(sums[plane][1][byte + limb], weights.limbs, limb, words.z, words.w);
            }
        }
    };
    each_part_and_step<PLANES, STEPS>(axis, weights_of, take);

    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        auto byte = [&](int i) {
            const int plane = CHANNELS == 1 ? i / 4 : i % 3, pixel = CHANNELS == 1 ? i % 4 : i / 3;
            return join(sums[plane][pixel / 2], 2 * half + pixel % 2) >> shift;
        };
#pragma unroll
        for (int i = 0; i < PLANES; i++)
            made[(g + 8 * half) * COLUMN_BYTES / 4 + (CHANNELS == 1 ? 4 * i + t : 3 * t + i)] =
                pack_clamped(byte(4 * i), byte(4 * i + 1), byte(4 * i + 2), byte(4 * i + 3));
    }
}

template <int CHANNELS>
__device__ Octet<CHANNELS> octet_at(const uint8_t *bytes)
{
    return *reinterpret_cast<const Octet<CHANNELS> *>(bytes);
}
