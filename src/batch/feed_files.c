#include <stdlib.h>

#include "batch/containers/container.h"
#include "batch/feeds.h"
#include "batch/outputs/originals.h"
#include "batch/scheduler.h"

#define LARGE_FILE_BYTES (256 * KIB)
enum { JPEG_DENSITY = 6 };

typedef struct LargeInput {
    Input *input;
    size_t bulk;
} LargeInput;

/*
 * Inputs are taken in order. But once there is a GPU, the large ones go first, by falling bulk: a
 * group's files then take about equally long, and the longest runs overlap with the rest.
 */
typedef struct FileFeed {
    Feed feed;
    atomic_size_t next;
    LargeInput *large;
    size_t large_count;
    atomic_size_t next_large;
} FileFeed;

/* Grows with a file's pixels, as far as its name and size tell: a JPEG holds more in a byte. */
static size_t bulk_of(const Input *input)
{
    const char *extension = path_extension(input->path);
    const Format *format = *extension ? format_from_name(extension + 1) : NULL;
    return input->size * (format && format->coded == CODED_JPEG ? (size_t)JPEG_DENSITY : 1);
}

static int by_falling_bulk(const void *first, const void *second)
{
    const LargeInput *a = first;
    const LargeInput *b = second;
    return a->bulk != b->bulk ? (a->bulk < b->bulk ? 1 : -1)
                              : (a->input > b->input) - (a->input < b->input);
}

/* Without the memory for this, the run is only slower. */
static void list_large_inputs(FileFeed *self)
{
    const Run *run = self->feed.run;
    if (!(self->large = calloc(run->inputs.count, sizeof *self->large)))
        return;
    for (Input *input = run->inputs.all; input < run->inputs.all + run->inputs.count; input++)
        if (!input->foreign && input->size >= LARGE_FILE_BYTES)
            self->large[self->large_count++] = (LargeInput){input, bulk_of(input)};
    qsort(self->large, self->large_count, sizeof *self->large, by_falling_bulk);
}

static Input *next_input(FileFeed *self)
{
    const Run *run = self->feed.run;
    GpuState gpu = run->engine->gpu_state;
    size_t i = 0;
    if ((gpu == GPU_STARTING || gpu == GPU_READY) && self->next_large < self->large_count &&
        (i = self->next_large++) < self->large_count)
        return self->large[i].input;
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
    free(self.large);
    return self.next >= run->inputs.count || run_is_stopping(run);
}
