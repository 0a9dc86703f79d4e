#include "core/pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

/* The `state` of a piece of work counts its runs that are queued or under way. */
struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t for_workers; /* there is work, or the pool closes */
    pthread_cond_t for_waiters; /* some work has ended, or there is more than the workers take */
    Work *head, *tail;
    size_t queued;
    size_t idle; /* workers that are starting or asleep */
    bool closing;
    size_t threads, callers, started;
    pthread_t *workers;
};

/* Called with the lock held, which it drops for the run. */
static void run_unlocked(Pool *pool, Work *work)
{
    pthread_mutex_unlock(&pool->lock);
    work->run(work);
    pthread_mutex_lock(&pool->lock);
    if (--work->state == 0)
        pthread_cond_broadcast(&pool->for_waiters);
}

static void run_next(Pool *pool)
{
    Work *work = pool->head;
    pool->head = work->next;
    pool->queued--;
    run_unlocked(pool, work);
}

static void *serve(void *argument)
{
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (pool->head) {
            pool->idle--;
            run_next(pool);
            pool->idle++;
        } else {
            pthread_cond_wait(&pool->for_workers, &pool->lock);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A thread that cannot be started is no failure: whoever waits for the work does it. */
static bool start_worker(Pool *pool)
{
    if (pool->callers == 0 || pool->started + pool->callers >= pool->threads ||
        pthread_create(&pool->workers[pool->started], NULL, serve, pool) != 0)
        return false;
    pool->started++;
    pool->idle++;
    return true;
}

static void wait_locked(Pool *pool, const Work *work)
{
    while (work->state != 0) {
        if (pool->head)
            run_next(pool);
        else
            pthread_cond_wait(&pool->for_waiters, &pool->lock);
    }
}

Pool *pool_create(size_t threads)
{
    if (threads < 2)
        return NULL;
    Pool *pool = malloc(sizeof *pool);
    pthread_t *workers = calloc(threads - 1, sizeof *workers);
    if (!pool || !workers) {
        free(pool);
        free(workers);
        return NULL;
    }
    *pool = (Pool){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .for_workers = PTHREAD_COND_INITIALIZER,
        .for_waiters = PTHREAD_COND_INITIALIZER,
        .threads = threads,
        .callers = 1,
        .workers = workers,
    };
    return pool;
}

void pool_destroy(Pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->for_workers);
    for (size_t i = 0; i < pool->started; i++)
        pthread_join(pool->workers[i], NULL);
    pthread_cond_destroy(&pool->for_workers);
    pthread_cond_destroy(&pool->for_waiters);
    pthread_mutex_destroy(&pool->lock);
    free(pool->workers);
    free(pool);
}

size_t pool_threads(const Pool *pool)
{
    return pool ? pool->threads : 1;
}

void pool_share(Pool *pool, size_t callers)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->callers = callers;
    pthread_mutex_unlock(&pool->lock);
}

void pool_leave(Pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->callers--;
    if (pool->queued > pool->idle)
        start_worker(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_repeat(Pool *pool, Work *work)
{
    pthread_mutex_lock(&pool->lock);
    work->state++;
    work->next = NULL;
    *(pool->head ? &pool->tail->next : &pool->head) = work;
    pool->tail = work;
    if (++pool->queued <= pool->idle)
        pthread_cond_signal(&pool->for_workers);
    else if (!start_worker(pool))
        pthread_cond_broadcast(&pool->for_waiters);
    pthread_mutex_unlock(&pool->lock);
}

void pool_submit(Pool *pool, Work *work)
{
    work->state = 0;
    if (pool)
        pool_repeat(pool, work);
    else
        work->run(work);
}

void pool_wait(Pool *pool, Work *work)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    wait_locked(pool, work);
    pthread_mutex_unlock(&pool->lock);
}

void pool_run(Pool *pool, Work *work)
{
    if (!pool) {
        work->run(work);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    work->state = 1;
    run_unlocked(pool, work);
    wait_locked(pool, work);
    pthread_mutex_unlock(&pool->lock);
}
