#include "codec/bmp/header.h"
#include "codec/metadata/metadata.h"

extern const struct Decoder bmp_decoder;
extern const struct Encoder bmp_encoder;

const Format bmp_format = {
    .name = "bmp",
    .extensions = {"bmp"},
    .is_recent = true,
    .probe = bmp_probe,
    .decoder = &bmp_decoder,
    .encoder = &bmp_encoder,
    .channels = {1, 4, 3, 4},
    .max_profile = MAX_METADATA,
    .holds = METADATA_DENSITY,
    .decode_sample_ns = 0.5,
    .encode_sample_ns = 0.5,
};
