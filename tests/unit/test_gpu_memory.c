/* The budget for device memory, on a made-up device. */
#include <sched.h>
#include <stdlib.h>

#include "check/random.h"
#include "core/size.h"
#include "cuda/memory.h"
#include "unit.h"

/* These three stand in for CUDA's. An allocation holds only its size. */
static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t capacity, used, peak, allocations;

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    pthread_mutex_lock(&device_lock);
    size_t *block = used + size <= capacity ? malloc(sizeof *block) : NULL;
    if (block) {
        *block = size;
        used += size;
        peak = size_max(peak, used);
        allocations++;
    }
    pthread_mutex_unlock(&device_lock);
    *devPtr = block;
    return block ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void *devPtr)
{
    pthread_mutex_lock(&device_lock);
    used -= devPtr ? *(size_t *)devPtr : 0;
    pthread_mutex_unlock(&device_lock);
    free(devPtr);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    pthread_mutex_lock(&device_lock);
    *free = capacity - size_min(used, capacity);
    *total = capacity;
    pthread_mutex_unlock(&device_lock);
    return cudaSuccess;
}

static DeviceMemory memory;

static void open_device(size_t size, size_t limit)
{
    capacity = size;
    peak = allocations = 0;
    EXPECT(used == 0 && memory_open(&memory, limit) == cudaSuccess);
}

static bool can_borrow(size_t bytes, bool cannot_shrink)
{
    Arena *arena = NULL;
    if (memory_borrow(&memory, bytes, cannot_shrink, &arena) != cudaSuccess)
        return false;
    bool is_large_enough = arena->images.size >= bytes;
    sched_yield();
    memory_return(&memory, arena);
    return is_large_enough;
}

enum { BORROWERS = 32, LOANS = 200 };
static atomic_size_t refusals;

/* Mostly up to 100 MiB, and now and then 700. */
static void *borrow_often(void *seed)
{
    Random *random = seed;
    for (int i = 0; i < LOANS; i++) {
        size_t draw = random_bits(random) % 110;
        refusals += !can_borrow((draw < 100 ? draw + 1 : 700) * MIB, false);
    }
    return NULL;
}

static void borrow_in_threads(size_t later_capacity)
{
    pthread_t threads[BORROWERS];
    Random seeds[BORROWERS];
    size_t started = 0;
    for (; started < BORROWERS; started++) {
        seeds[started] = (Random){started + 1};
        if (!EXPECT(pthread_create(&threads[started], NULL, borrow_often, &seeds[started]) == 0))
            break;
    }
    pthread_mutex_lock(&device_lock);
    capacity = later_capacity;
    pthread_mutex_unlock(&device_lock);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    EXPECT(refusals == 0);
    EXPECT(memory_trim(&memory) == cudaSuccess && used == 0);
}

static void threads_wait_their_turn_and_leave_headroom(void)
{
    open_device(1500 * MIB, SIZE_MAX);
    borrow_in_threads(1500 * MIB);
    EXPECT(peak > 700 * MIB && peak < 1300 * MIB);
}

static void the_limit_covers_all_threads(void)
{
    open_device(80000 * MIB, 800 * MIB);
    borrow_in_threads(80000 * MIB);
    EXPECT(peak <= 800 * MIB + BORROWERS * ARENA_TABLE_BYTES);
}

static void another_process_may_take_memory(void)
{
    open_device(80000 * MIB, SIZE_MAX);
    borrow_in_threads(1100 * MIB);
}

static void idle_arenas_are_reused_and_then_given_up(void)
{
    open_device(1000 * MIB, SIZE_MAX);
    Arena *arenas[4];
    for (size_t i = 0; i < COUNT_OF(arenas); i++)
        REQUIRE(memory_borrow(&memory, 100 * MIB, false, &arenas[i]) == cudaSuccess);
    for (size_t i = 0; i < COUNT_OF(arenas); i++)
        memory_return(&memory, arenas[i]);
    size_t before = allocations;
    EXPECT(can_borrow(90 * MIB, false) && allocations == before);
    EXPECT(can_borrow(700 * MIB, false));
    EXPECT(memory_trim(&memory) == cudaSuccess);
}

static void only_what_cannot_shrink_passes_the_budget(void)
{
    open_device(1000 * MIB, SIZE_MAX);
    EXPECT(!can_borrow(900 * MIB, false));
    EXPECT(can_borrow(900 * MIB, true));
    EXPECT(!can_borrow(1001 * MIB, true) && used == 0);
    open_device(1000 * MIB, MIB);
    EXPECT(can_borrow(2 * MIB, true) && !can_borrow(2 * MIB, false));
    EXPECT(memory_trim(&memory) == cudaSuccess);
}

int main(void)
{
    RUN(threads_wait_their_turn_and_leave_headroom);
    RUN(the_limit_covers_all_threads);
    RUN(another_process_may_take_memory);
    RUN(idle_arenas_are_reused_and_then_given_up);
    RUN(only_what_cannot_shrink_passes_the_budget);
    return unit_end();
}
