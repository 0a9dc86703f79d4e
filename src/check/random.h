/* Seeded random numbers (SplitMix64), the same on every machine. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Random {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* These two include both ends, which are less than 2^32 apart. */
static inline int random_int(Random *random, int low, int high)
{
    return low + (int)(random_bits(random) % (uint64_t)(high - low + 1));
}

static inline size_t random_size(Random *random, size_t low, size_t high)
{
    return low + (size_t)((random_bits(random) >> 32) * (high - low + 1) >> 32);
}

static inline bool one_in(Random *random, int chances)
{
    return random_int(random, 1, chances) == 1;
}

static inline double random_real(Random *random, double low, double high)
{
    return low + (high - low) * (double)(random_bits(random) >> 11) * 0x1p-53;
}

/* Every order of magnitude is as likely as the next. */
static inline double random_scale(Random *random, double low, double high)
{
    return low * pow(high / low, random_real(random, 0, 1));
}
