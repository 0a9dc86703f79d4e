/* Reduces an image to a palette. The result depends on the pixels alone. */
#pragma once

#include "codec/palette.h"
#include "core/image.h"

/*
 * `image` has 8 bits, and `indices` a byte for each of its pixels. An image with no more than
 * `most_colours` (2 to 256) keeps them exactly. Invisible pixels share one entry and take no part
 * in dithering. Opaque pixels stay opaque, unless there is just one entry for all visible ones.
 * Entries that are not opaque come first.
 */
bool quantise(const Image *image, int most_colours, bool dithers, Palette *palette,
              uint8_t *indices, Error *error);
/* About the most memory that it takes. */
size_t quantise_bytes(const Shape *shape);
