/*
 * A plan: the passes that turn one image into another, as plain data. The comments here and the
 * functions of pixel_math.h define every result to the bit, and each backend must match them.
 *
 * A float sum over taps starts at 0 and takes them in order, one fmaf(weight, value, sum) each,
 * zero weights included. Over FLOAT_RUN taps, each run of FLOAT_RUN is summed like that and the
 * runs are added in order: one long chain would drift by whole units of a 16-bit sample.
 */
#pragma once

#include "core/image.h"

enum {
    FLOAT_RUN = 64,
    RESAMPLE_SHIFT = 22, /* fractional bits of Pillow's weights */
    BLUR_EXTRA_BITS = 6, /* fractional bits kept between the two axes of an 8-bit blur */
    CURVE_SEGMENT_BITS = 10,
    CURVE_FIRST_EXPONENT = -9,
    CURVE_SEGMENTS = 25 << CURVE_SEGMENT_BITS,
};

typedef enum Border {
    BORDER_REPLICATE,
    BORDER_REFLECT,
    BORDER_MIRROR,
    BORDER_WRAP,
    BORDER_ZERO,
} Border;

/* Samples, pixels or rows from `begin` up to but not including `end`. */
typedef struct Interval {
    size_t begin, end;
} Interval;

static inline size_t interval_length(Interval interval)
{
    return interval.end - interval.begin;
}

/* Output (x, y) reads a rectangle from (x + origin_x, y + origin_y) on, through border_index(). */
typedef struct Neighbourhood {
    int width, height;
    int origin_x, origin_y; /* -(width / 2) and -(height / 2), but origin_y is 0 in a slice */
    Border border;
} Neighbourhood;

typedef enum AlphaRule {
    ALPHA_PLAIN,    /* there is none, or it is filtered like any other channel */
    ALPHA_WEIGHTED, /* a colour sample is read as colour * alpha, and ends in unweight() */
    ALPHA_KEPT,     /* colour is filtered as it is, and alpha is copied */
} AlphaRule;

/* A transfer curve, for curve_apply(). */
typedef struct Curve {
    const float *table; /* CURVE_SEGMENTS + 1 values; NULL for no curve */
    float knee, slope;  /* a straight line through 0 up to the knee */
} Curve;

/* Changes the sample type: store_*(depth_convert(sample)). */
typedef struct DepthPass {
    float in_white, out_white;
    Curve curve;
} DepthPass;

/*
 * Changes the channels of a pixel, in this order. Grey is repeated if the output has colour. A new
 * alpha is `white`. An alpha that is removed goes through flatten_*() if the pass `flattens`.
 * Colour that becomes grey goes through luma_*().
 */
typedef struct ChannelsPass {
    bool flattens;
    float white;
    float background[3]; /* in sample units; all equal if input and output are grey */
} ChannelsPass;

/*
 * Copies pixels: crops, pads, flips, turns and nearest-neighbour resizes. Output (x, y) is input
 * (for_x[x], for_y[y]), or input (for_y[y], for_x[x]) if transposed, or `fill` if either is -1.
 * A table has -1 only at its ends, and between them it either never falls or never rises.
 */
typedef struct RemapPass {
    int32_t *for_x, *for_y;
    Interval shown_x, shown_y; /* shown_entries() of each */
    bool transposed;
    uint8_t fill[16]; /* one pixel */
} RemapPass;

/* The entries of a table that are not -1. */
static inline Interval shown_entries(const int32_t *table, size_t count)
{
    Interval interval = {0, count};
    while (interval.begin < interval.end && table[interval.begin] < 0)
        interval.begin++;
    while (interval.begin < interval.end && table[interval.end - 1] < 0)
        interval.end--;
    return interval;
}

/*
 * Output i takes inputs first[i] to first[i] + taps - 1, all inside the image, with the weights
 * from i * taps on. `first` never decreases. An axis that keeps its size has one tap of weight 1.
 */
