/* Large blocks of working memory. The kernel clears a huge page when it is first touched. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/pool.h"

/* Aligned for vectors, and on huge pages if it is large. For free(). */
uint8_t *allocate_pages(size_t bytes);
void prefer_huge_pages(uint8_t *block);

/* Threads that reach a fresh page together all wait for it, so helpers go ahead of them. */
typedef struct PageWarming {
    Work work;
    Pool *pool; /* NULL if there is nothing to wait for */
    uint8_t *next;
    size_t pages_left;
} PageWarming;

/* Whether the pool has enough threads for that to pay. */
bool warming_pays(const Pool *pool);
/* The block is from allocate_pages(). It may be used at once, but not freed before the end. */
void warming_begin(PageWarming *warming, Pool *pool, uint8_t *block, size_t bytes);
void warming_end(PageWarming *warming);
