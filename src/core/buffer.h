/* Bytes that grow. All zeros is an empty buffer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Buffer {
    uint8_t *bytes;
    size_t size, capacity;
    bool is_borrowed; /* the bytes are part of another block, until it outgrows them */
} Buffer;

/* Both are false if memory is short. */
bool buffer_reserve(Buffer *buffer, size_t capacity);
bool buffer_append(Buffer *buffer, const void *bytes, size_t size);
void buffer_free(Buffer *buffer);
