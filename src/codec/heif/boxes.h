/* What HEIC and AVIF share: a container of boxes that crops, turns and mirrors its image. */
#pragma once

#include "codec/cursor.h"

/* Whether the file at the cursor has one of these four-letter brands, written in a row. */
bool heif_has_brand(Cursor *cursor, const char *brands);

/* The EXIF orientation that is `orientation` followed by an irot box, or by an imir box. */
int heif_turn(int orientation, int quarters_anticlockwise);
int heif_mirror(int orientation, int axis);

/* The part that a clap box keeps. Its eight numbers are four fractions. False if that is none. */
bool heif_crop(const uint32_t aperture[8], size_t width, size_t height, Area *area);

/* What libheif, before 1.16, does not tell. */
typedef struct HeifProperties {
    size_t width, height; /* as coded */
    int orientation;
    bool is_grey;
    bool is_cropped, is_cropped_after_turn;
    uint32_t aperture[8];
} HeifProperties;

/* Any bytes are safe. What the file does not say of the item stays 0, and the orientation 1. */
HeifProperties heif_properties(const uint8_t *file, size_t size, uint32_t item);
