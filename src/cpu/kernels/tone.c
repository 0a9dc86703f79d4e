/* Tone, overlays and measuring, as loops over pixels that the compiler vectorises. */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

#ifdef __AVX2__
#include "cpu/kernels/x86/vector.h"

SPECIALISED Ints on_line(SampleType type, ToneLine line, Ints levels)
{
    levels = V(min_epu16)(V(subs_epu16)(levels, V(set1_epi16)((int16_t)line.black)),
                          V(set1_epi16)((int16_t)line.range));
    Ints upper = V(set1_epi16)((int16_t)(line.fraction >> 16));
    Ints whole = V(add_epi16)(V(mullo_epi16)(levels, V(set1_epi16)((int16_t)line.whole)),
                              V(mulhi_epu16)(levels, upper));
    Ints rest = V(mullo_epi16)(levels, upper);
    if (type == SAMPLE_U8)
        return V(add_epi16)(whole, V(srli_epi16)(rest, 15));
    Ints more = V(mulhi_epu16)(levels, V(set1_epi16)((int16_t)line.fraction));
    Ints mean = V(add_epi16)(rest & more, V(srli_epi16)(rest ^ more, 1));
    return V(add_epi16)(whole, V(avg_epu16)(V(srli_epi16)(mean, 14), (Ints){0}));
}

SPECIALISED void follow_line(SampleType type, ToneLine line, const uint8_t *in, uint8_t *out,
                             size_t count)
{
    for (size_t i = 0; i < count << type; i += sizeof(Ints)) {
        Ints levels = load_ints(in + i);
        if (type == SAMPLE_U8)
            levels = on_line(type, line, levels & V(set1_epi16)(0xff)) |
                     V(slli_epi16)(on_line(type, line, V(srli_epi16)(levels, 8)), 8);
        else
            levels = on_line(type, line, levels);
        store_ints(out + i, levels);
    }
}

/*
 * A shuffle gives 0 for a negative index. So with the index lowered by 16 each time, and tables of
 * differences, the results add up to the entry of each half. The top bit then chooses the half.
 */
static void look_up_bytes(const uint16_t *levels, const uint8_t *in, uint8_t *out, size_t count)
{
    Ints tables[16];
    Ints before = {0};
    for (size_t k = 0; k < 16; k++) {
        Ints entries = repeat_part(
            _mm_packus_epi16(load_part(levels + 16 * k), load_part(levels + 16 * k + 8)));
        tables[k] = entries ^ before;
        before = k == 7 ? V_WHOLE(setzero)() : entries;
    }
    for (size_t i = 0; i < count; i += sizeof(Ints)) {
        Ints bytes = load_ints(in + i);
        Ints index = bytes & V(set1_epi8)(0x7f);
        Ints low = {0};
        Ints high = {0};
        UNROLLED
        for (size_t k = 0; k < 8; k++, index = V(subs_epi8)(index, V(set1_epi8)(16))) {
            low ^= V(shuffle_epi8)(tables[k], index);
            high ^= V(shuffle_epi8)(tables[8 + k], index);
        }
        Ints is_low = V(shuffle_epi8)(V(set1_epi8)(-1), bytes);
        store_ints(out + i, high ^ ((low ^ high) & is_low));
    }
}
#elif defined(__ARM_FEATURE_DOTPROD)
#include <arm_neon.h>

/* A lookup leaves a byte alone whose index is beyond its quarter of the table. */
static void look_up_bytes(const uint16_t *levels, const uint8_t *in, uint8_t *out, size_t count)
{
    uint8_t bytes[256];
    for (size_t i = 0; i < 256; i++)
        bytes[i] = (uint8_t)levels[i];
    const uint8x16x4_t first = vld1q_u8_x4(bytes);
    const uint8x16x4_t second = vld1q_u8_x4(bytes + 64);
    const uint8x16x4_t third = vld1q_u8_x4(bytes + 128);
    const uint8x16x4_t fourth = vld1q_u8_x4(bytes + 192);
    for (size_t i = 0; i < count; i += 16) {
        uint8x16_t indices = vld1q_u8(in + i);
        uint8x16_t result = vqtbx4q_u8(vqtbl4q_u8(first, indices), second, indices - 64);
        vst1q_u8(out + i,
                 vqtbx4q_u8(vqtbx4q_u8(result, third, indices - 128), fourth, indices - 192));
    }
}
#else
static void look_up_bytes(const uint16_t *levels, const uint8_t *in, uint8_t *restrict out,
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (uint8_t)levels[in[i]];
}
#endif

