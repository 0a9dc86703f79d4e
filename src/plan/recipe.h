/* What the user asked to be done to every image. */
#pragma once

#include "core/pass_kinds.h"

enum { MAX_STEPS = 64, MAX_SIGMA = 1000, MAX_BOX = 4001, MAX_KERNEL_SIDE = 255 };
enum { MAX_SIZES = 1 << 16 }; /* more than fit in one argument */

typedef enum Mode { MODE_EXACT, MODE_FIT, MODE_OUTSIDE, MODE_COVER, MODE_PAD } Mode;

typedef enum Interp {
    INTERP_NEAREST,
    INTERP_BOX,
    INTERP_BILINEAR,
    INTERP_BICUBIC,
    INTERP_LANCZOS,
} Interp;

typedef enum Compat { COMPAT_NONE, COMPAT_OPENCV, COMPAT_TORCHVISION } Compat;

/* Along one axis: to the west or north, centred, or to the east or south. */
typedef enum Align { ALIGN_CENTRE, ALIGN_START, ALIGN_END } Align;

typedef struct Gravity {
    Align x, y;
} Gravity;

/* The numbers are EXIF's; each names what must be done to the pixels. */
typedef enum Turn {
    TURN_NONE = 1,
    TURN_FLIP_H,
    TURN_180,
    TURN_FLIP_V,
    TURN_TRANSPOSE,
    TURN_90,
    TURN_TRANSVERSE,
    TURN_270,
} Turn;

typedef struct Size {
    size_t width, height; /* 0 for a side that is derived */
    double percent;       /* if above 0, in place of both */
    const char *text;     /* as typed, for names; no plan reads it */
} Size;

typedef struct Resize {
    Size *sizes;
    size_t count; /* over 1 in one step at most */
} Resize;

typedef struct Crop {
    size_t width, height;
    bool has_offsets;
    size_t x, y;
} Crop;

typedef struct Kernel {
    int width, height;
    double *weights;     /* row by row */
    bool with_transpose; /* the result is the Euclidean magnitude with the transpose's; square */
    double divisor;      /* 0 for the default */
    double bias;
    bool absolute;
} Kernel;

typedef enum StepKind {
    STEP_RESIZE,
    STEP_CROP,
    STEP_GAUSSIAN,
    STEP_BOX,
    STEP_SHARPEN,
    STEP_KERNEL,
    STEP_TURN,
} StepKind;

typedef struct Step {
    StepKind kind;
    union {
        Resize resize;
        Crop crop;
        struct {
            double sigma;
            double amount; /* of STEP_SHARPEN */
        };
        int box;
        Kernel kernel;
        Turn turn;
    };
} Step;

/* Defaults are filled in by whoever makes it: `compat` changes neither `interp` nor `border`. */
typedef struct Recipe {
    Step steps[MAX_STEPS];
    size_t step_count;
    Mode mode;
    Interp interp;
    bool no_upscale;
    Gravity gravity;
    bool has_background;
    uint8_t background[4]; /* RGBA */
    bool linear;
    Border border;
    Compat compat;
    size_t max_pixels;
} Recipe;

/*
 * Visits each array that the recipe points to, all of which are free of pointers but for the text
 * of a size. Fails, and visits no further, at a count that is past its limit.
 */
bool recipe_visit_tables(Recipe *recipe, TableVisitor *visit, void *context);

/* Whether every value is one that the command line could have given. */
bool recipe_is_valid(const Recipe *recipe);

/* The -r step that lists several sizes, else the last -r step, else NULL. */
const Resize *recipe_size_list(const Recipe *recipe);

/* How many outputs each input has. */
size_t recipe_output_count(const Recipe *recipe);

/*
 * The output's channels where the user names none: the input's, with what is needed to show the
 * background that was asked for, and without alpha if the output cannot hold it.
 */
int recipe_output_channels(const Recipe *recipe, int input_channels, bool holds_alpha);
