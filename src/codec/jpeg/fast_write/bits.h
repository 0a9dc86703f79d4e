/* The bits of a scan, as they are written. */
#pragma once

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "codec/jpeg/lanes.h"
#include "core/buffer.h"

/* Coded data without stuffing. */
typedef struct ScanBits {
    Buffer whole_bytes; /* after which the rest stand too */
    uint64_t rest;
    size_t rest_count; /* under 8 */
    int last_dc[3];
} ScanBits;

static inline size_t scan_bits_count(const ScanBits *bits)
{
    return 8 * bits->whole_bytes.size + bits->rest_count;
}

/* Joins ScanBits into the bytes of a file, with stuffing. It starts as zeros. */
typedef struct BitJoiner {
    uint64_t unwritten; /* the last bits that were joined */
    size_t unwritten_count;
} BitJoiner;

/* Both are false if memory is short. The end fills the last byte with ones. */
bool join_bits(BitJoiner *self, const ScanBits *bits, size_t from, Buffer *out);
bool join_end(BitJoiner *self, Buffer *out);

/* Adds to ScanBits that have room, and eight bytes more. */
typedef struct BitWriter {
    uint8_t *out;
    uint64_t bits;
    size_t count;
} BitWriter;

INLINE BitWriter resume_bits(const ScanBits *bits)
{
    return (BitWriter){bits->whole_bytes.bytes + bits->whole_bytes.size, bits->rest,
                       bits->rest_count};
}

INLINE void pause_bits(ScanBits *bits, BitWriter writer)
{
    bits->whole_bytes.size = (size_t)(writer.out - bits->whole_bytes.bytes);
    bits->rest = writer.bits;
    bits->rest_count = writer.count;
}

INLINE void put_bits(BitWriter *writer, uint32_t bits, unsigned count)
{
    writer->bits = writer->bits << count | bits;
    writer->count += count;
    uint64_t word = htobe64(writer->bits << (-writer->count & 63));
    memcpy(writer->out, &word, sizeof word);
    writer->out += writer->count / 8;
    writer->count %= 8;
}

/* A value is coded as its size, in a symbol, and that many bits. */
INLINE unsigned value_size(int value)
{
    return 31 - (unsigned)__builtin_clz(2 * (unsigned)abs(value) + 1);
}

INLINE uint32_t value_bits(int value, unsigned size)
{
    return (uint32_t)(value - (value < 0)) & ((1U << size) - 1);
}
