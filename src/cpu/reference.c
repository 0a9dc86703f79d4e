#include "cpu/reference.h"

#include <stdlib.h>

#include "core/pixel_math.h"

/* One sample of an image. A position of -1 lies in a border of zeros. */
typedef struct SamplePlace {
    int x, y, channel;
} SamplePlace;

/* Makes one sample of `out`. `half` is the result of the first axis, for a pass that has two. */
typedef struct Operands {
    const Pass *pass;
    const Image *in, *half;
} Operands;
typedef float SampleRule(const Operands *operands, SamplePlace at);

/* Floats hold every sample and every rounded sum exactly. */
static float get(const Image *image, int x, int y, int channel)
{
    if (x < 0 || y < 0)
        return 0;
    const void *row = image_row(image, (size_t)y);
    size_t index = (size_t)x * (size_t)image->shape.channels + (size_t)channel;
    if (image->shape.type == SAMPLE_U8)
        return ((const uint8_t *)row)[index];
    if (image->shape.type == SAMPLE_U16)
        return ((const uint16_t *)row)[index];
    return ((const float *)row)[index];
}

static void put(const Image *image, SamplePlace at, float value)
{
    void *row = image_row(image, (size_t)at.y);
    size_t index = (size_t)at.x * (size_t)image->shape.channels + (size_t)at.channel;
    if (image->shape.type == SAMPLE_U8)
        ((uint8_t *)row)[index] = store_u8(value);
    else if (image->shape.type == SAMPLE_U16)
        ((uint16_t *)row)[index] = store_u16(value);
    else
        ((float *)row)[index] = store_f32(value);
}

static void fill(const Image *out, SampleRule *rule, const Operands *operands)
{
    for (int y = 0; y < (int)out->shape.height; y++)
        for (int x = 0; x < (int)out->shape.width; x++)
            for (int channel = 0; channel < out->shape.channels; channel++)
                put(out, (SamplePlace){x, y, channel},
                    rule(operands, (SamplePlace){x, y, channel}));
}

static bool is_alpha(const Shape *shape, int channel)
{
    return channels_have_alpha(shape->channels) && channel == shape->channels - 1;
}

static SamplePlace alpha_of(const Pass *pass, SamplePlace at)
{
    return (SamplePlace){at.x, at.y, pass->in.channels - 1};
}

static bool is_weighted(const Pass *pass, int channel)
{
    return pass->alpha == ALPHA_WEIGHTED && !is_alpha(&pass->in, channel);
}

/* A sample as a filter reads it. Only the pass's own input is weighted: `half` already is. */
static float get_filtered(const Operands *operands, const Image *image, int x, int y, int channel)
{
    float value = get(image, x, y, channel);
    if (image == operands->in && is_weighted(operands->pass, channel))
        return value * get(image, x, y, image->shape.channels - 1);
    return value;
}

/* ---- Single pixels ---- */

static float depth_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    return depth_convert(&pass->depth, get(operands->in, at.x, at.y, at.channel),
                         is_alpha(&pass->in, at.channel));
}

static float flattened(const Operands *operands, SamplePlace at, int colour)
{
    const Pass *pass = operands->pass;
    const ChannelsPass *rule = &pass->channels;
    float value =
        get(operands->in, at.x, at.y, channels_have_colour(pass->in.channels) ? colour : 0);
    if (!rule->flattens || !channels_have_alpha(pass->in.channels) ||
        channels_have_alpha(pass->out.channels))
        return value;
    float alpha = get(operands->in, at.x, at.y, pass->in.channels - 1);
    if (pass->in.type == SAMPLE_F32)
        return flatten_float(value, alpha, rule->background[colour], rule->white);
    return (float)flatten_integer((uint32_t)value, (uint32_t)alpha,
                                  (uint32_t)rule->background[colour], (uint32_t)rule->white);
}

static float channels_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    if (is_alpha(&pass->out, at.channel))
        return channels_have_alpha(pass->in.channels)
                   ? get(operands->in, at.x, at.y, pass->in.channels - 1)
                   : pass->channels.white;
    if (channels_have_colour(pass->out.channels) || !channels_have_colour(pass->in.channels))
        return flattened(operands, at, at.channel);
    float red = flattened(operands, at, 0);
    float green = flattened(operands, at, 1);
    float blue = flattened(operands, at, 2);
    if (pass->in.type == SAMPLE_F32)
        return luma_float(red, green, blue);
    return (float)luma_integer((uint32_t)red, (uint32_t)green, (uint32_t)blue);
}

