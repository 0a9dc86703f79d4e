/* The backends of a run, and which of them gets the next job. */
#pragma once

#include "batch/job.h"
#include "engine/platform.h"

/* The inputs that have outputs to be written. */
typedef struct Workload {
    size_t inputs;
    size_t weight; /* the sum of workload_weight() */
    size_t jpeg_bytes;
} Workload;

/* How much work an input is taken to be, before it is opened. */
static inline size_t workload_weight(const Item *item)
{
    return item->size + 4 * KIB;
}

typedef struct Devices Devices;

/* Gives OUTCOME_DONE, or why the run cannot start. */
Outcome devices_open(Devices **devices, Run *run, const Platform *platform,
                     const Workload *workload, Error *error);
void devices_close(Devices *devices);

/* The backend for the next input, as far as can be told before it is opened. */
Backend *devices_offer(Devices *devices);
bool devices_gpu_is_starting(const Devices *devices);
/* The backend for a job that has its task. May start a GPU, and wait for it. */
Backend *devices_assign(Devices *devices, Backend *offered, const Job *job);
/* Counts the job towards the measured rate. */
void devices_note_done(Devices *devices, const Job *job);

/* The backend that redoes what `backend` cannot do, or NULL. */
const Backend *devices_fallback(const Devices *devices, const Backend *backend);
/* That backend, about to be used. */
Backend *devices_use_cpu(Devices *devices);
bool devices_is_gpu(const Devices *devices, const Backend *backend);
void devices_lose_gpu(Devices *devices, const Error *cause);
/* False, with the cause, if this is a GPU that has been lost. */
bool devices_check(Devices *devices, const Backend *backend, Error *error);
