#include "batch/job.h"

#include <stdlib.h>

Job *job_create(Run *run)
{
    Job *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job = (Job){
        .task.targets = calloc(run->output_count, sizeof(Target)),
        .run = run,
        .contents = CONTENTS_CLOSED,
        .outputs = calloc(run->output_count, sizeof(Output)),
    };
    if (job->task.targets && job->outputs)
        return job;
    job_destroy(job);
    return NULL;
}

void job_destroy(Job *job)
{
    if (!job)
        return;
    buffer_free(&job->contents.memory);
    free(job->task.targets);
    free(job->outputs);
    free(job);
}

void job_begin(Job *job, Input *input, size_t frame)
{
    job->input = input;
    job->frame = frame;
    job->weight = 0;
    job->device = NULL;
    for (size_t i = 0; i < job->run->output_count; i++)
        output_begin(&job->outputs[i]);
}

void job_fail(Job *job, const Error *error)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled)
            output_fail(&job->outputs[i], error, false);
}

/* For `return give_up(...)`. */
static bool give_up(Job *job, const Error *error)
{
    job_fail(job, error);
    return false;
}

bool job_is_live(const Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled)
            return true;
    return false;
}

static void name_output(const Job *job, size_t index, Path *name)
{
    NameFacts facts = {.size_index = index, .frame = job->frame};
    if (job->reader)
        facts.input_format = reader_header(job->reader)->format;
    if (job->outputs[index].plan) {
        const Plan *plan = cached_plan(job->outputs[index].plan);
        facts.width = plan->out.width;
        facts.height = plan->out.height;
    }
    naming_output(&job->run->naming, job->input, &facts, name);
}

void job_name(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled)
            name_output(job, i, &job->outputs[i].name);
}

static bool open_reader(Job *job, Error *error)
{
    job->reader = reader_open(&job->contents.file, &job->run->settings->read, error);
    return job->reader != NULL;
}

static bool choose_storage(Job *job, Error *error)
{
    Path draft;
    const Path *name = &job->outputs[0].name;
    if (name->length == 0) {
        name_output(job, 0, &draft);
        name = &draft;
    }
    return storage_choose(job->run->settings, job->reader, name->text, &job->storage, error);
}

static bool is_decoded_by(const Job *job, const Backend *backend)
{
    return backend && (backend->takes & reader_header(job->reader)->coded) &&
           (job->contents.file.bytes || backend->is_resident);
}

static PlanRequest make_request(const Job *job, const Backend *backend)
{
    const BatchSettings *settings = job->run->settings;
    const Header *header = reader_header(job->reader);
    bool orients = !settings->no_orient && settings->recipe.compat != COMPAT_TORCHVISION;
    Turn orientation = orients ? (Turn)header->orientation : TURN_NONE;
    /* A device's decoder at full size beats the CPU's at any. */
    bool shrinks = settings->fast && header->format->shrinks && !is_decoded_by(job, backend);
    return (PlanRequest){
        .stored = header->shape,
        .orientation = orientation,
        .decode_shrink =
            shrinks ? plan_decode_shrink(&settings->recipe, &header->shape, orientation) : 1,
        .out_type = job->storage.type,
        .out_channels = job->storage.channels,
        .keeps_units = job->storage.format->keeps_units,
        .omits_weights = backend && backend->is_resident,
    };
}

static void release_plan(const Job *job, Output *output)
{
    if (output->plan)
        plan_cache_release(job->run->engine->plans, output->plan);
    output->plan = NULL;
}

static void plan_output(Job *job, Output *output, const PlanRequest *request)
{
    const Run *run = job->run;
    Error error;
    release_plan(job, output);
    output->plan =
        plan_cache_get(run->engine->plans, &run->settings->recipe, run->recipe_id, request, &error);
    if (!output->plan) {
        output_fail(output, &error, false);
        return;
    }
    output->write = (WriteRequest){
        .format = job->storage.format,
        .shape = cached_plan(output->plan)->out,
        .settings = &run->settings->write,
        .metadata = reader_metadata(job->reader),
        .framing = cached_plan(output->plan)->framing,
    };
    if (!format_check_size(output->write.format, &output->write.shape, &error))
        output_fail(output, &error, output->name.length > 0);
}

static bool plan_outputs(Job *job, PlanRequest request)
{
    job->request = request;
    for (; request.size_index < job->run->output_count; request.size_index++)
        if (!job->outputs[request.size_index].is_settled)
            plan_output(job, &job->outputs[request.size_index], &request);
    return job_is_live(job);
}

static double samples_of(const Shape *shape)
{
    return (double)shape->width * (double)shape->height * shape->channels;
}

