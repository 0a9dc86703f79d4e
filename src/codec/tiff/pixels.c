#include "codec/tiff/pixels.h"

#include "codec/tiff/samples.h"
#include <math.h>

static uint16_t get_short(const TiffFile *file, uint32_t tag)
{
    uint16_t value = 0;
    file->api->TIFFGetFieldDefaulted(file->handle, tag, &value);
    return value;
}

static bool read_depth(const TiffFile *file, TiffLayout *layout, Error *error)
{
    int bits = layout->bits = get_short(file, TIFFTAG_BITSPERSAMPLE);
    int format = get_short(file, TIFFTAG_SAMPLEFORMAT);
    bool is_float = format == SAMPLEFORMAT_IEEEFP;
    bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    if (!is_float && !is_unsigned && format != SAMPLEFORMAT_INT)
        return FAIL(error, "unsupported format: TIFF with complex samples");
    if (bits < 1 || bits > 64 || (is_float && bits != 16 && bits != 24 && bits != 32 && bits != 64))
        return FAIL(error, "unsupported format: TIFF with %d-bit %s samples", bits,
                    is_float ? "float" : "integer");
    layout->number = is_float      ? TIFF_NUMBER_FLOAT
                     : is_unsigned ? TIFF_NUMBER_UNSIGNED
                                   : TIFF_NUMBER_SIGNED;
    layout->shape.type = !is_unsigned || bits > 16 ? SAMPLE_F32 : bits > 8 ? SAMPLE_U16 : SAMPLE_U8;
    layout->has_our_samples =
        bits == 8 * (int)sample_bytes(layout->shape.type) && (is_unsigned ? bits <= 16 : is_float);
    return true;
}

