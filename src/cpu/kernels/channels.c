/* Changes of channels, as one loop for each case, which the compiler vectorises. */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

/* Here a sample is 32 bits: the value of an integer, or the bits of a float. */
SPECIALISED uint32_t sample_of(SampleType type, float value)
{
    return type == SAMPLE_F32 ? float_bits(value) : (uint32_t)value;
}

SPECIALISED uint32_t get(SampleType type, const void *row, size_t index)
{
    return type == SAMPLE_U8    ? ((const uint8_t *)row)[index]
           : type == SAMPLE_U16 ? ((const uint16_t *)row)[index]
                                : float_bits(((const float *)row)[index]);
}

SPECIALISED void put(SampleType type, void *row, size_t index, uint32_t sample)
{
    if (type == SAMPLE_U8)
        ((uint8_t *)row)[index] = (uint8_t)sample;
    else if (type == SAMPLE_U16)
        ((uint16_t *)row)[index] = (uint16_t)sample;
    else
        ((float *)row)[index] = float_of_bits(sample);
}

SPECIALISED uint32_t flatten(SampleType type, uint32_t colour, uint32_t alpha, uint32_t background,
                             uint32_t white)
{
    if (type == SAMPLE_F32)
        return float_bits(flatten_float(float_of_bits(colour), float_of_bits(alpha),
                                        float_of_bits(background), float_of_bits(white)));
    /* Dividing by a constant is a multiplication. */
    return flatten_integer(colour, alpha, background, (uint32_t)sample_white(type));
}

SPECIALISED uint32_t luma(SampleType type, const uint32_t rgb[3])
{
    if (type == SAMPLE_F32)
        return float_bits(
            luma_float(float_of_bits(rgb[0]), float_of_bits(rgb[1]), float_of_bits(rgb[2])));
    return luma_integer(rgb[0], rgb[1], rgb[2]);
}

SPECIALISED void convert(int from, int to, SampleType type, bool flattens, const void *restrict in,
                         const Pass *pass, void *restrict out)
{
    uint32_t white = sample_of(type, pass->channels.white);
    uint32_t background[3];
    for (size_t c = 0; c < 3; c++)
        background[c] = sample_of(type, pass->channels.background[c]);
    size_t width = pass->in.width;
    for (size_t x = 0; x < width; x++) {
        size_t source = x * (size_t)from;
        size_t target = x * (size_t)to;
        uint32_t alpha =
            channels_have_alpha(from) ? get(type, in, source + (size_t)from - 1) : white;
        uint32_t rgb[3];
#pragma GCC unroll 3
        for (size_t c = 0; c < 3; c++) {
            rgb[c] = get(type, in, source + (channels_have_colour(from) ? c : 0));
            if (flattens)
                rgb[c] = flatten(type, rgb[c], alpha, background[c], white);
        }
        if (channels_have_colour(to))
            for (size_t c = 0; c < 3; c++)
                put(type, out, target + c, rgb[c]);
        else
            put(type, out, target, channels_have_colour(from) ? luma(type, rgb) : rgb[0]);
        if (channels_have_alpha(to))
            put(type, out, target + (size_t)to - 1, alpha);
    }
}

SPECIALISED void convert_to(int to, int from, SampleType type, const void *in, const Pass *pass,
                            void *out)
{
    if (channels_have_alpha(from) && !channels_have_alpha(to) && pass->channels.flattens)
        convert(from, to, type, true, in, pass, out);
    else if (from != to)
        convert(from, to, type, false, in, pass, out);
}

SPECIALISED void convert_from(int from, SampleType type, const void *in, const Pass *pass,
                              void *out)
{
    WITH_CONSTANT_CHANNELS(pass->out.channels, convert_to, from, type, in, pass, out);
}

static void convert_channels(const void *restrict in, const Pass *pass, void *restrict out)
{
    if (pass->in.type == SAMPLE_U8)
        WITH_CONSTANT_CHANNELS(pass->in.channels, convert_from, SAMPLE_U8, in, pass, out);
    else if (pass->in.type == SAMPLE_U16)
        WITH_CONSTANT_CHANNELS(pass->in.channels, convert_from, SAMPLE_U16, in, pass, out);
    else
        WITH_CONSTANT_CHANNELS(pass->in.channels, convert_from, SAMPLE_F32, in, pass, out);
}

void FOR_THIS_SET(enter_channels)(Kernels *kernels)
{
    kernels->convert_channels = convert_channels;
}
