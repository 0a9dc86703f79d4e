#include "core/pages.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/size.h"

#define HUGE_PAGE (2 * MIB)

enum { LEAST_WARMING_THREADS = 4 };

/*
 * Touching small pages for the first time costs more than most filters do. Advice on only a part
 * would split the block's mapping, which realloc() could then no longer move without copying.
 */
void prefer_huge_pages(uint8_t *block)
{
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    (void)madvise(block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
}

static bool is_huge(size_t bytes)
{
    return bytes >= HUGE_PAGE / 2;
}

uint8_t *allocate_pages(size_t bytes)
{
    size_t alignment = is_huge(bytes) ? HUGE_PAGE : 64;
    uint8_t *memory = aligned_alloc(alignment, size_round_up(bytes, alignment));
    if (memory && is_huge(bytes))
        prefer_huge_pages(memory);
    return memory;
}

#if __has_attribute(disable_sanitizer_instrumentation)
#define UNSANITIZED __attribute__((noinline, disable_sanitizer_instrumentation))
#else
#define UNSANITIZED __attribute__((noinline, no_sanitize("address", "thread")))
#endif

/* A write that changes nothing, whoever else is using the byte. Sanitizers cannot know that. */
UNSANITIZED static void touch(volatile uint8_t *byte)
{
    uint8_t zero = 0;
    __atomic_compare_exchange_n(byte, &zero, 0, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void warm_page(Work *work)
{
    PageWarming *warming = (PageWarming *)work;
    uint8_t *page = warming->next;
    warming->next += HUGE_PAGE;
    if (--warming->pages_left > 0)
        pool_repeat(warming->pool, work);
    touch(page);
}

bool warming_pays(const Pool *pool)
{
    return pool_threads(pool) >= LEAST_WARMING_THREADS;
}

void warming_begin(PageWarming *warming, Pool *pool, uint8_t *block, size_t bytes)
{
    *warming = (PageWarming){0};
    if (!warming_pays(pool) || !is_huge(bytes))
        return;
    size_t pages = size_min(size_divide_up(bytes, HUGE_PAGE), pool_threads(pool));
    *warming = (PageWarming){{.run = warm_page}, pool, block, pages};
    pool_submit(pool, &warming->work);
}

void warming_end(PageWarming *warming)
{
    pool_wait(warming->pool, &warming->work);
}
