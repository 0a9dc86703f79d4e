/* Bytes that grow. All zeros is an empty buffer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Buffer {
    uint8_t *bytes;
    size_t size, capacity;
} Buffer;

/* Both are false if memory is short. */
bool buffer_reserve(Buffer *buffer, size_t capacity);
bool buffer_append(Buffer *buffer, const void *bytes, size_t size);
void buffer_free(Buffer *buffer);

/* Working memory that is aligned for vectors, and on huge pages if it is large. For free(). */
uint8_t *allocate_pages(size_t bytes);
