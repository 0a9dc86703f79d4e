#include "batch/containers/container.h"
#include "batch/feeds.h"
#include "batch/originals.h"
#include "batch/scheduler.h"

typedef struct FileFeed {
    Feed feed;
    atomic_size_t next;
} FileFeed;

static Input *take_input(FileFeed *self)
{
    const Run *run = self->feed.run;
    for (size_t i; !run_is_stopping(run) && (i = self->next++) < run->inputs.count;)
        if (!run->inputs.all[i].foreign)
            return &run->inputs.all[i];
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
    size_t workers = size_min(run->engine->settings.threads, run->workload.inputs);
    schedule(&self.feed, run->settings->dry_run ? 1 : size_max(workers, 1));
    return self.next >= run->inputs.count || run_is_stopping(run);
}