static void remap(const RemapPass *map, const Image *in, const Image *out)
{
    size_t size = shape_pixel_bytes(&in->shape);
    for (size_t y = 0; y < out->shape.height; y++) {
        for (size_t x = 0; x < out->shape.width; x++) {
            int32_t column = map->transposed ? map->for_y[y] : map->for_x[x];
            int32_t row = map->transposed ? map->for_x[x] : map->for_y[y];
            const uint8_t *pixel = map->fill;
            if (column >= 0 && row >= 0)
                pixel = image_row(in, (size_t)row) + (size_t)column * size;
            memcpy(image_row(out, y) + x * size, pixel, size);
        }
    }
}

static float lerp_sample(const Operands *operands, SamplePlace at)
{
    const LerpTap *x = &operands->pass->lerp.x[at.x];
    const LerpTap *y = &operands->pass->lerp.y[at.y];
    int32_t sums[2] = {0, 0};
    for (int row = 0; row < 2; row++)
        for (int tap = 0; tap < 2; tap++)
            sums[row] += x->weight[tap] *
                         (int32_t)get(operands->in, x->index[tap], y->index[row], at.channel);
    return lerp_rows(sums[0], sums[1], y);
}

/* ---- Resizes and blurs: the taps of one output along one axis ---- */

typedef struct Taps {
    const Image *image;
    bool along_y;
    int first, count;
    size_t weights; /* where they start in their table */
} Taps;

static Taps taps_of(const Operands *operands, const Image *image, bool along_y, SamplePlace at)
{
    const Pass *pass = operands->pass;
    int index = along_y ? at.y : at.x;
    if (pass->kind == PASS_BLUR) {
        const BlurAxis *axis = along_y ? &pass->blur.y : &pass->blur.x;
        return (Taps){image, along_y, index + axis->origin, axis->taps, 0};
    }
    const ResampleAxis *axis = along_y ? &pass->resample.y : &pass->resample.x;
    return (Taps){image, along_y, axis->first[index], (int)axis->taps, (size_t)index * axis->taps};
}

static float tap_value(const Operands *operands, const Taps *taps, int tap, SamplePlace at)
{
    const Shape *shape = &taps->image->shape;
    int index = taps->first + tap;
    if (operands->pass->kind == PASS_BLUR)
        index = border_index(index, (int)(taps->along_y ? shape->height : shape->width),
                             operands->pass->blur.border);
    return get_filtered(operands, taps->image, taps->along_y ? at.x : index,
                        taps->along_y ? index : at.y, at.channel);
}

static float float_sum(const Operands *operands, const Image *image, bool along_y, SamplePlace at)
{
    const Pass *pass = operands->pass;
    const float *weights = pass->kind == PASS_BLUR
                               ? (along_y ? pass->blur.y.real : pass->blur.x.real)
                               : (along_y ? pass->resample.y.real : pass->resample.x.real);
    Taps taps = taps_of(operands, image, along_y, at);
    float total = 0;
    for (int start = 0; start < taps.count; start += FLOAT_RUN) {
        float run = 0;
        for (int tap = start; tap < taps.count && tap < start + FLOAT_RUN; tap++)
            run =
                fmaf(weights[taps.weights + (size_t)tap], tap_value(operands, &taps, tap, at), run);
        total = start == 0 ? run : total + run;
    }
    return total;
}

static float fixed_sum(const Operands *operands, const Image *image, bool along_y, SamplePlace at)
{
    const Pass *pass = operands->pass;
    Taps taps = taps_of(operands, image, along_y, at);
    int32_t sum = 0;
    if (pass->kind == PASS_RESAMPLE) {
        const int32_t *weights = (along_y ? pass->resample.y : pass->resample.x).fixed;
        for (int tap = 0; tap < taps.count; tap++)
            sum +=
                weights[taps.weights + (size_t)tap] * (int32_t)tap_value(operands, &taps, tap, at);
        return resample_round(sum);
    }
    const BlurAxis *axis = along_y ? &pass->blur.y : &pass->blur.x;
    for (int tap = 0; tap < taps.count; tap++)
        sum += axis->fixed[tap] * (int32_t)tap_value(operands, &taps, tap, at);
    return (float)(along_y ? blur_round_y(sum, axis->shift) : blur_round_x(sum, axis->shift));
}

