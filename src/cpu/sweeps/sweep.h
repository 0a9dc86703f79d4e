/* A pass is done in a few sweeps down the image, each of which makes rows from rows. */
#pragma once

#include <string.h>

#include "core/pass_kinds.h"
#include "cpu/kernels/kernels.h"

enum { MAX_SWEEPS = 3, MAX_BAND_ROWS = 256 };

/* The latest rows of an image. ROW_SLACK bytes after each may be read, and by its maker written. */
typedef struct RowRing {
    uint8_t *data;
    size_t stride, capacity;
} RowRing;

static inline uint8_t *ring_row(const RowRing *ring, size_t y)
{
    return ring->data + y % ring->capacity * ring->stride;
}

/* Up to MAX_BAND_ROWS rows to be made. Bands may be made at the same time, and in any order. */
typedef struct SweepBand {
    const RowRing *in, *out;
    Interval rows;
    uint8_t *scratch;
    const uint8_t *in_table; /* of the sweep before */
} SweepBand;

typedef struct Sweep Sweep;
struct Sweep {
    const Pass *pass;
    const Kernels *kernels;
    size_t row_bytes, height; /* of what it makes */
    size_t row_cost;          /* in multiply-adds, roughly */
    size_t least_rows;        /* bands should be multiples of this; 0 for any */
    size_t scratch_bytes;     /* for each band under way */
    bool first_band_alone;    /* the others wait for it */
    bool is_serial;           /* each band waits for the one before */
    size_t table_bytes;
    uint8_t *table;

    /* Fills the table, if there is one. */
    void (*prepare)(Sweep *sweep);
    /* The input rows that row y needs, as pass_input_rows() gives them; NULL for just row y. */
    Interval (*window)(const Pass *pass, size_t y);
    void (*run)(const Sweep *sweep, const SweepBand *band);

    union {
        struct {
            size_t taps, outputs, inputs; /* as in AcrossTile; the most of any tile */
        } across;
        IntegerSum integers;
        FloatSum floats;
        struct {
            FourierTile tile;
            size_t limbs;
            double limb_base; /* a power of two */
        } fourier;
        struct {
            int step_x, step_y; /* 1 or -1 if that leads from each entry to the next, else 0 */
        } remap;
    };
};

/* Each gives the number of sweeps. Their `pass` and `kernels` are set, and the rest is zero. */
size_t sweeps_of_depth(Sweep *sweeps);
size_t sweeps_of_channels(Sweep *sweeps);
size_t sweeps_of_remap(Sweep *sweeps);
size_t sweeps_of_resample(Sweep *sweeps);
size_t sweeps_of_lerp(Sweep *sweeps);
size_t sweeps_of_convolution(Sweep *sweeps);
size_t sweeps_of_fourier(Sweep *sweeps);
size_t sweeps_of_box(Sweep *sweeps);
size_t sweeps_of_median(Sweep *sweeps);
size_t sweeps_of_morphology(Sweep *sweeps);
size_t sweeps_of_order_3x3(Sweep *sweeps);
size_t sweeps_of_bilateral(Sweep *sweeps);
size_t sweeps_of_rotate(Sweep *sweeps);
size_t sweeps_of_tone(Sweep *sweeps);
size_t sweeps_of_overlay(Sweep *sweeps);
size_t sweeps_of_measure(Sweep *sweeps);

static inline size_t row_samples(const Shape *shape)
{
    return shape->width * (size_t)shape->channels;
}

/* The room for a row or buffer of this size, after which the next is aligned again. */
static inline size_t padded(size_t bytes)
{
    return size_round_up(bytes, VECTOR_BYTES) + ROW_SLACK;
}

/* A `prepare` for a table of zeros. */
static inline void clear_table(Sweep *sweep)
{
    memset(sweep->table, 0, sweep->table_bytes);
}

/* Cuts padded(bytes) off the front of scratch or table memory. */
static inline void *carve(uint8_t **memory, size_t bytes)
{
    void *piece = *memory;
    *memory += padded(bytes);
    return piece;
}

/* Samples as float filters read them. A precise kernel weights them itself. */
static inline void load_filtered(const Sweep *sweep, const void *in, float *out, size_t count)
{
    const Pass *pass = sweep->pass;
    sweep->kernels->load(in, pass->in.type, out, count);
    if (pass->alpha == ALPHA_WEIGHTED && !(pass->kind == PASS_DENSE && pass->dense.precise))
        sweep->kernels->weigh_colour(out, pass->in.channels, count);
}

/* The samples that a sweep takes through all its kernels at once, within the first-level cache. */
enum { STRIP = 1024 };
