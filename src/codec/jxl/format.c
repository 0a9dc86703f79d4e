#include "codec/config.h"
#include "codec/cursor.h"
#include "codec/metadata/metadata.h"

extern const struct Decoder jxl_decoder;
extern const struct Encoder jxl_encoder;

static bool probe_jxl(Cursor *cursor)
{
    return CURSOR_HAS(cursor, 0, "\xff\x0a") || CURSOR_HAS(cursor, 0, "\0\0\0\x0cJXL ");
}

const Format jxl_format = {
    .name = "jxl",
    .extensions = {"jxl"},
    .is_recent = true,
    .probe = probe_jxl,
#ifdef JXL_BUILT
    .decoder = &jxl_decoder,
    .encoder = &jxl_encoder,
#else
    .missing_library = "libjxl (package libjxl-dev)",
#endif
    .channels = {1, 2, 3, 4},
    .deepest = SAMPLE_F32,
    .max_profile = MAX_METADATA,
    .holds = METADATA_EXIF | METADATA_XMP,
    .colour_tags = 1 << COLOUR_CODE_POINTS,
    .has_quality = true,
    .decode_sample_ns = 10,
    .encode_sample_ns = 150,
};
