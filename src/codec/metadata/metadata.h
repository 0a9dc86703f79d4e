/* What a file holds beside its pixels, in a form that every format reads into and writes from. */
#pragma once

#include "codec/bytes.h"
#include "core/image.h"

#define MAX_METADATA (16 * MIB)
/* With its NUL, what comes before the packet in a JPEG. */
#define XMP_PREFIX "http://ns.adobe.com/xap/1.0/"
#define COMMENT_KEYWORD "Comment"

/* One bit each. Position, density and copyright stand within the others too. */
typedef enum MetadataGroup {
    METADATA_ICC = 1 << 0, /* colour, however it is stated */
    METADATA_EXIF = 1 << 1,
    METADATA_GPS = 1 << 2,
    METADATA_XMP = 1 << 3,
    METADATA_IPTC = 1 << 4,
    METADATA_TEXT = 1 << 5,
    METADATA_DENSITY = 1 << 6,
    METADATA_COPYRIGHT = 1 << 7,
    METADATA_ALL = (1 << 8) - 1,
} MetadataGroup;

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

/* The description by which ImageJ, OME or tifffile knows the pages of a TIFF for a stack. */
typedef struct Stack {
    Buffer description; /* with its NUL; empty unless it is true of the rows that are read */
    Shape shape;
    bool has_more_pages;
} Stack;

typedef struct Metadata {
    Buffer profile;
    ColourTag colour[COLOUR_TAG_COUNT];
    Buffer exif; /* from the TIFF header on */
    Buffer xmp;
    Buffer extended_xmp; /* a second packet, for what did not fit into a JPEG's segment */
    Buffer iptc;         /* its datasets */
    Buffer photoshop;    /* those of its other resources that are worth keeping */
    Buffer texts;        /* see metadata_add_text() */
    Stack stack;
    Density density;
    int orientation; /* 1 to 8; a decoder leaves it 0 unless its format has a field for it */
    int fallback_orientation; /* or 0; counts only if EXIF has none */
    unsigned unread;          /* the MetadataGroups of which some had to be skipped */
    bool is_lossless; /* the file's format has lossy coding too, and the file did not use it */

    /* The reader works these out. */
    Buffer implied_profile; /* for colour that is stated otherwise; it overrides `profile` */
    unsigned implied_by;    /* a bit for each ColourTagKind that says the same */
    bool is_converted;      /* the pixels have been turned into sRGB */
} Metadata;

/* A comment, or one of PNG's texts. */
typedef struct MetadataText {
    const char *keyword, *language, *translated_keyword; /* the last two may be NULL when added */
    ByteRange value;                                     /* once added, a NUL follows it */
    bool is_utf8, is_compressed;
} MetadataText;

/* Adds `size` to a running total; false once that is over MAX_METADATA. */
bool metadata_count(size_t *total, size_t size, Error *error);
/* Keeps the first EXIF block, with or without JPEG's prefix. */
bool metadata_set_exif(Metadata *metadata, const uint8_t *bytes, size_t size, Error *error);
bool metadata_add_text(Metadata *metadata, const MetadataText *text, Error *error);
/* For text in an encoding that the file does not state. */
bool metadata_add_comment(Metadata *metadata, ByteRange comment, Error *error);
/* Gives the text at `*offset`, which starts at 0, and moves on. False after the last. */
bool metadata_next_text(const Metadata *metadata, size_t *offset, MetadataText *text);
/* `to` starts as zeros, and must be freed even after a failure. */
bool metadata_copy(Metadata *to, const Metadata *from, Error *error);
/* For pixels that have become sRGB. */
void metadata_forget_colour(Metadata *metadata);
void metadata_free(Metadata *metadata);

/* Whether it says anything: square pixels of no size are what a file has without it. */
static inline bool density_is_known(Density density)
{
    return density.x > 0 && density.y > 0 && density.x < 1e9 && density.y < 1e9 &&
           (density.unit != DENSITY_RATIO || density.x != density.y);
}

/* TIFF, EXIF and XMP number the units from 1. */
static inline Density density_of_tiff(double x, double y, double unit)
{
    return unit >= 1 && unit <= 3 ? (Density){x, y, (DensityUnit)(unit - 1)} : (Density){0};
}