static bool is_y_first(const Pass *pass)
{
    return pass->kind == PASS_RESAMPLE && pass->resample.y_first;
}

static float first_axis_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    return (pass->fixed_point ? fixed_sum : float_sum)(operands, operands->in, is_y_first(pass),
                                                       at);
}

static float second_axis_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    if (pass->fixed_point)
        return fixed_sum(operands, operands->half, !is_y_first(pass), at);
    float value = float_sum(operands, operands->half, true, at);
    if (is_weighted(pass, at.channel))
        value = unweight(value, float_sum(operands, operands->half, true, alpha_of(pass, at)));
    const BlurPass *blur = &pass->blur;
    if (pass->kind != PASS_BLUR || !blur->sharpens)
        return value;
    float original = get(operands->in, at.x + blur->x.origin + blur->x.taps / 2,
                         at.y + blur->y.origin + blur->y.taps / 2, at.channel);
    return is_alpha(&pass->in, at.channel) ? original : sharpen(original, value, blur->amount);
}

static bool separable(const Pass *pass, const Image *in, const Image *out, Error *error)
{
    Shape shape = {
        .width = (is_y_first(pass) ? pass->in : pass->out).width,
        .height = (is_y_first(pass) ? pass->out : pass->in).height,
        .channels = pass->in.channels,
        .type = pass->fixed_point ? SAMPLE_U16 : SAMPLE_F32,
    };
    Image half;
    if (!image_allocate(&half, &shape, error))
        return false;
    Operands operands = {pass, in, &half};
    fill(&half, first_axis_sample, &operands);
    fill(out, second_axis_sample, &operands);
    image_free(&half);
    return true;
}

/* ---- Dense kernels ---- */

static float dense_value(const Operands *operands, SamplePlace at, int column, int row)
{
    const DensePass *dense = &operands->pass->dense;
    const Shape *shape = &operands->in->shape;
    int x = border_index(at.x + dense->origin_x + column, (int)shape->width, dense->border);
    int y = border_index(at.y + dense->origin_y + row, (int)shape->height, dense->border);
    return get_filtered(operands, operands->in, x, y, at.channel);
}

static float dense_fixed_sample(const Operands *operands, SamplePlace at)
{
    const DensePass *dense = &operands->pass->dense;
    int32_t sum = 0;
    for (int row = 0; row < dense->height; row++)
        for (int column = 0; column < dense->width; column++)
            sum += dense->fixed[row * dense->width + column] *
                   (int32_t)dense_value(operands, at, column, row);
    return dense_round(sum, dense);
}

static float dense_sum(const Operands *operands, const float *weights, SamplePlace at)
{
    const DensePass *dense = &operands->pass->dense;
    float total = 0;
    for (int row = 0; row < dense->height; row++) {
        float run = 0;
        for (int column = 0; column < dense->width; column++)
            run = fmaf(*weights++, dense_value(operands, at, column, row), run);
        total += run;
    }
    return total;
}

static float dense_float_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    const DensePass *dense = &pass->dense;
    if (pass->alpha == ALPHA_KEPT && is_alpha(&pass->in, at.channel))
        return dense_value(operands, at, dense->width / 2, dense->height / 2);
    float value = dense_sum(operands, dense->real, at);
    if (is_alpha(&pass->in, at.channel))
        return value;
    if (pass->alpha == ALPHA_WEIGHTED)
        value = unweight(value, dense_sum(operands, dense->real, alpha_of(pass, at)));
    else if (dense->second)
        value = magnitude(value, dense_sum(operands, dense->second, at));
    return dense_finish(value, dense);
}

bool reference_pass(const Pass *pass, const Image *in, const Image *out, Error *error)
{
    Operands operands = {pass, in, NULL};
    switch (pass->kind) {
    case PASS_DEPTH:
        fill(out, depth_sample, &operands);
        break;
    case PASS_CHANNELS:
        fill(out, channels_sample, &operands);
        break;
    case PASS_REMAP:
        remap(&pass->remap, in, out);
        break;
    case PASS_LERP:
        fill(out, lerp_sample, &operands);
        break;
    case PASS_DENSE:
        fill(out, pass->fixed_point ? dense_fixed_sample : dense_float_sample, &operands);
        break;
    case PASS_RESAMPLE:
    case PASS_BLUR:
        return separable(pass, in, out, error);
    }
    return true;
}
