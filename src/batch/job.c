#include "batch/job.h"

#include <stdlib.h>

#include "batch/outputs/layout.h"
#include "batch/outputs/originals.h"
#include "batch/outputs/twins.h"
#include "batch/rounds.h"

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
    job->contents.wants_status = originals_need_status(run->settings);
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
            output_refuse(&job->outputs[i], job->input, error);
}

void job_defer(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        output_settle(&job->outputs[i], RESULT_DEFERRED);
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
    const BatchSettings *settings = job->run->settings;
    size_t formats = batch_format_count(settings);
    NameFacts facts = {.size_index = index / formats,
                       .format = settings->outputs.formats[index % formats],
                       .frame = job->frame};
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
    /* An archive takes all the formats of a size. */
    size_t formats = batch_format_count(job->run->settings);
    for (size_t i = 0; job->run->settings->inputs.tar && i < job->run->output_count; i++)
        if (i % formats != 0)
            output_settle(&job->outputs[i], RESULT_DEFERRED);
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled)
            name_output(job, i, &job->outputs[i].name);
    skip_twins(job->outputs, job->run->output_count);
}

void job_obey_claims(Job *job)
{
    const Claim *claims = claims_of(&job->run->claims, job->input);
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled)
            output_obey(&job->outputs[i], job->run->settings, job->input, &claims[i]);
}

static bool open_reader(Job *job, Error *error)
{
    job->reader = reader_open(&job->contents.file, &job->run->settings->read, error);
    return job->reader != NULL;
}

static Turn orientation_of(const Job *job)
{
    const BatchSettings *settings = job->run->settings;
    bool orients = !settings->no_orient && settings->recipe.compat != COMPAT_TORCHVISION;
    return orients ? (Turn)reader_header(job->reader)->orientation : TURN_NONE;
}

static bool is_too_small(const Job *job)
{
    const BatchSettings *settings = job->run->settings;
    const Header *header = reader_header(job->reader);
    bool is_turned = orientation_of(job) >= TURN_TRANSPOSE;
    return (is_turned ? header->shape.height : header->shape.width) < settings->least_width ||
           (is_turned ? header->shape.width : header->shape.height) < settings->least_height;
}

/* Outputs that are settled count too, so that -n does not change the colours of the others. */
static bool choose_storage(Job *job, Error *error)
{
    const BatchSettings *settings = job->run->settings;
    size_t formats = batch_format_count(settings);
    job->decode = (DecodeSettings){0};
    for (size_t i = 0; i < formats; i++) {
        Output *output = &job->outputs[i];
        Path draft;
        const Path *name = &output->name;
        if (name->length == 0) {
            name_output(job, i, &draft);
            name = &draft;
        }
        if (!storage_choose(settings, job->reader, settings->outputs.formats[i], name->text,
                            &output->storage, error))
            return FAIL_UNSUPPORTED(error, "%s", error->text);
        job->decode.to_srgb |= output->storage.to_srgb;
        job->decode.as_indices |= output->storage.as_indices;
    }
    for (size_t i = formats; i < job->run->output_count; i++)
        job->outputs[i].storage = job->outputs[i % formats].storage;
    return true;
}

static bool choose_recipe(Job *job, Error *error)
{
    Run *run = job->run;
    return job->decode.to_srgb ||
           profiled_recipe_take(&run->profiled, run->engine->plans, &run->settings->recipe,
                                job->reader, &job->profiled, error);
}

/* One file of CODED_SERIAL takes a GPU as long as a group does, and longer than the caller. */
static bool is_decoded_by_caller(const Job *job, const Backend *backend)
{
    const InputSettings *inputs = &job->run->settings->inputs;
    return backend && backend->is_resident && (reader_header(job->reader)->coded & CODED_SERIAL) &&
           job->run->inputs.count == 1 && !inputs->stream && !inputs->tar;
}

static bool is_decoded_by(const Job *job, const Backend *backend)
{
    return backend && (backend->takes & reader_header(job->reader)->coded) &&
           (job->contents.file.bytes || backend->is_resident);
}

