/* Numbers as files store them, and Buffer calls that set an Error. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "core/buffer.h"
#include "core/error.h"
#include "core/size.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint32_t load_be16(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

static inline uint32_t load_be32(const uint8_t *bytes)
{
    return load_be16(bytes) << 16 | load_be16(bytes + 2);
}

static inline void store_be16(uint8_t *bytes, uint32_t value)
{
    bytes[0] = (uint8_t)(value >> 8);
    bytes[1] = (uint8_t)value;
}

static inline void store_be32(uint8_t *bytes, uint32_t value)
{
    store_be16(bytes, value >> 16);
    store_be16(bytes + 2, value);
}

static inline uint32_t load_le16(const uint8_t *bytes)
{
    return (uint32_t)bytes[1] << 8 | bytes[0];
}

static inline uint32_t load_le32(const uint8_t *bytes)
{
    return load_le16(bytes + 2) << 16 | load_le16(bytes);
}

static inline void store_le32(uint8_t *bytes, uint32_t value)
{
    for (size_t i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

/* Sample `index` of a row of 1 to 8 bits each, packed from the top bit down. */
static inline uint32_t load_packed(const uint8_t *row, size_t index, int bits)
{
    size_t bit = index * (size_t)bits;
    return (uint32_t)(row[bit / 8] >> (8 - bits - (int)(bit % 8))) & ((1U << bits) - 1);
}

/* Packs `count` samples in that way, and pads the last byte with zeros. */
void store_packed(uint8_t *row, const uint8_t *samples, size_t count, int bits);
/* The same for 8-bit greys as one bit each, which is white above half. */
void store_bilevel(uint8_t *row, const uint8_t *greys, size_t count, bool white_is_one);

static inline bool bytes_start_with(const uint8_t *bytes, size_t size, const void *prefix,
                                    size_t prefix_size)
{
    return size >= prefix_size && memcmp(bytes, prefix, prefix_size) == 0;
}

/* Bytes that belong to something else. */
typedef struct ByteRange {
    const uint8_t *bytes;
    size_t size;
} ByteRange;

static inline ByteRange range_of(const Buffer *buffer)
{
    return (ByteRange){buffer->bytes, buffer->size};
}

static inline ByteRange range_of_text(const char *text)
{
    return (ByteRange){(const uint8_t *)text, strlen(text)};
}

static inline ByteRange range_after(ByteRange range, size_t count)
{
    return count < range.size ? (ByteRange){range.bytes + count, range.size - count}
                              : (ByteRange){range.bytes, 0};
}

static inline ByteRange range_until_nul(ByteRange range)
{
    return (ByteRange){range.bytes,
                       range.size ? strnlen((const char *)range.bytes, range.size) : 0};
}

static inline bool range_equal(ByteRange a, ByteRange b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}

static inline bool range_is(ByteRange range, const char *text)
{
    return range_equal(range, range_of_text(text));
}

static inline bool range_contains(ByteRange range, const char *text)
{
    return range.size > 0 && memmem(range.bytes, range.size, text, strlen(text));
}

static inline bool range_append(Buffer *buffer, ByteRange range, Error *error)
{
    return buffer_append(buffer, range.bytes, range.size) || FAIL_MEMORY(error);
}

/* Turns big-endian 16-bit samples into the machine's, or back. `to` may be `from`. */
void copy_be16(uint8_t *to, const uint8_t *from, size_t samples);

/* Makes room for `extra` bytes after `size`. */
bool bytes_reserve(Buffer *buffer, size_t extra, Error *error);
bool bytes_append(Buffer *buffer, const void *bytes, size_t size, Error *error);
/* Adds zeros until it has at least `size` bytes. */
bool bytes_extend(Buffer *buffer, size_t size, Error *error);
