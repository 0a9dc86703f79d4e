/* The frames of an animation, and the pages of a TIFF: reading them in turn, and joining them. */
#pragma once

#include "codec/codec.h"

#define MAX_FRAMES ((size_t)100000)

/* How long a frame is shown. */
typedef struct Delay {
    uint32_t ticks, per_second;
} Delay;

typedef struct FrameList {
    FrameKind kind;
    size_t count;
    uint32_t plays;  /* how often it is shown; 0 for ever */
    bool lacks_some; /* of the frames that the input has */
} FrameList;

/* In a FileBytes, it makes reader_open() read this frame. Any threads may do so side by side. */
typedef struct Frame {
    const Reader *file; /* its FrameReader's, which must stay open */
    size_t number;      /* from 1 */
    Delay delay;
    Image pixels;    /* of an animation: all that is shown */
    uint64_t offset; /* of a page */
    Error damage;    /* that was tolerated, or "" */
    /* The caller's. */
    bool others_are_lost, warns_of_others;
} Frame;

typedef struct FrameReader FrameReader;

/* A file of another kind has one frame. */
FrameReader *frames_open(const FileBytes *input, const ReadSettings *settings, Error *error);
const Header *frames_header(const FrameReader *reader); /* of the first image */
const FrameList *frames_list(const FrameReader *reader);
/* Numbers must rise from call to call. The frame is to be freed in any case. */
bool frames_read(FrameReader *reader, size_t number, Frame *frame, Error *error);
/* Decodes nothing, and gives a frame of which only the header can be read. */
void frames_find(const FrameReader *reader, size_t number, Frame *frame);
void frames_close(FrameReader *reader);
void frame_free(Frame *frame);

/* Makes a reader that stands for all frames tell what one of them lost, and warned of or "". */
void reader_add_outcome(Reader *reader, unsigned losses, const char *warning);

/* What a Writer made of one frame, for a request with a `whole`. */
typedef struct FramePart {
    Buffer bytes;
    Shape shape;
    Delay delay;
} FramePart;

/* For a Writer whose request has `frames`. The file is whole after the last of them. */
bool writer_add_frame(Writer *writer, FramePart *part, Error *error);

/* To the nearest tick, and at most `most`. */
static inline uint32_t delay_in(Delay delay, uint32_t per_second, uint32_t most)
{
    uint64_t ticks = ((uint64_t)delay.ticks * per_second + delay.per_second / 2) / delay.per_second;
    return ticks < most ? (uint32_t)ticks : most;
}
