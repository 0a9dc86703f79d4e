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
    BILATERAL_DISTANCES = 3 * 255 + 1,
    ROTATE_PHASE_BITS = 10,
    ROTATE_SHIFT = 14, /* fractional bits of a rotation's weights */
    ROTATE_MAX_TAPS = 4,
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
 * The mean of a square of 8- or 16-bit samples: box_mean() of their exact sum and box_area(). With
 * ALPHA_WEIGHTED a colour is box_mean() of the sums of colour * alpha and of alpha. A pass is
 * `fixed_point` if it has 8 bits and ALPHA_PLAIN: its sums fit 32 unsigned bits, and the others 56.
 */
typedef struct BoxPass {
    Neighbourhood around;
} BoxPass;

/*
 * Any other convolution. Output (x, y) takes the inputs from (x + origin_x, y + origin_y) on,
 * through border_index(). Fixed point: the sum ends in dense_round(). Float: each row of the kernel
 * is one chain of fmaf() from 0, however long, and the rows are added in order to a total that
 * starts at 0. Colour then goes through unweight() if it was weighted, or magnitude() if there are
 * two kernels, and ends in dense_finish(). A kept alpha is that under (width / 2, height / 2).
 *
 * A kernel whose terms cancel too far for float is `precise`. Its sums are doubles: one chain of
 * fma() from 0 over all taps, row by row, with a weighted colour read as (double)colour * alpha.
 * Colour ends in precise_finish(), and an alpha that is summed is cast to float.
 *
 * So is a large kernel on integer samples. Its weights are rounded to multiples of a power of two,
 * which makes every sum exact, in any order and by any method.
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
    double *precise, *precise_second; /* NULL, or used in place of `real` and `second` */
    double precise_gain, precise_bias;
    double whole_scale; /* if the sums are exact, this makes the precise weights whole; else 0 */
} DensePass;

/*
 * The middle sample of a square of odd side, in the order of sample_key(), for each channel by
 * itself. A float ends in store_f32(), and a border of zeros is +0.
 */
typedef struct MedianPass {
    Neighbourhood around;
} MedianPass;

/* As MedianPass, but the least or greatest sample of a rectangle of odd sides, or of a disk. */
typedef struct MorphologyPass {
    Neighbourhood around;
    bool dilates;
    bool disk; /* of radius width / 2, whose rows disk_reach() gives */
} MorphologyPass;

/*
 * An average in float over a disk of radius width / 2, whose rows disk_reach() gives. The taps are
 * taken row by row, from left to right. For each, with `centre` under (width / 2, height / 2):
 *
 *     distance = the sum, in the order of the colours, of fabsf(colour - centre's colour)
 *     weight = space[tap] * range_weight(distance, range_scale), then * alpha if ALPHA_WEIGHTED
 *     if !(weight > 0), both it and the tap's colours count as 0
 *     total += weight, and for each colour sum = fmaf(weight, colour, sum); all start at 0
 *
 * A colour ends as sum / total if total > 0, else as the centre's. Alpha is the centre's. All of
 * them go through store_*().
 */
typedef struct BilateralPass {
    Neighbourhood around;
    float *space; /* width * height, symmetric about both axes */
    float range_scale;
    float *range; /* for 8 bits, range_weight() of the first BILATERAL_DISTANCES; else NULL */
} BilateralPass;

/* An input position for each output (x, y): origin + x * per_x + y * per_y, in 2^-32 pixels. */
typedef struct RotateAxis {
    int64_t origin, per_x, per_y;
} RotateAxis;

/*
 * Rotates by at most 45 degrees either way, so y.per_y is positive. An output reads taps * taps
 * inputs from rotate_first() of its two positions on. An input outside the image is the nearest
 * one inside if the pass `clamps`. Otherwise it is `fill`, and so is, bit for bit, an output all
 * of whose inputs are outside.
 *
 * With one tap the pixel is copied. Fixed point: each axis has the weights of its rotate_phase(),
 * a row ends in rotate_round_x(), and the sum of rows in rotate_round_y(). Float: the weights are
 * rotate_weights(), and the sums are those of a ResamplePass.
 */
typedef struct RotatePass {
    RotateAxis x, y;
    int taps;         /* 1, 2 or 4 */
    uint8_t fill[16]; /* one pixel */
    bool clamps;
    int16_t *fixed; /* ROTATE_MAX_TAPS for each phase, which add up to 1 << ROTATE_SHIFT */
} RotatePass;

/* For tone_apply(). */
typedef struct ToneMap {
    bool thresholds;
    float black, range, exponent, white;
} ToneMap;

