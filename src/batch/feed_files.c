#include <stdlib.h>

#include "batch/containers/container.h"
#include "batch/feeds.h"
#include "batch/originals.h"
#include "batch/scheduler.h"

#define LARGE_FILE_BYTES (getenv("X_LARGE") ? (size_t)atoi(getenv("X_LARGE")) * KIB : 256 * KIB)

/*
 * Inputs are taken in order. But once there is a GPU, the large ones go first, by falling size: a
 * group's files then take about equally long, and the longest runs overlap with the rest.
 */
typedef struct FileFeed {
    Feed feed;
    atomic_size_t next;
    Input **large;
    size_t large_count;
    atomic_size_t next_large;
} FileFeed;

static int by_falling_size(const void *first, const void *second)
{
    const Input *a = *(Input *const *)first;
    const Input *b = *(Input *const *)second;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : (a > b) - (a < b);
}

/* Without the memory for this, the run is only slower. */
static void list_large_inputs(FileFeed *self)
{
    const Run *run = self->feed.run;
    self->large = (Input **)calloc(run->inputs.count, sizeof(Input *));
    for (size_t i = 0; self->large && i < run->inputs.count; i++)
        if (!run->inputs.all[i].foreign && run->inputs.all[i].size >= LARGE_FILE_BYTES)
            self->large[self->large_count++] = &run->inputs.all[i];
    if (self->large)
        qsort((void *)self->large, self->large_count, sizeof(Input *), by_falling_size);
}

static Input *next_input(FileFeed *self)
{
    const Run *run = self->feed.run;
    GpuState gpu = run->engine->gpu_state;
    size_t i = 0;
    if ((gpu == GPU_STARTING || gpu == GPU_READY) && self->next_large < self->large_count &&
        (i = self->next_large++) < self->large_count)
        return self->large[i];
    return (i = self->next++) < run->inputs.count ? &run->inputs.all[i] : NULL;
}

static Input *take_input(FileFeed *self)
{
    for (Input *input; !run_is_stopping(self->feed.run) && (input = next_input(self));)
        if (!input->foreign && !atomic_exchange(&input->is_taken, true))
            return input;
    return NULL;
}

static void defer(Job *job)
{
    job->input->is_deferred = true;
    job_defer(job);
}

static bool begin_file(Feed *feed, Job *job, bool holds_jobs)
{
    Input *input = take_input((FileFeed *)feed);
    if (!input)
        return false;
    job_begin(job, input, 0);
    Error error;
    if (!originals_allow(feed->run->settings, input, &error)) {
        job_fail(job, &error);
        return true;
    }
    if (feed->run->settings->pages.count > 0) {
        defer(job);
        return true;
    }
    if (claims_have_work(&feed->run->claims, input)) {
        feed->frames_left--;
        job->weight = input_weight(input);
    }
    bool has_names = !naming_needs_header(&feed->run->naming, input);
    if (has_names)
        job_name(job);
    if (!input_check(input, &error))
        job_fail(job, &error);
    else if (has_names)
        job_obey_claims(job);
    return true;
}

static void name_by_header(Feed *feed, Job *job)
{
    if (job_wants_frames(job)) {
        defer(job);
    } else if (naming_needs_header(&feed->run->naming, job->input)) {
        job_name(job);
        job_obey_claims(job);
    }
}

static void deliver_file(Feed *feed, Job *job)
{
    job_commit(job);
    job_report(job);
    if (!job->input->is_deferred)
        input_forget_piped(job->input);
}

bool feed_files(Run *run)
{
    size_t outputs = 0;
    for (size_t i = 0; i < run->inputs.count; i++)
        outputs += run->inputs.all[i].foreign ? 0 : run->output_count;
    run_expect(run, outputs, true);

    FileFeed self = {.feed = {.run = run,
                              .frames_left = run->workload.inputs,
                              .begin = begin_file,
                              .name = name_by_header,
                              .deliver = deliver_file}};
    /* A dry run lists its inputs in order. */
    size_t workers =
        run->settings->dry_run ? 1 : size_min(run->engine->settings.threads, run->workload.inputs);
    if (workers > 1)
        list_large_inputs(&self);
    schedule(&self.feed, size_max(workers, 1));
    free((void *)self.large);
    return self.next >= run->inputs.count || run_is_stopping(run);
}