static void estimate_cost(Job *job)
{
    const Header *header = reader_header(job->reader);
    const WriteSettings *settings = &job->run->settings->write;
    bool has_codecs = job->run->engine->settings.gpu.has_codecs;
    bool is_first = true;
    job->cost = (Cost){0};
    for (size_t i = 0; i < job->run->output_count; i++) {
        if (job->outputs[i].is_settled)
            continue;
        const Plan *plan = cached_plan(job->outputs[i].plan);
        const Format *format = job->storage.format;
        if (is_first) {
            double ms = 1e-6 * (samples_of(&plan->in) * header->format->decode_sample_ns +
                                (double)job->contents.file.size * header->format->decode_byte_ns);
            cost_add_source(&job->cost, &plan->in, ms, has_codecs && header->coded != CODED_NONE);
        }
        is_first = false;
        bool is_coded = format->coded && !settings->progressive && !settings->optimize;
        cost_add_target(&job->cost, plan, 1e-6 * samples_of(&plan->out) * format->encode_sample_ns,
                        has_codecs && is_coded);
    }
}

bool job_open(Job *job, const Backend *backend, size_t most_bytes)
{
    unsigned takes = backend && !backend->is_resident ? backend->takes : CODED_NONE;
    Error error;
    if ((!job->contents.file.bytes &&
         !contents_open(&job->contents, job->input, &job->run->settings->read, takes, most_bytes,
                        &error)) ||
        !open_reader(job, &error) || !choose_storage(job, &error))
        return give_up(job, &error);
    if (!plan_outputs(job, make_request(job, backend)))
        return false;
    estimate_cost(job);
    return true;
}

static void close_codecs(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        output_detach(&job->outputs[i]);
    if (job->reader)
        reader_close(job->reader);
    job->reader = NULL;
    job->has_task = false;
}

bool job_make_task(Job *job, const Backend *backend, Pool *pool)
{
    Error error;
    if (job->has_task) {
        close_codecs(job);
        if (!open_reader(job, &error))
            return give_up(job, &error);
    }
    PlanRequest request = make_request(job, backend);
    if (!plan_request_equal(&request, &job->request) && !plan_outputs(job, request))
        return false;
    job->has_task = true;
    Task *task = &job->task;
    *task = (Task){.targets = task->targets, .pool = pool, .timed = job->run->settings->timed};
    DecodeSettings decode = {
        .shrink = request.decode_shrink, .to_srgb = job->storage.to_srgb, .pool = pool};
    task->source = reader_rows(job->reader, &decode, &error);
    if (!task->source)
        return give_up(job, &error);
    if (backend->is_resident)
        task->file = reader_is_coded(job->reader, backend->takes) ? &job->contents.file : NULL;
    else
        reader_coded(job->reader, backend->takes, &task->coded);
    for (size_t i = 0; i < job->run->output_count; i++) {
        Output *output = &job->outputs[i];
        if (output->is_settled)
            continue;
        output->write.metadata = reader_metadata(job->reader);
        output->write.pool = pool;
        if (!output_attach(output, &task->targets[task->target_count++], backend->gives,
                           task->timed, &error))
            return give_up(job, &error);
    }
    return true;
}

size_t job_bytes(const Job *job)
{
    size_t bytes = job->contents.memory.capacity + reader_header(job->reader)->reader_bytes;
    for (size_t i = 0; i < job->run->output_count; i++) {
        const Output *output = &job->outputs[i];
        if (output->is_settled)
            continue;
        const WriteRequest *write = &output->write;
        bytes += writer_bytes(write);
        if (output->rules.kind == PLACE_DIRECT)
            bytes += shape_bytes(&write->shape);
    }
    return bytes;
}

void job_take_outcome(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++) {
        Output *output = &job->outputs[i];
        if (output->is_settled)
            continue;
        if (job->task.status != TASK_DONE)
            output_fail(output, &job->task.error, false);
        else if (output->target->failed)
            output_fail(output, &output->target->error, true);
    }
}

void job_commit(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled)
            output_commit(&job->outputs[i]);
}

static Result describe(const void *context, size_t index)
{
    const Job *job = context;
    const Output *output = &job->outputs[index];
    Result result = {
        .status = output->status,
        .input = job->input->path,
        .output = output->name.length > 0 && !output->name.too_long ? output->name.text : NULL,
        .frame = job->frame,
        .output_index = index,
        .error = output->status == RESULT_FAILED ? output->error.text : NULL,
        .output_at_fault = output->output_at_fault,
        .plan = output->plan ? cached_plan(output->plan) : NULL,
    };
    if (output->status == RESULT_OK)
        result.warning = output_warning(&job->outputs[index], reader_warning(job->reader));
    if (job->device && output->target) {
        result.device = job->device->backend->name;
        result.is_resident = job->device->backend->is_resident;
        result.decoder =
            job->task.decoder ? job->task.decoder : reader_header(job->reader)->decoder;
        result.encoder = output->is_coded ? "cuda" : NULL;
        result.pass_ms = output->pass_ms;
        memcpy(result.ms, output->target->ms, sizeof result.ms);
    }
    return result;
}

void job_report(const Job *job)
{
    run_report(job->run, job->run->output_count, describe, job);
}

void job_end(Job *job)
{
    close_codecs(job);
    contents_close(&job->contents);
    for (size_t i = 0; i < job->run->output_count; i++)
        release_plan(job, &job->outputs[i]);
    if (job->budgeted > 0)
        budget_give(&job->run->engine->budget, job->budgeted);
    job->budgeted = 0;
}
