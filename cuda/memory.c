#include "cuda/memory.h"

#include <stdlib.h>

#include "core/size.h"

/* Left free for tables, for the kernels' code, which is loaded on first use, and for a display. */
#define MOST_HEADROOM (256 * MIB)
/* Freeing stalls the whole device, so an arena gets room to spare for the next, larger image. */
#define MOST_SPARE (256 * MIB)

static size_t held_bytes(DeviceMemory *memory)
{
    pthread_mutex_lock(&memory->lock);
    size_t held = memory->held;
    pthread_mutex_unlock(&memory->lock);
    return held;
}

/* Other processes take and free memory too, so the budget is measured before each allocation. */
static cudaError_t measure_budget(DeviceMemory *memory)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    cudaError_t status = cudaMemGetInfo(&free_bytes, &total_bytes);
    size_t ours = free_bytes + held_bytes(memory);
    memory->budget = size_min(ours - size_min(ours / 4, MOST_HEADROOM), memory->limit);
    return status;
}

cudaError_t memory_open(DeviceMemory *memory, size_t limit)
{
    *memory = (DeviceMemory){
        .limit = limit,
        .turn = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return measure_budget(memory);
}

static cudaError_t allocate_on_device(Allocation *allocation, size_t size)
{
    void *data = NULL;
    cudaError_t status = cudaMalloc(&data, size);
    *allocation = status == cudaSuccess ? (Allocation){data, size} : (Allocation){0};
    return status;
}

static cudaError_t free_arena(DeviceMemory *memory, Arena *arena)
{
    cudaError_t images = cudaFree(arena->images.data);
    cudaError_t tables = cudaFree(arena->tables.data);
    pthread_mutex_lock(&memory->lock);
    memory->held -= arena->images.size;
    pthread_cond_broadcast(&memory->changed);
    pthread_mutex_unlock(&memory->lock);
    free(arena);
    return images != cudaSuccess ? images : tables;
}

static cudaError_t make_arena(DeviceMemory *memory, size_t size, Arena **made)
{
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        return cudaErrorMemoryAllocation;
    cudaError_t status = allocate_on_device(
        &arena->tables, size < 32 * AMPLE_TABLE_BYTES ? ARENA_TABLE_BYTES : AMPLE_TABLE_BYTES);
    if (status == cudaSuccess)
        status = allocate_on_device(&arena->images, size);
    pthread_mutex_lock(&memory->lock);
    memory->held += arena->images.size;
    pthread_mutex_unlock(&memory->lock);
    if (status == cudaSuccess)
        *made = arena;
    else
        (void)free_arena(memory, arena);
    return status;
}

/* The smallest idle arena whose size is within the bounds, or NULL. */
static Arena *take_idle(DeviceMemory *memory, size_t least, size_t most)
{
    pthread_mutex_lock(&memory->lock);
    Arena **best = NULL;
    for (Arena **link = &memory->idle; *link; link = &(*link)->next) {
        size_t size = (*link)->images.size;
        if (size >= least && size <= most && (!best || size < (*best)->images.size))
            best = link;
    }
    Arena *arena = best ? *best : NULL;
    if (arena)
        *best = arena->next;
    pthread_mutex_unlock(&memory->lock);
    return arena;
}

cudaError_t memory_trim(DeviceMemory *memory)
{
    cudaError_t status = cudaSuccess;
    for (Arena *arena; (arena = take_idle(memory, 0, SIZE_MAX));) {
        cudaError_t freed = free_arena(memory, arena);
        status = status != cudaSuccess ? status : freed;
    }
    return status;
}

static void await_return(DeviceMemory *memory)
{
    pthread_mutex_lock(&memory->lock);
    while (!memory->idle && memory->held > 0)
        pthread_cond_wait(&memory->changed, &memory->lock);
    pthread_mutex_unlock(&memory->lock);
}

static cudaError_t borrow_in_turn(DeviceMemory *memory, size_t bytes, bool cannot_shrink,
                                  Arena **arena)
{
    /* A small image in a huge arena would keep the other threads waiting. */
    while (!(*arena = take_idle(memory, bytes, size_max(4 * bytes, memory->budget / 4)))) {
        /* Freeing waits for all kernels, so one that does not suit stays while it may. */
        bool is_roomy = held_bytes(memory) + bytes < memory->budget / 2;
        Arena *unsuited = is_roomy ? NULL : take_idle(memory, 0, SIZE_MAX);
        cudaError_t status = unsuited ? free_arena(memory, unsuited) : cudaSuccess;
        if (status != cudaSuccess || (status = measure_budget(memory)) != cudaSuccess)
            return status;
        size_t budget = memory->budget;
        if (bytes > budget && !cannot_shrink)
            return cudaErrorMemoryAllocation;
        size_t held = held_bytes(memory);
        if (held == 0 || held + bytes <= budget) {
            size_t spare = budget - size_min(held + bytes, budget);
            status =
                make_arena(memory, bytes + size_min(size_min(bytes, spare) / 2, MOST_SPARE), arena);
            if (status != cudaErrorMemoryAllocation || held == 0)
                return status;
        }
        await_return(memory);
    }
    return cudaSuccess;
}

cudaError_t memory_borrow(DeviceMemory *memory, size_t bytes, bool cannot_shrink, Arena **arena)
{
    *arena = NULL;
    if (bytes > SIZE_MAX / 4 || (bytes > memory->limit && !cannot_shrink))
        return cudaErrorMemoryAllocation;
    pthread_mutex_lock(&memory->turn);
    cudaError_t status = borrow_in_turn(memory, bytes, cannot_shrink, arena);
    pthread_mutex_unlock(&memory->turn);
    return status;
}

void memory_return(DeviceMemory *memory, Arena *arena)
{
    pthread_mutex_lock(&memory->lock);
    arena->next = memory->idle;
    memory->idle = arena;
    pthread_cond_broadcast(&memory->changed);
    pthread_mutex_unlock(&memory->lock);
}

cudaError_t memory_grow_tables(DeviceMemory *memory, Arena *arena, size_t size)
{
    cudaError_t status = cudaFree(arena->tables.data);
    arena->tables = (Allocation){0};
    if (status == cudaSuccess)
        status = allocate_on_device(&arena->tables, size);
    if (status == cudaErrorMemoryAllocation && (status = memory_trim(memory)) == cudaSuccess)
        status = allocate_on_device(&arena->tables, size);
    return status;
}
