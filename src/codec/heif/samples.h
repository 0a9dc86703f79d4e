/* From the RGB that libheif and libavif give to our rows, and their colour and EXIF to ours. */
#pragma once

#include "codec/metadata/metadata.h"
#include "core/image.h"

typedef struct HeifPixels {
    const uint8_t *data; /* RGB or RGBA, of 16 bits if `bits` is over 8 */
    size_t stride;
    int bits;
    bool is_premultiplied;
    Area kept;
} HeifPixels;

/* Row `y` of the part that is kept. Grey is taken from red. */
void heif_copy_row(const HeifPixels *pixels, size_t y, const Shape *shape, uint8_t *row);

/* Call it after the profile is set, which wins unless the image is HDR. */
void heif_set_code_points(Metadata *metadata, int primaries, int transfer);
/* For a block that starts with the offset of its TIFF header. JPEG XL has such blocks too. */
bool heif_set_exif(Metadata *metadata, const uint8_t *bytes, size_t size, Error *error);
