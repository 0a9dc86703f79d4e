#include "codec/config.h"
#include "codec/heif/boxes.h"
#include "codec/metadata/metadata.h"

extern const struct Decoder avif_decoder;
extern const struct Encoder avif_encoder;

static bool probe_avif(Cursor *cursor)
{
    return heif_has_brand(cursor, "avifavis");
}

const Format avif_format = {
    .name = "avif",
    .extensions = {"avif"},
    .is_recent = true,
    .probe = probe_avif,
#ifdef AVIF_BUILT
    .decoder = &avif_decoder,
    .encoder = &avif_encoder,
#else
    .missing_library = "libavif (package libavif-dev)",
#endif
    .channels = {1, 2, 3, 4},
    .deepest = SAMPLE_U16,
    .max_side = 32768,
    .max_profile = MAX_METADATA,
    .holds = METADATA_EXIF | METADATA_XMP,
    .colour_tags = 1 << COLOUR_CODE_POINTS,
    .has_quality = true,
    .decode_sample_ns = 8,
    .encode_sample_ns = 200,
};
