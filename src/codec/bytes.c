#include "codec/bytes.h"

void copy_be16(uint8_t *to, const uint8_t *from, size_t samples)
{
    for (size_t i = 0; i < samples; i++) {
        uint16_t sample = 0;
        memcpy(&sample, from + 2 * i, 2);
        if (!HOST_IS_BIG_ENDIAN)
            sample = (uint16_t)(sample << 8 | sample >> 8);
        memcpy(to + 2 * i, &sample, 2);
    }
}

void store_packed(uint8_t *row, const uint8_t *samples, size_t count, int bits)
{
    if (bits == 8) {
        memcpy(row, samples, count);
        return;
    }
    for (size_t i = 0; i < count;) {
        unsigned byte = 0;
        for (int shift = 8 - bits; shift >= 0 && i < count; shift -= bits)
            byte |= (unsigned)samples[i++] << shift;
        *row++ = (uint8_t)byte;
    }
}

void store_bilevel(uint8_t *row, const uint8_t *greys, size_t count, bool white_is_one)
{
    for (size_t i = 0; i < count;) {
        unsigned byte = 0;
        for (int shift = 7; shift >= 0 && i < count; shift--)
            byte |= (unsigned)((greys[i++] > INT8_MAX) == white_is_one) << shift;
        *row++ = (uint8_t)byte;
    }
}

bool bytes_reserve(Buffer *buffer, size_t extra, Error *error)
{
    size_t needed = 0;
    return (size_add(buffer->size, size_max(extra, 1), &needed) &&
            buffer_reserve(buffer, needed)) ||
           FAIL_MEMORY(error);
}

bool bytes_append(Buffer *buffer, const void *bytes, size_t size, Error *error)
{
    return buffer_append(buffer, bytes, size) || FAIL_MEMORY(error);
}

bool bytes_extend(Buffer *buffer, size_t size, Error *error)
{
    if (size <= buffer->size)
        return true;
    if (!bytes_reserve(buffer, size - buffer->size, error))
        return false;
    memset(buffer->bytes + buffer->size, 0, size - buffer->size);
    buffer->size = size;
    return true;
}
