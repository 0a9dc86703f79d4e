/* Sets up the process and an engine for a command that filters images, or for the resident. */
#include "cli/actions.h"
#include "cli/environment.h"
#include "cli/message.h"
#include "cli/narrator.h"
#include "cli/process.h"
#include "engine/machine.h"
#include "resident/client.h"
#include "resident/server.h"

static bool complete_settings(const Command *command, EngineSettings *settings, Error *error)
{
    Machine machine = machine_examine();
    *settings = command->engine;
    settings->threads = settings->threads != 0 ? settings->threads : machine.processors;
    settings->threads = process_fit_address_space(settings->threads);
    settings->memory = machine.memory;
    settings->open_cpu = cpu_open;
    settings->open_gpu = gpu_build() || settings->device == DEVICE_GPU ? process_open_gpu : NULL;
    settings->open_resident = gpu_build() && settings->resident_seconds > 0 ? resident_open : NULL;
    return settings->device == DEVICE_CPU || command->batch.dry_run ||
           read_gpu_environment(&settings->gpu, error);
}

Outcome filter_images(const Command *command)
{
    EngineSettings settings;
    Error error;
    if (!complete_settings(command, &settings, &error)) {
        message(NULL, "%s", error.text);
        return OUTCOME_USAGE;
    }
    if (!command->batch.dry_run)
        process_prepare_to_write();
    process_reuse_memory();
    Engine *engine = engine_open(&settings, &error);
    if (!engine) {
        message(NULL, "%s", error.text);
        return OUTCOME_FAILURES;
    }
    Outcome outcome = narrate_batch(command, engine);
    if (!engine_close(engine))
        process_skip_exit_handlers();
    return outcome;
}

Outcome serve_as_resident(void)
{
    process_reuse_memory();
    process_skip_exit_handlers();
    return resident_serve(process_open_gpu, machine_examine().memory) ? OUTCOME_DONE
                                                                      : OUTCOME_FAILURES;
}
