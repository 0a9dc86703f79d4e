/* Chooses the device for each job of one run, and decides whether to start a GPU for it. */
#pragma once

#include "engine/engine.h"

/* What is known of a run before its inputs are opened. */
typedef struct Workload {
    size_t inputs; /* that have outputs to be written */
    size_t weight; /* the sum of theirs, which is about their size in bytes */
    bool is_stream;
} Workload;

/* Told what the user may want to know, from any thread. */
typedef struct DeviceWatcher {
    /* A device is about to get its first work; `why` is for -v. */
    void (*uses)(void *context, const Device *device, const char *why);
    void (*warns)(void *context, const char *text);
    void *context;
} DeviceWatcher;

typedef struct Chooser {
    Engine *engine;
    Workload workload;
    DeviceWatcher watcher;
    double began_ms;

    pthread_mutex_t lock;
    _Atomic(const Device *) announced[2]; /* the CPU and the GPU */
    Cost begun;                           /* this and the rest are kept until a GPU is started */
    size_t begun_jobs, begun_weight, done_weight, done_jobs;
    double busy_ms; /* of all threads, in the jobs that are done */
    double left_ms; /* the latest estimate for the CPU alone */
} Chooser;

/* False if a GPU was asked for and cannot be used. */
bool chooser_init(Chooser *chooser, Engine *engine, const Workload *workload,
                  const DeviceWatcher *watcher, Error *error);

/* The device for the next job, as far as can be told before its input is opened. */
Device *chooser_offer(Chooser *chooser);
/* The device for a job that has `threads` to itself. May start a GPU, and wait for it. */
Device *chooser_assign(Chooser *chooser, Device *offered, const Cost *cost, size_t weight,
                       size_t threads);
void chooser_note_done(Chooser *chooser, size_t weight, double ms);

/* The device that redoes a task which has ended on `device`, or NULL if its outcome stands. */
Device *chooser_fall_back(Chooser *chooser, Device *device, const Task *task);
