/* What all threads of a run share, and their way to the observer. */
#pragma once

#include <stdatomic.h>

#include "engine/budget.h"
#include "files/naming.h"
#include "plan/cache.h"

typedef struct Run {
    const BatchSettings *settings;
    Naming naming;
    size_t output_count; /* for each input */
    size_t threads;
    PlanCache *plans;
    Budget budget;

    Observer *observer;
    pthread_mutex_t observer_lock;
    atomic_bool has_failures;
} Run;

/* Reports results 0 to `count` - 1 in a row. */
typedef Result ResultMaker(const void *context, size_t index);
void run_report(Run *run, size_t count, ResultMaker *make, const void *context);
/* A failure that belongs to no job. If there is an `output`, it is at fault. */
void run_fail(Run *run, const char *input, const char *output, const Error *error);
void run_expect(Run *run, size_t outputs, bool final);
void run_announce(Run *run, const Backend *backend, const char *why, double start_ms);
void run_warn(Run *run, const char *text);

/* Whether no more inputs are to be started. */
static inline bool run_is_stopping(const Run *run)
{
    return run->settings->fail_fast && run->has_failures;
}

static inline bool run_orients(const Run *run)
{
    return !run->settings->no_orient && run->settings->recipe.compat != COMPAT_TORCHVISION;
}
