/* A position in a file, in memory or in a pipe, with a window on the bytes there. */
#pragma once

#include "codec/codec.h"

/* The most that cursor_peek() may be asked for; any JPEG segment fits. */
#define CURSOR_WINDOW (64 * KIB)

typedef struct Cursor Cursor;
struct Cursor {
    size_t offset; /* may be set freely, also past the end */
    const uint8_t *window;
    size_t window_start, window_size;
    /* Moves the window over `wanted` bytes at `offset`, or those that exist. NULL for memory. */
    void (*fill)(Cursor *cursor, size_t wanted);
    int fd;
    uint8_t *buffer;
    int failure; /* the errno of a read that failed */
};

Cursor cursor_over(const uint8_t *bytes, size_t size);
bool cursor_open(Cursor *cursor, const FileBytes *input, Error *error);
void cursor_close(Cursor *cursor);

static inline size_t cursor_available(const Cursor *cursor)
{
    size_t used = cursor->offset - cursor->window_start;
    return used < cursor->window_size ? cursor->window_size - used : 0;
}

/* The next `count` bytes, valid until the next call; NULL if the input ends before them. */
static inline const uint8_t *cursor_peek(Cursor *cursor, size_t count)
{
    size_t wanted = size_max(count, 1);
    if (cursor_available(cursor) < wanted && cursor->fill)
        cursor->fill(cursor, wanted);
    if (cursor_available(cursor) < wanted)
        return NULL;
    return cursor->window + (cursor->offset - cursor->window_start);
}

static inline const uint8_t *cursor_take(Cursor *cursor, size_t count)
{
    const uint8_t *bytes = cursor_peek(cursor, count);
    if (bytes)
        cursor->offset += count;
    return bytes;
}

/* Whether these bytes stand `offset` bytes ahead. */
#define CURSOR_HAS(cursor, offset, literal) cursor_has(cursor, offset, literal, sizeof(literal) - 1)
bool cursor_has(Cursor *cursor, size_t offset, const char *bytes, size_t size);

/* -1 at the end. */
static inline int cursor_byte(Cursor *cursor)
{
    const uint8_t *byte = cursor_take(cursor, 1);
    return byte ? *byte : -1;
}

/* Takes from 1 to `most` bytes, whatever is at hand; NULL at the end. */
const uint8_t *cursor_take_some(Cursor *cursor, size_t most, size_t *count);
/* Returns how many there were. */
size_t cursor_read(Cursor *cursor, void *bytes, size_t count);
/* The same, with the parts of a large file side by side. */
size_t cursor_read_on(Pool *pool, Cursor *cursor, uint8_t *bytes, size_t count);
/* Stops at the next byte of that value; false at the end. */
bool cursor_find(Cursor *cursor, uint8_t value);
/* Whether the bytes that the cursor has jumped over exist. */
bool cursor_has_reached(Cursor *cursor);
/* Says why bytes were missing. Returns false. */
bool cursor_fail(const Cursor *cursor, Error *error);
