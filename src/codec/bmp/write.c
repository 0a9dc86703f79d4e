/* Writes BMP from the bottom up, as every reader takes it, with the oldest header that will do. */
#include <math.h>

#include "codec/bmp/header.h"
#include "codec/encoder.h"

enum { GREY_PALETTE_BYTES = 256 * 4 };

static size_t bmp_memory(const WriteRequest *request)
{
    return shape_bytes(&request->shape);
}

static void store_density(uint8_t *info, Density density)
{
    double to_metres = density.unit == DENSITY_INCH ? 1 / 0.0254 : 100;
    double x = round(density.x * to_metres);
    double y = round(density.y * to_metres);
    if (density.unit != DENSITY_RATIO && x >= 1 && y >= 1 && x <= INT32_MAX && y <= INT32_MAX) {
        store_le32(info + BMP_AT_DENSITY, (uint32_t)x);
        store_le32(info + BMP_AT_DENSITY + 4, (uint32_t)y);
    }
}

static void store_v5_fields(uint8_t *info, bool has_alpha, size_t profile_at, size_t profile_size)
{
    enum { INTENT_PERCEPTUAL = 4 };
    static const uint32_t masks[] = {0xFF0000, 0xFF00, 0xFF, 0xFF000000};
    store_le32(info + BMP_AT_CODING, has_alpha ? BMP_FIELDS : BMP_PLAIN);
    for (size_t c = 0; has_alpha && c < 4; c++)
        store_le32(info + BMP_AT_MASKS + 4 * c, masks[c]);
    store_be32(info + BMP_AT_COLOUR_SPACE, load_be32((uint8_t *)(profile_size ? "DEBM" : "BGRs")));
    store_le32(info + BMP_AT_INTENT, INTENT_PERCEPTUAL);
    store_le32(info + BMP_AT_PROFILE, profile_size ? (uint32_t)(profile_at - BMP_FILE_HEADER) : 0);
    store_le32(info + BMP_AT_PROFILE + 4, (uint32_t)profile_size);
}

static bool put_header(Writer *writer, size_t stride, Error *error)
{
    const Shape *shape = &writer->request.shape;
    size_t profile_size = writer->metadata.profile.size;
    size_t info_size = shape->channels == 4 || profile_size ? BMP_V5_HEADER : BMP_INFO_HEADER;
    size_t palette_size = shape->channels == 1 ? GREY_PALETTE_BYTES : 0;
    size_t data_offset = BMP_FILE_HEADER + info_size + palette_size;
    size_t data_end = data_offset + stride * shape->height;
    if (data_end + profile_size > UINT32_MAX)
        return FAIL(error, "the image is over the limit of 4 GiB for bmp");
    uint8_t head[BMP_FILE_HEADER + BMP_V5_HEADER + GREY_PALETTE_BYTES] = "BM";
    uint8_t *info = head + BMP_FILE_HEADER;
    store_le32(head + 2, (uint32_t)(data_end + profile_size));
    store_le32(head + 10, (uint32_t)data_offset);
    store_le32(info, (uint32_t)info_size);
    store_le32(info + BMP_AT_WIDTH, (uint32_t)shape->width);
    store_le32(info + BMP_AT_HEIGHT, (uint32_t)shape->height);
    info[BMP_AT_PLANES] = 1;
    info[BMP_AT_BITS] = (uint8_t)(8 * shape->channels);
    store_le32(info + BMP_AT_DATA_SIZE, (uint32_t)(data_end - data_offset));
    store_density(info, writer->metadata.density);
    if (info_size == BMP_V5_HEADER)
        store_v5_fields(info, shape->channels == 4, data_end, profile_size);
    for (size_t i = 0; i < palette_size / 4; i++)
        memset(info + info_size + 4 * i, (int)i, 3);
    return writer_put(writer, head, data_offset, error);
}

static bool finish_bmp(Writer *writer, Error *error)
{
    const Image *image = &writer->image;
    size_t channels = (size_t)image->shape.channels;
    size_t stride = bmp_stride(image->shape.width, 8 * (int)channels);
    if (!put_header(writer, stride, error))
        return false;
    for (size_t y = image->shape.height; y-- > 0;) {
        const uint8_t *row = image_row(image, y);
        uint8_t *stored = writer_claim(writer, stride, error);
        if (!stored)
            return false;
        memcpy(stored, row, image->stride);
        memset(stored + image->stride, 0, stride - image->stride);
        for (size_t at = 0; channels > 1 && at < image->stride; at += channels) {
            stored[at] = row[at + 2];
            stored[at + 2] = row[at];
        }
    }
    return writer_put(writer, writer->metadata.profile.bytes, writer->metadata.profile.size, error);
}

const Encoder bmp_encoder = {.memory = bmp_memory, .finish = finish_bmp};
