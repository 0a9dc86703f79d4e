/* From a JPEG's planes to RGB, with libjpeg-turbo's upsampling and rounding. */
#include "codec/jpeg/fast_read/planes.h"
#include "core/clones.h"

/* Each output is 3/4 of the nearer sample and 1/4 of the farther; the roundings alternate. */
WITH_WIDE_CLONES static void widen(const uint8_t *restrict near, const uint8_t *restrict far,
                                   size_t count, bool is_tall, uint16_t *restrict fourfold,
                                   uint8_t *restrict out)
{
    for (size_t x = 0; x < count; x++)
        fourfold[x + 1] = (uint16_t)(3 * near[x] + far[x]);
    fourfold[0] = fourfold[1];
    fourfold[count + 1] = fourfold[count];
    uint16_t left = is_tall ? 8 : 4;
    uint16_t right = is_tall ? 7 : 8;
    for (size_t x = 0; x < count; x++) {
        out[2 * x] = (uint8_t)((uint16_t)(3 * fourfold[x + 1] + fourfold[x] + left) >> 4);
        out[2 * x + 1] = (uint8_t)((uint16_t)(3 * fourfold[x + 1] + fourfold[x + 2] + right) >> 4);
    }
}

static const uint8_t *upsample(const Plane *luma, const Plane *plane, bool interpolates, size_t y,
                               uint16_t *fourfold, uint8_t *restrict out)
{
    bool is_wide = (size_t)luma->blocks.x * luma->block_side > plane->block_side;
    bool is_tall = (size_t)luma->blocks.y * luma->block_side > plane->block_side;
    size_t near_y = y >> is_tall;
    size_t far_y = !is_tall ? y
                   : y % 2  ? size_min(near_y + 1, plane->height - 1)
                            : near_y - (near_y > 0);
    const uint8_t *near = plane_row(plane, near_y);
    const uint8_t *far = plane_row(plane, far_y);
    size_t count = plane->width;
    /* libjpeg-turbo only repeats the samples of so narrow a plane. */
    if (is_wide && interpolates && count > 2) {
        widen(near, far, count, is_tall, fourfold, out);
    } else if (is_wide) {
        for (size_t x = 0; x < count; x++)
            out[2 * x] = out[2 * x + 1] = near[x];
    } else if (is_tall && interpolates) {
        for (size_t x = 0; x < count; x++)
            out[x] = (uint8_t)((3 * near[x] + far[x] + 1 + (int)(y % 2)) >> 2);
    } else {
        return near;
    }
    return out;
}

INLINE uint8_t clamped(int value)
{
    int16_t capped = (int16_t)((int16_t)value < 255 ? (int16_t)value : 255);
    return (uint8_t)(capped & ~(capped >> 15));
}

/* A rounded product whose factor is split into 256ths and the rest, so that all fits 16 bits. */
INLINE int16_t scaled(int coarse, int fine, int bits)
{
    return (int16_t)((int16_t)(coarse + (1 << (bits - 1)) + ((int16_t)fine >> 8)) >> bits);
}

/* The library's factors are 91881, -22554 and -46802, and 116130, in 2^-16. */
WITH_WIDE_CLONES static void convert(const uint8_t *restrict luma, const uint8_t *restrict blues,
                                     const uint8_t *restrict reds, size_t count,
                                     uint8_t *restrict out)
{
    for (size_t x = 0; x < count; x++) {
        int16_t blue = (int16_t)(blues[x] - 128);
        int16_t red = (int16_t)(reds[x] - 128);
        out[3 * x] = clamped(luma[x] + red + scaled(103 * red, -23 * red, 8));
        out[3 * x + 1] =
            clamped(luma[x] + scaled(-44 * blue - 91 * red, -13 * blue - 105 * red, 7));
        out[3 * x + 2] = clamped(luma[x] + 2 * blue + scaled(-58 * blue, -94 * blue, 8));
    }
}

static size_t scratch_row_bytes(const Plane *luma)
{
    return size_round_up(luma->width + 8, 64);
}

size_t colour_scratch_bytes(const Plane *luma)
{
    return 3 * scratch_row_bytes(luma);
}

void colour_row(const Plane planes[3], bool interpolates, size_t y, uint8_t *scratch, uint8_t *out)
{
    size_t step = scratch_row_bytes(planes);
    const uint8_t *blues =
        upsample(planes, &planes[1], interpolates, y, (uint16_t *)scratch, scratch + step);
    const uint8_t *reds =
        upsample(planes, &planes[2], interpolates, y, (uint16_t *)scratch, scratch + 2 * step);
    convert(plane_row(planes, y), blues, reds, planes->width, out);
}
