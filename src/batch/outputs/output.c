#include "batch/outputs/output.h"

#include <errno.h>
#include <stdlib.h>

#include "core/clock.h"

static bool encode_rows(Output *output, const uint8_t *rows, size_t stride, size_t count)
{
    Error *error = &output->error;
    if (!output->writer && !(output->writer = writer_open(&output->write, error)))
        return false;
    RowSink *encoder = writer_rows(output->writer);
    return encoder->write(encoder, rows, stride, count, error);
}

/* Fails only once all outputs of the target have. */
static bool write_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                       Error *error)
{
    ASSERT(sink);
    bool any_is_left = false;
    for (Output *output = (Output *)sink; output; output = output->sharer) {
        output->sink_failed = output->sink_failed || !encode_rows(output, rows, stride, count);
        any_is_left |= !output->sink_failed;
    }
    if (!any_is_left)
        *error = ((Output *)sink)->error;
    return any_is_left;
}

static bool write_piece(Target *target, const CodedPiece *piece, Error *error)
{
    Output *output = (Output *)target->sink;
    output->is_coded = true;
    if (!output->fit)
        return write_coded(&output->write, piece, error);
    WriteRequest fitted = coded_fit_request(output->fit, &output->write);
    return write_coded(&fitted, piece, error);
}

static bool try_size(Target *target, size_t bytes)
{
    Output *output = (Output *)target->sink;
    return coded_fit_note(output->fit, &output->write, bytes, &target->coding);
}

void output_begin(Output *output)
{
    output->sink.write = write_rows;
    output->is_settled = false;
    output->whole = NULL;
    output->output_at_fault = false;
    output->skip_has_cause = false;
    output->findings.count = 0;
    output->step_warning = NULL;
    memset(output->measuring_ms, 0, sizeof output->measuring_ms);
    path_truncate(&output->name, 0);
}

void output_settle(Output *output, ResultStatus status)
{
    output->is_settled = true;
    output->status = status;
}

void output_fail(Output *output, const Error *error, bool output_at_fault)
{
    output_settle(output, RESULT_FAILED);
    output->error = *error;
    output->output_at_fault = output_at_fault;
}

void output_refuse(Output *output, const Input *input, const Error *error)
{
    if (!input->yields || !error->is_unsupported) {
        output_fail(output, error, false);
        return;
    }
    output_settle(output, RESULT_SKIPPED);
    output->skip_has_cause = true;
    error_set(&output->warning, "skipped: %s", error->text);
}

static bool check_claim(const Output *output, const Claim *claim, Error *error)
{
    if (output->name.too_long)
        return FAIL_ERRNO(error, "cannot name its output", ENAMETOOLONG);
    switch (claim->kind) {
    case CLAIM_UNNAMED:
        return FAIL(error, "changed during the run");
    case CLAIM_TAKEN:
        return FAIL_UNSUPPORTED(error, "%s is already the output of %s", output->name.text,
                                claim->rival);
    case CLAIM_IS_INPUT:
        return FAIL_UNSUPPORTED(
            error, "its output %s is an input of this run (--in-place replaces inputs)",
            output->name.text);
    case CLAIM_IS_REPORT:
        return FAIL(error, "its output %s is the report", output->name.text);
    default:
        return true;
    }
}

static bool check_place(const Claim *claim, Error *error)
{
    return claim->error == 0 || FAIL_ERRNO(error, "cannot write", claim->error);
}

void output_obey(Output *output, const BatchSettings *settings, const Input *input,
                 const Claim *claim)
{
    Destination destination = settings->outputs.destination;
    output->rules = (OutRules){
        .kind = claim->place,
        .is_link = claim->is_link,
        .makes_folders =
            destination == DESTINATION_DIRECTORY || destination == DESTINATION_TEMPLATE,
        .keeps_existing = settings->outputs.no_clobber && claim->place != PLACE_FILE,
        .syncs = destination == DESTINATION_IN_PLACE,
        .keeps_attributes = claim->is_replacement,
    };
    Error error;
    if (!check_claim(output, claim, &error))
        output_refuse(output, input, &error);
    else if (!check_place(claim, &error))
        output_fail(output, &error, true);
    else if (claim->kind == CLAIM_SKIP)
        output_settle(output, RESULT_SKIPPED);
    else if (settings->dry_run)
        output_settle(output, RESULT_PLANNED);
}

static void begin_file(Output *output, Target *target)
{
    outfile_begin(&output->file, output->name.text, &output->rules);
    output->write.bytes = &output->file.sink;
    output->write.whole = output->whole;
    output->outcome = (WriteOutcome){0};
    output->write.outcome = &output->outcome;
    output->is_coded = false;
    output->target = target;
}

bool output_attach(Output *output, Target *target, const Backend *backend, bool is_timed,
                   Error *error)
{
    const Plan *plan = cached_plan(output->plan);
    if (is_timed && !(output->pass_ms = calloc(plan->pass_count + 1, sizeof(double))))
        return FAIL_MEMORY(error);
    begin_file(output, target);
    *target = (Target){
        .plan = plan,
        .sink = &output->sink,
        .write_coded = write_piece,
        .pass_ms = output->pass_ms,
    };
    /* A resident cannot ask for the next trial. */
    bool fits = output->write.settings->max_bytes > 0;
    if ((fits && backend->is_resident) ||
        !writer_coding(&output->write, backend->gives, &target->coding) || !fits)
        return true;
    /* A device's trials are of plain scans only. */
    if (target->coding.format != CODED_JPEG) {
        target->coding.format = CODED_NONE;
        return true;
    }
    if (!(output->fit = malloc(sizeof *output->fit)))
        return FAIL_MEMORY(error);
    coded_fit_begin(output->fit, &output->write, &target->coding);
    target->try_size = try_size;
    return true;
}

void output_share(Output *output, Output *attached)
{
    begin_file(output, attached->target);
    output->sharer = attached->sharer;
    attached->sharer = output;
    attached->target->coding = (Coding){.format = CODED_NONE};
}

void output_detach(Output *output)
{
    if (output->writer)
        writer_close(output->writer);
    outfile_close(&output->file);
    meter_close(&output->meter);
    free(output->pass_ms);
    free(output->fit);
    output->fit = NULL;
    output->writer = NULL;
    output->pass_ms = NULL;
    output->target = NULL;
    output->sharer = NULL;
    output->sink_failed = false;
}

void output_commit(Output *output)
{
    double start = clock_ms();
    Error error;
    Commit commit = outfile_commit(&output->file, &error);
    output->target->ms[STAGE_ENCODE] += clock_ms() - start;
    if (commit == COMMIT_FAILED)
        output_fail(output, &error, true);
    else
        output_settle(output, commit == COMMIT_DONE ? RESULT_OK : RESULT_SKIPPED);
}

const char *output_warning(Output *output, const char *of_input)
{
    if (output->step_warning) {
        error_set(&output->warning, "%s%s%s", of_input ? of_input : "", of_input ? "; " : "",
                  output->step_warning);
        of_input = output->warning.text;
    }
    if (output->file.backup)
        return output->warning.text;
    if (!output->outcome.losses)
        return of_input;
    error_set(&output->warning, "%s%smetadata not kept in the %s output: %s",
              of_input ? of_input : "", of_input ? "; " : "", output->write.format->name,
              losses_describe(output->outcome.losses).text);
    return output->warning.text;
}
