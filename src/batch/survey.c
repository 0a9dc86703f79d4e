#include "batch/survey.h"

#include <errno.h>

#include "batch/job.h"
#include "batch/outputs/originals.h"
#include "engine/machine.h"
#include "files/rivals.h"

/* Looking at this many files takes longer than starting a thread. */
enum { FILES_PER_SHARE = 128 };

typedef struct Survey {
    Run *run;
    size_t share;
    atomic_size_t next;
} Survey;

static void examine(Job *job, FolderMemo *memo, Input *input)
{
    Run *run = job->run;
    const BatchSettings *settings = run->settings;
    struct timespec time = input->foreign ? (struct timespec){0} : input_examine(input);
    if (!input->foreign && !input->regular && input->error == 0 &&
        settings->outputs.destination == DESTINATION_IN_PLACE)
        input->error = ESPIPE;
    bool needs_header = naming_needs_header(&run->naming, input) && !settings->inputs.stream;
    Error unused;
    if (input->error != 0 || (input->foreign && needs_header) ||
        !originals_allow(settings, input, &unused))
        return;
    job_begin(job, input, 0);
    if (!needs_header || (job_open(job, NULL, 0) && job_find_sizes(job)))
        job_name(job);
    for (size_t i = 0; i < run->output_count; i++)
        if (!job->outputs[i].is_settled)
            claims_add(&run->claims, memo, input, i, job->outputs[i].name.text, time);
    job_end(job);
}

static void *examine_shares(void *context)
{
    Survey *self = context;
    const Inputs *inputs = &self->run->inputs;
    Job *job = job_create(self->run);
    FolderMemo memo;
    folder_memo_clear(&memo);
    for (size_t first; job && (first = atomic_fetch_add(&self->next, self->share)) < inputs->count;)
        for (size_t i = first; i < size_min(first + self->share, inputs->count); i++)
            examine(job, &memo, &inputs->all[i]);
    job_destroy(job);
    return NULL;
}

static bool examine_all(Run *run)
{
    const Inputs *inputs = &run->inputs;
    bool opens_files = naming_needs_header(&run->naming, &inputs->all[0]);
    Survey self = {.run = run, .share = opens_files ? 1 : FILES_PER_SHARE};
    size_t shares = size_divide_up(inputs->count, self.share);
    machine_run_threads(size_min(run->engine->settings.threads, shares), examine_shares, &self);
    return self.next >= inputs->count;
}

bool survey(Run *run, Error *error)
{
    const BatchSettings *settings = run->settings;
    bool has_late_names =
        settings->inputs.stream || settings->pages.count > 0 || naming_uses_size(&run->naming);
    return run->inputs.count == 0 ||
           (rivals_find(&run->inputs, &run->naming) &&
            claims_create(&run->claims, &run->inputs, run->output_count, &settings->inputs,
                          &settings->outputs) &&
            examine_all(run) && claims_settle(&run->claims, has_late_names)) ||
           FAIL_MEMORY(error);
}
