/* Reads coded data whose stuffing has been removed. It may look 16 bytes past its position. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* At least 57 bits from that position, at the top. */
static inline uint64_t bits_at(const uint8_t *bytes, size_t bit)
{
    uint64_t word = 0;
    memcpy(&word, bytes + bit / 8, sizeof word);
    return be64toh(word) << bit % 8;
}

/* Keeps the next bits in a register, so that a step waits for its lookup and for no other load. */
typedef struct BitReader {
    const uint8_t *next;
    uint64_t bits;
    unsigned count;
} BitReader;

static inline void bits_refill(BitReader *reader)
{
    reader->bits |= bits_at(reader->next, 0) >> reader->count;
    reader->next += (63 - reader->count) / 8;
    reader->count |= 56;
}

static inline void bits_consume(BitReader *reader, unsigned count)
{
    reader->bits <<= count;
    reader->count -= count;
}

static inline BitReader bits_from(const uint8_t *data, size_t bit)
{
    BitReader reader = {.next = data + bit / 8};
    bits_refill(&reader);
    bits_consume(&reader, bit % 8);
    return reader;
}

static inline size_t bits_position(const BitReader *reader, const uint8_t *data)
{
    return (size_t)(reader->next - data) * 8 - reader->count;
}
