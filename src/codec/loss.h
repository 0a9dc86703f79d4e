/* What a file holds that its result does not. Previews do not count. */
#pragma once

#include <stddef.h>

/* One bit each, so that several make a set. */
typedef enum Loss {
    LOSS_PAGES = 1 << 0, /* or frames */
    LOSS_BANDS = 1 << 1,
    LOSS_INKS = 1 << 2,
    LOSS_DAMAGE = 1 << 3, /* image data that drew a warning */
    LOSS_GAIN_MAP = 1 << 4,
    LOSS_VIDEO = 1 << 5,
    LOSS_PICTURES = 1 << 6, /* depth maps, layers and the like */
    /* Metadata that was asked for: */
    LOSS_EXIF = 1 << 7,
    LOSS_XMP = 1 << 8,
    LOSS_IPTC = 1 << 9,
    LOSS_TEXT = 1 << 10,
    LOSS_DENSITY = 1 << 11,
    LOSS_GEOREFERENCE = 1 << 12,
    LOSS_PATHS = 1 << 13,   /* Photoshop's, for clipping */
    LOSS_STACK = 1 << 14,   /* a description of the file's pages and their shape */
    LOSS_SAMPLES = 1 << 15, /* they were converted, and cannot be written as they were */
} Loss;

typedef struct LossList {
    char text[256]; /* as "a gain map, a video and IPTC" */
} LossList;
LossList losses_describe(unsigned losses);
