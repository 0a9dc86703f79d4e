/* Loops over single samples, which the compiler vectorises for each instruction set. */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

static void widen(const uint8_t *restrict in, int16_t *restrict out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = in[i];
}

static void load(const void *restrict in, SampleType type, float *restrict out, size_t count)
{
    if (type == SAMPLE_U8)
        for (size_t i = 0; i < count; i++)
            out[i] = ((const uint8_t *)in)[i];
    else if (type == SAMPLE_U16)
        for (size_t i = 0; i < count; i++)
            out[i] = ((const uint16_t *)in)[i];
    else
        memcpy(out, in, count * sizeof *out);
}

static void store(const float *restrict in, SampleType type, void *restrict out, size_t count)
{
    if (type == SAMPLE_U8)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)out)[i] = store_u8(in[i]);
    else if (type == SAMPLE_U16)
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)out)[i] = store_u16(in[i]);
    else
        for (size_t i = 0; i < count; i++)
            ((float *)out)[i] = store_f32(in[i]);
}

SPECIALISED void scale_colour(size_t channels, bool divides, float *samples, size_t count)
{
    for (size_t i = 0; i < count / channels; i++) {
        float *pixel = samples + i * channels;
        float alpha = pixel[channels - 1];
        for (size_t c = 0; c < channels - 1; c++)
            pixel[c] = divides ? unweight(pixel[c], alpha) : pixel[c] * alpha;
        pixel[channels - 1] = alpha;
    }
}

static void weigh_colour(float *samples, int channels, size_t count)
{
    if (channels == 2)
        scale_colour(2, false, samples, count);
    else
        scale_colour(4, false, samples, count);
}

static void unweigh_colour(float *samples, int channels, size_t count)
{
    if (channels == 2)
        scale_colour(2, true, samples, count);
    else
        scale_colour(4, true, samples, count);
}

static void copy_alpha(float *restrict samples, const float *restrict from, int channels,
                       size_t count)
{
    uint32_t last = (uint32_t)channels - 1;
    for (uint32_t i = 0; i < (uint32_t)count; i++) {
        float colour = samples[i];
        float alpha = from[i];
        samples[i] = (i & last) == last ? alpha : colour;
    }
}

static void sharpen_row(float *restrict blurred, const float *restrict original, float amount,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        blurred[i] = sharpen(original[i], blurred[i], amount);
}

static void magnitude_row(float *restrict first, const float *restrict second, size_t count)
{
    for (size_t i = 0; i < count; i++)
        first[i] = magnitude(first[i], second[i]);
}

static void finish_dense(const float *restrict in, const DensePass *dense, float *restrict out,
                         size_t count)
{
    DensePass local = *dense;
    for (size_t i = 0; i < count; i++)
        out[i] = dense_finish(in[i], &local);
}

static void convert_depth(float *samples, const DepthPass *depth, int channels, size_t count)
{
    DepthPass local = *depth;
    if (!local.curve.table) {
        for (size_t i = 0; i < count; i++)
            samples[i] = depth_convert(&local, samples[i], false);
        return;
    }
    size_t last = (size_t)channels - 1;
    bool has_alpha = channels_have_alpha(channels);
    for (size_t i = 0; i < count; i++)
        samples[i] = depth_convert(&local, samples[i], has_alpha && (i & last) == last);
}

SPECIALISED void add_precise(size_t channels, double weight, const float *restrict in,
                             double *restrict sums, size_t count)
{
    for (size_t i = 0; i < count / channels; i++) {
        const float *pixel = in + i * channels;
        for (size_t c = 0; c < channels; c++) {
            double value = c == channels - 1 ? pixel[c] : (double)pixel[c] * pixel[channels - 1];
            sums[i * channels + c] = fma(weight, value, sums[i * channels + c]);
        }
    }
}

static void sum_precise(const Pass *pass, const double *weights, Lines lines, Interval samples,
                        double *out)
{
    size_t count = interval_length(samples);
    memset(out, 0, count * sizeof *out);
    for (int row = 0; row < pass->dense.height; row++) {
        const float *in = (const float *)lines[row] + samples.begin;
        for (int column = 0; column < pass->dense.width; column++, in += pass->in.channels) {
            if (pass->alpha != ALPHA_WEIGHTED)
                add_precise(1, *weights++, in, out, count);
            else if (pass->in.channels == 2)
                add_precise(2, *weights++, in, out, count);
            else
                add_precise(4, *weights++, in, out, count);
        }
    }
}

static void lerp_down(const int32_t *upper, const int32_t *lower, const LerpTap *tap,
                      uint8_t *restrict out, size_t count)
{
    LerpTap local = *tap;
    for (size_t i = 0; i < count; i++)
        out[i] = lerp_rows(upper[i], lower[i], &local);
}

void FOR_THIS_SET(enter_samples)(Kernels *kernels)
{
    kernels->widen = widen;
    kernels->load = load;
    kernels->store = store;
    kernels->weigh_colour = weigh_colour;
    kernels->unweigh_colour = unweigh_colour;
    kernels->copy_alpha = copy_alpha;
    kernels->sharpen = sharpen_row;
    kernels->magnitude = magnitude_row;
    kernels->finish_dense = finish_dense;
    kernels->convert_depth = convert_depth;
    kernels->sum_precise = sum_precise;
    kernels->lerp_down = lerp_down;
}