static int choose_shrink(const Job *job, const Backend *backend)
{
    const BatchSettings *settings = job->run->settings;
    const Header *header = reader_header(job->reader);
    /* A device's decoder at full size beats the CPU's at any. */
    bool shrinks = settings->fast && header->format->shrinks && !is_decoded_by(job, backend);
    return shrinks ? plan_decode_shrink(&settings->recipe, &header->shape, orientation_of(job)) : 1;
}

static PlanRequest make_request(const Job *job, size_t index)
{
    const Storage *storage = &job->outputs[index].storage;
    PlanRequest request = {
        .stored = reader_header(job->reader)->shape,
        .orientation = orientation_of(job),
        .decode_shrink = job->decode.shrink,
        .size_index = index / batch_format_count(job->run->settings),
        .out_type = storage->type,
        .out_channels = storage->channels,
        .keeps_units = storage->format->keeps_units,
        .omits_weights = job->omits_weights,
        .findings = job->outputs[index].findings,
    };
    if (storage->as_indices) {
        request.stored.channels = 1;
        request.stored.type = SAMPLE_U8;
    }
    return request;
}

static void release_plan(const Job *job, Output *output)
{
    if (output->plan)
        plan_cache_release(job->run->engine->plans, output->plan);
    output->plan = NULL;
}

static void plan_output(Job *job, size_t index)
{
    const Run *run = job->run;
    Output *output = &job->outputs[index];
    PlanRequest request = make_request(job, index);
    Error error;
    release_plan(job, output);
    const ProfiledRecipe *own = job->profiled;
    output->plan = plan_cache_get(run->engine->plans, own ? &own->recipe : &run->settings->recipe,
                                  own ? own->id : run->recipe_id, &request, &error);
    if (!output->plan) {
        output_fail(output, &error, false);
        return;
    }
    output->write = (WriteRequest){
        .format = output->storage.format,
        .shape = cached_plan(output->plan)->out,
        .palette = output->storage.as_indices ? &job->palette : NULL,
        .is_bilevel = output->storage.is_bilevel,
        .settings = &output->storage.write,
        .metadata = reader_metadata(job->reader),
        .framing = cached_plan(output->plan)->framing,
    };
    if (!output_measures(output) &&
        !format_check_size(output->write.format, &output->write.shape, &error))
        output_fail(output, &error, output->name.length > 0);
}

static bool plan_outputs(Job *job, const Backend *backend)
{
    job->decode.shrink = choose_shrink(job, backend);
    job->omits_weights = backend && backend->is_resident;
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled)
            plan_output(job, i);
    return job_is_live(job);
}

static double samples_of(const Shape *shape)
{
    return (double)shape->width * (double)shape->height * shape->channels;
}

static void estimate_cost(Job *job, const Backend *backend)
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
        const Format *format = job->outputs[i].storage.format;
        if (is_first && replay_is_whole(&job->replay)) {
            cost_add_source(&job->cost, &plan->in, 0, false);
        } else if (is_first) {
            double ms = 1e-6 * (samples_of(&plan->in) * header->format->decode_sample_ns +
                                (double)job->contents.file.size * header->format->decode_byte_ns);
            ms *= header->coded == CODED_PROGRESSIVE_JPEG ? 2 : 1;
            unsigned coded = is_decoded_by_caller(job, backend) ? CODED_NONE : header->coded;
            cost_add_source(&job->cost, &plan->in, ms, has_codecs && coded != CODED_NONE);
            job->cost.has_long_launches = coded & CODED_SERIAL;
        }
        is_first = false;
        bool is_coded = format->coded == CODED_JPEG ||
                        (format->coded && settings->compression < 0 && settings->colours == 0);
        double passes = format->coded == CODED_JPEG ? (settings->progressive ? 7
                                                       : settings->optimize  ? 3
                                                                             : 1)
                                                    : 1;
        double encode_ns = plan_measures(plan) ? 0 : passes * format->encode_sample_ns;
        cost_add_target(&job->cost, plan, 1e-6 * samples_of(&plan->out) * encode_ns,
                        has_codecs && is_coded);
    }
}

