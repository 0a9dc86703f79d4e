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

/* Sample `index` of a row of 1 to 8 bits each, packed from the top bit down. */
static inline uint32_t load_packed(const uint8_t *row, size_t index, int bits)
{
    size_t bit = index * (size_t)bits;
    return (uint32_t)(row[bit / 8] >> (8 - bits - (int)(bit % 8))) & ((1U << bits) - 1);
}

static inline bool bytes_start_with(const uint8_t *bytes, size_t size, const void *prefix,
                                    size_t prefix_size)
{
    return size >= prefix_size && memcmp(bytes, prefix, prefix_size) == 0;
}

/* Turns big-endian 16-bit samples into the machine's, or back. `to` may be `from`. */
void copy_be16(uint8_t *to, const uint8_t *from, size_t samples);

/* Makes room for `extra` bytes after `size`. */
bool bytes_reserve(Buffer *buffer, size_t extra, Error *error);
bool bytes_append(Buffer *buffer, const void *bytes, size_t size, Error *error);
