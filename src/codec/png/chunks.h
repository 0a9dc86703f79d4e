/* The chunks of a PNG file, and the metadata in them. */
#pragma once

#include "codec/cursor.h"
#include "codec/metadata/metadata.h"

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

/* Appends a head; chunk_end() then completes the chunk that started at `start`. */
bool chunk_begin(Buffer *out, const char *type, Error *error);
bool chunk_end(Buffer *out, size_t start, Error *error);
bool chunk_append(Buffer *out, const char *type, const void *data, size_t size, Error *error);

/* Walks the whole file, as EXIF may follow the pixels. Ignores damaged chunks. */
bool png_read_metadata(Cursor *cursor, Metadata *metadata, bool *is_animated, Error *error);
bool png_append_metadata(Buffer *out, const Metadata *metadata, Error *error);