bool job_open(Job *job, const Backend *backend, size_t most_bytes)
{
    unsigned takes = backend && !backend->is_resident ? backend->takes : CODED_NONE;
    Error error;
    if ((!job->contents.file.bytes && job->contents.file.fd < 0 &&
         !contents_open(&job->contents, job->input, &job->run->settings->read, takes, most_bytes,
                        &error)) ||
        !open_reader(job, &error) || !choose_storage(job, &error) || !choose_recipe(job, &error))
        return give_up(job, &error);
    job->most_bytes = most_bytes;
    for (size_t i = 0; is_too_small(job) && i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled && !job->outputs[i].whole)
            output_settle(&job->outputs[i], RESULT_SKIPPED);
    if (!plan_outputs(job, backend))
        return false;
    estimate_cost(job, backend);
    return true;
}

static void detach_outputs(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        output_detach(&job->outputs[i]);
}

static void close_reader(Job *job)
{
    replay_free(&job->replay);
    if (job->reader)
        reader_close(job->reader);
    job->reader = NULL;
    job->has_task = false;
}

/* An earlier output of the same size whose filtering serves this one too, or NULL. */
static Output *find_same_plan(Job *job, size_t index)
{
    for (size_t i = index - index % batch_format_count(job->run->settings); i < index; i++)
        if (job->outputs[i].target && job->outputs[i].plan == job->outputs[index].plan)
            return &job->outputs[i];
    return NULL;
}

/* For the next round, unless decoding is little more than a copy. */
static bool keeps_rows(const Job *job, const Shape *shape)
{
    return job_measures(job) && reader_header(job->reader)->format->decode_sample_ns >= 1 &&
           shape_bytes(shape) <= job->most_bytes;
}

static bool attach_source(Job *job, const Backend *backend, Error *error)
{
    Task *task = &job->task;
    const Output *live = job->outputs;
    while (live->is_settled)
        live++;
    const Shape *shape = &cached_plan(live->plan)->in;
    if ((task->source = replay_rewind(&job->replay, shape)))
        return true;
    if (job->has_task) {
        close_reader(job);
        if (!open_reader(job, error))
            return false;
    }
    job->has_task = true;
    job->decode.pool = task->pool;
    if (!(task->source = reader_rows(job->reader, &job->decode, error)))
        return false;
    if (job->decode.as_indices)
        palette_for_output(&job->palette, job->reader, job->run->settings);
    if (!backend->is_resident)
        reader_coded(job->reader, backend->takes, &task->coded);
    else if (reader_is_coded(job->reader, backend->takes) && !is_decoded_by_caller(job, backend))
        task->file = &job->contents.file;
    if (keeps_rows(job, shape))
        task->source = replay_record(&job->replay, task->source, shape);
    return true;
}

bool job_make_task(Job *job, const Backend *backend, Pool *pool)
{
    Error error;
    detach_outputs(job);
    bool plans_suit = choose_shrink(job, backend) == job->decode.shrink &&
                      backend->is_resident == job->omits_weights;
    if (!plans_suit && !plan_outputs(job, backend))
        return false;
    Task *task = &job->task;
    *task = (Task){.targets = task->targets, .pool = pool, .timed = job->run->settings->timed};
    if (!attach_source(job, backend, &error))
        return give_up(job, &error);
    if (job_measures(job))
        return round_begin(job->outputs, job->run->output_count, task, &error) ||
               give_up(job, &error);
    for (size_t i = 0; i < job->run->output_count; i++) {
        Output *output = &job->outputs[i];
        if (output->is_settled)
            continue;
        output->write.metadata = reader_metadata(job->reader);
        output->write.pool = pool;
        Output *attached = find_same_plan(job, i);
        if (attached)
            output_share(output, attached);
        else if (!output_attach(output, &task->targets[task->target_count++], backend, task->timed,
                                &error))
            return give_up(job, &error);
    }
    return true;
}

size_t job_bytes(const Job *job)
{
    size_t bytes = job->contents.memory.capacity + reader_header(job->reader)->reader_bytes;
    if (job->replay.image.data)
        bytes += shape_bytes(&job->replay.image.shape);
    for (size_t i = 0; i < job->run->output_count; i++) {
        const Output *output = &job->outputs[i];
        if (output->is_settled || output_measures(output))
            continue;
        const WriteRequest *write = &output->write;
        bytes += writer_bytes(write);
        if (output->rules.kind == PLACE_DIRECT)
            bytes += shape_bytes(&write->shape);
    }
    return bytes;
}

