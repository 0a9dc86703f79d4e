/* Makes a file's bytes of a coded result while it is downloaded: JPEG's scans, or PNG's chunks. */
#pragma once

#include "core/backend.h"
#include "core/buffer.h"

/* All zeros is empty. */
typedef struct Assembly {
    Buffer segments;
    Buffer heads;
    size_t next;  /* segment */
    bool is_open; /* its head has been given */
    bool has_begun;
    uint32_t crc;
} Assembly;

/*
 * A segment is `head`, then `size` bytes of the result from `offset` on. Offsets rise. In a JPEG
 * the bytes are stuffed, and in a PNG all of it becomes an IDAT chunk. False if memory is short.
 */
bool assembly_add(Assembly *assembly, const void *head, size_t head_size, size_t offset,
                  size_t size);
/* Takes the result's bytes from `offset` on, and gives the target its pieces. */
bool assembly_write(Assembly *assembly, Target *target, const uint8_t *bytes, size_t offset,
                    size_t size);
void assembly_free(Assembly *assembly);
