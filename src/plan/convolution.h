/* What blurs and kernels share. Both are in fixed point wherever that provably stays within one
 * unit. */
#pragma once

#include <math.h>

#include "plan/builder.h"

/* What quantised weights may cost a result, in units, beside the half that rounding it costs. */
#define QUANTISING_ALLOWANCE 0.45

/* Rounds the running sum rather than each weight, so that no error adds up. */
typedef struct RunningRound {
    double sum, done;
} RunningRound;

static inline double round_next(RunningRound *round, double weight)
{
    round->sum += weight;
    double step = weight == 0 ? 0 : nearbyint(round->sum) - round->done;
    round->done += step;
    return step;
}

/* False if a weight does not fit. */
bool quantise_weights(const double *weights, size_t count, double scale, int16_t *fixed);
/* The most by which a sum over 8-bit samples can differ from the exact one. */
double worst_error(const double *weights, size_t count, double scale, const int16_t *fixed,
                   int shift);

Pass *begin_convolution(Builder *builder, PassKind kind, const char *name);

/* The weights of one axis, none negative. Their sum need not be 1. */
typedef struct Profile {
    const double *weights;
    int count;
} Profile;

/* With an `amount`, it sharpens. */
bool add_blur(Builder *builder, const char *name, Profile x, Profile y, const double *amount);
