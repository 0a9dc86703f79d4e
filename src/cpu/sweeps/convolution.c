/*
 * Blurs and dense kernels. The first sweep widens each row and adds its border; for a blur it also
 * sums along x. The second sums over the rows of the first, and finishes the samples. A pass is
 * always whole here, never a slice.
 */
#include "core/pixel_math.h"
#include "cpu/sweeps/border.h"
#include "cpu/sweeps/taps.h"

enum {
    DOWN_ROWS = 16,           /* rows that share the strips of input that they fetch */
    WINDOW_BYTES = 20 * 1024, /* of those strips, so that they stay in the first-level cache */
};

static size_t wide_pixel_bytes(const Pass *pass)
{
    return (size_t)pass->in.channels * (pass->fixed_point ? sizeof(int16_t) : sizeof(float));
}

static size_t bordered_bytes(const Pass *pass)
{
    return (pass->in.width + (size_t)pass_neighbourhood(pass).width - 1) * wide_pixel_bytes(pass);
}

/* A blur that sharpens hands each input row on to its second sweep, this far behind the sums. */
static size_t original_offset(const Pass *pass)
{
    return padded(pass->in.width * wide_pixel_bytes(pass));
}

static size_t halfway_bytes(const Pass *pass)
{
    if (pass->kind == PASS_DENSE)
        return bordered_bytes(pass);
    if (pass->blur.sharpens)
        return original_offset(pass) + shape_row_bytes(&pass->in);
    return pass->in.width * wide_pixel_bytes(pass);
}

static Footprint across_footprint(const Pass *pass)
{
    return (Footprint){(size_t)pass->blur.x.taps, 1, wide_pixel_bytes(pass)};
}

static Footprint down_footprint(const Pass *pass)
{
    Neighbourhood around = pass_neighbourhood(pass);
    return (Footprint){pass->kind == PASS_DENSE ? (size_t)around.width : 1, (size_t)around.height,
                       wide_pixel_bytes(pass)};
}

static void list_blur_taps(Sweep *sweep, Footprint footprint, const BlurAxis *axis, int extra_shift)
{
    if (!sweep->pass->fixed_point) {
        sweep->floats = list_float_taps(footprint, axis->real, sweep->table);
        return;
    }
    sweep->integers = list_integer_taps(footprint, axis->fixed, sweep->table);
    sweep->integers.shift = axis->shift + extra_shift;
    sweep->integers.offset = 1 << (sweep->integers.shift - 1);
}

/* ---- The first sweep ---- */

static void widen_row(const Sweep *sweep, const uint8_t *in, uint8_t *out)
{
    const Pass *pass = sweep->pass;
    Neighbourhood around = pass_neighbourhood(pass);
    void *row = out + (size_t)-around.origin_x * wide_pixel_bytes(pass);
    if (pass->fixed_point)
        sweep->kernels->widen(in, row, row_samples(&pass->in));
    else
        load_filtered(sweep, in, row, row_samples(&pass->in));
    add_border(pass, out, wide_pixel_bytes(pass));
}

static void widen_rows(const Sweep *sweep, const SweepBand *band)
{
    for (size_t y = band->rows.begin; y < band->rows.end; y++)
        widen_row(sweep, ring_row(band->in, y), ring_row(band->out, y));
}

static void prepare_across(Sweep *sweep)
{
    list_blur_taps(sweep, across_footprint(sweep->pass), &sweep->pass->blur.x, -BLUR_EXTRA_BITS);
}

static void blur_across(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    const uint8_t *line = band->scratch;
    Interval samples = {0, row_samples(&pass->in)};
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        const uint8_t *in = ring_row(band->in, y);
        uint8_t *out = ring_row(band->out, y);
        widen_row(sweep, in, band->scratch);
        if (pass->fixed_point)
            sweep->kernels->sum_i16(&sweep->integers, &line, samples, out);
        else
            sweep->kernels->sum_f32(&sweep->floats, &line, samples, (float *)out);
        if (pass->blur.sharpens)
            memcpy(out + original_offset(pass), in, shape_row_bytes(&pass->in));
    }
}

