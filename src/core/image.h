/* Pixels in memory: interleaved samples in the machine's byte order, alpha last and straight. */
#pragma once

#include <stdint.h>

#include "core/error.h"
#include "core/size.h"

#define MAX_SIDE ((size_t)1000000)
#define DEFAULT_MAX_PIXELS ((size_t)1 << 30)

/* From shallow to deep. */
typedef enum SampleType { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32 } SampleType;

typedef struct Shape {
    size_t width, height;
    int channels; /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA */
    SampleType type;
} Shape;

typedef struct Image {
    Shape shape;
    size_t stride; /* bytes from one row to the next */
    uint8_t *data;
} Image;

typedef struct Area {
    size_t x, y, width, height;
} Area;

/* How the picture in an output relates to the one that was stored. */
typedef struct Framing {
    double scale_x, scale_y; /* output pixels for each stored one, along the output's axes */
    bool is_transposed;      /* to the nearest quarter turn */
    bool is_moved;           /* by anything but scaling: turned, flipped, cropped or padded */
} Framing;

static inline size_t sample_bytes(SampleType type)
{
    return (size_t)1 << type;
}

static inline float sample_white(SampleType type)
{
    return type == SAMPLE_U8 ? 255.0F : type == SAMPLE_U16 ? 65535.0F : 1.0F;
}

static inline bool channels_have_alpha(int channels)
{
    return channels % 2 == 0;
}

static inline bool channels_have_colour(int channels)
{
    return channels >= 3;
}

static inline size_t shape_pixel_bytes(const Shape *shape)
{
    return (size_t)shape->channels * sample_bytes(shape->type);
}

/* This and shape_bytes() cannot overflow for a shape that passed shape_check(). */
static inline size_t shape_row_bytes(const Shape *shape)
{
    return shape->width * shape_pixel_bytes(shape);
}

static inline size_t shape_bytes(const Shape *shape)
{
    return shape_row_bytes(shape) * shape->height;
}

static inline bool shape_equal(const Shape *a, const Shape *b)
{
    return a->width == b->width && a->height == b->height && a->channels == b->channels &&
           a->type == b->type;
}

static inline uint8_t *image_row(const Image *image, size_t y)
{
    return image->data + y * image->stride;
}

/* Shares the image's pixels. */
static inline Image image_area(const Image *image, Area area)
{
    Shape shape = {area.width, area.height, image->shape.channels, image->shape.type};
    return (Image){shape, image->stride,
                   image_row(image, area.y) + area.x * shape_pixel_bytes(&shape)};
}

/* Refuses an empty shape and one over MAX_SIDE or `max_pixels`, naming the limit. */
bool shape_check(const Shape *shape, size_t max_pixels, Error *error);

/* Rows are packed and not cleared. */
bool image_allocate(Image *image, const Shape *shape, Error *error);
void image_free(Image *image);
