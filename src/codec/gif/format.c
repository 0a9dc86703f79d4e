#include "codec/config.h"
#include "codec/cursor.h"

extern const struct Decoder gif_decoder;
extern const struct FrameDecoder gif_frame_decoder;
extern const struct Encoder gif_encoder, gif_frame_encoder;

static bool probe_gif(Cursor *cursor)
{
    return CURSOR_HAS(cursor, 0, "GIF87a") || CURSOR_HAS(cursor, 0, "GIF89a");
}

const Format gif_format = {
    .name = "gif",
    .extensions = {"gif"},
    .is_recent = true,
    .probe = probe_gif,
#ifdef GIF_BUILT
    .decoder = &gif_decoder,
    .frame_decoder = &gif_frame_decoder,
    .encoder = &gif_encoder,
    .frame_encoder = &gif_frame_encoder,
#else
    .missing_library = "giflib (package libgif-dev)",
#endif
    .keeps_frames = FRAMES_ANIMATED,
    .channels = {3, 4, 3, 4},
    .max_side = 65535,
    .holds_indices = true,
    .quantises = true,
    .decode_sample_ns = 3,
    .encode_sample_ns = 20,
};
