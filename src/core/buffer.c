#include "core/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "core/pages.h"
#include "core/size.h"

bool buffer_reserve(Buffer *buffer, size_t capacity)
{
    if (capacity <= buffer->capacity)
        return true;
    capacity = size_max(capacity, buffer->capacity + buffer->capacity / 2);
    uint8_t *bytes = realloc(buffer->is_borrowed ? NULL : buffer->bytes, capacity);
    if (!bytes)
        return false;
    if (buffer->is_borrowed)
        memcpy(bytes, buffer->bytes, buffer->capacity);
    buffer->is_borrowed = false;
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
    if (!buffer->is_borrowed)
        free(buffer->bytes);
    *buffer = (Buffer){0};
}
