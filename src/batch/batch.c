#include "batch/batch.h"

#include <signal.h>
#include <unistd.h>

#include "batch/schedule.h"
#include "engine/machine.h"

#define PLAN_CACHE_BYTES (16 * MIB)

static bool check_settings(Run *run, Error *error)
{
    const BatchSettings *settings = run->settings;
    if (!naming_init(&run->naming, settings, error) || !encoding_check(&run->naming, error))
        return false;
    bool to_stdout =
        settings->destination == DESTINATION_SINGLE && is_standard_stream(settings->target);
    return !to_stdout || settings->dry_run || !isatty(STDOUT_FILENO) ||
           FAIL(error, "will not write an image to a terminal; name an output, or redirect it");
}

static Workload measure_workload(const Survey *survey)
{
    Workload workload = {0};
    for (size_t i = 0; i < survey->inputs->count; i++) {
        const Item *item = &survey->inputs->items[i];
        if (!survey_has_work(survey, item))
            continue;
        workload.inputs++;
        workload.weight += workload_weight(item);
        if (format_from_name(path_extension(item->path)) == FORMAT_JPEG)
            workload.jpeg_bytes += item->size;
    }
    return workload;
}

static size_t count_outputs(const Run *run, const Inputs *inputs)
{
    size_t count = 0;
    for (size_t i = 0; i < inputs->count; i++)
        count += inputs->items[i].foreign ? 0 : run->output_count;
    return count;
}

static bool prepare_to_write(const BatchSettings *settings, Error *error)
{
    /* A closed pipe and a file over its limit fail one output, and not the whole process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    int number =
        settings->destination == DESTINATION_DIRECTORY ? path_make_folders(settings->target) : 0;
    return number == 0 || FAIL_ERRNO(error, "cannot make the folder", number);
}

static bool do_work(const Survey *survey, Devices *devices, const Workload *workload, Error *error)
{
    Run *run = survey->run;
    if (!run->settings->dry_run && !prepare_to_write(run->settings, error))
        return false;
    if (run->settings->stream)
        return schedule_streams(survey, devices) || FAIL_MEMORY(error);
    run_expect(run, count_outputs(run, survey->inputs), true);
    return schedule_files(survey, devices, workload) || FAIL_MEMORY(error);
}

/* OUTCOME_FAILURES here is a failure of the whole run, with `error` set. */
static Outcome run_inputs(Run *run, const Platform *platform, Inputs *inputs, Error *error)
{
    const BatchSettings *settings = run->settings;
    bool is_alone = inputs->count == 1 && !settings->stream;
    budget_init(&run->budget, is_alone ? SIZE_MAX : platform->memory() / 2);
    if (!is_alone)
        machine_reuse_memory();
    run->plans = plan_cache_create(&settings->recipe, PLAN_CACHE_BYTES);
    Survey survey = {0};
    Devices *devices = NULL;
    Outcome outcome = OUTCOME_FAILURES;
    if (run->plans ? survey_take(&survey, run, inputs, error) : FAIL_MEMORY(error)) {
        Workload workload = measure_workload(&survey);
        outcome = settings->dry_run ? OUTCOME_DONE
                                    : devices_open(&devices, run, platform, &workload, error);
        if (outcome == OUTCOME_DONE && !do_work(&survey, devices, &workload, error))
            outcome = OUTCOME_FAILURES;
    }
    devices_close(devices);
    survey_free(&survey);
    plan_cache_destroy(run->plans);
    return outcome;
}

Outcome batch_run_on(const Platform *platform, const BatchSettings *settings, Observer *observer,
                     Error *error)
{
    Run run = {
        .settings = settings,
        .output_count = recipe_output_count(&settings->recipe),
        .threads = settings->jobs != 0 ? settings->jobs : machine_processors(),
        .observer = observer,
        .observer_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    Inputs inputs = {0};
    Outcome outcome = OUTCOME_USAGE;
    if (check_settings(&run, error) && inputs_find(&inputs, settings, &run.naming, error))
        outcome = run_inputs(&run, platform, &inputs, error);
    if (outcome == OUTCOME_FAILURES)
        run_fail(&run, settings->target ? settings->target : "--in-place", NULL, error);
    inputs_free(&inputs);
    return outcome == OUTCOME_DONE && run.has_failures ? OUTCOME_FAILURES : outcome;
}

Outcome batch_run(const BatchSettings *settings, Observer *observer, Error *error)
{
    const Platform platform = {
        .open_cpu = cpu_open,
        .open_gpu = gpu_open,
        .may_have_gpu = gpu_build() != NULL,
        .memory = machine_memory,
    };
    return batch_run_on(&platform, settings, observer, error);
}
