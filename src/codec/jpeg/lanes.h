/* Our JPEG codecs transform LANES blocks at a time, each in its own lane of the vectors. */
#pragma once

#include <stdint.h>

enum { BLOCK_SIZE = 64, LANES = 16 };

typedef struct BlockLanes {
    _Alignas(64) int16_t at[BLOCK_SIZE][LANES]; /* in zigzag order */
} BlockLanes;

static const uint8_t ZIGZAG[8][8] = {
    {0, 1, 5, 6, 14, 15, 27, 28},     {2, 4, 7, 13, 16, 26, 29, 42},
    {3, 8, 12, 17, 25, 30, 41, 43},   {9, 11, 18, 24, 31, 40, 44, 53},
    {10, 19, 23, 32, 39, 45, 52, 54}, {20, 22, 33, 38, 46, 51, 55, 60},
    {21, 34, 37, 47, 50, 56, 59, 61}, {35, 36, 48, 49, 57, 58, 62, 63},
};

/* For a function that is called with constants, or that must join its caller's vector loop. */
#define INLINE static inline __attribute__((always_inline))

/* The rotations that libjpeg-turbo's accurate transforms share, scaled by 2^13. */
INLINE void rotate_even(uint32_t first, uint32_t second, uint32_t *outer, uint32_t *inner)
{
    uint32_t both = (first + second) * 4433;
    *outer = both + first * 6270;
    *inner = both - second * 15137;
}

INLINE void rotate_odd(const uint32_t in[4], uint32_t out[4])
{
    uint32_t common = (in[0] + in[1] + in[2] + in[3]) * 9633;
    uint32_t a = (in[3] + in[0]) * -7373U;
    uint32_t b = (in[2] + in[1]) * -20995U;
    uint32_t c = (in[3] + in[1]) * -16069U + common;
    uint32_t d = (in[2] + in[0]) * -3196U + common;
    out[0] = in[0] * 12299 + a + d;
    out[1] = in[1] * 25172 + b + c;
    out[2] = in[2] * 16819 + b + d;
    out[3] = in[3] * 2446 + a + c;
}
