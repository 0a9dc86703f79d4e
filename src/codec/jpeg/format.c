#include "codec/jpeg/measure.h"
#include "codec/jpeg/metadata.h"

extern const struct Decoder jpeg_decoder;
extern const struct Encoder jpeg_encoder;

static bool probe_jpeg(Cursor *cursor)
{
    return CURSOR_HAS(cursor, 0, "\xff\xd8\xff");
}

const Format jpeg_format = {
    .name = "jpeg",
    .extensions = {"jpg", "jpeg", "jpe", "jfif"},
    .probe = probe_jpeg,
    .decoder = &jpeg_decoder,
    .shrinks = true,
    .measure = jpeg_measure,
    .encoder = &jpeg_encoder,
    .channels = {1, 1, 3, 3},
    .max_side = 65500, /* libjpeg-turbo's limit */
    .max_profile = JPEG_MAX_PROFILE,
    .holds = METADATA_EXIF | METADATA_XMP | METADATA_IPTC | METADATA_TEXT | METADATA_DENSITY,
    .max_exif = JPEG_MAX_EXIF,
    .has_quality = true,
    .coded = CODED_JPEG,
    .decode_sample_ns = 1.5,
    .decode_byte_ns = 12,
    .encode_sample_ns = 1.5,
};
