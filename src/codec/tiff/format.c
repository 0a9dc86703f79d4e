#include "codec/config.h"
#include "codec/cursor.h"

extern const struct Decoder tiff_decoder;
extern const struct FrameDecoder tiff_frame_decoder;
extern const struct Encoder tiff_encoder, tiff_frame_encoder;

static bool probe_tiff(Cursor *cursor)
{
    return CURSOR_HAS(cursor, 0, "II*\0") || CURSOR_HAS(cursor, 0, "MM\0*") ||
           CURSOR_HAS(cursor, 0, "II+\0") || CURSOR_HAS(cursor, 0, "MM\0+");
}

const Format tiff_format = {
    .name = "tiff",
    .extensions = {"tiff", "tif"},
    .probe = probe_tiff,
#ifdef TIFF_BUILT
    .decoder = &tiff_decoder,
    .frame_decoder = &tiff_frame_decoder,
    .encoder = &tiff_encoder,
    .frame_encoder = &tiff_frame_encoder,
#else
    .missing_library = "libtiff (package libtiff-dev)",
#endif
    .keeps_frames = FRAMES_PAGED,
    .channels = {1, 2, 3, 4},
    .deepest = SAMPLE_F32,
    .max_profile = MAX_METADATA,
    .holds = METADATA_EXIF | METADATA_XMP | METADATA_IPTC | METADATA_DENSITY,
    .holds_indices = true,
    .holds_bilevel = true,
    .has_quality = true,
    .decode_sample_ns = 4,
    .encode_sample_ns = 7,
};
