#include "codec/frame.h"
#include "codec/jpeg/markers.h"
#include "codec/jpeg/metadata.h"

extern const struct Decoder jpeg_decoder;
extern const struct Encoder jpeg_encoder;

static bool probe_jpeg(Cursor *cursor)
{
    return CURSOR_HAS(cursor, 0, "\xff\xd8\xff");
}

/* A frame also ends where the next starts, or the input ends: the reader tells what is missing. */
static bool measure_jpeg(FrameMeasure *frame, Error *error)
{
    Cursor *cursor = &frame->cursor;
    cursor->offset += 2;
    for (Segment segment; jpeg_next_segment(cursor, &segment);) {
        if (segment.marker == MARKER_SOI)
            cursor->offset = segment.start;
        if (segment.marker == MARKER_SOI || segment.marker == MARKER_EOI)
            return true;
        /* The next frame cannot be inside this segment, though a thumbnail can. */
        frame->resume = cursor->offset;
        if (!marker_is_frame(segment.marker) || segment.size < 5)
            continue;
        cursor->offset = segment.offset;
        const uint8_t *data = cursor_take(cursor, segment.size);
        if (!data)
            break;
        Shape shape = {load_be16(data + 3), load_be16(data + 1), 1, SAMPLE_U8};
        if (!frame_allow(frame, shape, error))
            return false;
    }
    frame->resume = cursor->offset;
    if (!frame->at_end)
        return cursor_fail(cursor, error);
    frame_take_all(frame);
    return true;
}

const Format jpeg_format = {
    .name = "jpeg",
    .extensions = {"jpg", "jpeg", "jpe", "jfif"},
    .probe = probe_jpeg,
    .decoder = &jpeg_decoder,
    .shrinks = true,
    .measure = measure_jpeg,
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
