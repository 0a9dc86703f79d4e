#include "codec/jpeg/measure.h"

#include "codec/jpeg/markers.h"

/* The start marker and the one after it. */
enum { OPENING_SIZE = 4 };

static bool has_marker_at(Cursor *cursor, size_t offset)
{
    cursor->offset = offset;
    const uint8_t *bytes = cursor_peek(cursor, 2);
    return bytes && bytes[0] == 0xff && bytes[1] >= MARKER_SOF0 && bytes[1] != MARKER_SOI;
}

/* Where the scan starts, if an unbroken header follows the start marker at `start`; else 0. */
static size_t find_scan(Cursor *cursor, size_t start)
{
    Segment segment = {.offset = start + 2};
    while (segment.marker != MARKER_SOS)
        if (!has_marker_at(cursor, segment.offset + segment.size) ||
            !jpeg_next_segment(cursor, &segment) || segment.size == 0)
            return 0;
    return cursor->offset;
}

/*
 * A frame that is cut inside a segment has the next one within that segment's length, where a
 * thumbnail may be too. But a thumbnail's header is all inside, and a marker follows its segment.
 * Gives the start of the next frame, or 0.
 */
static size_t find_swallowed_frame(Cursor *cursor, const Segment *segment, const char *opening)
{
    size_t end = segment->offset + segment->size;
    size_t unlike = 0; /* a frame, or else the cut thumbnail that runs into one */
    for (size_t at = segment->start + 2; at < end; at++) {
        cursor->offset = at;
        if (!cursor_find(cursor, 0xff) || (at = cursor->offset) >= end)
            break;
        if (!CURSOR_HAS(cursor, 0, "\xff\xd8\xff"))
            continue;
        bool opens_alike = cursor_has(cursor, 0, opening, OPENING_SIZE);
        size_t scan = find_scan(cursor, at);
        if (opens_alike && (scan > end || (scan > 0 && !has_marker_at(cursor, end))))
            return at;
        if (scan > end && unlike == 0)
            unlike = at;
    }
    return unlike;
}

bool jpeg_measure(FrameMeasure *frame, Error *error)
{
    Cursor *cursor = &frame->cursor;
    size_t start = cursor->offset;
    char opening[OPENING_SIZE] = "";
    cursor_read(cursor, opening, sizeof opening);
    cursor->offset = start + 2;
    for (Segment segment; jpeg_next_segment(cursor, &segment);) {
        if (segment.marker == MARKER_SOI)
            cursor->offset = segment.start;
        if (segment.marker == MARKER_SOI || segment.marker == MARKER_EOI)
            return true;
        if (frame->is_stream && (cursor->offset = find_swallowed_frame(cursor, &segment, opening)))
            return true;
        frame->resume = cursor->offset = segment.offset + segment.size;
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
