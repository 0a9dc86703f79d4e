#include "codec/jpeg/fast_write/bits.h"

#include "core/size.h"

/* Writes the whole bytes among the bits, of which there are at most 63, with stuffing. */
static inline uint8_t *stuff(uint8_t *out, uint64_t bits, size_t count)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t word = bits << (-count & 63);
    if (!((~word - ones) & word & ones << 7)) {
        word = htobe64(word);
        memcpy(out, &word, sizeof word);
        return out + count / 8;
    }
    for (; count >= 8; count -= 8, word <<= 8) {
        *out++ = (uint8_t)(word >> 56);
        if (word >> 56 == 0xff)
            *out++ = 0;
    }
    return out;
}

bool join_bits(BitJoiner *self, const ScanBits *bits, size_t from, Buffer *out)
{
    size_t end = scan_bits_count(bits);
    if (!buffer_reserve(out, out->size + (end - from) / 4 + 4 * sizeof(uint64_t)))
        return false;
    uint8_t *at = out->bytes + out->size;
    uint64_t unwritten = self->unwritten;
    size_t count = self->unwritten_count;
    while (from < end) {
        uint64_t word = 0;
        memcpy(&word, bits->whole_bytes.bytes + from / 8, sizeof word);
        size_t taken = size_min(end - from, 56);
        unwritten = unwritten << taken | be64toh(word) << from % 8 >> (64 - taken);
        at = stuff(at, unwritten, count + taken);
        count = (count + taken) % 8;
        from += taken;
    }
    out->size = (size_t)(at - out->bytes);
    self->unwritten = unwritten;
    self->unwritten_count = count;
    return true;
}

bool join_end(BitJoiner *self, Buffer *out)
{
    if (self->unwritten_count == 0)
        return true;
    size_t missing = 8 - self->unwritten_count;
    uint8_t last[2] = {(uint8_t) ~(~self->unwritten << missing), 0};
    self->unwritten_count = 0;
    return buffer_append(out, last, last[0] == 0xff ? 2 : 1);
}
