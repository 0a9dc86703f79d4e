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
} Builder;

/* builder.c */
Plan *plan_allocate(const Shape *in, Error *error);
/* Cleared memory that lives as long as the plan. */
void *builder_table(Builder *builder, size_t rows, size_t row_bytes);
/* The new pass is valid until the next. The view is left to the caller. */
Pass *builder_append(Builder *builder, PassKind kind, const char *name, const Shape *out);
/* How a filter with no negative weight, or a resize, treats the current alpha. */
AlphaRule builder_smoothing_rule(const Builder *builder);

/* view.c */
View view_of_shape(const Shape *shape);
size_t view_width(const View *view);
size_t view_height(const View *view);
void view_turn(View *view, Turn turn);
void view_crop(View *view, size_t x, size_t y, size_t width, size_t height);
/* Moves the pixels, so that the view is the whole of the last pass's output. */
bool settle_view(Builder *builder);
/* Puts the image on a canvas of `rgba`, whose top left lies at (x, y) of the image. */
bool add_canvas(Builder *builder, long x, long y, size_t width, size_t height,
                const uint8_t rgba[4]);
bool add_nearest(Builder *builder, size_t width, size_t height);

/* samples.c */
bool enter_working_depth(Builder *builder);
bool add_channels(Builder *builder, int channels, bool flattens);
bool add_output_conversion(Builder *builder);
/* One pixel of `rgba` as the last pass would give it. */
void encode_pixel(const Builder *builder, const uint8_t rgba[4], uint8_t *pixel);
/* The colour of padding, given the output's channels. */
void padding_colour(const Builder *builder, uint8_t rgba[4]);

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

/* convolution.c */
bool add_gaussian(Builder *builder, double sigma);
bool add_sharpen(Builder *builder, double sigma, double amount);
bool add_box(Builder *builder, int side);
bool add_kernel(Builder *builder, const Kernel *kernel);
