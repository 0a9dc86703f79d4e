/*
 * One input, or one frame, on its way to its outputs. A job is used again and again. A step that
 * fails settles the outputs that it concerns; those that return a bool say whether any is left.
 */
#pragma once

#include "batch/encoding.h"
#include "batch/product.h"
#include "files/source.h"

typedef struct Job Job;
struct Job {
    Task task; /* first, so that it leads to its job */
    Run *run;
    Item *item;
    size_t frame; /* from 1 in a stream, else 0 */
    Source source;
    Reader *reader;
    DecodeSettings decode;
    bool has_task;
    bool offers_jpeg;         /* to a backend that decodes and encodes it */
    size_t budgeted;          /* the bytes that it has taken */
    const Backend *backend;   /* the last that ran it */
    bool may_be_redone;       /* on the CPU, if this backend cannot do it */
    void (*finish)(Job *job); /* see Runner */
    Product *products;        /* run->output_count of them */
};

Job *job_create(Run *run);
void job_destroy(Job *job);

void job_begin(Job *job, Item *item, size_t frame);
void job_fail(Job *job, const Error *error);
bool job_is_live(const Job *job);

/* Names the outputs, as far as is known. */
void job_name(Job *job);
/* `claims` has one for each output. */
bool job_obey(Job *job, const Claim *claims);
/* Opens the item; see source_open(). */
bool job_load(Job *job, size_t jpeg_limit);
/* Reads the header of the source, and plans each output. */
bool job_plan(Job *job);
/* Makes the task, anew if a backend has had it before. */
bool job_make_task(Job *job, Pool *pool);
/* About the most memory that it takes, besides what the backend does. */
size_t job_bytes(const Job *job);

/* Settles the outputs that the backend could not make. */
void job_take_outcome(Job *job);
void job_commit(Job *job);
void job_report(const Job *job);
/* Lets go of all that it holds but its buffers. */
void job_end(Job *job);
