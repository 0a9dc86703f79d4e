/* A plan in the making. Private to this folder. */
#pragma once

#include "plan/plan.h"

/* A stretch of one axis. */
typedef struct Range {
    size_t start, length;
    bool reversed;
} Range;

/*
 * Crops and turns move no pixels until they must. The image that the next step sees is this window
 * of the last pass's output, along that output's own axes, transposed last.
 */
typedef struct View {
    Range x, y;
    bool transposed;
} View;

typedef struct Builder {
    const Recipe *recipe;
    const PlanRequest *request;
    Plan *plan;
    Error *error;
    Shape shape; /* of the last pass's output */
    float white; /* its value for white */
    bool linear; /* whether it is in linear light */
    View view;
    size_t findings_used;
} Builder;

/* builder.c */
Plan *plan_allocate(const PlanOrigin *origin, const Shape *in, Error *error);
/* Cleared memory that lives as long as the plan. */
void *builder_table(Builder *builder, size_t rows, size_t row_bytes);
/* The new pass is valid until the next. The view is left to the caller. */
Pass *builder_append(Builder *builder, PassKind kind, const char *name, const Shape *out);
/* How a filter with no negative weight, or a resize, treats the current alpha. */
AlphaRule builder_smoothing_rule(const Builder *builder);
/* NULL if there is none, or it is of another kind. */
Pass *builder_last(const Builder *builder, PassKind kind);
/* The current value of one unit of the input's samples. */
double builder_unit(const Builder *builder);

/* view.c */
View view_of_shape(const Shape *shape);
size_t view_width(const View *view);
size_t view_height(const View *view);
void view_turn(View *view, Turn turn);
void add_turn(Builder *builder, Turn turn);
/* Keeps a rectangle that lies inside the image. */
void add_inner_crop(Builder *builder, size_t x, size_t y, size_t width, size_t height);
/* Moves the pixels, so that the view is the whole of the last pass's output. */
bool settle_view(Builder *builder);
/* Puts the image on a canvas of `rgba`, whose top left lies at (x, y) of the image. */
bool add_canvas(Builder *builder, long x, long y, size_t width, size_t height,
                const uint8_t rgba[4]);
bool add_nearest(Builder *builder, size_t width, size_t height);

/* samples.c */
bool enter_working_depth(Builder *builder);
/* The working depth, but never in linear light. */
bool enter_encoded_depth(Builder *builder);
/* The values stay, but for rounding and clamping. */
bool change_sample_type(Builder *builder, SampleType type);
/* The current sample for an sRGB-encoded level from 0 to 1. */
float sample_of_level(const Builder *builder, double level, bool is_alpha);
bool add_channels(Builder *builder, int channels, bool flattens);
bool add_output_conversion(Builder *builder);
/* One pixel of `rgba` as the last pass would give it. */
void encode_pixel(const Builder *builder, const uint8_t rgba[4], uint8_t *pixel);
/* Gives the colour of padding, and adds the channels that it needs. */
bool prepare_padding(Builder *builder, uint8_t rgba[4]);

/* resample.c */
/* `of_input`: it is the first step, so the decoder may have shrunk the image. */
bool add_resample(Builder *builder, size_t width, size_t height, bool of_input);

/* geometry.c */
typedef struct Extent {
    size_t width, height;
} Extent;

/* The size that `from` is resized to, before any crop or padding. */
Extent resized_extent(const Recipe *recipe, const Size *size, Extent from);
Extent upright_extent(const Shape *stored, Turn orientation);
bool add_resize(Builder *builder, const Size *size, bool of_input);
bool add_crop(Builder *builder, const Crop *crop);
bool add_aspect_crop(Builder *builder, Aspect aspect);
bool add_margin(Builder *builder, Quantity margin);
/* Refuses a step's result that is over a limit. */
bool check_result(const Builder *builder, Extent extent, size_t max_pixels);

/* rotation.c */
bool add_rotation(Builder *builder, double degrees, bool straightens);

/* convolution.c */
bool add_gaussian(Builder *builder, double sigma);
bool add_sharpen(Builder *builder, double sigma, double amount);
bool add_box(Builder *builder, int side);

/* kernel.c */
bool add_kernel(Builder *builder, const Kernel *kernel);

/* nonlinear.c */
bool add_median(Builder *builder, int side);
bool add_morphology(Builder *builder, Element element, bool dilates);
bool add_bilateral(Builder *builder, double sigma, double range);

/* tone.c */
bool add_levels(Builder *builder, const Levels *levels);
/* As add_levels(), between two of the current samples. They are not in linear light. */
bool add_stretch(Builder *builder, double black, double white);
bool add_threshold(Builder *builder, Quantity level);
bool add_invert(Builder *builder);

/* measure.c. Where the request has no finding for one, it ends the plan with a measuring pass. */
bool add_trim(Builder *builder, double percent);
bool add_normalize(Builder *builder, double percent);

/* overlay.c */
bool add_overlay(Builder *builder, const Overlay *overlay);
