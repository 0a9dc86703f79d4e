#include "codec/tiff/samples.h"

#include <math.h>

double tiff_load_sample(const uint8_t *bytes, SampleType type)
{
    union {
        uint8_t u8;
        uint16_t u16;
        float f32;
    } sample = {.f32 = 0};
    memcpy(&sample, bytes, sample_bytes(type));
    return type == SAMPLE_U8 ? sample.u8 : type == SAMPLE_U16 ? sample.u16 : (double)sample.f32;
}

void tiff_store_sample(uint8_t *bytes, SampleType type, double value)
{
    if (type == SAMPLE_F32) {
        memcpy(bytes, &(float){(float)value}, sizeof(float));
        return;
    }
    uint16_t rounded = (uint16_t)fmin(fmax(value + 0.5, 0), sample_white(type));
    if (type == SAMPLE_U16)
        memcpy(bytes, &rounded, sizeof rounded);
    else
        *bytes = (uint8_t)rounded;
}

/* libtiff gives these four sizes in the machine's order. Others are packed top bit first. */
uint64_t tiff_load_bits(const uint8_t *row, size_t index, int bits)
{
    uint64_t value = 0;
    size_t size = (size_t)bits / 8;
    if (bits == 16 || bits == 24 || bits == 32 || bits == 64) {
        memcpy((uint8_t *)&value + (HOST_IS_BIG_ENDIAN ? sizeof value - size : 0),
               row + index * size, size);
        return value;
    }
    for (size_t at = index * (size_t)bits, end = at + (size_t)bits; at < end;) {
        size_t count = size_min(8 - at % 8, end - at);
        value = value << count | (row[at / 8] >> (8 - at % 8 - count) & ((1U << count) - 1));
        at += count;
    }
    return value;
}

static double float_of(uint64_t stored, int bits)
{
    int exponent_bits = bits == 16 ? 5 : bits == 24 ? 7 : bits == 32 ? 8 : 11;
    int fraction_bits = bits - 1 - exponent_bits;
    int top = (1 << exponent_bits) - 1;
    int exponent = (int)(stored >> fraction_bits) & top;
    uint64_t fraction = stored & (((uint64_t)1 << fraction_bits) - 1);
    double size = fraction ? NAN : INFINITY;
    if (exponent < top)
        size = ldexp((double)(fraction | (uint64_t)(exponent > 0) << fraction_bits),
                     (exponent > 0 ? exponent : 1) - top / 2 - fraction_bits);
    return stored >> (bits - 1) ? -size : size;
}

void tiff_convert_sample(const TiffLayout *layout, uint64_t stored, bool is_alpha, uint8_t *sample)
{
    SampleType type = layout->shape.type;
    uint64_t most = UINT64_MAX >> (64 - layout->bits);
    double white = 1;
    double value = 0;
    if (layout->number == TIFF_NUMBER_FLOAT) {
        value = float_of(stored, layout->bits);
    } else {
        bool is_signed = layout->number == TIFF_NUMBER_SIGNED;
        stored ^= layout->flips_bits && !is_alpha ? most : 0;
        value = is_signed && stored > most / 2 ? -(double)(most - stored) - 1 : (double)stored;
        white = (double)(is_signed ? most >> 1 : most);
    }
    bool keeps_value = type == SAMPLE_F32 && !is_alpha;
    tiff_store_sample(sample, type, keeps_value ? value : value * sample_white(type) / white);
}

static double from_linear(double value)
{
    return value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

static double lab_curve(double value)
{
    const double knee = 6.0 / 29;
    return value > knee ? value * value * value : 3 * knee * knee * (value - 4.0 / 29);
}

/* Lab's white is D50, as in Photoshop and ICC profiles. The matrix has Bradford's adaptation. */
static void convert_lab(const TiffLayout *layout, double values[3])
{
    static const double d50[] = {0.96422, 1, 0.82521};
    static const double to_rgb[3][3] = {{3.1338561, -1.6168667, -0.4906146},
                                        {-0.9787684, 1.9161415, 0.0334540},
                                        {0.0719453, -0.2289914, 1.4052427}};
    double white = sample_white(layout->shape.type);
    if (layout->shape.type != SAMPLE_F32) {
        double range = white + 1;
        bool is_offset = layout->colours == TIFF_COLOURS_ICC_LAB;
        values[0] *= 100 / (is_offset ? range * 255 / 256 : white);
        for (size_t c = 1; c < 3; c++)
            values[c] = (values[c] - (is_offset               ? range / 2
                                      : values[c] < range / 2 ? 0
                                                              : range)) *
                        256 / range;
    }
    double y = (values[0] + 16) / 116;
    double xyz[] = {lab_curve(y + values[1] / 500), lab_curve(y), lab_curve(y - values[2] / 200)};
    for (size_t c = 0; c < 3; c++) {
        double linear = 0;
        for (size_t i = 0; i < 3; i++)
            linear += to_rgb[c][i] * xyz[i] * d50[i];
        values[c] = from_linear(linear) * white;
    }
}

/* BT.601, of full range. */
static void convert_ycbcr(const TiffLayout *layout, double values[3])
{
    SampleType type = layout->shape.type;
    double middle = type == SAMPLE_F32 ? 0.5 : (sample_white(type) + 1) / 2;
    double luma = values[0];
    double blue = luma + 1.772 * (values[1] - middle);
    double red = luma + 1.402 * (values[2] - middle);
    values[0] = red;
    values[1] = (luma - 0.299 * red - 0.114 * blue) / 0.587;
    values[2] = blue;
}

void tiff_convert_colours(const TiffLayout *layout, uint8_t *row)
{
    const Shape *shape = &layout->shape;
    size_t size = sample_bytes(shape->type);
    size_t count = channels_have_colour(shape->channels) ? 3 : 1;
    bool is_offset = layout->colours == TIFF_COLOURS_ICC_LAB && shape->type != SAMPLE_F32;
    double neutral = is_offset ? (sample_white(shape->type) + 1) / 2 : 0;
    for (size_t x = 0; x < shape->width; x++, row += shape_pixel_bytes(shape)) {
        double values[3] = {0, neutral, neutral};
        for (size_t c = 0; c < count; c++)
            values[c] = tiff_load_sample(row + c * size, shape->type);
        (layout->colours == TIFF_COLOURS_YCBCR ? convert_ycbcr : convert_lab)(layout, values);
        for (size_t c = 0; c < count; c++)
            tiff_store_sample(row + c * size, shape->type, values[c]);
    }
}
