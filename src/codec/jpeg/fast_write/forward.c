/* libjpeg-turbo's colour conversion, downsampling and accurate forward DCT, to the bit. */
#include <endian.h>
#include <string.h>

#include "codec/jpeg/fast_write/stripes.h"
#include "core/clones.h"

StripeLayout stripe_layout(const Shape *shape, Subsampling luma)
{
    StripeLayout layout = {*shape, luma, size_divide_up(shape->width, 8 * (size_t)luma.x), {0}};
    size_t mcus = layout.mcu_columns * STRIPE_ROWS / (8 * (size_t)luma.y);
    for (int c = 0; c < 3; c++) {
        size_t blocks = c == 0 ? mcus * (size_t)(luma.x * luma.y) : c < shape->channels ? mcus : 0;
        layout.starts[c + 1] = layout.starts[c] + size_divide_up(blocks, LANES);
    }
    return layout;
}

/* An odd number of cache lines, so that a block's rows do not compete for one set. */
static size_t plane_stride(const StripeLayout *layout)
{
    return size_round_up(layout->shape.width, 64) | 64;
}

/* Three planes, and two rows of each chroma before it is halved. */
size_t stripe_scratch_bytes(const StripeLayout *layout)
{
    return (3 * STRIPE_ROWS + 4) * plane_stride(layout);
}

/* Factors of 16 bits are split into 256ths and the rest, so that all fits 16 bits. */
INLINE uint8_t weighed(int coarse, int fine)
{
    return (uint8_t)((uint16_t)(coarse + ((uint16_t)fine >> 8)) >> 8);
}

WITH_WIDE_CLONES static void convert(const uint8_t *restrict in, size_t count,
                                     uint8_t *restrict luma, uint8_t *restrict blues,
                                     uint8_t *restrict reds)
{
    for (size_t x = 0; x < count; x++) {
        uint16_t red = in[3 * x];
        uint16_t green = in[3 * x + 1];
        uint16_t blue = in[3 * x + 2];
        luma[x] =
            weighed(76 * red + 150 * green + 29 * blue + 128, 139 * red + 70 * green + 47 * blue);
        blues[x] =
            weighed(128 * (blue + 255) - 43 * red - 84 * green, 65535 - 51 * red - 205 * green);
        reds[x] =
            weighed(128 * (red + 255) - 107 * green - 20 * blue, 65535 - 47 * green - 209 * blue);
    }
}

/* The roundings alternate. A row that is not halved down is given twice. */
WITH_WIDE_CLONES static void halve(const uint8_t *upper, const uint8_t *lower, size_t count,
                                   uint8_t *restrict out)
{
    uint16_t rounding = upper != lower;
    for (size_t x = 0; x < count; x++) {
        uint16_t above = 0;
        uint16_t below = 0;
        memcpy(&above, upper + 2 * x, sizeof above);
        memcpy(&below, lower + 2 * x, sizeof below);
        uint16_t sum = (uint16_t)((above & 255) + (above >> 8) + (below & 255) + (below >> 8));
        out[x] = (uint8_t)((uint16_t)(sum + (rounding ? 1 + (x & 1) : 2 * (x & 1))) >> 2);
    }
}

/* The last column and row are repeated before chroma is halved, and its last row afterwards. */
static void fill_planes(const StripeLayout *layout, const uint8_t *rows, size_t height,
                        uint8_t *const planes[4])
{
    size_t width = layout->shape.width;
    size_t padded_width = layout->mcu_columns * 8 * (size_t)layout->luma.x;
    size_t stride = plane_stride(layout);
    size_t channels = layout->shape.channels == 1 ? 1 : 3;
    size_t down = (size_t)layout->luma.y;
    for (size_t y = 0; y < size_round_up(height, down); y++) {
        const uint8_t *in = rows + size_min(y, height - 1) * width * channels;
        uint8_t *full[3] = {planes[0] + y * stride};
        for (size_t c = 1; c < 3; c++)
            full[c] = layout->luma.x == 1 ? planes[c] + y * stride
                                          : planes[3] + (2 * c - 2 + y % down) * stride;
        if (channels == 1)
            memcpy(full[0], in, width);
        else
            convert(in, width, full[0], full[1], full[2]);
        for (size_t c = 0; c < channels; c++) {
            memset(full[c] + width, full[c][width - 1], padded_width - width);
            if (c > 0 && layout->luma.x == 2 && y % down == down - 1)
                halve(full[c] - (down - 1) * stride, full[c], padded_width / 2,
                      planes[c] + y / down * stride);
        }
    }
    for (size_t c = 0; c < channels; c++) {
        size_t factor = c == 0 ? 1 : down;
        for (size_t y = size_round_up(height, down) / factor; y < STRIPE_ROWS / factor; y++)
            memcpy(planes[c] + y * stride, planes[c] + (y - 1) * stride,
                   c == 0 ? padded_width : 8 * layout->mcu_columns);
    }
}

