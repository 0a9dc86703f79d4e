/* Threads that help with one image. A NULL pool is valid, and has the caller do all the work. */
#pragma once

#include <stddef.h>

typedef struct Pool Pool;

/* A piece of work. Its owner keeps it alive from pool_submit() until pool_wait() returns. */
typedef struct Work Work;
struct Work {
    void (*run)(Work *work);
    Work *next; /* this and `state` are the pool's */
    int state;
};

/*
 * `threads` counts the caller. The others start only when there is work for them. Gives NULL for
 * one thread, or if memory is short.
 */
Pool *pool_create(size_t threads);
void pool_destroy(Pool *pool);
size_t pool_threads(const Pool *pool);

/*
 * For a pool with several callers, who all count among its threads. Each that has no more work of
 * its own calls pool_leave(), and the pool then has one more thread for those that remain.
 */
void pool_share(Pool *pool, size_t callers);
void pool_leave(Pool *pool);

/* Work starts in the order given, and may itself submit and wait. Any thread may call these. */
void pool_submit(Pool *pool, Work *work);
/* Runs queued work while it waits. */
void pool_wait(Pool *pool, Work *work);

/*
 * For work that finds out as it goes how many threads it can use. pool_run() runs it on the caller,
 * and returns when every repeat has ended too. A run may call pool_repeat() to have one more thread
 * run the same work, provided that its last repeat has started. Only pool_run() takes a NULL pool.
 */
void pool_run(Pool *pool, Work *work);
void pool_repeat(Pool *pool, Work *work);
