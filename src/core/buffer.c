#include "core/buffer.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/size.h"

/*
 * Touching small pages for the first time costs more than most filters do. Advice on only a part
 * would split the block's mapping, which realloc() could then no longer move without copying.
 */
static void prefer_huge_pages(uint8_t *block)
{
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    (void)madvise(block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
}

bool buffer_reserve(Buffer *buffer, size_t capacity)
{
    if (capacity <= buffer->capacity)
        return true;
    capacity = size_max(capacity, buffer->capacity + buffer->capacity / 2);
    uint8_t *bytes = realloc(buffer->bytes, capacity);
    if (!bytes)
        return false;
    if (capacity >= 8 * MIB)
        prefer_huge_pages(bytes);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

bool buffer_append(Buffer *buffer, const void *bytes, size_t size)
{
    size_t total = 0;
    if (!size_add(buffer->size, size, &total) || !buffer_reserve(buffer, total))
        return false;
    if (size > 0)
        memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size = total;
    return true;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (Buffer){0};
}

uint8_t *allocate_pages(size_t bytes)
{
    const size_t huge_page = 2 * MIB;
    size_t alignment = bytes >= huge_page / 2 ? huge_page : 64;
    bytes = size_round_up(bytes, alignment);
    uint8_t *memory = aligned_alloc(alignment, bytes);
    if (memory && alignment == huge_page)
        prefer_huge_pages(memory);
    return memory;
}
