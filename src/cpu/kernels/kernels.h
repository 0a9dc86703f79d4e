/*
 * The inner loops, as a table that is filled for each instruction set.
 *
 * No kernel has a loop for the last few samples: each may read and write on to the end of a BLOCK,
 * so every row and buffer that it is given is followed by ROW_SLACK bytes that belong to it.
 */
#pragma once

#include "core/pass.h"
#include "cpu/cpu.h"

enum {
    BLOCK = 128,                  /* samples */
    ROW_SLACK = (BLOCK + 16) * 4, /* bytes */
    MAX_LANES = 16,               /* 32-bit numbers in the widest vector */
    VECTOR_BYTES = MAX_LANES * 4,
};

/* The fixed-point weights of four taps of a resize, in whatever form the kernels multiply. */
typedef struct Quad {
    int32_t parts[4];
} Quad;

/*
 * Part of a resize along x, for `lanes` rows at once. The rows are transposed, so that a vector
 * holds one sample of each: then all lanes have the same weight, and no sum runs across a vector.
 */
typedef struct AcrossTile {
    const uint8_t *in[MAX_LANES]; /* at input pixel `origin` */
    uint8_t *out[MAX_LANES];
    int channels;
    size_t origin, inputs; /* in pixels; for 8 bits, multiples of 4 */
    size_t outputs;
    const int32_t *first;
    size_t taps;       /* of each output; for 8 bits, in quads from first[i] rounded down to 4 */
    const Quad *quads; /* for 8 bits */
    const float *real; /* otherwise */
    /* Aligned, with room for MAX_LANES rows of the inputs, and of the outputs in 32 bits. */
    void *columns, *sums;
} AcrossTile;

/* Where a tap finds the value for sample 0: so many bytes into one of the lines. */
typedef struct Tap {
    uint32_t line, offset;
} Tap;

/*
 * A weighted sum of 16-bit lines. Weights come in pairs. In the first `folded` pairs each weight
 * multiplies the sum of two taps; in the `plain` pairs after them it multiplies one tap.
 */
typedef struct IntegerSum {
    const Tap *taps;
    const int16_t *weights;
    size_t folded, plain;
    bool absolute;
    int32_t offset;
    int shift;
    bool to_bytes; /* clamped to 8 bits, rather than left in 16 */
} IntegerSum;

/* A weighted sum of float lines: a chain of fmaf() for each `run` of taps, added to `start`. */
typedef struct FloatSum {
    const Tap *taps;
    const float *weights;
    size_t count, run;
    float start; /* adding to -0 changes nothing, not even a -0 */
} FloatSum;

typedef const uint8_t *const *Lines;

/* Rows of a median. `in` has side - 1 more lines than `out`, of keys, with their borders. */
typedef struct MedianRows {
    const Pass *pass;
    Lines in;
    uint8_t *const *out;
    size_t count;
    void *scratch; /* MEDIAN_SCRATCH_BYTES */
} MedianRows;

enum { NETWORK_MAX_SIDE = 7, MEDIAN_SCRATCH_BYTES = 1280 * 1024 };
enum { BILATERAL_PIXELS = 96 };

/* Output pixels of a rotation, side by side, whose inputs all lie in `lines`. */
typedef struct SlantedRun {
    Lines lines;
    int64_t x, y; /* of the first, within `lines` */
    size_t pixels;
} SlantedRun;

enum { FOURIER_LANES = 8, FOURIER_MOST_SIDE = 512 };

typedef struct Complexes {
    double re[FOURIER_LANES], im[FOURIER_LANES];
} Complexes;

typedef struct Root {
    double cosine, sine;
} Root;

/* Stored as columns or as rows, in strips of FOURIER_LANES that lie side by side in the lanes. */
typedef struct FourierTile {
    size_t width, height; /* powers of two */
    const Root *roots;    /* the first half of FOURIER_MOST_SIDE around the circle */
} FourierTile;

