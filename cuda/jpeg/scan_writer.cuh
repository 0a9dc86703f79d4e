/* Writing a JPEG's coded data, a block for each thread. */
#pragma once

#include "cuda/jpeg/jpeg.cuh"

constexpr int END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 0xf0;

/* A value is sent as the symbol for its size, and then these bits. */
struct SizedValue {
    int size;
    uint32_t bits;

    __device__ explicit SizedValue(int value)
    {
        size = 32 - __clz(abs(value));
        bits = (value < 0 ? value - 1 : value) & ((1 << size) - 1);
    }
};

/* Neighbouring blocks share a word, so words are merged and not stored. */
struct ScanWriter {
    uint32_t *word;
    int count;
    uint64_t held;

    __device__ void put(uint32_t bits, int more)
    {
        held = held << more | bits;
        count += more;
        if (count >= 32) {
            count -= 32;
            atomicOr(word++, __byte_perm((uint32_t)(held >> count), 0, 0x0123));
        }
    }

    /* The last byte of a scan is filled with ones. */
    __device__ void finish(bool ends_scan)
    {
        if (ends_scan)
            put(0x7f >> (7 - (8 - count % 8) % 8), (8 - count % 8) % 8);
        if (count > 0)
            put(0, 32 - count);
    }
};
