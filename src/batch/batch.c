#include "batch/batch.h"

#include <unistd.h>

#include "batch/containers/container.h"
#include "batch/feeds.h"
#include "batch/outputs/storage.h"
#include "batch/survey.h"

static bool check_settings(Run *run, Error *error)
{
    const BatchSettings *settings = run->settings;
    const OutputSettings *outputs = &settings->outputs;
    if ((settings->inputs.tar && !archive_check(error)) ||
        !naming_init(&run->naming, outputs, &settings->recipe, settings->inputs.stream, error) ||
        !storage_check(settings, &run->naming, error))
        return false;
    bool to_stdout =
        outputs->destination == DESTINATION_SINGLE && is_standard_stream(outputs->target);
    return !to_stdout || settings->dry_run || !isatty(STDOUT_FILENO) ||
           FAIL(error, "will not write an image to a terminal; name an output, or redirect it");
}

static Workload measure_workload(const Run *run)
{
    Workload workload = {.is_stream = run->settings->inputs.stream};
    for (size_t i = 0; i < run->inputs.count; i++) {
        const Input *input = &run->inputs.all[i];
        if (!claims_have_work(&run->claims, input))
            continue;
        workload.is_stream |= run->settings->inputs.tar && !input->regular;
        workload.inputs++;
        workload.weight += input_weight(input);
    }
    return workload;
}

static bool make_target_folder(const OutputSettings *outputs, Error *error)
{
    int number =
        outputs->destination == DESTINATION_DIRECTORY ? path_make_folders(outputs->target) : 0;
    return number == 0 || FAIL_ERRNO(error, "cannot make the folder", number);
}

static bool feed_inputs(Run *run)
{
    const InputSettings *settings = &run->settings->inputs;
    if (settings->stream)
        return feed_streams(run);
    if (!settings->tar)
        return feed_files(run) && feed_containers(run, &sequence_kind);
    for (size_t i = 0; i < run->inputs.count; i++) {
        run->inputs.all[i].is_deferred = !run->inputs.all[i].foreign;
        run->expected +=
            run->inputs.all[i].foreign ? 0 : recipe_output_count(&run->settings->recipe);
    }
    bool had_memory = feed_containers(run, &archive_kind);
    run_expect_more(run, 0, true);
    return had_memory;
}

/* OUTCOME_FAILURES here is a failure of the whole run, with `error` set. */
static Outcome run_inputs(Run *run, Error *error)
{
    const BatchSettings *settings = run->settings;
    if (!survey(run, error))
        return OUTCOME_FAILURES;
    if (claims_report_is_input(&run->claims)) {
        error_set(error, "--report '%s': that is an input; expected another file",
                  settings->outputs.report);
        return OUTCOME_USAGE;
    }
    if (run->inputs.unread.count > 0) {
        unread_describe(&run->inputs.unread, error);
        run->observer->warning(run->observer, error->text);
    }
    run->workload = measure_workload(run);
    if (!settings->dry_run) {
        DeviceWatcher watcher = run_watcher(run);
        if (!chooser_init(&run->chooser, run->engine, &run->workload, &watcher, error))
            return OUTCOME_NO_GPU;
        if (!make_target_folder(&settings->outputs, error))
            return OUTCOME_FAILURES;
    }
    return feed_inputs(run) || FAIL_MEMORY(error) ? OUTCOME_DONE : OUTCOME_FAILURES;
}

Outcome batch_run(Engine *engine, const BatchSettings *settings, Observer *observer, Error *error)
{
    Run run = {
        .settings = settings,
        .engine = engine,
        .recipe_id = plan_cache_new_recipe_id(engine->plans),
        .output_count = batch_output_count(settings),
        .profiled.lock = PTHREAD_MUTEX_INITIALIZER,
        .observer = observer,
        .observer_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    Outcome outcome = OUTCOME_USAGE;
    if (check_settings(&run, error) &&
        inputs_find(&run.inputs, &settings->inputs, &run.naming, error))
        outcome = run_inputs(&run, error);
    const char *target = settings->outputs.target;
    if (outcome == OUTCOME_FAILURES)
        run_fail(&run, target ? target : "--in-place", NULL, error);
    profiled_recipes_free(&run.profiled);
    claims_free(&run.claims);
    inputs_free(&run.inputs);
    return outcome == OUTCOME_DONE && run.has_failures ? OUTCOME_FAILURES : outcome;
}
