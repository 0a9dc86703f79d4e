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

/* Whether launch_small_rectangle() takes the pass, and what it needs between its kernels. */
bool is_small_rectangle(const Pass &pass);
Shape small_rectangle_between(const Pass &pass);
cudaError_t launch_small_rectangle(Queue *queue, const PassJob *job);
