#include <zlib.h>

#include "codec/frame.h"
#include "codec/png/chunks.h"

extern const struct Decoder png_decoder;
extern const struct FrameDecoder png_frame_decoder;
extern const struct Encoder png_encoder, png_frame_encoder;

static bool probe_png(Cursor *cursor)
{
    return CURSOR_HAS(cursor, 0, "\x89PNG");
}

/* Whether another PNG starts inside the chunk, and is not its own data by the checksum. */
static bool swallows_frame(Cursor *cursor, const Chunk *chunk)
{
    size_t end = cursor->offset;
    cursor->offset = chunk->offset - 4;
    size_t size = end - cursor->offset;
    const uint8_t *bytes = cursor_peek(cursor, size);
    cursor->offset = end;
    return bytes && memmem(bytes, size, PNG_SIGNATURE, PNG_SIGNATURE_SIZE) &&
           crc32_z(0, bytes, size - CHUNK_TAIL) != load_be32(bytes + size - CHUNK_TAIL);
}

static bool measure_png(FrameMeasure *frame, Error *error)
{
    Cursor *cursor = &frame->cursor;
    cursor->offset += PNG_SIGNATURE_SIZE;
    const uint8_t *head = cursor_peek(cursor, CHUNK_HEAD + 8);
    if (head && memcmp(head + 4, "IHDR", 4) == 0) {
        Shape shape = {load_be32(head + CHUNK_HEAD), load_be32(head + CHUNK_HEAD + 4), 1,
                       SAMPLE_U8};
        if (!frame_allow(frame, shape, error))
            return false;
    }
    for (Chunk chunk; chunk_next(cursor, &chunk);) {
        if (chunk_is(&chunk, "IEND"))
            return cursor_has_reached(cursor) || cursor_fail(cursor, error);
        if (frame->is_stream && swallows_frame(cursor, &chunk))
            return cursor_fail(cursor, error);
    }
    /* Only the end chunk may be missing, which the reader can tell. */
    head = cursor_peek(cursor, CHUNK_HEAD);
    if (head)
        return memcmp(head, PNG_SIGNATURE, PNG_SIGNATURE_SIZE) == 0 ||
               FAIL(error, "damaged PNG: bad chunk");
    return (frame->at_end && cursor_has_reached(cursor)) || cursor_fail(cursor, error);
}

const Format png_format = {
    .name = "png",
    .extensions = {"png"},
    .probe = probe_png,
    .decoder = &png_decoder,
    .frame_decoder = &png_frame_decoder,
    .measure = measure_png,
    .encoder = &png_encoder,
    .frame_encoder = &png_frame_encoder,
    .keeps_frames = FRAMES_ANIMATED,
    .keeps_only_own_frames = true,
    .channels = {1, 2, 3, 4},
    .deepest = SAMPLE_U16,
    .max_profile = MAX_METADATA,
    .holds = METADATA_EXIF | METADATA_XMP | METADATA_IPTC | METADATA_TEXT | METADATA_DENSITY,
    .colour_tags = (1 << COLOUR_TAG_COUNT) - 1,
    .has_keywords = true,
    .holds_indices = true,
    .holds_bilevel = true,
    .quantises = true,
    .coded = CODED_PNG,
    .decode_sample_ns = 4,
    .encode_sample_ns = 7,
};
