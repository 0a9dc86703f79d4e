/* What a file holds beside its pixels, in a form that suits every format. */
#pragma once

#include "codec/bytes.h"

#define MAX_METADATA (16 * MIB)

typedef enum DensityUnit { DENSITY_RATIO, DENSITY_INCH, DENSITY_CM } DensityUnit;

/* Pixels per unit; zeros if unknown. */
typedef struct Density {
    double x, y;
    DensityUnit unit;
} Density;

typedef enum ColourTagKind {
    COLOUR_GAMMA,
    COLOUR_CHROMATICITIES,
    COLOUR_SRGB,
    COLOUR_CODE_POINTS, /* of ITU-T H.273 */
    COLOUR_MASTERING_DISPLAY,
    COLOUR_LIGHT_LEVEL,
    COLOUR_TAG_COUNT,
} ColourTagKind;

/* A statement of colour other than a profile, laid out as PNG's chunk for it is. */
typedef struct ColourTag {
    bool is_set;
    uint8_t bytes[32];
} ColourTag;

typedef struct Metadata {
    Buffer profile;
    ColourTag colour[COLOUR_TAG_COUNT];
    Buffer exif; /* from the TIFF header on */
    Buffer xmp;
    Density density;
    int orientation;  /* 1 to 8 */
    bool is_lossless; /* the file's format has lossy coding too, and the file did not use it */
} Metadata;

/* Adds `size` to a running total; false once that is over MAX_METADATA. */
bool metadata_count(size_t *total, size_t size, Error *error);
/* Keeps the first EXIF block, with or without JPEG's prefix, and takes the orientation from it. */
bool metadata_set_exif(Metadata *metadata, const uint8_t *bytes, size_t size, Error *error);
/* For pixels that have become sRGB. */
void metadata_forget_colour(Metadata *metadata);
void metadata_free(Metadata *metadata);
