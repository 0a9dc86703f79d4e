/* The device's memory: one budget, from which the workspaces borrow an arena for each run. */
#pragma once

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Device memory, or pinned memory on the host. */
typedef struct Allocation {
    uint8_t *data;
    size_t size;
} Allocation;

/* The room for tables that a small arena starts with, and a large one. */
#define ARENA_TABLE_BYTES ((size_t)2 << 20)
#define AMPLE_TABLE_BYTES ((size_t)8 << 20)

typedef struct Arena {
    struct Arena *next;
    Allocation images, tables;
} Arena;

typedef struct DeviceMemory {
    size_t limit;
    atomic_size_t budget; /* as last measured: the most that all arenas' images may take */
    pthread_mutex_t
        turn; /* held while borrowing, so that small requests cannot starve a large one */
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    size_t held; /* by the images of all arenas, idle or lent */
    Arena *idle;
} DeviceMemory;

/* All of these work on the current device. */
cudaError_t memory_open(DeviceMemory *memory, size_t limit);
/* Frees the idle arenas. */
cudaError_t memory_trim(DeviceMemory *memory);

/*
 * Waits until there is room for `bytes` of images. It is out of memory only if they would not fit
 * with every arena given back. A request that `cannot_shrink` may pass the budget, alone.
 */
cudaError_t memory_borrow(DeviceMemory *memory, size_t bytes, bool cannot_shrink, Arena **arena);
/* Nothing that is still queued may use the arena. */
void memory_return(DeviceMemory *memory, Arena *arena);
/* Replaces the tables of a borrowed arena with larger ones. */
cudaError_t memory_grow_tables(DeviceMemory *memory, Arena *arena, size_t size);
