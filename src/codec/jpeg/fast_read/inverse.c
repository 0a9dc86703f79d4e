/* libjpeg-turbo's accurate inverse DCT, and its reduced ones. Each loop over lanes is a vector. */
#include "codec/jpeg/fast_read/planes.h"
#include "core/clones.h"
#include "core/jpeg_limits.h"

/* From eight values to `side` of them, scaled by 2^13 and by more for a smaller side. */
INLINE void transform(const uint32_t in[8], int32_t out[8], int side, int shift)
{
    shift += side == 8 ? 0 : side == 4 ? 1 : 2;
    uint32_t half = 1U << (shift - 1);
    uint32_t even[4] = {0};
    uint32_t odd[4] = {0};
    if (side == 8) {
        uint32_t sum = ((in[0] + in[4]) << 13) + half;
        uint32_t difference = ((in[0] - in[4]) << 13) + half;
        uint32_t outer = 0;
        uint32_t inner = 0;
        rotate_even(in[2], in[6], &outer, &inner);
        even[0] = sum + outer;
        even[1] = difference + inner;
        even[2] = difference - inner;
        even[3] = sum - outer;
        rotate_odd((uint32_t[]){in[1], in[3], in[5], in[7]}, odd);
    } else if (side == 4) {
        uint32_t wave = in[2] * 15137 - in[6] * 6270;
        even[0] = (in[0] << 14) + half + wave;
        even[1] = (in[0] << 14) + half - wave;
        odd[0] = in[1] * 20995 + in[3] * 7373 - in[5] * 4926 - in[7] * 4176;
        odd[1] = in[1] * 8697 - in[3] * 17799 + in[5] * 11893 - in[7] * 1730;
    } else {
        even[0] = (in[0] << 15) + half;
        odd[0] = in[1] * 29692 - in[3] * 10426 + in[5] * 6967 - in[7] * 5906;
    }
    for (int i = 0; i < side / 2; i++) {
        out[i] = (int32_t)(even[i] + odd[i]) >> shift;
        out[side - 1 - i] = (int32_t)(even[i] - odd[i]) >> shift;
    }
}

INLINE bool is_read(int index, int side)
{
    return side == 8 || index % 2 || index == 0 || (side == 4 && index != 4);
}

INLINE uint32_t sample_of(int32_t value)
{
    return (uint32_t)(value < -128 ? -128 : value > 127 ? 127 : value) + 128;
}

INLINE bool inverse_sized(const BlockLanes *blocks, const Plane *plane, uint8_t *const *corners,
                          size_t count, int side)
{
    /* Each is offset by its limit, so one test of all their bits will do. */
    uint32_t values[LANES] = {0};
    uint32_t samples[LANES] = {0};
    int32_t between[8][8][LANES];
#pragma GCC unroll 1
    for (int x = 0; x < 8; x++) {
        if (!is_read(x, side))
            continue;
        uint32_t column[8][LANES];
        for (int y = 0; y < 8; y++) {
            const int16_t *quantised = blocks->at[ZIGZAG[y][x]];
            int32_t factor = plane->quantiser[ZIGZAG[y][x]];
#pragma GCC unroll 1
            for (int lane = 0; lane < LANES; lane++)
                column[y][lane] = is_read(y, side) ? (uint32_t)(quantised[lane] * factor) : 0;
        }
        for (int lane = 0; lane < LANES; lane++) {
            uint32_t in[8];
            int32_t out[8];
            for (int y = 0; y < 8; y++) {
                in[y] = column[y][lane];
                values[lane] |= in[y] + VALUE_LIMIT;
            }
            transform(in, out, side, 11);
            for (int y = 0; y < side; y++) {
                between[y][x][lane] = out[y];
                values[lane] |= (uint32_t)out[y] + VALUE_LIMIT;
            }
        }
    }
    uint32_t rows[8][LANES][2];
    for (int y = 0; y < side; y++) {
        for (int lane = 0; lane < LANES; lane++) {
            uint32_t in[8];
            int32_t out[8];
            uint32_t words[2] = {0, 0};
            for (int x = 0; x < 8; x++)
                in[x] = is_read(x, side) ? (uint32_t)between[y][x][lane] : 0;
            transform(in, out, side, 18);
            for (int x = 0; x < side; x++) {
                samples[lane] |= (uint32_t)out[x] + SAMPLE_LIMIT;
                words[x / 4] |= sample_of(out[x]) << x % 4 * 8;
            }
            rows[y][lane][0] = htole32(words[0]);
            rows[y][lane][1] = htole32(words[1]);
        }
    }
    size_t stride = plane->stride;
    for (size_t lane = 0; lane < count; lane++) {
        uint8_t *corner = corners[lane];
        for (int y = 0; y < side; y++)
            memcpy(corner + (size_t)y * stride, rows[y][lane], (size_t)side);
    }
    uint32_t extreme = 0;
    for (int lane = 0; lane < LANES; lane++)
        extreme |= values[lane] / (2 * VALUE_LIMIT) | samples[lane] / (2 * SAMPLE_LIMIT);
    return !extreme;
}

INLINE bool inverse_means(const BlockLanes *blocks, const Plane *plane, uint8_t *const *corners,
                          size_t count)
{
    uint32_t extreme = 0;
    for (size_t lane = 0; lane < count; lane++) {
        int32_t mean = (blocks->at[0][lane] * plane->quantiser[0] + 4) >> 3;
        extreme |= beyond(mean, SAMPLE_LIMIT);
        *corners[lane] = (uint8_t)sample_of(mean);
    }
    return !extreme;
}

WITH_WIDE_CLONES bool inverse_blocks(BlockLanes *blocks, const Plane *plane,
                                     uint8_t *const *corners, size_t count)
{
    bool is_sound = plane->block_side == 8   ? inverse_sized(blocks, plane, corners, count, 8)
                    : plane->block_side == 4 ? inverse_sized(blocks, plane, corners, count, 4)
                    : plane->block_side == 2 ? inverse_sized(blocks, plane, corners, count, 2)
                                             : inverse_means(blocks, plane, corners, count);
    memset(blocks, 0, sizeof *blocks);
    return is_sound;
}

void find_corners(const Plane *plane, BlockGrid grid, size_t first_cell, size_t count,
                  uint8_t **corners)
{
    size_t side = plane->block_side;
    size_t column = first_cell % grid.columns;
    for (size_t i = 0, row = first_cell / grid.columns; i < count; row++, column = 0) {
        uint8_t *first =
            plane_row(plane, (row * (size_t)grid.cell.y + grid.y) * side) + grid.x * side;
        for (; i < count && column < grid.columns; i++, column++)
            corners[i] = first + column * (size_t)grid.cell.x * side;
    }
}
