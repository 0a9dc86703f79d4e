/* The little of EXIF that must be understood. Blocks start at their TIFF header; any bytes are
 * safe. */
#pragma once

#include "codec/bytes.h"
#include "core/image.h"

/* With its NUL, what comes before the block in a JPEG. */
#define EXIF_PREFIX "Exif\0"

bool exif_is_valid(const uint8_t *bytes, size_t size);
/* 1 to 8: that of the main image, never of the thumbnail. */
int exif_orientation(const uint8_t *bytes, size_t size);
/* Whether a JPEG's multi-picture index lists further views, rather than previews or gain maps. */
bool exif_lists_more_pictures(const uint8_t *bytes, size_t size);

/* Makes the block true of a new image: its size, no thumbnail and, if `upright`, orientation 1. */
void exif_update(Buffer *exif, const Shape *shape, bool upright);
/* A block that holds an orientation alone. */
bool exif_make(Buffer *exif, int orientation, Error *error);