/* ---- The second sweep ---- */

static uint8_t *zero_row(const Sweep *sweep)
{
    return sweep->table + padded(taps_bytes(down_footprint(sweep->pass)));
}

static void prepare_down(Sweep *sweep)
{
    const Pass *pass = sweep->pass;
    const DensePass *dense = &pass->dense;
    Footprint footprint = down_footprint(pass);
    if (pass->kind == PASS_BLUR) {
        list_blur_taps(sweep, footprint, &pass->blur.y, BLUR_EXTRA_BITS);
    } else if (pass->fixed_point) {
        sweep->integers = list_integer_taps(footprint, dense->fixed, sweep->table);
        sweep->integers.absolute = dense->absolute;
        sweep->integers.offset = dense->offset;
        sweep->integers.shift = dense->shift;
    } else {
        sweep->floats = list_float_taps(footprint, dense->real, sweep->table);
        sweep->floats.run = footprint.width;
        sweep->floats.start = 0;
    }
    if (pass->fixed_point)
        sweep->integers.to_bytes = true;
    if (pass_neighbourhood(pass).border == BORDER_ZERO)
        memset(zero_row(sweep), 0, halfway_bytes(pass));
}

/* Two strips of floats. The functions that finish `sums` say which has the result. */
typedef struct Strips {
    float *sums, *other;
    double *precise; /* two more, for a kernel that is precise */
} Strips;

static bool is_precise(const Pass *pass)
{
    return pass->kind == PASS_DENSE && pass->dense.precise;
}

static size_t precise_bytes(const Pass *pass)
{
    return is_precise(pass) ? 2 * sizeof(double[STRIP]) : 0;
}

static const float *kept_alpha(const Pass *pass, Lines lines, Interval samples)
{
    const float *middle = (const float *)lines[pass->dense.height / 2];
    return middle + pass->dense.width / 2 * pass->in.channels + samples.begin;
}

static const float *sum_precisely(const Sweep *sweep, Lines lines, Interval samples, Strips strips)
{
    const Pass *pass = sweep->pass;
    const DensePass *dense = &pass->dense;
    const double *sums = strips.precise;
    double *second = strips.precise + STRIP;
    sweep->kernels->sum_precise(pass, dense->precise, lines, samples, strips.precise);
    if (dense->precise_second)
        sweep->kernels->sum_precise(pass, dense->precise_second, lines, samples, second);
    bool weighted = pass->alpha == ALPHA_WEIGHTED;
    size_t last = (size_t)pass->in.channels - 1;
    size_t count = interval_length(samples);
    for (size_t i = 0; i < count; i++) {
        double other = weighted ? sums[i | last] : dense->precise_second ? second[i] : 0;
        strips.sums[i] = precise_finish(sums[i], other, weighted, dense);
    }
    for (size_t i = last; channels_have_alpha(pass->in.channels) && i < count; i += last + 1)
        strips.sums[i] =
            pass->alpha == ALPHA_KEPT ? kept_alpha(pass, lines, samples)[i] : (float)sums[i];
    return strips.sums;
}

static const float *finish_blur(const Sweep *sweep, Lines lines, Interval samples, Strips strips)
{
    const Pass *pass = sweep->pass;
    const Kernels *kernels = sweep->kernels;
    if (!pass->blur.sharpens)
        return strips.sums;
    size_t count = samples.end - samples.begin;
    const uint8_t *original = lines[pass->blur.y.taps / 2] + original_offset(pass);
    kernels->load(original + samples.begin * sample_bytes(pass->in.type), pass->in.type,
                  strips.other, count);
    kernels->sharpen(strips.sums, strips.other, pass->blur.amount, count);
    if (channels_have_alpha(pass->in.channels))
        kernels->copy_alpha(strips.sums, strips.other, pass->in.channels, count);
    return strips.sums;
}