static void map_floats(const TonePass *tone, const float *in, float *out, size_t count)
{
    for (size_t k = 0; k < tone->map_count; k++, in = out) {
        const ToneMap map = tone->maps[k];
        /* Its constants spare the loop the logarithm that a vector would take for all lanes. */
        const ToneMap straight = {false, map.black, map.range, 1, map.white};
        if (!map.thresholds && map.exponent == 1)
            for (size_t i = 0; i < count; i++)
                out[i] = store_f32(tone_apply(&straight, in[i]));
        else
            for (size_t i = 0; i < count; i++)
                out[i] = store_f32(tone_apply(&map, in[i]));
    }
}

/* Both need no table, and so are as fast as a copy. */
static void invert_bits(const uint8_t *restrict in, uint8_t *restrict out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (uint8_t)~in[i];
}

static void threshold_bytes(const uint8_t *restrict in, uint8_t least, uint8_t *restrict out,
                            size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = in[i] >= least ? UINT8_MAX : 0;
}

SPECIALISED void change_tone(SampleType type, const Pass *pass, const void *restrict in,
                             void *restrict out)
{
    size_t channels = (size_t)pass->in.channels;
    size_t count = pass->in.width * channels;
    const uint16_t *levels = pass->tone.levels;
    if (pass->tone.only_inverts)
        invert_bits(in, out, count << type);
    else if (type == SAMPLE_U8 && pass->tone.least_white > 0)
        threshold_bytes(in, (uint8_t)pass->tone.least_white, out, count);
#ifdef __AVX2__
    else if (pass->tone.line.range > 0)
        follow_line(type, pass->tone.line, in, out, count);
#endif
    else if (type == SAMPLE_U8)
        look_up_bytes(levels, in, out, count);
    else if (type == SAMPLE_F32)
        map_floats(&pass->tone, in, out, count);

    else
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)out)[i] = levels[((const uint16_t *)in)[i]];
    for (size_t i = channels - 1; channels_have_alpha((int)channels) && i < count; i += channels) {
        if (type == SAMPLE_F32)
            store_at(out, type, i, sample_at(in, type, i));
        else
            memcpy((uint8_t *)out + (i << type), (const uint8_t *)in + (i << type),
                   sample_bytes(type));
    }
}

static void tone(const Pass *pass, const void *in, void *out)
{
    WITH_CONSTANT_TYPE(pass->in.type, change_tone, pass, in, out);
}

/* An integer's value, or a float's key. */
SPECIALISED uint32_t key_at(SampleType type, const void *row, size_t index)
{
    return type == SAMPLE_U8    ? ((const uint8_t *)row)[index]
           : type == SAMPLE_U16 ? ((const uint16_t *)row)[index]
                                : sample_key(((const float *)row)[index]);
}

SPECIALISED void lay_over(int channels, SampleType type, const Pass *pass,
                          const void *restrict upper, const void *restrict lower,
                          void *restrict out)
{
    size_t colours = channels_have_colour(channels) ? 3 : 1;
    float white = type == SAMPLE_F32 ? pass->overlay.white : sample_white(type);
    for (size_t x = 0, width = pass->overlay.width; x < width; x++) {
        size_t above = x * (colours + 1);
        size_t at = x * (size_t)channels;
        float alpha = sample_at(upper, type, above + colours);
        float showing =
            over_showing(alpha, sample_at(lower, type, at + (size_t)channels - 1), white);
        UNROLLED
        for (size_t c = 0; c < (size_t)channels; c++) {
            float colour = sample_at(upper, type, above + c);
            float below = sample_at(lower, type, at + c);
            float mixed = !channels_have_alpha(channels)
                              ? flatten_float(colour, alpha, below, white)
                          : c == colours ? over_alpha(alpha, showing)
                                         : over_colour(colour, alpha, below, showing);
            if (type == SAMPLE_F32) {
                ((float *)out)[at + c] = alpha > 0 ? store_f32(mixed) : below;
            } else if (channels_have_alpha(channels)) {
                store_at(out, type, at + c, alpha > 0 ? mixed : below);
            } else {
                uint32_t level = flatten_integer(key_at(type, upper, above + c),
                                                 key_at(type, upper, above + colours),
                                                 key_at(type, lower, at + c), (uint32_t)white);
                if (type == SAMPLE_U8)
                    ((uint8_t *)out)[at + c] = (uint8_t)level;
                else
                    ((uint16_t *)out)[at + c] = (uint16_t)level;
            }
        }
    }
}

