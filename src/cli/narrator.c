#include "cli/narrator.h"

#include <string.h>
#include <unistd.h>

#include "cli/escape.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/timing.h"

typedef struct Narrator {
    Observer observer; /* first, so that it converts back */
    const Command *command;
    Progress *progress;
    Timing *timing; /* or NULL */
    Report report;  /* in use if it has a file */
    ProgressCounts counts;
    size_t skipped;
    Error said; /* the latest message about the input in hand, which its other outputs share */
} Narrator;

/* What the run counts. */
static const char *unit_of(const BatchSettings *batch)
{
    if (batch_output_count(batch) > 1 || batch->pages.count > 0 || batch->inputs.tar)
        return "outputs";
    return batch->inputs.stream ? "frames" : "files";
}

static void say(Narrator *narrator, const char *name, size_t frame, const char *kind,
                const char *text)
{
    progress_hide(narrator->progress);
    if (frame > 0)
        message(name, "frame %zu: %s%s", frame, kind, text);
    else
        message(name, "%s%s", kind, text);
    progress_show(narrator->progress);
}

static void say_of_input(Narrator *narrator, const Result *result, const char *kind,
                         const char *text)
{
    if (strcmp(narrator->said.text, text) != 0)
        say(narrator, input_name(result->input), result->frame, kind, text);
    error_set(&narrator->said, "%s", text);
}

static void print_planned(Narrator *narrator, const Result *result)
{
    progress_hide(narrator->progress);
    put_escaped(result->input, stdout);
    fputs(" -> ", stdout);
    put_escaped(result->output, stdout);
    fputc('\n', stdout);
    progress_show(narrator->progress);
}

static void on_result(Observer *observer, const Result *result)
{
    Narrator *narrator = (Narrator *)observer;
    narrator->counts.done++;
    narrator->counts.failed += result->status == RESULT_FAILED;
    narrator->skipped += result->status == RESULT_SKIPPED;
    progress_update(narrator->progress, &narrator->counts);

    if (result->output_index == 0)
        narrator->said.text[0] = '\0';
    if (result->warning && (result->backup || narrator->command->chatter != CHATTER_QUIET))
        say_of_input(narrator, result, "warning: ", result->warning);
    if (result->status == RESULT_PLANNED)
        print_planned(narrator, result);
    else if (result->status == RESULT_FAILED && result->output_at_fault)
        say(narrator, output_name(result->output), result->frame, "", result->error);
    else if (result->status == RESULT_FAILED)
        say_of_input(narrator, result, "", result->error);

    if (narrator->report.file)
        report_add(&narrator->report, result);
    if (narrator->timing)
        timing_add_result(narrator->timing, result);
}

static void on_expect(Observer *observer, size_t outputs, bool final)
{
    Narrator *narrator = (Narrator *)observer;
    narrator->counts.expected = outputs;
    narrator->counts.is_final = final;
    progress_update(narrator->progress, &narrator->counts);
}

static void on_device(Observer *observer, const Backend *backend, const char *why, double start_ms)
{
    Narrator *narrator = (Narrator *)observer;
    if (narrator->timing)
        timing_add_device(narrator->timing, backend, start_ms);
    if (narrator->command->verbose) {
        progress_hide(narrator->progress);
        message(NULL, "using %s (%s): %s", backend->name, backend->description, why);
        progress_show(narrator->progress);
    }
}

static void on_warning(Observer *observer, const char *text)
{
    Narrator *narrator = (Narrator *)observer;
    if (narrator->command->chatter != CHATTER_QUIET)
        say(narrator, NULL, 0, "warning: ", text);
}

static void print_count(const Narrator *narrator)
{
    const BatchSettings *batch = &narrator->command->batch;
    const ProgressCounts *counts = &narrator->counts;
    if (batch->outputs.destination == DESTINATION_SINGLE && !batch->inputs.stream &&
        !batch->inputs.tar)
        return;
    if (narrator->command->verbose)
        message(NULL, "%s: %zu done, %zu skipped", unit_of(batch),
                counts->done - counts->failed - narrator->skipped, narrator->skipped);
    if (counts->failed > 0)
        message(NULL, "%zu of %zu %s failed%s", counts->failed, counts->done, unit_of(batch),
                batch->fail_fast ? "; stopped by --fail-fast" : "");
}

static Outcome narrate(Narrator *narrator, Engine *engine)
{
    const Command *command = narrator->command;
    Error error;
    if (command->report && !command->batch.dry_run &&
        !report_open(&narrator->report, command->report, &command->batch, &error)) {
        message(NULL, "--report '%s': %s", command->report, error.text);
        return OUTCOME_USAGE;
    }
    /* A report on the terminal shows progress enough, and the bar would cut into its lines. */
    if (command->chatter != CHATTER_QUIET &&
        !(narrator->report.file && isatty(fileno(narrator->report.file))))
        narrator->progress =
            progress_start(unit_of(&command->batch), command->chatter == CHATTER_PROGRESS);
    Outcome outcome = batch_run(engine, &command->batch, &narrator->observer, &error);
    progress_end(narrator->progress);

    bool began = outcome == OUTCOME_DONE || outcome == OUTCOME_FAILURES;
    if (!began)
        message(NULL, "%s", error.text);
    else if (narrator->timing)
        timing_print(narrator->timing, stderr);
    if (narrator->report.file && !report_close(&narrator->report, began, &error)) {
        message(output_name(command->report), "%s", error.text);
        outcome = began ? OUTCOME_FAILURES : outcome;
    }
    if (began)
        print_count(narrator);
    return outcome;
}

Outcome narrate_batch(const Command *command, Engine *engine)
{
    Narrator narrator = {
        .observer = {on_result, on_expect, on_device, on_warning},
        .command = command,
        .timing = command->shows_time ? timing_create() : NULL,
    };
    if (command->shows_time && !narrator.timing) {
        message(NULL, "out of memory");
        return OUTCOME_FAILURES;
    }
    Outcome outcome = narrate(&narrator, engine);
    timing_free(narrator.timing);
    return outcome;
}
