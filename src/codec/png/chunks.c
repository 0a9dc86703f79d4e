#include "codec/png/chunks.h"

#include <zlib.h>

bool chunk_next(Cursor *cursor, Chunk *chunk)
{
    const uint8_t *head = cursor_peek(cursor, CHUNK_HEAD);
    if (!head || load_be32(head) > INT32_MAX)
        return false;
    for (size_t i = 0; i < 4; i++) {
        int letter = head[4 + i] | 0x20;
        if (letter < 'a' || letter > 'z')
            return false;
    }
    *chunk = (Chunk){.offset = cursor->offset + CHUNK_HEAD, .size = load_be32(head)};
    memcpy(chunk->type, head + 4, 4);
    return size_add(chunk->offset, chunk->size + CHUNK_TAIL, &cursor->offset);
}

bool chunk_begin(Buffer *out, const char *type, Error *error)
{
    out->size = 0;
    return bytes_append(out, "\0\0\0", 4, error) && bytes_append(out, type, 4, error);
}

bool chunk_end(Buffer *out, Error *error)
{
    ASSERT(out->size >= CHUNK_HEAD);
    store_be32(out->bytes, (uint32_t)(out->size - CHUNK_HEAD));
    uint8_t tail[CHUNK_TAIL];
    store_be32(tail, (uint32_t)crc32_z(0, out->bytes + 4, out->size - 4));
    return bytes_append(out, tail, sizeof tail, error);
}
