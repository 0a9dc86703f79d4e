/* What a format's measure() works with, to find where a frame in a pipe ends. */
#pragma once

#include "codec/cursor.h"
#include "codec/metadata/metadata.h"

/* What a frame may take beside its pixels; enough that the reader is the one to name its limit. */
#define FRAME_OVERHEAD (2 * MAX_METADATA)

typedef struct FrameMeasure {
    Cursor cursor; /* at the frame's start; asking for bytes waits for them */
    size_t max_pixels;
    size_t limit;  /* on the frame's bytes; nothing is read past it */
    size_t resume; /* where to look for the next frame if this one is bad; preset to its 2nd byte */
    bool is_stream; /* a frame that was cut short may be followed by another */
    bool at_end;    /* the pipe has closed */
} FrameMeasure;

static inline size_t frame_limit_for(size_t pixels)
{
    enum { BYTES_PER_PIXEL = 32 }; /* more than any coding takes */
    return FRAME_OVERHEAD + size_min(pixels, SIZE_MAX / 2 / BYTES_PER_PIXEL) * BYTES_PER_PIXEL;
}

/* Checks the size that a header states, and raises the limit to suit it. */
static inline bool frame_allow(FrameMeasure *frame, Shape shape, Error *error)
{
    if (!shape_check(&shape, frame->max_pixels, error))
        return false;
    frame->limit = frame_limit_for(shape.width * shape.height);
    return true;
}

/* Takes all that the pipe brings, up to the limit. */
static inline void frame_take_all(FrameMeasure *frame)
{
    Cursor *cursor = &frame->cursor;
    cursor->offset = cursor->window_start + cursor->window_size;
    for (size_t count = 0; cursor_take_some(cursor, SIZE_MAX, &count);)
        continue;
}
