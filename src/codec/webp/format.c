#include "codec/config.h"
#include "codec/cursor.h"

extern const struct Decoder webp_decoder;
extern const struct FrameDecoder webp_frame_decoder;
extern const struct Encoder webp_encoder, webp_frame_encoder;

static bool probe_webp(Cursor *cursor)
{
    return CURSOR_HAS(cursor, 0, "RIFF") && CURSOR_HAS(cursor, 8, "WEBP");
}

const Format webp_format = {
    .name = "webp",
    .extensions = {"webp"},
    .probe = probe_webp,
#ifdef WEBP_BUILT
    .decoder = &webp_decoder,
    .frame_decoder = &webp_frame_decoder,
    .encoder = &webp_encoder,
    .frame_encoder = &webp_frame_encoder,
#else
    .missing_library = "libwebp (package libwebp-dev)",
#endif
    .keeps_frames = FRAMES_ANIMATED,
    .channels = {3, 4, 3, 4},
    .max_side = 16383,
    .max_profile = MAX_METADATA,
    .holds = METADATA_EXIF | METADATA_XMP,
    .has_quality = true,
    .decode_sample_ns = 4,
    .encode_sample_ns = 7,
};
