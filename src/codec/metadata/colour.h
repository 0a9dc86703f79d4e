/* Turning rows into sRGB. CMYK rows hold amounts of ink, then alpha if the shape has it. */
#pragma once

#include "codec/bytes.h"
#include "core/image.h"
#include "core/pool.h"

typedef struct Transform Transform;

/* False, naming the library, if profiles cannot be applied. */
bool transform_is_available(Error *error);
/* After that check. `shape` is the result's. NULL if the profile is of no use. */
Transform *transform_create(const Buffer *profile, const Shape *shape);
/* From sRGB to a grey or RGB profile. */
Transform *transform_create_inverse(const Buffer *profile, const Shape *shape);
/* But for CMYK, `to` must be `from`. */
void transform_row(const Transform *transform, const uint8_t *from, uint8_t *to, size_t width);
/* In place, with the pool's help. */
void transform_image(const Transform *transform, const Image *image, Pool *pool);
void transform_destroy(Transform *transform);

/* For CMYK without a profile; equal to Pillow's conversion. */
void cmyk_to_rgb(const uint8_t *from, uint8_t *to, const Shape *shape);
