#include "codec/config.h"
#include "codec/heif/boxes.h"

extern const struct Decoder heic_decoder;
extern const Format jpeg_format;

/* AVIF, which has the last of these brands too, is probed first. */
static bool probe_heic(Cursor *cursor)
{
    return heif_has_brand(cursor, "heicheixheimheishevchevxmif1");
}

const Format heic_format = {
    .name = "heic",
    .extensions = {"heic", "heif", "hif"},
    .is_recent = true,
    .probe = probe_heic,
#ifdef HEIF_BUILT
    .decoder = &heic_decoder,
#else
    .missing_library = "libheif (package libheif-dev)",
#endif
    .written_as = &jpeg_format,
    .decode_sample_ns = 15,
};
