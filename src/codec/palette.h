/* The colours that the indices of a palette image stand for. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_COLOURS = 256 };

typedef struct Palette {
    int count;
    int file_bits; /* of an index in the file that it came from, which may use more than `count` */
    uint8_t colours[MAX_COLOURS][4]; /* RGBA */
} Palette;

/* The fewest of 1, 2, 4 and 8 bits that hold every index. */
static inline int palette_bits(const Palette *palette)
{
    int bits = 1;
    while (bits < palette->file_bits || 1 << bits < palette->count)
        bits *= 2;
    return bits;
}
