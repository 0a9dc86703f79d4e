/* Shares the frames of a feed out among threads and devices. */
#pragma once

#include "batch/job.h"

/* A source of frames, and the place where their outputs go. */
typedef struct Feed Feed;
struct Feed {
    Run *run;
    /* Frames are begun one at a time, and deliver() may wait for those before. */
    bool is_ordered;
    /* Of the frames with work to do that have not been begun; 0 where that is not known. */
    atomic_size_t frames_left;

    /*
     * Begins a job on the next frame, and settles the outputs that need no work. False at the end,
     * and also if the worker `holds_jobs` that must be delivered first.
     */
    bool (*begin)(Feed *feed, Job *job, bool holds_jobs);
    /* Once the job is open: names the outputs that begin() could not. */
    void (*name)(Feed *feed, Job *job);
    /* Commits and reports a job whose outputs are whole or settled. */
    void (*deliver)(Feed *feed, Job *job);
};

/* Returns when the feed has ended, or when memory is too short for any thread to go on. */
void schedule(Feed *feed, size_t workers);
