/* The sm_80 instructions of the tensor kernels, which the host never launches on older chips. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#if __CUDA_ARCH__ >= 800
#define SM80_ASM(...) asm volatile(__VA_ARGS__)
#else
#define SM80_ASM(...) __trap()
#endif

/* About how many plain instructions one mma() is worth in time, with its loads, on a small chip. */
constexpr size_t MMA_STEPS = 16;

#define MMA(types)                                                                                 \
    SM80_ASM("mma.sync.aligned.m16n8k32.row.col.s32." types ".s32 "                                \
             "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                               \
             : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                          \
             : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1))

/*
 * The warp adds the product of 16x32 bytes A and 32x8 bytes B to 16x8 sums. Lane 4 * g + t holds
 *   of A: columns 4t to 4t + 3 of rows g (x) and g + 8 (y), and the same 16 columns on (z, w);
 *   of B: rows 4t to 4t + 3 (b0) and the same 16 rows on (b1), of column g;
 *   of the sums: columns 2t and 2t + 1 of rows g (0, 1) and g + 8 (2, 3).
 */
template <bool A_SIGNED, bool B_SIGNED>
__device__ inline void mma(int (&sums)[4], const uint4 &a, uint32_t b0, uint32_t b1)
{
    static_assert(!(A_SIGNED && B_SIGNED), "samples have no sign");
    if constexpr (A_SIGNED)
        MMA("s8.u8");
    else if constexpr (B_SIGNED)
        MMA("u8.s8");
    else
        MMA("u8.u8");
}

/* Four values, each clamped to a byte, the first lowest. */
__device__ inline uint32_t pack_clamped(int a, int b, int c, int d)
{
    uint32_t word;
    asm("{ .reg .b32 high; cvt.pack.sat.u8.s32.b32 high, %4, %3, 0;"
        "cvt.pack.sat.u8.s32.b32 %0, %2, %1, high; }"
        : "=r"(word)
        : "r"(a), "r"(b), "r"(c), "r"(d));
    return word;
}

/* Starts to copy 16 bytes from global to shared memory, or to clear them there. */
__device__ inline void copy_async(void *shared, const void *global, bool clears)
{
    SM80_ASM("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                 (uint32_t)__cvta_generic_to_shared(shared)),
             "l"(global), "r"(clears ? 0 : 16)
             : "memory");
}

/* Closes a group of this thread's copies. */
__device__ inline void commit_copies()
{
    SM80_ASM("cp.async.commit_group;" ::: "memory");
}

/* Waits for all but this thread's newest PENDING groups. */
template <int PENDING>
__device__ inline void await_copies()
{
    SM80_ASM("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

/*
 * Reads four blocks of 32 words from shared memory, and gives each lane its own word of each. Lanes
 * 8i to 8i + 7 name the eight quads of block i.
 */
__device__ inline uint4 load_matrices(const uint32_t *quad)
{
    uint4 words = {};
    SM80_ASM("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
             : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
             : "r"((uint32_t)__cvta_generic_to_shared(quad))
             : "memory");
    return words;
}
