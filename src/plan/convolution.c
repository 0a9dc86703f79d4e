/* Blurs and kernels, in fixed point wherever that provably stays within one unit. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "plan/builder.h"

/* What quantised weights may cost a result, in units, beside the half that rounding it costs. */
#define QUANTISING_ALLOWANCE 0.45
/* Under this many weights, one dense pass is as fast as two separable ones. */
#define SEPARABLE_MIN_AREA 26
/* Under this side, a box is faster as a blur than by running sums. */
#define RUNNING_MIN_SIDE 64

/* Rounds the running sum rather than each weight, so that no error adds up. */
static bool quantise(const double *weights, size_t count, double scale, int16_t *fixed)
{
    double sum = 0;
    double done = 0;
    for (size_t i = 0; i < count; i++) {
        sum += weights[i] * scale;
        double step = weights[i] == 0 ? 0 : nearbyint(sum) - done;
        if (!(fabs(step) <= INT16_MAX))
            return false;
        fixed[i] = (int16_t)step;
        done += step;
    }
    return true;
}

/* The most by which a sum over 8-bit samples can differ from the exact one. */
static double worst_error(const double *weights, size_t count, double scale, const int16_t *fixed,
                          int shift)
{
    double over = 0;
    double under = 0;
    for (size_t i = 0; i < count; i++) {
        double error = fixed[i] - weights[i] * scale;
        *(error > 0 ? &over : &under) += fabs(error);
    }
    return ldexp(255 * fmax(over, under), -shift);
}

/* The weights of one axis, none negative. Their sum need not be 1. */
typedef struct Profile {
    const double *weights;
    int count;
} Profile;

static bool fill_blur_axis(Builder *builder, Profile profile, BlurAxis *axis, double *error)
{
    size_t count = (size_t)profile.count;
    *axis = (BlurAxis){.taps = profile.count, .origin = -(profile.count / 2), .shift = 17};
    axis->fixed = builder_table(builder, count, sizeof *axis->fixed);
    axis->real = builder_table(builder, count, sizeof *axis->real);
    if (!axis->fixed || !axis->real)
        return false;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += profile.weights[i];
    for (size_t i = 0; i < count; i++)
        axis->real[i] = (float)(profile.weights[i] / sum);
    while (!quantise(profile.weights, count, ldexp(1 / sum, axis->shift), axis->fixed))
        axis->shift--;
    *error +=
        worst_error(profile.weights, count, ldexp(1 / sum, axis->shift), axis->fixed, axis->shift);
    return true;
}

static Pass *begin_convolution(Builder *builder, PassKind kind, const char *name)
{
    if (!settle_view(builder) || !enter_working_depth(builder))
        return NULL;
    Pass *pass = builder_append(builder, kind, name, &builder->shape);
    if (pass)
        pass->alpha = builder_smoothing_rule(builder);
    return pass;
}

/* With an `amount`, it sharpens. */
static bool add_blur(Builder *builder, const char *name, Profile x, Profile y, const double *amount)
{
    Pass *pass = begin_convolution(builder, PASS_BLUR, name);
    if (!pass)
        return false;
    BlurPass *blur = &pass->blur;
    double error = 0;
    if (!fill_blur_axis(builder, x, &blur->x, &error) ||
        !fill_blur_axis(builder, y, &blur->y, &error))
        return false;
    blur->border = builder->recipe->border;
    blur->sharpens = amount;
    blur->amount = amount ? (float)fmax(fmin(*amount, FLT_MAX), -FLT_MAX) : 0;
    pass->fixed_point = pass->in.type == SAMPLE_U8 && pass->alpha == ALPHA_PLAIN && !amount &&
                        error <= QUANTISING_ALLOWANCE;
    if (pass->fixed_point)
        blur->x.real = blur->y.real = NULL;
    else
        blur->x.fixed = blur->y.fixed = NULL;
    if (amount && pass->alpha == ALPHA_PLAIN && channels_have_alpha(pass->in.channels))
        pass->alpha = ALPHA_KEPT;
    return true;
}

static bool add_bell(Builder *builder, const char *name, double sigma, const double *amount)
{
    int radius = (int)(4 * sigma + 0.5);
    if (radius == 0)
        return true;
    Profile bell = {.count = 2 * radius + 1};
    double *weights = builder_table(builder, (size_t)bell.count, sizeof *weights);
    for (int i = -radius; weights && i <= radius; i++)
        weights[i + radius] = exp(-0.5 * i * i / (sigma * sigma));
    bell.weights = weights;
    return weights && add_blur(builder, name, bell, bell, amount);
}

bool add_gaussian(Builder *builder, double sigma)
{
    return add_bell(builder, "gaussian", sigma, NULL);
}

