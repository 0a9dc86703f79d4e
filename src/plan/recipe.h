/* What the user asked to be done to every image. */
#pragma once

#include "core/pass_kinds.h"

enum { MAX_STEPS = 64, MAX_SIGMA = 1000, MAX_BOX = 4001, MAX_KERNEL_SIDE = 255 };
enum { MAX_MEDIAN = 101, MAX_DISK_RADIUS = 127, MAX_BILATERAL_SIGMA = 16 };
enum { MAX_MEASURING_STEPS = 8 }; /* --trim and --normalize together */
enum { MAX_SIZES = 1 << 16 };     /* more than fit in one argument */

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

/* What erosion and dilation look at. */
typedef struct Element {
    int width, height; /* odd */
    bool disk;
} Element;

typedef struct Aspect {
    double width, height;
} Aspect;

/* A number of pixels or of the input's sample units, or else a percentage. */
typedef struct Quantity {
    double value;
    bool is_percent;
} Quantity;

typedef struct Levels {
    Quantity black, white;
    double gamma;
} Levels;

typedef struct Overlay {
    Shape shape;
    uint8_t *pixels; /* packed, upright and in the image's colour space */
    Gravity gravity;
    size_t x, y;          /* from the edges of that gravity, or right and down from the centre */
    double width_percent; /* 0 to keep its size */
    double opacity;       /* from 0 to 1 */
} Overlay;

typedef enum StepKind {
    STEP_RESIZE,
    STEP_CROP,
    STEP_ASPECT,
    STEP_TRIM,
    STEP_MARGIN,
    STEP_TURN,
    STEP_ROTATE,
    STEP_STRAIGHTEN,
    STEP_GAUSSIAN,
    STEP_BOX,
    STEP_SHARPEN,
    STEP_KERNEL,
    STEP_MEDIAN,
    STEP_ERODE,
    STEP_DILATE,
    STEP_BILATERAL,
    STEP_LEVELS,
    STEP_NORMALIZE,
    STEP_THRESHOLD,
    STEP_INVERT,
    STEP_OVERLAY,
} StepKind;

typedef struct Step {
    StepKind kind;
    union {
        Resize resize;
        Crop crop;
        Aspect aspect;
        double percent;    /* of STEP_TRIM and STEP_NORMALIZE */
        Quantity quantity; /* of STEP_MARGIN and STEP_THRESHOLD */
        Turn turn;
        double degrees; /* clockwise */
        struct {
            double sigma;
            double amount; /* of STEP_SHARPEN */
            double range;  /* of STEP_BILATERAL */
        };
        int side; /* of STEP_BOX and STEP_MEDIAN */
        Kernel kernel;
        Element element;
        Levels levels;
        Overlay overlay;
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
 * Visits each array that a plan reads, which leaves out only the text of a size.
 * Fails, and visits no further, at a count that is past its limit.
 */
bool recipe_visit_tables(Recipe *recipe, TableVisitor *visit, void *context);

/* Whether every value is one that the command line could have given. */
bool recipe_is_valid(const Recipe *recipe);

/* The -r step that lists several sizes, else the last -r step, else NULL. */
const Resize *recipe_size_list(const Recipe *recipe);

bool recipe_has(const Recipe *recipe, StepKind kind);

/* How many steps depend on the pixels. */
size_t recipe_measuring_steps(const Recipe *recipe);

/* How many outputs each input has. */
size_t recipe_output_count(const Recipe *recipe);

/*
 * The output's channels where the user names none: the input's, with what is needed to show the
 * background and the overlays, grey after a threshold, and without alpha if it cannot be held.
 */
int recipe_output_channels(const Recipe *recipe, int input_channels, bool holds_alpha);
