#include "blocks.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/size.h"

enum { MOST_THREADS = 1024, WARP = 32, STACK_BYTES = 64 * 1024 };

typedef struct Barrier {
    size_t members, arrived, generation;
} Barrier;

typedef struct Coroutine {
    void *place; /* its stack pointer, under the address at which it goes on */
    void *stack;
    bool has_ended;
} Coroutine;

EmulatedIndex threadIdx, blockIdx, blockDim;
void *emulated_shared;

/* The device runs one kernel at a time. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const EmulatedLaunch *running;
static Coroutine scheduler, coroutines[MOST_THREADS];
static Barrier whole_block, warps[MOST_THREADS / WARP];
static int votes[2];
static bool has_moved;

/*
 * swapcontext() would make a system call for each of millions of switches. It is weak so that the
 * compiler assumes nothing about what changes during the call.
 */
void pass_on(Coroutine *from, Coroutine *to);
__attribute__((weak)) void pass_on(Coroutine *from, Coroutine *to)
{
    __asm__ volatile("sub $128, %%rsp; push %%rbp; lea 1f(%%rip), %%rax; push %%rax;"
                     "mov %%rsp, (%0); mov (%1), %%rsp; pop %%rax; jmp *%%rax;"
                     "1: pop %%rbp; add $128, %%rsp"
                     : "+D"(from), "+S"(to)
                     :
                     : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
                       "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                       "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
                       "memory", "cc");
}

static void release_if_full(Barrier *barrier)
{
    has_moved = true;
    if (barrier->arrived < barrier->members)
        return;
    barrier->arrived = 0;
    barrier->generation++;
    if (barrier == &whole_block)
        votes[barrier->generation % 2] = 0;
}

static void wait_at(Barrier *barrier)
{
    size_t generation = barrier->generation;
    barrier->arrived++;
    release_if_full(barrier);
    while (barrier->generation == generation)
        pass_on(&coroutines[threadIdx.x], &scheduler);
}

int __syncthreads_or(int vote)
{
    int *outcome = &votes[whole_block.generation % 2];
    *outcome |= vote != 0;
    wait_at(&whole_block);
    return *outcome;
}

void __syncwarp(void)
{
    wait_at(&warps[threadIdx.x / WARP]);
}

static void run_threads(void)
{
    for (Coroutine *self = &coroutines[threadIdx.x];;) {
        running->kernel(running->context);
        self->has_ended = true;
        whole_block.members--;
        warps[threadIdx.x / WARP].members--;
        release_if_full(&whole_block);
        release_if_full(&warps[threadIdx.x / WARP]);
        pass_on(self, &scheduler);
    }
}

static void resume(Coroutine *coroutine)
{
    if (!coroutine->stack) {
        typedef void Entry(void);
        Entry **stack = coroutine->stack = malloc(STACK_BYTES);
        ASSERT(stack);
        Entry **top = stack + STACK_BYTES / sizeof *stack - 2;
        *top = run_threads;
        coroutine->place = top;
    }
    pass_on(&scheduler, coroutine);
}

/* The threads run upward in one block and downward in the next, so that a missing barrier shows. */
static void run_block(size_t threads)
{
    static bool goes_down;
    goes_down = !goes_down;
    whole_block = (Barrier){.members = threads};
    votes[0] = 0;
    for (size_t i = 0; i < threads; i++) {
        coroutines[i].has_ended = false;
        warps[i / WARP] = (Barrier){.members = i % WARP + 1};
    }
    while (whole_block.members > 0) {
        has_moved = false;
        for (size_t i = 0; i < threads; i++) {
            threadIdx.x = (unsigned)(goes_down ? threads - 1 - i : i);
            if (!coroutines[threadIdx.x].has_ended)
                resume(&coroutines[threadIdx.x]);
        }
        ASSERT(has_moved);
    }
}

void emulate(const EmulatedLaunch *launch)
{
    ASSERT(launch->threads <= MOST_THREADS);
    pthread_mutex_lock(&lock);
    running = launch;
    blockDim.x = (unsigned)launch->threads;
    ASSERT(posix_memalign(&emulated_shared, 16, size_max(launch->shared_bytes, 1)) == 0);
    for (blockIdx.y = 0; blockIdx.y < launch->jobs; blockIdx.y++) {
        for (blockIdx.x = 0; blockIdx.x < launch->blocks; blockIdx.x++) {
            memset(emulated_shared, 0xa5, launch->shared_bytes);
            run_block(launch->threads);
        }
    }
    free(emulated_shared);
    pthread_mutex_unlock(&lock);
}