bool add_sharpen(Builder *builder, double sigma, double amount)
{
    return amount == 0 || add_bell(builder, "sharpen", sigma, &amount);
}

bool add_box(Builder *builder, int side)
{
    if (side == 1)
        return true;
    if (!settle_view(builder) || !enter_working_depth(builder))
        return false;
    if (side >= RUNNING_MIN_SIDE && builder->shape.type != SAMPLE_F32) {
        Pass *pass = begin_convolution(builder, PASS_BOX, "box");
        if (!pass)
            return false;
        pass->box.around =
            (Neighbourhood){side, side, -(side / 2), -(side / 2), builder->recipe->border};
        pass->fixed_point = pass->in.type == SAMPLE_U8 && pass->alpha == ALPHA_PLAIN;
        return true;
    }
    double *ones = builder_table(builder, (size_t)side, sizeof *ones);
    for (int i = 0; ones && i < side; i++)
        ones[i] = 1;
    return ones && add_blur(builder, "box", (Profile){ones, side}, (Profile){ones, side}, NULL);
}

/* A kernel scaled by a power of two until its largest weight is near 1, which loses nothing. */
typedef struct ScaledKernel {
    const Kernel *kernel;
    double *weights;
    size_t count;
    double sum;
    double gain; /* what the sum over these weights is multiplied by */
    bool smooths;
} ScaledKernel;

static bool scale_kernel(Builder *builder, const Kernel *kernel, ScaledKernel *scaled)
{
    size_t count = (size_t)kernel->width * (size_t)kernel->height;
    double *weights = builder_table(builder, count, sizeof *weights);
    if (!weights)
        return false;
    double peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = fmax(peak, fabs(kernel->weights[i]));
    int exponent = peak > 0 ? ilogb(peak) : 0;
    double sum = 0;
    double magnitudes = 0;
    bool negative = false;
    for (size_t i = 0; i < count; i++) {
        weights[i] = ldexp(kernel->weights[i], -exponent);
        sum += weights[i];
        magnitudes += fabs(weights[i]);
        negative = negative || weights[i] < 0;
    }
    double gain = kernel->divisor != 0       ? ldexp(1 / kernel->divisor, exponent)
                  : sum > 0.001 * magnitudes ? 1 / sum
                                             : ldexp(1, exponent);
    bool smooths = !negative && sum > 0 && !kernel->with_transpose;
    *scaled = (ScaledKernel){kernel, weights, count, sum, gain, smooths};
    return true;
}

/* A smoothing kernel is separable if it is the product of its column sums and its row sums. */
static bool separate(const ScaledKernel *scaled, double *columns, double *rows)
{
    size_t width = (size_t)scaled->kernel->width;
    if (!scaled->smooths || scaled->count < SEPARABLE_MIN_AREA || scaled->kernel->bias != 0 ||
        !(fabs(scaled->gain * scaled->sum - 1) < 1e-7))
        return false;
    for (size_t i = 0; i < scaled->count; i++) {
        columns[i % width] += scaled->weights[i];
        rows[i / width] += scaled->weights[i];
    }
    double residue = 0;
    for (size_t i = 0; i < scaled->count; i++)
        residue += fabs(scaled->weights[i] - columns[i % width] * rows[i / width] / scaled->sum);
    return residue < 2e-6 * scaled->sum;
}

static bool fits_fixed_point(const ScaledKernel *scaled, double bias, int shift, int16_t *fixed)
{
    if (!quantise(scaled->weights, scaled->count, ldexp(scaled->gain, shift), fixed))
        return false;
    double largest = ldexp(fabs(bias) + 1, shift);
    for (size_t i = 0; i < scaled->count; i++)
        largest += 255.0 * abs(fixed[i]);
    return largest < INT32_MAX;
}

static bool all_even(const int16_t *fixed, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fixed[i] % 2)
            return false;
    return true;
}

static bool quantise_dense(const ScaledKernel *scaled, int16_t *fixed, DensePass *dense)
{
    double bias = scaled->kernel->bias;
    int shift = 22;
    while (shift >= 8 && !fits_fixed_point(scaled, bias, shift, fixed))
        shift--;
    if (shift < 8 || worst_error(scaled->weights, scaled->count, ldexp(scaled->gain, shift), fixed,
                                 shift) > QUANTISING_ALLOWANCE)
        return false;
    dense->offset = (int32_t)lrint(ldexp(bias + 0.5, shift));
    /* The same results from smaller weights, which faster instructions can take. */
    for (; shift > 0 && all_even(fixed, scaled->count); shift--) {
        for (size_t i = 0; i < scaled->count; i++)
            fixed[i] /= 2;
        dense->offset >>= 1;
    }
    dense->fixed = fixed;
    dense->shift = shift;
    return true;
}

