/* Where a PNG's chunks start and end. What they mean is for libpng to say. */
#pragma once

#include "codec/bytes.h"
#include "codec/cursor.h"

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
enum { PNG_SIGNATURE_SIZE = 8, CHUNK_HEAD = 8, CHUNK_TAIL = 4 };

typedef struct Chunk {
    char type[4];
    size_t offset, size; /* of its data */
} Chunk;

/* Reads a chunk's head and moves past its end, which may not exist. False if no head is there. */
bool chunk_next(Cursor *cursor, Chunk *chunk);

static inline bool chunk_is(const Chunk *chunk, const char *type)
{
    return memcmp(chunk->type, type, 4) == 0;
}

/* Makes `out` one chunk: call the first, append the data, then call the second. */
bool chunk_begin(Buffer *out, const char *type, Error *error);
bool chunk_end(Buffer *out, Error *error);
