/* What all threads of a run share, and their way to the observer. */
#pragma once

#include "batch/observer.h"
#include "batch/overlays.h"
#include "batch/settings.h"
#include "engine/chooser.h"
#include "files/claims.h"

typedef struct Run {
    const BatchSettings *settings;
    Engine *engine;
    uint64_t recipe_id;  /* in the engine's plans */
    size_t output_count; /* for each input */
    ProfiledRecipes profiled;
    Naming naming;
    Inputs inputs;
    Claims claims;
    Workload workload;
    Chooser chooser; /* not in a dry run */

    Observer *observer;
    pthread_mutex_t observer_lock;
    size_t expected; /* outputs */
    atomic_bool has_failures;
} Run;

/* Reports results 0 to `count` - 1 in a row. */
typedef Result ResultMaker(const void *context, size_t index);
void run_report(Run *run, size_t count, ResultMaker *make, const void *context);
/* A failure that belongs to no job. If there is an `output`, it is at fault. */
void run_fail(Run *run, const char *input, const char *output, const Error *error);
void run_expect(Run *run, size_t outputs, bool final);
void run_expect_more(Run *run, size_t outputs, bool final);
DeviceWatcher run_watcher(Run *run);

/* Whether no more inputs are to be started. */
static inline bool run_is_stopping(const Run *run)
{
    return run->settings->fail_fast && run->has_failures;
}
