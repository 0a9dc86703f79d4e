/* What the kernels that erode and dilate share. Erosion is dilation of the inverted samples. */
#pragma once

#include "cuda/kernels/vectors.cuh"

template <SampleType TYPE>
__device__ inline uint32_t greatest(uint32_t a, uint32_t b, uint32_t c)
{
    if constexpr (TYPE == SAMPLE_F32)
        return max(max(a, b), c);
    else if constexpr (TYPE == SAMPLE_U16)
        return __vimax3_u16x2(a, b, c);
#if __CUDA_ARCH__ >= 900
    /* A 16-bit comparison is one instruction here, and its upper byte decides it. */
    else
        return __byte_perm(__vimax3_u16x2(a << 8, b << 8, c << 8), __vimax3_u16x2(a, b, c), 0x7351);
#else
    else
        return __vmaxu4(__vmaxu4(a, b), c);
#endif
}

template <SampleType TYPE>
__device__ inline uint4 greatest(uint4 a, uint4 b, uint4 c)
{
    return {greatest<TYPE>(a.x, b.x, c.x), greatest<TYPE>(a.y, b.y, c.y),
            greatest<TYPE>(a.z, b.z, c.z), greatest<TYPE>(a.w, b.w, c.w)};
}

/* The vector that starts WORDS words and `bits` bits into `low`. */
template <int WORDS>
__device__ inline uint4 straddle(uint4 low, uint4 high, int bits)
{
    const uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    auto word = [&](int i) {
        return __funnelshift_rc(words[WORDS + i], words[WORDS + i + 1], bits);
    };
    return {word(0), word(1), word(2), word(3)};
}

template <SampleType TYPE>
__device__ inline uint4 keys_of(uint4 samples, uint32_t inversion)
{
    return each_word(samples, [&](uint32_t word) {
        return (TYPE == SAMPLE_F32 ? key_of_bits(word) : word) ^ inversion;
    });
}

template <SampleType TYPE>
__device__ inline uint4 samples_of(uint4 keys, uint32_t inversion)
{
    return each_word(keys, [&](uint32_t key) {
        return TYPE == SAMPLE_F32 ? bits_of_key(key ^ inversion) : key ^ inversion;
    });
}

/* Each lane has a run of each row. It takes in what lies WORDS words and `bits` bits to each side.
 */
template <SampleType TYPE, int ROWS, int VECTORS, int WORDS>
__device__ inline void spread_by_words(uint4 (&own)[ROWS * VECTORS], int bits)
{
    constexpr int RUN = 4 * VECTORS;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        uint32_t line[RUN + 2 * (WORDS + 1)];
#pragma unroll
        for (int i = -WORDS - 1; i <= RUN + WORDS; i++) {
            const uint4 vector = own[row * VECTORS + (i + RUN) % RUN / 4];
            const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
            line[i + WORDS + 1] = i < 0      ? __shfl_up_sync(~0U, words[i & 3], 1)
                                  : i >= RUN ? __shfl_down_sync(~0U, words[i & 3], 1)
                                             : words[i & 3];
        }
        auto widened = [&](int i) {
            const uint32_t *centre = line + WORDS + 1 + i;
            return greatest<TYPE>(*centre, __funnelshift_rc(centre[WORDS], centre[WORDS + 1], bits),
                                  __funnelshift_rc(centre[-WORDS - 1], centre[-WORDS], 32 - bits));
        };
#pragma unroll
        for (int i = 0; i < RUN; i += 4)
            own[row * VECTORS + i / 4] = {widened(i), widened(i + 1), widened(i + 2),
                                          widened(i + 3)};
    }
}

/* Registers cannot be indexed, so each count of words from FIRST to below END has its own code. */
template <SampleType TYPE, int ROWS, int VECTORS, int FIRST, int END>
__device__ inline void spread_by_bytes(uint4 (&own)[ROWS * VECTORS], int bytes)
{
    constexpr int MIDDLE = (FIRST + END) / 2;
    if constexpr (END - FIRST == 1)
        spread_by_words<TYPE, ROWS, VECTORS, FIRST>(own, (bytes - 4 * FIRST) * 8);
    else if (bytes <= 4 * MIDDLE)
        spread_by_bytes<TYPE, ROWS, VECTORS, FIRST, MIDDLE>(own, bytes);
    else
        spread_by_bytes<TYPE, ROWS, VECTORS, MIDDLE, END>(own, bytes);
}

/* Widens every window by `reach` pixels on each side, in shuffles that can each triple it. */
template <SampleType TYPE, int ROWS, int VECTORS>
__device__ inline void spread_along_warp(uint4 (&own)[ROWS * VECTORS], int reach, int pixel_bytes)
{
    const int longest = VECTORS * VECTOR / pixel_bytes;
    for (int reached = 0; reached < reach;) {
        const int pixels = min(min(2 * reached + 1, longest), reach - reached);
        spread_by_bytes<TYPE, ROWS, VECTORS, 0, 4 * VECTORS>(own, pixels * pixel_bytes);
        reached += pixels;
    }
}

/* A dilation along one axis. */
struct Line {
    Image in, out;
    Border border;
    uint32_t inversion;
    int reach;
    int centre_y; /* the input row under output row 0; only a line down may have another than 0 */
};

bool suits_across_kernel(const Line &line);
bool suits_down_kernel(const Line &line);
cudaError_t launch_across_kernel(Queue *queue, const Line &line);
cudaError_t launch_down_kernel(Queue *queue, const Line &line);

/* Whether launch_small_rectangle() takes the pass, and what it needs between its kernels. */
bool is_small_rectangle(const Pass &pass);
Shape small_rectangle_between(const Pass &pass);
cudaError_t launch_small_rectangle(Queue *queue, const PassJob *job);