static const float *finish_dense(const Sweep *sweep, Lines lines, Interval samples, Strips strips)
{
    const Pass *pass = sweep->pass;
    const DensePass *dense = &pass->dense;
    const Kernels *kernels = sweep->kernels;
    size_t count = samples.end - samples.begin;
    const float *alpha = pass->alpha == ALPHA_KEPT ? kept_alpha(pass, lines, samples) : strips.sums;
    if (dense->second) {
        FloatSum second = sweep->floats;
        second.weights = dense->second;
        kernels->sum_f32(&second, lines, samples, strips.other);
        kernels->magnitude(strips.sums, strips.other, count);
    }
    kernels->finish_dense(strips.sums, dense, strips.other, count);
    if (channels_have_alpha(pass->in.channels))
        kernels->copy_alpha(strips.other, alpha, pass->in.channels, count);
    return strips.other;
}

static void make_strip(const Sweep *sweep, Lines lines, Interval samples, Strips strips,
                       uint8_t *row)
{
    const Pass *pass = sweep->pass;
    const Kernels *kernels = sweep->kernels;
    size_t count = samples.end - samples.begin;
    uint8_t *out = row + samples.begin * sample_bytes(pass->out.type);
    if (pass->fixed_point) {
        kernels->sum_i16(&sweep->integers, lines, samples, out);
        return;
    }
    if (is_precise(pass)) {
        kernels->store(sum_precisely(sweep, lines, samples, strips), pass->out.type, out, count);
        return;
    }
    kernels->sum_f32(&sweep->floats, lines, samples, strips.sums);
    if (pass->alpha == ALPHA_WEIGHTED)
        kernels->unweigh_colour(strips.sums, pass->in.channels, count);
    const float *result =
        (pass->kind == PASS_BLUR ? finish_blur : finish_dense)(sweep, lines, samples, strips);
    kernels->store(result, pass->out.type, out, count);
}

static size_t strip_samples(const Pass *pass)
{
    size_t block_bytes = BLOCK * wide_pixel_bytes(pass) / (size_t)pass->in.channels;
    size_t blocks = WINDOW_BYTES / (block_bytes * (size_t)pass_neighbourhood(pass).height);
    return size_min(size_max(blocks, 1) * BLOCK, STRIP);
}

static void sum_down(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    uint8_t *scratch = band->scratch;
    Strips strips = {.sums = carve(&scratch, STRIP * sizeof(float))};
    strips.other = carve(&scratch, STRIP * sizeof(float));
    strips.precise = carve(&scratch, precise_bytes(pass));
    Lines lines = bordered_lines(sweep, band, zero_row(sweep), scratch);
    size_t rows = interval_length(band->rows);
    size_t samples = row_samples(&pass->out);
    size_t strip = strip_samples(pass);
    for (size_t x = 0; x < samples; x += strip)
        for (size_t i = 0; i < rows; i++)
            make_strip(sweep, lines + i, (Interval){x, size_min(x + strip, samples)}, strips,
                       ring_row(band->out, band->rows.begin + i));
}

size_t sweeps_of_convolution(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    size_t samples = row_samples(&pass->in);
    Sweep *first = &sweeps[0];
    first->row_bytes = halfway_bytes(pass);
    first->row_cost = samples;
    first->run = widen_rows;
    if (pass->kind == PASS_BLUR) {
        first->row_cost = samples * (size_t)pass->blur.x.taps;
        first->scratch_bytes = padded(bordered_bytes(pass));
        first->table_bytes = taps_bytes(across_footprint(pass));
        first->prepare = prepare_across;
        first->run = blur_across;
    }

    Footprint footprint = down_footprint(pass);
    Sweep *second = &sweeps[1];
    second->row_cost = samples * footprint.width * footprint.height;
    second->least_rows = DOWN_ROWS;
    second->scratch_bytes = 2 * padded(STRIP * sizeof(float)) + padded(precise_bytes(pass)) +
                            bordered_lines_bytes(pass);
    second->table_bytes = padded(taps_bytes(footprint)) + halfway_bytes(pass);
    second->prepare = prepare_down;
    second->window = pass_input_rows;
    second->run = sum_down;
    return 2;
}
