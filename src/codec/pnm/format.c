/* pnm takes the variant that fits the channels; pbm, pgm, ppm and pam each fix one. */
#include <ctype.h>

#include "codec/frame.h"
#include "codec/pnm/header.h"

extern const struct Decoder pnm_decoder;
extern const struct Encoder pnm_encoder, pam_encoder, pfm_encoder;

static bool is_one_of(Cursor *cursor, const char *kinds)
{
    const uint8_t *bytes = cursor_peek(cursor, 3);
    return bytes && bytes[0] == 'P' && bytes[1] && strchr(kinds, bytes[1]) &&
           (isspace(bytes[2]) || bytes[2] == '#');
}

static bool probe_pnm(Cursor *cursor)
{
    return is_one_of(cursor, "123456");
}

static bool probe_pam(Cursor *cursor)
{
    return is_one_of(cursor, "7");
}

static bool probe_pfm(Cursor *cursor)
{
    return is_one_of(cursor, "Ff");
}

static bool has_header(Cursor *cursor)
{
    size_t start = cursor->offset;
    PnmHeader header;
    Error unused;
    bool found = pnm_read_header(cursor, &header, &unused);
    cursor->offset = start;
    return found;
}

static bool measure_pnm(FrameMeasure *frame, Error *error)
{
    Cursor *cursor = &frame->cursor;
    PnmHeader header;
    if (!pnm_read_header(cursor, &header, error) || !frame_allow(frame, header.shape, error))
        return false;
    const Shape *shape = &header.shape;
    if (!header.is_text) {
        cursor->offset += pnm_row_bytes(&header) * shape->height;
        return cursor_has_reached(cursor) || cursor_fail(cursor, error);
    }
    for (size_t left = shape->width * shape->height * (size_t)shape->channels; left > 0; left--) {
        size_t sample = 0;
        if (!pnm_read_text_sample(cursor, &header, &sample, error))
            return false;
    }
    return true;
}

/* clang-format off */
#define NAMED(word) .name = (word), .extensions = {word}, .decode_sample_ns = 0.3, .encode_sample_ns = 0.3
#define READ_BY(function) \
    .probe = (function), .decoder = &pnm_decoder, .measure = measure_pnm, .starts_frame = has_header

const Format pnm_format = {
    NAMED("pnm"), .holds = METADATA_TEXT, READ_BY(probe_pnm),
    .encoder = &pnm_encoder, .channels = {1, 2, 3, 4}, .deepest = SAMPLE_U16, .holds_bilevel = true,
};
const Format pbm_format = {
    NAMED("pbm"), .holds = METADATA_TEXT, .family = &pnm_format,
    .encoder = &pnm_encoder, .channels = {1, 1, 1, 1}, .holds_bilevel = true, .is_always_bilevel = true,
};
const Format pgm_format = {
    NAMED("pgm"), .holds = METADATA_TEXT, .family = &pnm_format,
    .encoder = &pnm_encoder, .channels = {1, 1, 1, 1}, .deepest = SAMPLE_U16,
};
const Format ppm_format = {
    NAMED("ppm"), .holds = METADATA_TEXT, .family = &pnm_format,
    .encoder = &pnm_encoder, .channels = {3, 3, 3, 3}, .deepest = SAMPLE_U16,
};
const Format pam_format = {
    NAMED("pam"), .holds = METADATA_TEXT, .family = &pnm_format, READ_BY(probe_pam),
    .encoder = &pam_encoder, .channels = {1, 2, 3, 4}, .deepest = SAMPLE_U16,
};
const Format pfm_format = {
    NAMED("pfm"), READ_BY(probe_pfm),
    .encoder = &pfm_encoder, .channels = {1, 1, 3, 3}, .shallowest = SAMPLE_F32, .deepest = SAMPLE_F32,
};
/* clang-format on */
