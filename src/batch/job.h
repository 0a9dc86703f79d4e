/*
 * One frame on its way to its outputs. A job is used again and again. A step that fails settles the
 * outputs that it concerns; those that return a bool say whether any is left.
 */
#pragma once

#include "batch/outputs/output.h"
#include "batch/replay.h"
#include "batch/run.h"
#include "files/inputs/contents.h"

typedef struct Job {
    Task task; /* first, so that it converts to its job */
    Run *run;
    Input *input;
    size_t frame;      /* from 1 in a stream, else 0 */
    struct Part *part; /* if it is one of a container's */
    Contents contents;
    Reader *reader;
    DecodeSettings decode; /* that suits all its outputs */
    Palette palette;       /* if they take indices */
    bool omits_weights;    /* its plans are for a resident to run */
    Cost cost;
    ProfiledRecipe *profiled; /* NULL if the run's own recipe suits the image */
    Replay replay;
    size_t most_bytes; /* that it may hold without a budget */
    bool has_task;
    Output *outputs; /* run->output_count of them */

    /* The scheduler's. */
    struct Worker *worker;
    struct Job *next_spare;
    size_t weight;   /* its share of the workload */
    size_t budgeted; /* the bytes that it has taken */
    Device *device;  /* the last that ran it, or NULL */
} Job;

Job *job_create(Run *run);
void job_destroy(Job *job);

void job_begin(Job *job, Input *input, size_t frame);
void job_fail(Job *job, const Error *error);
/* Leaves all its outputs to another job. */
void job_defer(Job *job);
bool job_is_live(const Job *job);

/* Names the outputs, as far as is known. */
void job_name(Job *job);
/* Settles those that the survey found may not be written. */
void job_obey_claims(Job *job);
/*
 * Opens the input, unless `contents` holds the frame already, then reads the header, plans each
 * output and estimates the cost. `backend` is the one that is likely to run it, or NULL. A file of
 * up to `most_bytes` that it can decode is read into memory, unless it is a resident's to read.
 */
bool job_open(Job *job, const Backend *backend, size_t most_bytes);
/* Makes the task, anew if a backend has had it before. */
bool job_make_task(Job *job, const Backend *backend, Pool *pool);
/* About the most memory that it takes, besides what the backend does. */
size_t job_bytes(const Job *job);

/* Whether its task is a measuring round. If so, the sizes of its outputs are not known yet. */
bool job_measures(const Job *job);
/* After such a task: plans the outputs with what it found, and estimates the cost again. */
bool job_end_round(Job *job);
/* Without a scheduler: does the measuring rounds on the CPU. `run` runs the task of each. */
typedef void RoundRunner(void *context, Device *cpu, Task *task);
bool job_measure_alone(Job *job, RoundRunner *run, void *context);
/* For names that depend on the size, without a scheduler: measures on the CPU if it must. */
bool job_find_sizes(Job *job);

/* Settles the outputs that the backend could not make. */
void job_take_outcome(Job *job);
void job_commit(Job *job);
/* Of a settled output. It points into the job. */
Result job_result(const Job *job, size_t index);
void job_report(const Job *job);
/* Lets go of all that it holds but its buffers. */
void job_end(Job *job);
