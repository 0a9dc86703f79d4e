#include <pthread.h>
#include <stdatomic.h>

#include "core/pool.h"
#include "unit.h"

/* Adds up a binary tree of work, each piece of which submits its children and waits for them. */
typedef struct Tree {
    Work work;
    Pool *pool;
    int depth;
    size_t leaves;
} Tree;

static void count_leaves(Work *work)
{
    Tree *tree = (Tree *)work;
    tree->leaves = 1;
    if (tree->depth == 0)
        return;
    Tree children[2];
    for (size_t i = 0; i < 2; i++) {
        children[i] = (Tree){{.run = count_leaves}, tree->pool, tree->depth - 1, 0};
        pool_submit(tree->pool, &children[i].work);
    }
    pool_wait(tree->pool, &children[1].work);
    pool_wait(tree->pool, &children[0].work);
    tree->leaves = children[0].leaves + children[1].leaves;
}

static void work_may_submit_and_wait(void)
{
    for (size_t threads = 1; threads <= 5; threads++) {
        Pool *pool = pool_create(threads);
        EXPECT((pool == NULL) == (threads == 1));
        EXPECT(pool_threads(pool) == threads);
        Tree tree = {{.run = count_leaves}, pool, 9, 0};
        pool_submit(pool, &tree.work);
        pool_wait(pool, &tree.work);
        EXPECT(tree.leaves == 512);
        pool_destroy(pool);
    }
}

enum { PARTY = 4 };

/* Ends only if PARTY threads run it at once. */
typedef struct Meeting {
    Work work;
    Pool *pool;
    pthread_barrier_t *barrier;
    atomic_int arrived, left;
} Meeting;

static void meet(Work *work)
{
    Meeting *meeting = (Meeting *)work;
    if (++meeting->arrived < PARTY && meeting->pool)
        pool_repeat(meeting->pool, work);
    pthread_barrier_wait(meeting->barrier);
    meeting->left++;
}

static void every_thread_takes_part(void)
{
    Pool *pool = pool_create(PARTY);
    pthread_barrier_t barrier;
    REQUIRE(pool && pthread_barrier_init(&barrier, NULL, PARTY) == 0);
    for (int round = 0; round < 50; round++) {
        Meeting meetings[PARTY];
        for (size_t i = 0; i < PARTY; i++) {
            meetings[i] = (Meeting){.work.run = meet, .barrier = &barrier};
            pool_submit(pool, &meetings[i].work);
        }
        for (size_t i = 0; i < PARTY; i++) {
            pool_wait(pool, &meetings[i].work);
            EXPECT(meetings[i].left == 1);
        }

        Meeting repeated = {.work.run = meet, .pool = pool, .barrier = &barrier};
        pool_run(pool, &repeated.work);
        EXPECT(repeated.left == PARTY);
    }
    pthread_barrier_destroy(&barrier);
    pool_destroy(pool);
}

int main(void)
{
    RUN(work_may_submit_and_wait);
    RUN(every_thread_takes_part);
    return unit_end();
}
