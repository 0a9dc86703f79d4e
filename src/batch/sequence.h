/*
 * The chosen frames of one input on their way to its outputs. Each frame is a job of its own. A
 * further job, the head, never runs: it holds the files that take all frames.
 */
#pragma once

#include "batch/job.h"
#include "codec/frames/frames.h"

typedef struct Sequence Sequence;

/* What a frame's job leaves for one of the head's outputs. */
typedef struct JoinedPart {
    FramePart part;
    bool has_failed, output_at_fault;
    Error error;
    unsigned losses; /* of metadata */
    double ms[STAGE_COUNT];
    double *pass_ms;
    size_t pass_count;
} JoinedPart;

/* A frame from when it is read until it is joined. */
typedef struct SequenceFrame {
    Frame frame; /* first, so that a job's input leads back here */
    Sequence *sequence;
    JoinedPart *parts; /* one for each output */
    Error warning;
    unsigned losses; /* of its reader */
    Device *device;
} SequenceFrame;

/* Whether an open job has an output that is to keep more than the first frame. */
bool job_wants_frames(const Job *job);

/* Reads no pixels. If there is nothing to do, it reports that and gives NULL. */
Sequence *sequence_open(Run *run, Input *input);
/* About the most memory that one frame takes outside its job. */
size_t sequence_frame_bytes(const Sequence *sequence);

/*
 * Calls of each of these two come one at a time, in the order of the frames. Both are false if no
 * more frames are to be begun.
 */
bool sequence_begin_frame(Sequence *sequence, SequenceFrame *frame, Job *job);
bool sequence_join_frame(SequenceFrame *frame);
/* Between them, from any thread: a Feed's name(), and its deliver(), which also ends the job. */
void sequence_name_frame(Job *job);
SequenceFrame *sequence_take_frame(Job *job);

/* Commits and reports the head. */
void sequence_close(Sequence *sequence);