static bool read_palette(const TiffFile *file, TiffLayout *layout, Error *error)
{
    const uint16_t **map = layout->palette;
    if (layout->bits > 16 ||
        !file->api->TIFFGetField(file->handle, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return FAIL(error, "unsupported format: TIFF with such a palette");
    /* Some programs store 8-bit values unscaled. */
    unsigned all_bits = 0;
    for (size_t i = 0; i < (size_t)1 << layout->bits; i++)
        all_bits |= map[0][i] | map[1][i] | map[2][i];
    layout->palette_scale = all_bits > UINT8_MAX ? 1 : 257;
    layout->number = TIFF_NUMBER_UNSIGNED;
    layout->shape.type = layout->bits > 8 ? SAMPLE_U16 : SAMPLE_U8;
    return true;
}

static bool read_ycbcr(const TiffFile *file, TiffLayout *layout, Error *error)
{
    bool is_jpeg = get_short(file, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
    if (is_jpeg && !layout->is_planar &&
        file->api->TIFFSetField(file->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        return true;
    uint16_t across = 1;
    uint16_t down = 1;
    file->api->TIFFGetFieldDefaulted(file->handle, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    bool is_full = across == 1 && down == 1;
    bool is_plain =
        layout->shape.type == SAMPLE_U8 && layout->bits == 8 && layout->stored_samples == 3;
    layout->colours = is_plain ? TIFF_COLOURS_BY_LIBRARY : TIFF_COLOURS_YCBCR;
    return is_plain || is_full ||
           FAIL(error, "unsupported format: TIFF with such subsampled YCbCr");
}

/* Sets `used_samples` to those of colour. */
static bool read_colour(const TiffFile *file, TiffLayout *layout, Error *error)
{
    bool has_three = layout->stored_samples >= 3;
    uint16_t photometric = has_three ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    file->api->TIFFGetField(file->handle, TIFFTAG_PHOTOMETRIC, &photometric);
    layout->shape.channels = 3;
    layout->used_samples = 3;
    switch (photometric) {
    case PHOTOMETRIC_RGB:
        return true;
    case PHOTOMETRIC_PALETTE:
        layout->used_samples = 1;
        return read_palette(file, layout, error);
    case PHOTOMETRIC_SEPARATED:
        layout->is_cmyk = true;
        layout->used_samples = 4;
        return (layout->shape.type != SAMPLE_F32 &&
                get_short(file, TIFFTAG_INKSET) == INKSET_CMYK) ||
               FAIL(error, "unsupported format: TIFF with such inks");
    case PHOTOMETRIC_YCBCR:
        if (has_three)
            return read_ycbcr(file, layout, error);
        break;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
        layout->colours =
            photometric == PHOTOMETRIC_CIELAB ? TIFF_COLOURS_LAB : TIFF_COLOURS_ICC_LAB;
        if (has_three)
            return true;
        break;
    case PHOTOMETRIC_MINISWHITE:
        layout->flips_bits =
            layout->number != TIFF_NUMBER_FLOAT && layout->shape.type == SAMPLE_F32;
        layout->is_inverted = !layout->flips_bits;
        break;
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MASK:
    case PHOTOMETRIC_CFA:
        break;
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
        return FAIL(error, "unsupported format: TIFF in LogLuv");
    default:
        return FAIL(error, "unsupported format: TIFF in colour space %d", photometric);
    }
    layout->shape.channels = 1;
    layout->used_samples = 1;
    return true;
}

/* In a file that does not say what its extra samples are, a lone one is alpha. */
static void read_alpha(const TiffFile *file, TiffLayout *layout)
{
    uint16_t count = 0;
    uint16_t *kinds = NULL;
    size_t extras = layout->stored_samples - layout->used_samples;
    bool says = file->api->TIFFGetField(file->handle, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    size_t known = says ? size_min(count, extras) : 0;
    size_t i = 0;
    while (i < known && kinds[i] == EXTRASAMPLE_UNSPECIFIED)
        i++;
    if (i == known && (known > 0 || extras != 1))
        return;
    layout->alpha_sample = layout->used_samples++ + i;
    layout->shape.channels++;
    layout->is_premultiplied = i < known && kinds[i] == EXTRASAMPLE_ASSOCALPHA;
}

bool tiff_read_layout(const TiffFile *file, TiffLayout *layout, Error *error)
{
    uint32_t width = 0;
    uint32_t height = 0;
    file->api->TIFFGetField(file->handle, TIFFTAG_IMAGEWIDTH, &width);
    file->api->TIFFGetField(file->handle, TIFFTAG_IMAGELENGTH, &height);
    *layout = (TiffLayout){.shape = {.width = width, .height = height},
                           .stored_samples = get_short(file, TIFFTAG_SAMPLESPERPIXEL)};
    layout->is_planar = layout->stored_samples > 1 &&
                        get_short(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    uint16_t compression = get_short(file, TIFFTAG_COMPRESSION);
    if (!file->api->TIFFIsCODECConfigured(compression))
        return FAIL(error, "unsupported format: TIFF with compression %d", compression);
    if (!read_depth(file, layout, error) || !read_colour(file, layout, error))
        return false;
    if (layout->stored_samples < layout->used_samples)
        return FAIL(error, "damaged TIFF: too few samples for its colour space");
    read_alpha(file, layout);
    return true;
}

size_t tiff_pixel_bytes(const TiffLayout *layout)
{
    return (size_t)(layout->shape.channels + layout->is_cmyk) * sample_bytes(layout->shape.type);
}

size_t tiff_stored_sample(const TiffLayout *layout, size_t sample)
{
    return layout->alpha_sample && sample + 1 == layout->used_samples ? layout->alpha_sample
                                                                      : sample;
}

static void look_up(const TiffLayout *layout, size_t index, SampleType type, uint8_t *pixel)
{
    for (size_t c = 0; c < 3; c++) {
        uint16_t level = (uint16_t)(layout->palette[c][index] * layout->palette_scale);
        if (type == SAMPLE_U8)
            pixel[c] = (uint8_t)(level >> 8);
        else
            memcpy(pixel + c * sizeof level, &level, sizeof level);
    }
}

void tiff_fill_palette(const TiffLayout *layout, Palette *palette)
{
    if (!layout->palette[0] || layout->bits > 8 || layout->alpha_sample)
        return;
    *palette = (Palette){.count = 1 << layout->bits, .file_bits = layout->bits};
    for (int i = 0; i < palette->count; i++) {
        look_up(layout, (size_t)i, SAMPLE_U8, palette->colours[i]);
        palette->colours[i][3] = UINT8_MAX;
    }
}

static void unpack_sample(const TiffLayout *layout, const uint8_t *stored, size_t index,
                          size_t sample, uint8_t *pixel)
{
    int bits = layout->bits;
    size_t size = sample_bytes(layout->shape.type);
    bool is_alpha = layout->alpha_sample && sample + 1 == layout->used_samples;
    uint8_t *place = pixel + (layout->palette[0] && is_alpha ? 3 : sample) * size;
    if (layout->palette[0] && !is_alpha)
        look_up(layout, (size_t)tiff_load_bits(stored, index, bits), layout->shape.type, pixel);
    else if (layout->has_our_samples)
        memcpy(place, stored + index * size, size);
    else if (layout->shape.type == SAMPLE_U8 && 8 % bits == 0)
        *place = (uint8_t)(load_packed(stored, index, bits) * (UINT8_MAX / ((1U << bits) - 1)));
    else
        tiff_convert_sample(layout, tiff_load_bits(stored, index, bits), is_alpha, place);
}

void tiff_unpack(const TiffLayout *layout, const uint8_t *stored, size_t plane, uint8_t *pixels,
                 size_t count)
{
    size_t pixel_bytes = tiff_pixel_bytes(layout);
    if (layout->has_our_samples && !layout->is_planar && !layout->palette[0] &&
        layout->stored_samples == layout->used_samples) {
        memcpy(pixels, stored, count * pixel_bytes);
        return;
    }
    for (size_t x = 0; x < count; x++, pixels += pixel_bytes) {
        if (layout->is_planar)
            unpack_sample(layout, stored, x, plane, pixels);
        else
            for (size_t sample = 0; sample < layout->used_samples; sample++)
                unpack_sample(layout, stored,
                              x * layout->stored_samples + tiff_stored_sample(layout, sample),
                              sample, pixels);
    }
}

void tiff_finish_row(const TiffLayout *layout, uint8_t *row)
{
    if (layout->colours != TIFF_COLOURS_PLAIN)
        tiff_convert_colours(layout, row);
    if (!layout->is_inverted && !layout->is_premultiplied)
        return;
    SampleType type = layout->shape.type;
    double white = sample_white(type);
    size_t size = sample_bytes(type);
    size_t pixel_bytes = tiff_pixel_bytes(layout);
    size_t colour_bytes = pixel_bytes - (channels_have_alpha(layout->shape.channels) ? size : 0);
    for (size_t x = 0; x < layout->shape.width; x++, row += pixel_bytes) {
        double alpha =
            layout->is_premultiplied ? tiff_load_sample(row + colour_bytes, type) : white;
        for (size_t at = 0; at < colour_bytes; at += size) {
            double value = alpha > 0 ? tiff_load_sample(row + at, type) * white / alpha : 0;
            tiff_store_sample(row + at, type, layout->is_inverted ? fmax(white - value, 0) : value);
        }
    }
}
