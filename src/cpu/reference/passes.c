#include "cpu/reference.h"

#include "cpu/reference/samples.h"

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

static SamplePlace dense_tap(const Pass *pass, SamplePlace at, int column, int row)
{
    const DensePass *dense = &pass->dense;
    Neighbourhood around = {dense->width, dense->height, dense->origin_x, dense->origin_y,
                            dense->border};
    return neighbour(pass, around, at, column, row);
}

static float dense_value(const Operands *operands, SamplePlace at, int column, int row)
{
    at = dense_tap(operands->pass, at, column, row);
    return get_filtered(operands, operands->in, at.x, at.y, at.channel);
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

static double precise_sum(const Operands *operands, const double *weights, SamplePlace at)
{
    const Pass *pass = operands->pass;
    double sum = 0;
    for (int i = 0; i < pass->dense.width * pass->dense.height; i++) {
        SamplePlace tap = dense_tap(pass, at, i % pass->dense.width, i / pass->dense.width);
        double value = get(operands->in, tap.x, tap.y, at.channel);
        if (is_weighted(pass, at.channel))
            value *= get(operands->in, tap.x, tap.y, pass->in.channels - 1);
        sum = fma(weights[i], value, sum);
    }
    return sum;
}

static float precise_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    const DensePass *dense = &pass->dense;
    double sum = precise_sum(operands, dense->precise, at);
    if (is_alpha(&pass->in, at.channel))
        return (float)sum;
    bool weighted = pass->alpha == ALPHA_WEIGHTED;
    double other = weighted ? precise_sum(operands, dense->precise, alpha_of(pass, at))
                   : dense->precise_second ? precise_sum(operands, dense->precise_second, at)
                                           : 0;
    return precise_finish(sum, other, weighted, dense);
}

static float dense_float_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    const DensePass *dense = &pass->dense;
    if (pass->alpha == ALPHA_KEPT && is_alpha(&pass->in, at.channel))
        return dense_value(operands, at, dense->width / 2, dense->height / 2);
    if (dense->precise)
        return precise_sample(operands, at);
    float value = dense_sum(operands, dense->real, at);
    if (is_alpha(&pass->in, at.channel))
        return value;
    if (pass->alpha == ALPHA_WEIGHTED)
        value = unweight(value, dense_sum(operands, dense->real, alpha_of(pass, at)));
    else if (dense->second)
        value = magnitude(value, dense_sum(operands, dense->second, at));
    return dense_finish(value, dense);
}

static bool morphology(const Pass *pass, const Image *in, const Image *out, Error *error)
{
    Image half;
    Operands operands = {pass, in, &half};
    if (pass->morphology.disk) {
        fill(out, disk_sample, &operands);
        return true;
    }
    if (!image_allocate(&half, &pass->in, error))
        return false;
    fill(&half, row_extreme_sample, &operands);
    fill(out, column_extreme_sample, &operands);
    image_free(&half);
    return true;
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
    case PASS_BOX:
        return reference_box(pass, in, out, error);
    case PASS_MEDIAN:
        fill(out, median_sample, &operands);
        break;
    case PASS_MORPHOLOGY:
        return morphology(pass, in, out, error);
    case PASS_BILATERAL:
        fill(out, bilateral_sample, &operands);
        break;
    case PASS_ROTATE:
        reference_rotate(pass, in, out);
        break;
    case PASS_TONE:
        fill(out, tone_sample, &operands);
        break;
    case PASS_OVERLAY:
        reference_overlay(pass, in, out);
        break;
    case PASS_MEASURE:
        reference_measure(pass, in, out);
        break;
    }
    return true;
}
