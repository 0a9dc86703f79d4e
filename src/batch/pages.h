/* The pages or frames that --pages chooses. They are numbered from 1. */
#pragma once

#include "core/error.h"
#include "core/size.h"

enum { MAX_PAGE_RANGES = 256 };

typedef struct PageRange {
    size_t first, last;
} PageRange;

/* The ranges rise and do not overlap. Without the option there are none, and all pages count. */
typedef struct PageChoice {
    PageRange ranges[MAX_PAGE_RANGES];
    size_t count;
} PageChoice;

/* The chosen page that follows page `after` in a file of `total`, or 0. */
static inline size_t pages_next(const PageChoice *choice, size_t after, size_t total)
{
    size_t next = choice->count == 0 ? after + 1 : 0;
    for (size_t i = 0; next == 0 && i < choice->count; i++)
        if (choice->ranges[i].last > after)
            next = size_max(choice->ranges[i].first, after + 1);
    return next <= total ? next : 0;
}

static inline size_t pages_count(const PageChoice *choice, size_t total)
{
    size_t count = 0;
    for (size_t page = 0; (page = pages_next(choice, page, total)) != 0;)
        count++;
    return count;
}

/* False if none of the chosen pages exists. */
static inline bool pages_check(const PageChoice *choice, size_t total, Error *error)
{
    return pages_next(choice, 0, total) != 0 ||
           FAIL(error, "--pages: only %zu %s can be read from it", total,
                total == 1 ? "page" : "pages");
}
