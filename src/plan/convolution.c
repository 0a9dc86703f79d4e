#include "plan/convolution.h"

#include <float.h>

/* Under this side, a box is faster as a blur than by running sums. */
#define RUNNING_MIN_SIDE 64

bool quantise_weights(const double *weights, size_t count, double scale, int16_t *fixed)
{
    RunningRound round = {0};
    for (size_t i = 0; i < count; i++) {
        double step = round_next(&round, weights[i] * scale);
        if (!(fabs(step) <= INT16_MAX))
            return false;
        fixed[i] = (int16_t)step;
    }
    return true;
}

double worst_error(const double *weights, size_t count, double scale, const int16_t *fixed,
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
    while (!quantise_weights(profile.weights, count, ldexp(1 / sum, axis->shift), axis->fixed))
        axis->shift--;
    *error +=
        worst_error(profile.weights, count, ldexp(1 / sum, axis->shift), axis->fixed, axis->shift);
    return true;
}

Pass *begin_convolution(Builder *builder, PassKind kind, const char *name)
{
    if (!settle_view(builder) || !enter_working_depth(builder))
        return NULL;
    Pass *pass = builder_append(builder, kind, name, &builder->shape);
    if (pass)
        pass->alpha = builder_smoothing_rule(builder);
    return pass;
}

bool add_blur(Builder *builder, const char *name, Profile x, Profile y, const double *amount)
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
