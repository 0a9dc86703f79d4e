/* Runs a kernel's thread blocks on the calling thread, each of their threads as a coroutine. */
#pragma once

#include <stddef.h>

typedef struct EmulatedIndex {
    unsigned x, y;
} EmulatedIndex;

extern EmulatedIndex threadIdx, blockIdx, blockDim;
extern void *emulated_shared;

typedef struct EmulatedLaunch {
    size_t blocks, jobs, threads, shared_bytes;
    void (*kernel)(void *context);
    void *context;
} EmulatedLaunch;

void emulate(const EmulatedLaunch *launch);
/* Each waits for the threads of the block, or of the warp, that have not ended. */
int __syncthreads_or(int vote);
void __syncwarp(void);
