#include "codec/bytes.h"

#include <stdlib.h>

void copy_be16(uint8_t *to, const uint8_t *from, size_t samples)
{
    for (size_t i = 0; i < samples; i++) {
        uint16_t sample = 0;
        memcpy(&sample, from + 2 * i, 2);
        if (!HOST_IS_BIG_ENDIAN)
            sample = (uint16_t)(sample << 8 | sample >> 8);
        memcpy(to + 2 * i, &sample, 2);
    }
}

bool buffer_reserve(Buffer *buffer, size_t extra, Error *error)
{
    size_t needed = 0;
    if (!size_add(buffer->size, size_max(extra, 1), &needed))
        return FAIL_MEMORY(error);
    if (needed <= buffer->capacity)
        return true;
    size_t capacity = size_max(needed, buffer->capacity + buffer->capacity / 2);
    uint8_t *bytes = realloc(buffer->bytes, capacity);
    if (!bytes)
        return FAIL_MEMORY(error);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

bool buffer_append(Buffer *buffer, const void *bytes, size_t size, Error *error)
{
    if (size == 0)
        return true;
    if (!buffer_reserve(buffer, size, error))
        return false;
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (Buffer){0};
}
