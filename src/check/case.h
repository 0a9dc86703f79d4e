/* Random cases for the harness, by family. */
#pragma once

#include "check/random.h"
#include "plan/plan.h"

enum { CASE_MAX_OUTPUTS = 3, CASE_MAX_STEPS = 4, CASE_MAX_WEIGHTS = 2048, CASE_OVERLAY_SIDE = 150 };

/* The samples of a family's inputs. */
typedef enum Pixels {
    PIXELS_ANY,
    PIXELS_8,     /* without alpha */
    PIXELS_ALPHA, /* 8 bits, with alpha */
    PIXELS_16,
    PIXELS_FLOAT,
    PIXELS_SPECIAL, /* float, with NaN, infinities and denormals */
} Pixels;

/* One input and what is done to it. It points into itself, so it is never copied. */
typedef struct Case {
    Recipe recipe;
    PlanRequest request;
    Size sizes[CASE_MAX_STEPS][CASE_MAX_OUTPUTS];
    double weights[CASE_MAX_STEPS][CASE_MAX_WEIGHTS];
    float overlay[CASE_OVERLAY_SIDE * CASE_OVERLAY_SIDE * 4]; /* room for pixels of any type */
    size_t output_count;
    Plan *plans[CASE_MAX_OUTPUTS];
    Image input;
} Case;

typedef struct Family {
    const char *name;
    Pixels pixels;
    /* Adds the steps to a case that has its input shape. */
    void (*draw)(Case *drawn, Random *random);
    /* Every plan of the family has a pass of this kind and with these traits. */
    PassKind kind;
    unsigned traits;
    size_t more_tasks; /* how many other cases share the run */
} Family;

enum {
    TRAIT_FIXED = 1 << 0,
    TRAIT_FLOAT = 1 << 1,
    TRAIT_WEIGHTED = 1 << 2,
    TRAIT_KEPT = 1 << 3,
    TRAIT_Y_FIRST = 1 << 4,
    TRAIT_SHARPENS = 1 << 5,
    TRAIT_TWO_KERNELS = 1 << 6,
    TRAIT_CURVE = 1 << 7,
    TRAIT_LONG = 1 << 8, /* more than FLOAT_RUN taps along an axis */
    TRAIT_TRANSPOSED = 1 << 9,
    TRAIT_FILLS = 1 << 10,
    TRAIT_FLATTENS = 1 << 11,
    TRAIT_PRECISE = 1 << 12,
    TRAIT_FOURIER = 1 << 13,
};

extern const Family FAMILIES[];
extern const size_t FAMILY_COUNT;

/* A `large` case is for timing. Whether or not it succeeds, case_clear() frees the case. */
bool case_draw(Case *drawn, const Family *family, bool large, Random *random, Error *error);
void case_clear(Case *drawn);
/* The input, then each pass and its result. */
void case_describe(const Plan *plan, Error *text);

void fill_pixels(const Image *image, bool special, Random *random);
