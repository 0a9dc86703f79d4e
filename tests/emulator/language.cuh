/* Included before a kernel's file, this lets a C++ compiler build it for the host. */
#pragma once

#include <algorithm>
#include <stdint.h>
#include <stdlib.h>

extern "C" {
#include "blocks.h"
}

#define __host__
#define __device__
#define __global__
#define __shared__ __thread
#define __launch_bounds__(...)

struct alignas(8) int2 {
    int x, y;
};
struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};
#define make_int2(x, y) (int2{(int)(x), (int)(y)})
#define make_uint2(x, y) (uint2{x, y})
#define make_uint4(x, y, z, w) (uint4{x, y, z, w})

using std::max;
using std::min;

#define __ldg(address) (*(address))
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
#define __syncthreads() (void)__syncthreads_or(0)

inline int __clz(unsigned word)
{
    return word ? __builtin_clz(word) : 32;
}

inline int __clzll(uint64_t word)
{
    return word ? __builtin_clzll(word) : 64;
}

inline unsigned __brev(unsigned word)
{
    word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    return __builtin_bswap32((word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f));
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
    return (uint64_t)a * b >> 32;
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return ((uint64_t)high << 32 | low) << shift % 32 >> 32;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return ((uint64_t)high << 32 | low) >> shift % 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choice)
{
    unsigned word = 0;
    for (int i = 0; i < 4; i++)
        word |= (((uint64_t)high << 32 | low) >> 8 * (choice >> 4 * i & 7) & 255) << 8 * i;
    return word;
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum)
{
    for (int shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 255) * (b >> shift & 255);
    return sum;
}

#define DEFINE_ATOMIC(name, result)                                                                \
    template <typename Value>                                                                      \
    Value name(Value *address, std::common_type_t<Value> value)                                    \
    {                                                                                              \
        const Value old = *address;                                                                \
        *address = result;                                                                         \
        return old;                                                                                \
    }
DEFINE_ATOMIC(atomicAdd, old + value)
DEFINE_ATOMIC(atomicOr, old | value)
DEFINE_ATOMIC(atomicXor, old ^ value)
DEFINE_ATOMIC(atomicMin, min(old, value))
DEFINE_ATOMIC(atomicMax, max(old, value))

template <typename Value>
Value read_from_thread(Value own, unsigned thread)
{
    static Value offered[1024];
    offered[threadIdx.x] = own;
    __syncwarp();
    const Value value = offered[thread];
    __syncwarp();
    return value;
}

#define __shfl_up_sync(mask, own, reach)                                                           \
    read_from_thread(own, threadIdx.x - (threadIdx.x % 32 >= (unsigned)(reach) ? (reach) : 0))
#define __shfl_xor_sync(mask, own, bits) read_from_thread(own, threadIdx.x ^ (bits))

/* The real launch() and shared_memory() step aside for those below. */
#define launch launch_on_device
#define shared_memory shared_memory_on_device
#include "cuda/kernels/launch.cuh"
#undef launch
#undef shared_memory

template <typename Element>
Element *shared_memory()
{
    return static_cast<Element *>(emulated_shared);
}

template <typename... Parameters>
cudaError_t launch(Queue *queue, void (*kernel)(Parameters...), Grid grid,
                   std::common_type_t<Parameters>... arguments)
{
    if (grid.jobs == 0 || grid.jobs > MOST_JOBS || grid.shared_bytes > queue->shared_limit ||
        (queue->timed && queue->timed_launches++ == MAX_TIMED_LAUNCHES))
        return cudaErrorInvalidConfiguration;
    auto call = [&] { kernel(arguments...); };
    const EmulatedLaunch emulated = {grid.blocks,
                                     grid.jobs,
                                     (size_t)grid.threads,
                                     grid.shared_bytes,
                                     [](void *context) { (*(decltype(call) *)context)(); },
                                     &call};
    emulate(&emulated);
    return cudaSuccess;
}