/* A sample, less `black` and within `range`, times a slope, and rounded. None has a range of 0. */
typedef struct ToneLine {
    uint16_t black, range;
    uint16_t whole;
    uint32_t fraction; /* of which 8-bit samples need only the upper half */
} ToneLine;

/*
 * Changes each colour sample by itself, and copies alpha. An integer is looked up in `levels`. A
 * float goes through each of `maps` in turn. Every float ends in store_f32().
 */
typedef struct TonePass {
    uint16_t *levels; /* 256 for 8 bits and 65536 for 16; NULL for float */
    ToneMap *maps;
    size_t map_count;
    /* What the table amounts to, if it is that simple. */
    bool only_inverts;
    uint16_t least_white; /* of a threshold; else 0 */
    ToneLine line;
} TonePass;

/*
 * Lays `pixels` over a rectangle that lies inside the image, and may be empty in a slice. They are
 * packed, and have the image's sample type and colours, and alpha. A pixel that lies under none,
 * or under one whose alpha is not above 0, is copied bit for bit. Otherwise, an image without alpha
 * is the background of flatten_*(), and one with alpha goes through over_*() and store_*().
 */
typedef struct OverlayPass {
    size_t left, top, width, height;
    uint8_t *pixels;
    float white;
} OverlayPass;

/* A counted sample is a finite colour sample of a pixel that has no alpha, or alpha above 0. */
typedef enum MeasureKind {
    /*
     * Four words: the greatest ~x, ~y, x + 1 and y + 1 of the pixels for which differs() holds
     * against the corner, with y counted from the top of the group.
     */
    MEASURE_BOUNDS,
    /* Two words: the greatest ~key and the greatest key, by sample_key(), of counted samples. */
    MEASURE_RANGE,
    /* How many counted samples have each key; of floats, each key >> 16. 256 or 65536 words. */
    MEASURE_HISTOGRAM,
    /* For floats. Word i * 65536 + k counts the samples whose key is prefix[i] * 65536 + k. */
    MEASURE_FINE_HISTOGRAMS,
} MeasureKind;

/*
 * Takes the figures that --trim and --normalize depend on. Output row i describes the group of
 * `rows` input rows from i * rows on; the last group may be shorter. An output pixel is four 8-bit
 * samples that hold one 32-bit word, in the machine's byte order. All words start at 0.
 */
typedef struct MeasurePass {
    MeasureKind kind;
    size_t rows;
    float tolerance;
    bool has_corner; /* only in a slice; otherwise the corner is input pixel (0, 0) */
    float corner[4];
    uint32_t prefix[2];
    double left_out; /* the fraction at each end of a histogram; backends do not read it */
} MeasurePass;

/* Switches on this have no default, so a kind that one of them lacks does not compile. */
typedef enum PassKind {
    PASS_DEPTH,
    PASS_CHANNELS,
    PASS_REMAP,
    PASS_RESAMPLE,
    PASS_LERP,
    PASS_BLUR,
    PASS_BOX,
    PASS_DENSE,
    PASS_MEDIAN,
    PASS_MORPHOLOGY,
    PASS_BILATERAL,
    PASS_ROTATE,
    PASS_TONE,
    PASS_OVERLAY,
    PASS_MEASURE,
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
        BoxPass box;
        DensePass dense;
        MedianPass median;
        MorphologyPass morphology;
        BilateralPass bilateral;
        RotatePass rotate;
        TonePass tone;
        OverlayPass overlay;
        MeasurePass measure;
    };
} Pass;

/* From this many weights on, Fourier transforms are faster than a CPU's direct sums. */
enum { FOURIER_MIN_AREA = 1024 };

static inline bool dense_suits_fourier(const Pass *pass)
{
    const DensePass *dense = &pass->dense;
    return dense->width * dense->height >= FOURIER_MIN_AREA &&
           (pass->fixed_point || dense->whole_scale > 0);
}

/* The most that a weight multiplies, if the samples are integers. */
static inline double dense_largest_input(const Pass *pass)
{
    double white = sample_white(pass->in.type);
    return pass->alpha == ALPHA_WEIGHTED ? white * white : white;
}

static inline Shape overlay_shape(const Pass *pass)
{
    Shape shape = pass->in;
    shape.width = pass->overlay.width;
    shape.height = pass->overlay.height;
    shape.channels = channels_have_colour(shape.channels) ? 4 : 2;
    return shape;
}

typedef struct Plan {
    uint64_t id; /* never used again in this process, unlike its address */
    Shape in, out;
    size_t pass_count; /* 0 if the output is the input */
    Pass *passes;
    Framing framing;
} Plan;
