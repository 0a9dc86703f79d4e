/* Reading the symbols of a JPEG's coded data. */
#pragma once

#include "cuda/jpeg/jpeg.cuh"

/* What a code stands for, as HuffmanCode.lookup holds it. */
struct ScanSymbol {
    uint32_t packed;

    static constexpr int BROKEN = 15;

    /* Of the code and the value after it. */
    __device__ int bits() const
    {
        return packed & 31;
    }

    /* How many coefficients it accounts for; BLOCK_SIZE if it ends the block. */
    __device__ int advance() const
    {
        return packed >> 5 & 127;
    }

    /* The value's bits, or BROKEN for what no encoder writes. */
    __device__ int size() const
    {
        return packed >> 12;
    }

    /* `window` starts with the code. */
    __device__ int value(uint32_t window) const
    {
        int raw = window >> (32 - bits()) & ((1 << size()) - 1);
        return 2 * raw < 1 << size() ? raw + 1 - (1 << size()) : raw;
    }
};

/* The symbol whose code starts `window`, where that is known to have more than KNOWN bits. */
template <int KNOWN>
__device__ ScanSymbol search_code(const HuffmanCode &code, uint32_t window, bool is_ac)
{
    const int head = window >> 16;
    int length = KNOWN + 1;
#pragma unroll
    for (int i = KNOWN; i < 16; i++)
        length += head >= code.limits[i];
    const int byte = length > 16
                         ? 0xff
                         : code.symbols[((head >> (16 - length)) + code.offsets[length - 1]) & 255];
    const uint32_t run = byte >> 4, size = byte & 15;
    if (size > (is_ac ? 10 : 11))
        return {16 | BLOCK_SIZE << 5 | ScanSymbol::BROKEN << 12};
    const uint32_t advance = !is_ac ? 1 : size > 0 || run == 15 ? run + 1 : BLOCK_SIZE;
    return {(length + size) | advance << 5 | size << 12};
}

__device__ inline ScanSymbol find_symbol(const HuffmanCode &code, uint32_t window, bool is_ac)
{
    uint32_t packed = code.lookup[window >> (32 - CODE_LOOKUP_BITS)];
    return packed ? ScanSymbol{packed} : search_code<CODE_LOOKUP_BITS>(code, window, is_ac);
}

/* Keeps a word ahead of the two in use, so that a symbol seldom waits for memory. */
struct ScanReader {
    const uint32_t *data;
    uint32_t bit;
    uint32_t high, low, ahead;

    __device__ static uint32_t big_endian(uint32_t word)
    {
        return __byte_perm(word, 0, 0x0123);
    }

    __device__ ScanReader(const uint32_t *words, uint32_t start)
        : data(words), bit(start), high(big_endian(__ldg(words + start / 32))),
          low(big_endian(__ldg(words + start / 32 + 1))), ahead(__ldg(words + start / 32 + 2))
    {
    }

    /* The next 32 bits. */
    __device__ uint32_t window() const
    {
        return __funnelshift_l(low, high, bit);
    }

    __device__ void skip(int bits)
    {
        bool crosses = bit % 32 + bits >= 32;
        bit += bits;
        if (crosses) {
            high = low;
            low = big_endian(ahead);
            ahead = __ldg(data + bit / 32 + 2);
        }
    }
};
