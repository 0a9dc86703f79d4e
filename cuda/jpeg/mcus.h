/* How a JPEG's blocks cover an image. */
#pragma once

#include "core/coded.h"
#include "core/image.h"

typedef struct Mcus {
    size_t columns, rows, count;
    size_t blocks; /* of each */
    size_t all_blocks;
} Mcus;

static inline Mcus mcus_of(const Shape *shape, Subsampling subsampling)
{
    ASSERT(shape->type == SAMPLE_U8 && (shape->channels == 1 || shape->channels == 3));
    int most = shape->channels == 1 ? 1 : 2;
    ASSERT(subsampling.x >= 1 && subsampling.x <= most && subsampling.y >= 1 &&
           subsampling.y <= most);
    size_t across = (size_t)subsampling.x;
    size_t down = (size_t)subsampling.y;
    size_t columns = size_divide_up(shape->width, 8 * across);
    size_t rows = size_divide_up(shape->height, 8 * down);
    size_t blocks = across * down + (size_t)shape->channels - 1;
    return (Mcus){columns, rows, columns * rows, blocks, columns * rows * blocks};
}