/* A `count` is of samples, unless it is said otherwise. */
typedef struct Kernels {
    const char *name;
    size_t lanes;

    void (*pack_quads)(Quad *quads, size_t count); /* from plain weights, in place */
    void (*across_u8)(const AcrossTile *tile);
    void (*across_f32)(const AcrossTile *tile);
    void (*down_u8)(Lines lines, const Quad *quads, size_t quad_count, uint8_t *out, size_t count);
    /* These two put the sum for `samples.begin` at the start of `out`. */
    void (*sum_i16)(const IntegerSum *sum, Lines lines, Interval samples, void *out);
    void (*sum_f32)(const FloatSum *sum, Lines lines, Interval samples, float *out);
    void (*lerp_across)(const uint8_t *in, int channels, const LerpTap *taps, int32_t *out,
                        size_t pixels);
    void (*lerp_down)(const int32_t *upper, const int32_t *lower, const LerpTap *tap, uint8_t *out,
                      size_t count);

    void (*widen)(const uint8_t *in, int16_t *out, size_t count);
    void (*load)(const void *in, SampleType type, float *out, size_t count);
    void (*store)(const float *in, SampleType type, void *out, size_t count);
    void (*weigh_colour)(float *samples, int channels, size_t count);
    void (*unweigh_colour)(float *samples, int channels, size_t count);
    void (*copy_alpha)(float *samples, const float *from, int channels, size_t count);
    void (*sharpen)(float *blurred, const float *original, float amount, size_t count);
    void (*magnitude)(float *first, const float *second, size_t count);
    void (*finish_dense)(const float *in, const DensePass *dense, float *out, size_t count);
    void (*convert_depth)(float *samples, const DepthPass *depth, int channels, size_t count);
    void (*convert_channels)(const void *in, const Pass *pass, void *out);
    void (*sum_precise)(const Pass *pass, const double *weights, Lines lines, Interval samples,
                        double *out);

    /* From columns, which it spoils, to rows. */
    void (*to_spectrum)(const FourierTile *tile, Complexes *columns, Complexes *spectrum);
    /* These two go back from two spectra to their correlation, times the tile's area. */
    void (*correlate_rows)(const FourierTile *tile, const Complexes *samples,
                           const Complexes *weights, Complexes *rows);
    void (*finish_columns)(const FourierTile *tile, const Complexes *rows, size_t x,
                           Complexes *out);

    /* A row of a box's column sums: out = held + entering, and then held = out - leaving. */
    void (*box_down)(const Pass *pass, const uint8_t *entering, const uint8_t *leaving, void *held,
                     void *out);
    /* From those, with their border, to a row of the result. `sums` has room for a row of them. */
    void (*box_across)(const Pass *pass, const void *columns, void *sums, void *out);

    /* Keys are the integers of sample_key(). These two work in place. */
    void (*floats_to_keys)(void *samples, size_t count);
    void (*keys_to_floats)(void *samples, size_t count);
    /* The least or greatest key of the lines, from `bytes.begin` on. `out` may be lines[0]. */
    void (*extreme)(const Pass *pass, Lines lines, size_t line_count, Interval bytes, uint8_t *out);
    /* Two rows from four lines of samples, not keys, which are two pixels longer. */
    void (*order_3x3)(const Pass *pass, Lines lines, size_t pixels, uint8_t *upper, uint8_t *lower);
    void (*median_by_network)(const MedianRows *rows);
    void (*median_by_histogram)(const MedianRows *rows); /* 8 bits */
    void (*median_by_ranks)(const MedianRows *rows);     /* 16 and 32 bits */
    void (*to_planes)(const float *pixels, int channels, size_t plane, float *planes);
    /* BILATERAL_PIXELS from `x` on. A line has a plane of `plane` floats for each channel. */
    void (*bilateral)(const Pass *pass, Lines lines, size_t plane, size_t x, float *out);
    void (*rotate_u8)(const Pass *pass, SlantedRun run, uint8_t *out);
    void (*rotate_f32)(const Pass *pass, SlantedRun run, float *out); /* still weighted */
    void (*tone)(const Pass *pass, const void *in, void *out);
    void (*overlay)(const Pass *pass, const void *upper, const void *lower, void *out);
    /* Raises the two words of MEASURE_RANGE by one row. */
    void (*key_range)(const Pass *pass, const void *row, uint32_t *words);
    /* Sets a flag for each pixel, by differs(). */
    void (*compare)(const Pass *pass, const void *in, const float *corner, size_t pixels,
                    uint8_t *flags);

    /* For pixels of up to 4 bytes; NULL in a set that cannot beat the general way. */
    void (*convert_channels_u8)(const uint8_t *in, const Pass *pass, uint8_t *out);
    /* Takes the pixels before `in_end`, last first. `pixels` is a multiple of MAX_LANES. */
    void (*reverse)(const uint8_t *in_end, size_t pixel_bytes, uint8_t *out, size_t pixels);
    /* out[k][i] = in[i][k]. Both lists are padded to a multiple of MAX_LANES. */
    void (*transpose)(Lines in, size_t in_count, size_t pixel_bytes, uint8_t *const *out,
                      size_t out_count);
} Kernels;

/* For any level from SIMD_PORTABLE to cpu_best_simd(). */
Kernels kernels_for(Simd simd);
