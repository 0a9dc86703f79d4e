/* The user's kernels: as a blur, as a row and a column, or whole, in the cheapest safe form. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "plan/convolution.h"

/* Under this many weights, one dense pass is as fast as two separable ones. */
#define SEPARABLE_MIN_AREA 26
/* The same where those must be in float. */
#define OUTER_PRODUCT_MIN_AREA 226

/* A kernel scaled by a power of two until its largest weight is near 1, which loses nothing. */
typedef struct ScaledKernel {
    const Kernel *kernel;
    double *weights;
    size_t count;
    double sum, magnitudes;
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
    *scaled = (ScaledKernel){kernel, weights, count, sum, magnitudes, gain, smooths};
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
    if (!quantise_weights(scaled->weights, scaled->count, ldexp(scaled->gain, shift), fixed))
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

/* What the weights are divided by. The divisor is for colour alone: alpha is always averaged. */
static double norm_of(const ScaledKernel *scaled)
{
    return scaled->smooths ? scaled->sum : 1;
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
    double norm = norm_of(scaled);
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

static bool sums_exactly(const Builder *builder, const ScaledKernel *scaled)
{
    const double *weights = scaled->kernel->weights;
    double magnitudes = 0;
    bool whole = builder->shape.type != SAMPLE_F32 && !scaled->smooths;
    for (size_t i = 0; i < scaled->count; i++) {
        magnitudes += fabs(weights[i]);
        whole = whole && weights[i] == nearbyint(weights[i]);
    }
    return whole && magnitudes * builder->white <= 1 / FLT_EPSILON * 2;
}

/* Whether rounding in float could move a result by as much as quantised weights may. */
static bool cancels_too_far(const Builder *builder, const ScaledKernel *scaled, bool is_exact)
{
    const PlanRequest *request = builder->request;
    double largest = scaled->magnitudes * fabs(scaled->gain) *
                     fmaxf(sample_white(request->stored.type), sample_white(request->out_type));
    double roundings = is_exact ? 1 : scaled->kernel->width + scaled->kernel->height;
    return sqrt(roundings) * largest * FLT_EPSILON / 2 > QUANTISING_ALLOWANCE;
}

static bool fill_precise_dense(Builder *builder, const ScaledKernel *scaled, DensePass *dense)
{
    const Kernel *kernel = scaled->kernel;
    size_t width = (size_t)kernel->width;
    if (kernel->with_transpose &&
        !(dense->precise_second = builder_table(builder, scaled->count, sizeof(double))))
        return false;
    double norm = norm_of(scaled);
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

/*
 * The power of two to which a large kernel's weights may be rounded, if its sums are then exact;
 * else 0. Those that come out too large do so by half a step for each weight at most. A weighted
 * colour is divided by alpha, which shows from half a unit on.
 */
static double exact_scale(const Pass *pass, const ScaledKernel *scaled)
{
    if (scaled->count < FOURIER_MIN_AREA || pass->in.type == SAMPLE_F32 ||
        scaled->kernel->with_transpose)
        return 0;
    double norm = norm_of(scaled);
    double gain = fmax(fabs(scaled->gain * norm), scaled->smooths);
    double steps = (double)scaled->count * (pass->alpha == ALPHA_WEIGHTED ? 2 : 0.5);
    double least = steps * dense_largest_input(pass) * gain / QUANTISING_ALLOWANCE;
    double scale = ldexp(2, ilogb(fmin(fmax(least, 1), DBL_MAX)));
    double largest_sum =
        (scaled->magnitudes / norm * scale + (double)scaled->count) * dense_largest_input(pass);
    return largest_sum < 1 / DBL_EPSILON ? scale : 0;
}

static void round_precise_weights(DensePass *dense, size_t count)
{
    RunningRound round = {0};
    for (size_t i = 0; i < count; i++)
        dense->precise[i] =
            round_next(&round, dense->precise[i] * dense->whole_scale) / dense->whole_scale;
}

static Pass *begin_dense(Builder *builder, const ScaledKernel *scaled)
{
    const Kernel *kernel = scaled->kernel;
    Pass *pass = begin_convolution(builder, PASS_DENSE, "kernel");
    if (!pass)
        return NULL;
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
    return pass;
}

static bool add_float_dense(Builder *builder, const ScaledKernel *scaled)
{
    Pass *pass = begin_dense(builder, scaled);
    return pass && fill_float_dense(builder, scaled, &pass->dense);
}

static bool add_dense(Builder *builder, const ScaledKernel *scaled)
{
    const Kernel *kernel = scaled->kernel;
    int16_t *fixed = builder_table(builder, scaled->count, sizeof *fixed);
    Pass *pass = fixed ? begin_dense(builder, scaled) : NULL;
    if (!pass)
        return false;
    pass->fixed_point = pass->in.type == SAMPLE_U8 && !channels_have_alpha(pass->in.channels) &&
                        !kernel->with_transpose && quantise_dense(scaled, fixed, &pass->dense);
    if (pass->fixed_point)
        return true;
    pass->dense.whole_scale = exact_scale(pass, scaled);
    if (pass->dense.whole_scale == 0 &&
        !cancels_too_far(builder, scaled, sums_exactly(builder, scaled)))
        return fill_float_dense(builder, scaled, &pass->dense);
    if (!fill_precise_dense(builder, scaled, &pass->dense))
        return false;
    if (pass->dense.whole_scale > 0)
        round_precise_weights(&pass->dense, scaled->count);
    return true;
}

/* The nearest outer product by least squares, from the heaviest column on. Gives how far it is. */
static double factorise(const ScaledKernel *scaled, double *across, double *down)
{
    size_t width = (size_t)scaled->kernel->width;
    const double *weights = scaled->weights;
    size_t peak = 0;
    for (size_t i = 0; i < scaled->count; i++)
        peak = fabs(weights[i]) > fabs(weights[peak]) ? i : peak;
    memset(across, 0, MAX_KERNEL_SIDE * sizeof *across);
    memset(down, 0, MAX_KERNEL_SIDE * sizeof *down);
    for (size_t i = 0; i < scaled->count; i++)
        across[i % width] += weights[i] * weights[i - i % width + peak % width];
    double squares = 0;
    for (size_t x = 0; x < width; x++)
        squares += across[x] * across[x];
    for (size_t i = 0; i < scaled->count; i++)
        down[i / width] += weights[i] * across[i % width] / squares;
    double residue = 0;
    for (size_t i = 0; i < scaled->count; i++)
        residue += fabs(weights[i] - across[i % width] * down[i / width]);
    return residue;
}

static bool is_outer_product(const Builder *builder, const ScaledKernel *scaled, double *across,
                             double *down)
{
    const Kernel *kernel = scaled->kernel;
    if (scaled->count < OUTER_PRODUCT_MIN_AREA || kernel->width == 1 || kernel->height == 1 ||
        kernel->with_transpose || scaled->magnitudes == 0 ||
        cancels_too_far(builder, scaled, false))
        return false;
    bool is_coarse =
        builder->shape.type == SAMPLE_U8 && !channels_have_alpha(builder->shape.channels);
    double gain = fmax(fabs(scaled->gain), 1 / scaled->magnitudes);
    return factorise(scaled, across, down) * gain * (is_coarse ? UINT8_MAX : UINT16_MAX) <
           QUANTISING_ALLOWANCE / 2;
}

static ScaledKernel factor_of(const ScaledKernel *whole, const Kernel *kernel)
{
    ScaledKernel factor = {kernel, kernel->weights, (size_t)kernel->width * (size_t)kernel->height,
                           .smooths = whole->smooths};
    for (size_t i = 0; i < factor.count; i++) {
        factor.sum += factor.weights[i];
        factor.magnitudes += fabs(factor.weights[i]);
    }
    return factor;
}

/* A row and then a column, in float, as what lies between them may be negative. */
static bool add_outer_product(Builder *builder, const ScaledKernel *scaled, double *across,
                              double *down)
{
    Kernel row = {.width = scaled->kernel->width, .height = 1, .weights = across};
    Kernel column = *scaled->kernel;
    column.width = 1;
    column.weights = down;
    ScaledKernel first = factor_of(scaled, &row);
    ScaledKernel second = factor_of(scaled, &column);
    first.gain = 1 / first.magnitudes;
    second.gain = scaled->gain * first.magnitudes;
    SampleType type = builder->shape.type;
    return change_sample_type(builder, SAMPLE_F32) && add_float_dense(builder, &first) &&
           add_float_dense(builder, &second) && change_sample_type(builder, type);
}

bool add_kernel(Builder *builder, const Kernel *kernel)
{
    ScaledKernel scaled;
    if (!settle_view(builder) || !enter_working_depth(builder) ||
        !scale_kernel(builder, kernel, &scaled))
        return false;
    double columns[MAX_KERNEL_SIDE] = {0};
    double rows[MAX_KERNEL_SIDE] = {0};
    if (separate(&scaled, columns, rows))
        return add_blur(builder, "separable kernel", (Profile){columns, kernel->width},
                        (Profile){rows, kernel->height}, NULL);
    if (is_outer_product(builder, &scaled, columns, rows))
        return add_outer_product(builder, &scaled, columns, rows);
    return add_dense(builder, &scaled);
}