bool job_measures(const Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (output_measures(&job->outputs[i]))
            return true;
    return false;
}

static void give_budget(Job *job)
{
    if (job->budgeted > 0)
        budget_give(&job->run->engine->budget, job->budgeted);
    job->budgeted = 0;
}

bool job_end_round(Job *job)
{
    give_budget(job);
    if (job->task.status != TASK_DONE)
        return give_up(job, &job->task.error);
    round_end(job->outputs, job->run->output_count);
    detach_outputs(job);
    const Backend *backend = job->device ? job->device->backend : NULL;
    job->device = NULL;
    if (!plan_outputs(job, backend))
        return false;
    estimate_cost(job, backend);
    return true;
}

bool job_measure_alone(Job *job, RoundRunner *run, void *context)
{
    if (!job_measures(job))
        return true;
    Error error;
    const EngineSettings *settings = &job->run->engine->settings;
    Backend *backend = settings->open_cpu(settings->simd, &error);
    Device *cpu = backend ? device_open(backend, false, 1, &error) : NULL;
    if (!cpu)
        return give_up(job, &error);
    while (job_measures(job) && job_make_task(job, backend, NULL)) {
        job->budgeted = backend->host_bytes(backend, &job->task) + job_bytes(job);
        budget_take(&job->run->engine->budget, job->budgeted);
        run(context, cpu, &job->task);
        job_end_round(job);
    }
    device_close(cpu);
    return job_is_live(job);
}

static void run_once(void *context, Device *cpu, Task *task)
{
    device_run(cpu, 0, &task, 1);
}

bool job_find_sizes(Job *job)
{
    if (!job_measures(job) || recipe_has(&job->run->settings->recipe, STEP_TRIM))
        return job_measure_alone(job, run_once, NULL);
    for (size_t i = 0; i < job->run->output_count; i++)
        job->outputs[i].findings = BLANK_FINDINGS;
    return plan_outputs(job, NULL);
}

void job_take_outcome(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++) {
        Output *output = &job->outputs[i];
        if (output->is_settled)
            continue;
        if (job->task.status != TASK_DONE)
            output_fail(output, &job->task.error, false);
        else if (output->sink_failed)
            output_fail(output, &output->error, true);
        else if (output->target->failed)
            output_fail(output, &output->target->error, true);
    }
}

void job_commit(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled)
            originals_commit(job, &job->outputs[i]);
}

Result job_result(const Job *job, size_t index)
{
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
    if (output->status == RESULT_SKIPPED && output->skip_has_cause)
        result.warning = output->warning.text;
    if (output->status == RESULT_OK && job->reader) {
        if (job->run->settings->write.max_bytes > 0) {
            result.bytes = output->outcome.bytes;
            result.quality = output->outcome.quality;
        }
        result.warning = output_warning(&job->outputs[index], reader_warning(job->reader));
        result.backup = output->file.backup;
    }
    if (job->device && output->target) {
        result.device = job->device->backend->name;
        result.is_resident = job->device->backend->is_resident;
        result.decoder =
            job->task.decoder ? job->task.decoder : reader_header(job->reader)->decoder;
        result.encoder = output->is_coded ? "cuda" : NULL;
        result.pass_ms = output->pass_ms;
        result.measuring_ms = output->measuring_ms[STAGE_FILTER];
        for (Stage stage = 0; stage < STAGE_COUNT; stage++)
            result.ms[stage] = output->target->ms[stage] + output->measuring_ms[stage];
    }
    return result;
}

static Result describe(const void *context, size_t index)
{
    return job_result(context, index);
}

void job_report(const Job *job)
{
    run_report(job->run, job->run->output_count, describe, job);
}

void job_end(Job *job)
{
    detach_outputs(job);
    close_reader(job);
    contents_close(&job->contents);
    for (size_t i = 0; i < job->run->output_count; i++)
        release_plan(job, &job->outputs[i]);
    profiled_recipe_give(&job->run->profiled, job->profiled);
    job->profiled = NULL;
    give_budget(job);
}