INLINE void transform(const uint32_t in[8], int32_t out[8], int shift)
{
    uint32_t sums[4];
    uint32_t differences[4];
    for (int i = 0; i < 4; i++) {
        sums[i] = in[i] + in[7 - i];
        differences[i] = in[i] - in[7 - i];
    }
    uint32_t scaled[8];
    uint32_t odd[4];
    scaled[0] = (sums[0] + sums[3] + sums[1] + sums[2]) << 13;
    scaled[4] = (sums[0] + sums[3] - sums[1] - sums[2]) << 13;
    rotate_even(sums[0] - sums[3], sums[1] - sums[2], &scaled[2], &scaled[6]);
    rotate_odd(differences, odd);
    for (int i = 0; i < 8; i++)
        out[i] = (int32_t)((i % 2 ? odd[i / 2] : scaled[i]) + (1U << (shift - 1))) >> shift;
}

WITH_WIDE_CLONES static void transform_blocks(const uint8_t *const corners[LANES], size_t stride,
                                              BlockLanes *restrict out)
{
    uint32_t rows[8][LANES][2];
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t y = 0; y < 8; y++)
            memcpy(rows[y][lane], corners[lane] + y * stride, 8);
    int32_t between[8][8][LANES];
    for (int y = 0; y < 8; y++) {
        for (int lane = 0; lane < LANES; lane++) {
            uint32_t samples[8];
            int32_t row[8];
            for (int x = 0; x < 8; x++)
                samples[x] = (le32toh(rows[y][lane][x / 4]) >> x % 4 * 8 & 255) - 128;
            transform(samples, row, 11);
            for (int x = 0; x < 8; x++)
                between[x][y][lane] = row[x];
        }
    }
    for (int x = 0; x < 8; x++) {
        int16_t made[8][LANES];
        for (int lane = 0; lane < LANES; lane++) {
            uint32_t in[8];
            int32_t column[8];
            for (int y = 0; y < 8; y++)
                in[y] = (uint32_t)between[x][y][lane];
            transform(in, column, 15);
            for (int y = 0; y < 8; y++)
                made[y][lane] = (int16_t)column[y];
        }
        for (int y = 0; y < 8; y++)
            memcpy(out->at[ZIGZAG[y][x]], made[y], sizeof made[y]);
    }
}

static void transform_plane(const StripeLayout *layout, const uint8_t *plane, Subsampling cell,
                            size_t mcus, BlockLanes *out)
{
    size_t stride = plane_stride(layout);
    const uint8_t *corners[LANES];
    size_t count = 0;
    for (; mcus > 0; mcus -= layout->mcu_columns, plane += 8 * (size_t)cell.y * stride) {
        for (size_t x = 0; x < layout->mcu_columns * (size_t)cell.x; x += (size_t)cell.x) {
            for (size_t i = 0; i < (size_t)cell.x * (size_t)cell.y; i++)
                corners[count++] = plane + 8 * (x + i % 2 + i / 2 * stride);
            if (count == LANES)
                transform_blocks(corners, stride, out++);
            count %= LANES;
        }
    }
    for (size_t lane = count; count > 0 && lane < LANES; lane++)
        corners[lane] = corners[0];
    if (count > 0)
        transform_blocks(corners, stride, out);
}

void stripe_transform(const StripeLayout *layout, size_t stripe, const uint8_t *rows,
                      uint8_t *scratch, BlockLanes *out)
{
    uint8_t *planes[4];
    for (size_t c = 0; c < 4; c++)
        planes[c] = scratch + c * STRIPE_ROWS * plane_stride(layout);
    fill_planes(layout, rows, stripe_height(layout, stripe), planes);
    for (int c = 0; c < layout->shape.channels; c++)
        transform_plane(layout, planes[c], c == 0 ? layout->luma : (Subsampling){1, 1},
                        stripe_mcus(layout, stripe), out + layout->starts[c]);
}