static bool fill_float_dense(Builder *builder, const ScaledKernel *scaled, DensePass *dense)
{
    const Kernel *kernel = scaled->kernel;
    size_t width = (size_t)kernel->width;
    dense->real = builder_table(builder, scaled->count, sizeof(float));
    if (kernel->with_transpose)
        dense->second = builder_table(builder, scaled->count, sizeof(float));
    if (!dense->real || (kernel->with_transpose && !dense->second))
        return false;
    /* The divisor is for colour alone: alpha is always averaged. */
    double norm = scaled->smooths ? scaled->sum : 1;
    for (size_t i = 0; i < scaled->count; i++) {
        dense->real[i] = (float)(scaled->weights[i] / norm);
        if (dense->second)
            dense->second[i % width * width + i / width] = dense->real[i];
    }
    double unit = (float)builder_unit(builder);
    dense->gain = (float)fmax(fmin(scaled->gain * norm, FLT_MAX), -FLT_MAX);
    dense->bias = (float)fmax(fmin(kernel->bias * unit, FLT_MAX), -FLT_MAX);
    return true;
}

/* Whether rounding in float could move a result by as much as quantised weights may. */
static bool cancels_too_far(const Builder *builder, const ScaledKernel *scaled)
{
    const Kernel *kernel = scaled->kernel;
    const PlanRequest *request = builder->request;
    double magnitudes = 0;
    bool whole = builder->shape.type != SAMPLE_F32 && !scaled->smooths;
    for (size_t i = 0; i < scaled->count; i++) {
        magnitudes += fabs(kernel->weights[i]);
        whole = whole && kernel->weights[i] == nearbyint(kernel->weights[i]);
    }
    bool sums_exactly = whole && magnitudes * builder->white <= 1 / FLT_EPSILON * 2;
    double largest = 0;
    for (size_t i = 0; i < scaled->count; i++)
        largest += fabs(scaled->weights[i] * scaled->gain);
    largest *= fmaxf(sample_white(request->stored.type), sample_white(request->out_type));
    double roundings = sums_exactly ? 1 : kernel->width + kernel->height;
    return sqrt(roundings) * largest * FLT_EPSILON / 2 > QUANTISING_ALLOWANCE;
}

static bool fill_precise_dense(Builder *builder, const ScaledKernel *scaled, DensePass *dense)
{
    const Kernel *kernel = scaled->kernel;
    size_t width = (size_t)kernel->width;
    if (kernel->with_transpose &&
        !(dense->precise_second = builder_table(builder, scaled->count, sizeof(double))))
        return false;
    double norm = scaled->smooths ? scaled->sum : 1;
    dense->precise = scaled->weights;
    for (size_t i = 0; i < scaled->count; i++) {
        dense->precise[i] /= norm;
        if (dense->precise_second)
            dense->precise_second[i % width * width + i / width] = dense->precise[i];
    }
    dense->precise_gain = scaled->gain * norm;
    dense->precise_bias = kernel->bias * builder_unit(builder);
    return true;
}

static bool add_dense(Builder *builder, const ScaledKernel *scaled)
{
    const Kernel *kernel = scaled->kernel;
    int16_t *fixed = builder_table(builder, scaled->count, sizeof *fixed);
    Pass *pass = fixed ? begin_convolution(builder, PASS_DENSE, "kernel") : NULL;
    if (!pass)
        return false;
    if (!scaled->smooths && channels_have_alpha(pass->in.channels))
        pass->alpha = ALPHA_KEPT;
    pass->dense = (DensePass){
        .width = kernel->width,
        .height = kernel->height,
        .origin_x = -(kernel->width / 2),
        .origin_y = -(kernel->height / 2),
        .border = builder->recipe->border,
        .absolute = kernel->absolute,
    };
    pass->fixed_point = pass->in.type == SAMPLE_U8 && !channels_have_alpha(pass->in.channels) &&
                        !kernel->with_transpose && quantise_dense(scaled, fixed, &pass->dense);
    if (pass->fixed_point)
        return true;
    return (cancels_too_far(builder, scaled) ? fill_precise_dense
                                             : fill_float_dense)(builder, scaled, &pass->dense);
}

bool add_kernel(Builder *builder, const Kernel *kernel)
{
    ScaledKernel scaled;
    if (!scale_kernel(builder, kernel, &scaled))
        return false;
    double columns[MAX_KERNEL_SIDE] = {0};
    double rows[MAX_KERNEL_SIDE] = {0};
    if (separate(&scaled, columns, rows))
        return add_blur(builder, "separable kernel", (Profile){columns, kernel->width},
                        (Profile){rows, kernel->height}, NULL);
    return add_dense(builder, &scaled);
}
