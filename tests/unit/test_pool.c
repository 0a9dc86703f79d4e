#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "codec/cursor.h"
#include "core/pages.h"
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

static void pages_may_be_written_while_they_are_warmed(void)
{
    const size_t bytes = 9 * MIB;
    Pool *pool = pool_create(PARTY);
    EXPECT(warming_pays(pool));
    size_t changed = 0;
    for (int round = 1; round <= 20; round++) {
        uint8_t *block = allocate_pages(bytes);
        ASSERT(block);
        PageWarming warming;
        warming_begin(&warming, pool, block, bytes);
        for (size_t i = 0; i < bytes; i += MIB)
            block[i] = (uint8_t)round;
        warming_end(&warming);
        for (size_t i = 0; i < bytes; i += MIB)
            changed += block[i] != round;
        free(block);
    }
    EXPECT(changed == 0);
    pool_destroy(pool);
}

/* It may have been cut since its size was taken, so some reads ask for more than there is. */
static void a_file_read_in_parts_is_the_file(void)
{
    enum { SIZE = 3 * MIB + 5, START = 7 };
    static uint8_t written[SIZE];
    static uint8_t copy[3 * SIZE];
    for (size_t i = 0; i < SIZE; i++)
        written[i] = (uint8_t)(i % 251);
    FILE *file = tmpfile();
    ASSERT(file && fwrite(written, 1, SIZE, file) == SIZE && fflush(file) == 0);
    Error error;
    Cursor cursor;
    ASSERT(cursor_open(&cursor, &(FileBytes){.fd = fileno(file), .size = SIZE}, &error));
    Pool *pool = pool_create(PARTY);
    const size_t counts[] = {9, MIB + 1, SIZE - START, SIZE, sizeof copy};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        size_t expected = size_min(counts[i], SIZE - START);
        memset(copy, 0, sizeof copy);
        cursor.offset = START;
        EXPECT(cursor_read_on(pool, &cursor, copy, counts[i]) == expected);
        EXPECT(cursor.offset == START + expected && !cursor.failure);
        EXPECT(memcmp(copy, written + START, expected) == 0);
    }
    EXPECT(fclose(file) == 0);
    cursor.offset = START;
    EXPECT(cursor_read_on(pool, &cursor, copy, SIZE) == 0 && cursor.failure);
    pool_destroy(pool);
    cursor_close(&cursor);
}

int main(void)
{
    RUN(work_may_submit_and_wait);
    RUN(every_thread_takes_part);
    RUN(pages_may_be_written_while_they_are_warmed);
    RUN(a_file_read_in_parts_is_the_file);
    return unit_end();
}