#define WITH_CONSTANT_PIXEL(shape, function, ...)                                                  \
    ((shape).type == SAMPLE_U8                                                                     \
         ? WITH_CONSTANT_CHANNELS((shape).channels, function, SAMPLE_U8, __VA_ARGS__)              \
     : (shape).type == SAMPLE_U16                                                                  \
         ? WITH_CONSTANT_CHANNELS((shape).channels, function, SAMPLE_U16, __VA_ARGS__)             \
         : WITH_CONSTANT_CHANNELS((shape).channels, function, SAMPLE_F32, __VA_ARGS__))

static void overlay(const Pass *pass, const void *upper, const void *lower, void *out)
{
    WITH_CONSTANT_PIXEL(pass->in, lay_over, pass, upper, lower, out);
}

/* Without alpha, each sample is taken as a pixel of its own. */
SPECIALISED void widen_range(int channels, SampleType type, const void *row, size_t width,
                             uint32_t *words)
{
    bool has_alpha = channels_have_alpha(channels);
    size_t step = has_alpha ? (size_t)channels : 1;
    uint32_t inverse_least = words[0];
    uint32_t greatest = words[1];
    for (size_t x = 0; x < width * (size_t)channels / step; x++) {
        bool visible = !has_alpha || sample_at(row, type, x * step + step - 1) > 0;
        UNROLLED
        for (size_t c = 0; c < step - has_alpha; c++) {
            bool finite =
                type != SAMPLE_F32 || fabsf(sample_at(row, type, x * step + c)) <= FLT_MAX;
            uint32_t counts = (visible & finite) ? UINT32_MAX : 0;
            uint32_t key = key_at(type, row, x * step + c);
            inverse_least = (~key & counts) > inverse_least ? ~key & counts : inverse_least;
            greatest = (key & counts) > greatest ? key & counts : greatest;
        }
    }
    words[0] = inverse_least;
    words[1] = greatest;
}

/* The commonest cases, in lanes no wider than a sample. */
static void widen_byte_range(const uint8_t *row, size_t count, uint32_t *words)
{
    uint8_t least = UINT8_MAX;
    uint8_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = row[i] < least ? row[i] : least;
        greatest = row[i] > greatest ? row[i] : greatest;
    }
    widen_range(1, SAMPLE_U8, (const uint8_t[]){least, greatest}, 2, words);
}

static void widen_deep_range(const uint16_t *row, size_t count, uint32_t *words)
{
    uint16_t least = UINT16_MAX;
    uint16_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = row[i] < least ? row[i] : least;
        greatest = row[i] > greatest ? row[i] : greatest;
    }
    widen_range(1, SAMPLE_U16, (const uint16_t[]){least, greatest}, 2, words);
}

static void key_range(const Pass *pass, const void *row, uint32_t *words)
{
    if (pass->in.type == SAMPLE_U8 && !channels_have_alpha(pass->in.channels))
        widen_byte_range(row, shape_row_bytes(&pass->in), words);
    else if (pass->in.type == SAMPLE_U16 && !channels_have_alpha(pass->in.channels))
        widen_deep_range(row, pass->in.width * (size_t)pass->in.channels, words);
    else
        WITH_CONSTANT_PIXEL(pass->in, widen_range, row, pass->in.width, words);
}

SPECIALISED void flag_differing(int channels, SampleType type, const void *restrict in,
                                const float *restrict corner, float tolerance, size_t pixels,
                                uint8_t *restrict flags)
{
    for (size_t x = 0; x < pixels; x++) {
        float pixel[4];
        UNROLLED
        for (size_t c = 0; c < (size_t)channels; c++)
            pixel[c] = sample_at(in, type, x * (size_t)channels + c);
        flags[x] = differs(pixel, corner, channels, tolerance);
    }
}

static void compare(const Pass *pass, const void *in, const float *corner, size_t pixels,
                    uint8_t *flags)
{
    WITH_CONSTANT_PIXEL(pass->in, flag_differing, in, corner, pass->measure.tolerance, pixels,
                        flags);
}

void FOR_THIS_SET(enter_tone)(Kernels *kernels)
{
    kernels->tone = tone;
    kernels->overlay = overlay;
    kernels->key_range = key_range;
    kernels->compare = compare;
}
