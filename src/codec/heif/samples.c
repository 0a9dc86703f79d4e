#include "codec/heif/samples.h"

static uint32_t sample_at(const uint8_t *pixel, int index, SampleType type)
{
    uint16_t deep = 0;
    if (type == SAMPLE_U8)
        return pixel[index];
    memcpy(&deep, pixel + 2 * (size_t)index, sizeof deep);
    return deep;
}

void heif_copy_row(const HeifPixels *pixels, size_t y, const Shape *shape, uint8_t *row)
{
    bool has_alpha = channels_have_alpha(shape->channels);
    size_t sample = sample_bytes(shape->type);
    size_t step = (has_alpha ? 4 : 3) * sample;
    const uint8_t *from =
        pixels->data + (pixels->kept.y + y) * pixels->stride + pixels->kept.x * step;
    uint32_t most = (1U << pixels->bits) - 1;
    uint32_t white = (uint32_t)sample_white(shape->type);
    bool divides = has_alpha && pixels->is_premultiplied;
    if (channels_have_colour(shape->channels) && most == white && !divides) {
        memcpy(row, from, shape_row_bytes(shape));
        return;
    }
    for (size_t x = 0; x < shape->width; x++, from += step) {
        uint32_t full = divides ? sample_at(from, 3, shape->type) : most;
        for (int c = 0; c < shape->channels; c++, row += sample) {
            bool is_alpha = has_alpha && c == shape->channels - 1;
            uint32_t range = is_alpha ? most : full;
            uint32_t value = sample_at(from, is_alpha ? 3 : c, shape->type);
            value = range == 0 ? 0 : value >= range ? white : (value * white + range / 2) / range;
            if (shape->type == SAMPLE_U8)
                *row = (uint8_t)value;
            else
                memcpy(row, &(uint16_t){(uint16_t)value}, 2);
        }
    }
}

/* Browsers show the curves of video cameras, and an unstated one, as sRGB's. */
void heif_set_code_points(Metadata *metadata, int primaries, int transfer)
{
    enum { BT709 = 1, UNSTATED = 2, BT601 = 6, SRGB = 13, BT2020 = 14, PQ = 16, HLG = 18 };
    if (primaries == 0 || primaries == UNSTATED)
        primaries = BT709;
    if (transfer <= UNSTATED || transfer == BT601 || transfer == BT2020 || transfer == BT2020 + 1)
        transfer = SRGB;
    if (transfer == PQ || transfer == HLG)
        buffer_free(&metadata->profile);
    if (metadata->profile.size == 0 && (primaries != BT709 || transfer != SRGB))
        metadata->colour[COLOUR_CODE_POINTS] =
            (ColourTag){true, {(uint8_t)primaries, (uint8_t)transfer, 0, 1}};
}

bool heif_set_exif(Metadata *metadata, const uint8_t *bytes, size_t size, Error *error)
{
    if (size < 4 || load_be32(bytes) >= size - 4)
        return true;
    size_t skip = 4 + (size_t)load_be32(bytes);
    return metadata_set_exif(metadata, bytes + skip, size - skip, error);
}
