/* What a format implements to give its frames, and the FrameReader as it sees it. */
#pragma once

#include "codec/decoder.h"
#include "codec/frames/canvas.h"
#include "codec/frames/frames.h"

typedef struct FrameDecoder {
    size_t state_size; /* of reader->state, which starts zeroed */
    /* Counts the frames, up to one over MAX_FRAMES. Sets an animation's plays and the
     * shape of its canvas, or else the offsets of the pages. */
    bool (*open)(FrameReader *reader, Error *error);
    /* Of an animation: draws the next frame and sets its delay. */
    bool (*draw)(FrameReader *reader, Frame *frame, Error *error);
    void (*close)(FrameReader *reader); /* optional; always runs */
} FrameDecoder;

struct FrameReader {
    Reader *file; /* open on the first image */
    const FrameDecoder *decoder;
    void *state;
    FrameList list;
    Buffer offsets; /* a uint64_t for each page */
    size_t drawn;   /* frames */
    Canvas canvas;
};

/* The format's own, unless `frame`, which may be NULL, has been drawn already. */
const Decoder *decoder_for_frame(const Format *format, const Frame *frame);
/* Once the reader of a frame is open: adds what the frame says of damage and of the others. */
void reader_take_frame_facts(Reader *reader);
