#include "codec/tiff/pixels.h"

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
    layout->shape.type = is_float ? SAMPLE_F32 : bits == 16 ? SAMPLE_U16 : SAMPLE_U8;
    if (is_float ? bits == 32 : is_unsigned && bits > 0 && 16 % bits == 0)
        return true;
    return FAIL(error, "unsupported format: TIFF with %d-bit %s samples", bits,
                is_float      ? "float"
                : is_unsigned ? "integer"
                              : "signed or complex");
}

static bool read_palette(const TiffFile *file, TiffLayout *layout, Error *error)
{
    uint16_t *map[3] = {NULL};
    if (layout->bits > 8 ||
        !file->api->TIFFGetField(file->handle, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return FAIL(error, "unsupported format: TIFF with such a palette");
    /* Some programs store 8-bit values unscaled. */
    size_t count = (size_t)1 << layout->bits;
    unsigned all_bits = 0;
    for (size_t i = 0; i < count; i++)
        all_bits |= map[0][i] | map[1][i] | map[2][i];
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++)
            layout->palette[i][c] = (uint8_t)(map[c][i] >> (all_bits > UINT8_MAX ? 8 : 0));
    layout->has_palette = true;
    return true;
}

/* Sets `used_samples` to those of colour. */
static bool read_colour(const TiffFile *file, TiffLayout *layout, Error *error)
{
    uint16_t photometric = layout->stored_samples < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    file->api->TIFFGetField(file->handle, TIFFTAG_PHOTOMETRIC, &photometric);
    if (photometric == PHOTOMETRIC_YCBCR && !layout->is_planar &&
        get_short(file, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
        file->api->TIFFSetField(file->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        photometric = PHOTOMETRIC_RGB;
    layout->is_inverted = photometric == PHOTOMETRIC_MINISWHITE;
    layout->is_cmyk = photometric == PHOTOMETRIC_SEPARATED && layout->shape.type != SAMPLE_F32 &&
                      get_short(file, TIFFTAG_INKSET) == INKSET_CMYK;
    bool is_grey = layout->is_inverted || photometric == PHOTOMETRIC_MINISBLACK;
    layout->shape.channels = is_grey ? 1 : 3;
    layout->used_samples = layout->is_cmyk ? 4 : photometric == PHOTOMETRIC_RGB ? 3 : 1;
    if (photometric == PHOTOMETRIC_PALETTE)
        return read_palette(file, layout, error);
    if (is_grey || layout->is_cmyk || photometric == PHOTOMETRIC_RGB)
        return true;
    bool is_lab = photometric >= PHOTOMETRIC_CIELAB && photometric <= PHOTOMETRIC_ITULAB;
    return FAIL(error, "unsupported format: TIFF in %s",
                is_lab                             ? "Lab"
                : photometric == PHOTOMETRIC_YCBCR ? "YCbCr"
                                                   : "this colour space");
}

/* A lone extra sample is alpha even if the file does not say so, as libtiff has it. */
static void read_alpha(const TiffFile *file, TiffLayout *layout)
{
    uint16_t count = 0;
    uint16_t *kinds = NULL;
    file->api->TIFFGetField(file->handle, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    int kind = count > 0 ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
    size_t extras = layout->stored_samples - layout->used_samples;
    if (extras == 1 || (extras > 1 && kind != EXTRASAMPLE_UNSPECIFIED)) {
        layout->used_samples++;
        layout->shape.channels++;
        layout->is_premultiplied = kind == EXTRASAMPLE_ASSOCALPHA;
    }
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

static void unpack_sample(const TiffLayout *layout, const uint8_t *stored, size_t index,
                          size_t sample, uint8_t *pixel)
{
    int bits = layout->bits;
    size_t size = sample_bytes(layout->shape.type);
    if (layout->has_palette && sample == 0)
        memcpy(pixel, layout->palette[load_packed(stored, index, bits)], 3);
    else if (bits <= 8)
        pixel[layout->has_palette ? 3 : sample] =
            (uint8_t)(load_packed(stored, index, bits) * (UINT8_MAX / ((1U << bits) - 1)));
    else
        memcpy(pixel + sample * size, stored + index * size, size);
}

void tiff_unpack(const TiffLayout *layout, const uint8_t *stored, size_t plane, uint8_t *pixels,
                 size_t count)
{
    size_t pixel_bytes = tiff_pixel_bytes(layout);
    if (layout->bits >= 8 && !layout->is_planar && !layout->has_palette &&
        layout->stored_samples == layout->used_samples) {
        memcpy(pixels, stored, count * pixel_bytes);
        return;
    }
    for (size_t x = 0; x < count; x++, pixels += pixel_bytes) {
        if (layout->is_planar)
            unpack_sample(layout, stored, x, plane, pixels);
        else
            for (size_t sample = 0; sample < layout->used_samples; sample++)
                unpack_sample(layout, stored, x * layout->stored_samples + sample, sample, pixels);
    }
}

static double load_sample(const uint8_t *bytes, SampleType type)
{
    union {
        uint8_t u8;
        uint16_t u16;
        float f32;
    } sample = {.f32 = 0};
    memcpy(&sample, bytes, sample_bytes(type));
    return type == SAMPLE_U8 ? sample.u8 : type == SAMPLE_U16 ? sample.u16 : (double)sample.f32;
}

static void store_sample(uint8_t *bytes, SampleType type, double value)
{
    if (type == SAMPLE_F32) {
        memcpy(bytes, &(float){(float)value}, sizeof(float));
        return;
    }
    uint16_t rounded = (uint16_t)fmin(value + 0.5, sample_white(type));
    if (type == SAMPLE_U16)
        memcpy(bytes, &rounded, sizeof rounded);
    else
        *bytes = (uint8_t)rounded;
}

void tiff_finish_row(const TiffLayout *layout, uint8_t *row)
{
    if (!layout->is_inverted && !layout->is_premultiplied)
        return;
    SampleType type = layout->shape.type;
    double white = sample_white(type);
    size_t size = sample_bytes(type);
    size_t pixel_bytes = tiff_pixel_bytes(layout);
    size_t colour_bytes = pixel_bytes - (channels_have_alpha(layout->shape.channels) ? size : 0);
    for (size_t x = 0; x < layout->shape.width; x++, row += pixel_bytes) {
        double alpha = layout->is_premultiplied ? load_sample(row + colour_bytes, type) : white;
        for (size_t at = 0; at < colour_bytes; at += size) {
            double value = alpha > 0 ? load_sample(row + at, type) * white / alpha : 0;
            store_sample(row + at, type, layout->is_inverted ? fmax(white - value, 0) : value);
        }
    }
}
