/* How the reference reads and writes samples. Private to this folder. */
#pragma once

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
static inline float get(const Image *image, int x, int y, int channel)
{
    if (x < 0 || y < 0)
        return 0;
    return sample_at(image_row(image, (size_t)y), image->shape.type,
                     (size_t)x * (size_t)image->shape.channels + (size_t)channel);
}

static inline void put(const Image *image, SamplePlace at, float value)
{
    store_at(image_row(image, (size_t)at.y), image->shape.type,
             (size_t)at.x * (size_t)image->shape.channels + (size_t)at.channel, value);
}

static inline void fill(const Image *out, SampleRule *rule, const Operands *operands)
{
    for (int y = 0; y < (int)out->shape.height; y++)
        for (int x = 0; x < (int)out->shape.width; x++)
            for (int channel = 0; channel < out->shape.channels; channel++)
                put(out, (SamplePlace){x, y, channel},
                    rule(operands, (SamplePlace){x, y, channel}));
}

static inline bool is_alpha(const Shape *shape, int channel)
{
    return channels_have_alpha(shape->channels) && channel == shape->channels - 1;
}

static inline SamplePlace alpha_of(const Pass *pass, SamplePlace at)
{
    return (SamplePlace){at.x, at.y, pass->in.channels - 1};
}

static inline bool is_weighted(const Pass *pass, int channel)
{
    return pass->alpha == ALPHA_WEIGHTED && !is_alpha(&pass->in, channel);
}

/* Where a tap of the output sample `at` lies in the input. */
static inline SamplePlace neighbour(const Pass *pass, Neighbourhood around, SamplePlace at,
                                    int column, int row)
{
    return (SamplePlace){
        border_index(at.x + around.origin_x + column, (int)pass->in.width, around.border),
        border_index(at.y + around.origin_y + row, (int)pass->in.height, around.border),
        at.channel};
}

/* A sample as a filter reads it. Only the pass's own input is weighted: `half` already is. */
static inline float get_filtered(const Operands *operands, const Image *image, int x, int y,
                                 int channel)
{
    float value = get(image, x, y, channel);
    if (image == operands->in && is_weighted(operands->pass, channel))
        return value * get(image, x, y, image->shape.channels - 1);
    return value;
}

/* box.c */
bool reference_box(const Pass *pass, const Image *in, const Image *out, Error *error);

/* nonlinear.c */
SampleRule median_sample, disk_sample, row_extreme_sample, column_extreme_sample, bilateral_sample;
SampleRule tone_sample;
void reference_rotate(const Pass *pass, const Image *in, const Image *out);
void reference_overlay(const Pass *pass, const Image *in, const Image *out);
void reference_measure(const Pass *pass, const Image *in, const Image *out);