typedef struct ResampleAxis {
    size_t taps;
    int32_t *first;
    int32_t *fixed; /* in a fixed-point pass; magnitudes are under 2^23 */
    float *real;    /* otherwise */
} ResampleAxis;

static inline void resample_axis_skip(ResampleAxis *axis, size_t outputs)
{
    axis->first += outputs;
    if (axis->fixed)
        axis->fixed += outputs * axis->taps;
    else
        axis->real += outputs * axis->taps;
}

/*
 * Resizes along x, then y. Fixed point: each axis ends in resample_round(). Float: the sums along
 * x stay as they are, and those along y end in store_*().
 */
typedef struct ResamplePass {
    ResampleAxis x, y;
    bool y_first; /* in fixed point only, for an image that is turned afterwards */
} ResamplePass;

/* One output of OpenCV's bilinear resize along one axis. Neither index ever decreases. */
typedef struct LerpTap {
    int32_t index[2];
    int32_t weight[2];
} LerpTap;

/* OpenCV's 8-bit bilinear resize: lerp_rows() of the plain integer sums along x. */
typedef struct LerpPass {
    LerpTap *x, *y;
} LerpPass;

/* Output i takes the inputs from i + origin on, through border_index(). */
typedef struct BlurAxis {
    int taps;
    int origin;     /* -(taps / 2), but 0 along y in a slice */
    int shift;      /* 14 to 17 */
    int16_t *fixed; /* in a fixed-point pass; none is negative, and they add up to 1 << shift */
    float *real;    /* otherwise */
} BlurAxis;

/*
 * A separable convolution along x, then y. Fixed point: x ends in blur_round_x(), y in
 * blur_round_y(). Float: as for ResamplePass. One that sharpens is float; each colour ends in
 * sharpen() before it is stored, and alpha is copied. The pixel that it sharpens lies under tap
 * taps / 2.
 */
typedef struct BlurPass {
    BlurAxis x, y;
    Border border;
    bool sharpens;
    float amount;
} BlurPass;

/*
 * Any other convolution. Output (x, y) takes the inputs from (x + origin_x, y + origin_y) on,
 * through border_index(). Fixed point: the sum ends in dense_round(). Float: each row of the kernel
 * is one chain of fmaf() from 0, however long, and the rows are added in order to a total that
 * starts at 0. Colour then goes through unweight() if it was weighted, or magnitude() if there are
 * two kernels, and ends in dense_finish(). A kept alpha is that under (width / 2, height / 2).
 */
typedef struct DensePass {
    int width, height;
    int origin_x, origin_y;
    Border border;
    bool absolute;
    int16_t *fixed; /* in a fixed-point pass; no sum overflows 32 bits */
    int32_t offset;
    int shift;
    float *real;   /* otherwise */
    float *second; /* NULL, or a second kernel; never with ALPHA_WEIGHTED */
    float gain, bias;
} DensePass;

/* Switches on this have no default, so a kind that one of them lacks does not compile. */
typedef enum PassKind {
    PASS_DEPTH,
    PASS_CHANNELS,
    PASS_REMAP,
    PASS_RESAMPLE,
    PASS_LERP,
    PASS_BLUR,
    PASS_DENSE,
} PassKind;

typedef struct Pass {
    PassKind kind;
    const char *name; /* static; for timings */
    Shape in, out;
    bool fixed_point; /* implies 8 bits and ALPHA_PLAIN */
    AlphaRule alpha;
    union {
        DepthPass depth;
        ChannelsPass channels;
        RemapPass remap;
        ResamplePass resample;
        LerpPass lerp;
        BlurPass blur;
        DensePass dense;
    };
} Pass;

typedef struct Plan {
    uint64_t id; /* never used again in this process, unlike its address */
    Shape in, out;
    size_t pass_count; /* 0 if the output is the input */
    Pass *passes;
} Plan;
