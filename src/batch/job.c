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
        .source = SOURCE_CLOSED,
        .products = calloc(run->output_count, sizeof(Product)),
    };
    if (job->task.targets && job->products)
        return job;
    job_destroy(job);
    return NULL;
}

void job_destroy(Job *job)
{
    if (!job)
        return;
    buffer_free(&job->source.memory);
    free(job->task.targets);
    free(job->products);
    free(job);
}

void job_begin(Job *job, Item *item, size_t frame)
{
    job->item = item;
    job->frame = frame;
    job->offers_jpeg = false;
    job->backend = NULL;
    for (size_t i = 0; i < job->run->output_count; i++)
        product_begin(&job->products[i]);
}

void job_fail(Job *job, const Error *error)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->products[i].is_settled)
            product_fail(&job->products[i], error, false);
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
        if (!job->products[i].is_settled)
            return true;
    return false;
}

static void name_output(const Job *job, size_t index, Path *name)
{
    NameFacts facts = {.size_index = index, .frame = job->frame};
    if (job->reader)
        facts.input_format = reader_header(job->reader)->format;
    if (job->products[index].plan) {
        const Plan *plan = cached_plan(job->products[index].plan);
        facts.width = plan->out.width;
        facts.height = plan->out.height;
    }
    naming_output(&job->run->naming, job->item, &facts, name);
}

void job_name(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->products[i].is_settled)
            name_output(job, i, &job->products[i].name);
}

bool job_obey(Job *job, const Claim *claims)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->products[i].is_settled)
            product_obey(&job->products[i], job->run->settings, &claims[i]);
    return job_is_live(job);
}

bool job_load(Job *job, size_t jpeg_limit)
{
    Error error;
    return source_open(&job->source, job->item, &job->run->settings->read, jpeg_limit, &error) ||
           give_up(job, &error);
}

static bool open_reader(Job *job, Error *error)
{
    job->reader = reader_open(&job->source.input, &job->run->settings->read, error);
    return job->reader != NULL;
}

static bool choose_encoding(const Job *job, Encoding *encoding, Error *error)
{
    Path draft;
    const Path *name = &job->products[0].name;
    if (name->length == 0) {
        name_output(job, 0, &draft);
        name = &draft;
    }
    return encoding_choose(job->run->settings, job->reader, name->text, encoding, error);
}

static int choose_shrink(const Job *job, const Header *header, Turn orientation)
{
    const BatchSettings *settings = job->run->settings;
    /* A device's decoder at full size beats the CPU's at any. */
    if (!settings->fast || header->format != FORMAT_JPEG || job->offers_jpeg)
        return 1;
    return plan_decode_shrink(&settings->recipe, &header->shape, orientation);
}

static void plan_product(Job *job, Product *product, const PlanRequest *request, Format format)
{
    Error error;
    product->plan = plan_cache_get(job->run->plans, request, &error);
    if (!product->plan) {
        product_fail(product, &error, false);
        return;
    }
    product->write = (WriteJob){
        .format = format,
        .shape = cached_plan(product->plan)->out,
        .settings = &job->run->settings->write,
    };
    if (!format_check_size(format, &product->write.shape, &error))
        product_fail(product, &error, product->name.length > 0);
}

bool job_plan(Job *job)
{
    Error error;
    Encoding encoding;
    if (!open_reader(job, &error) || !choose_encoding(job, &encoding, &error))
        return give_up(job, &error);
    const Header *header = reader_header(job->reader);
    Turn orientation = run_orients(job->run) ? (Turn)header->orientation : TURN_NONE;
    job->decode = (DecodeSettings){
        .shrink = choose_shrink(job, header, orientation),
        .to_srgb = encoding.to_srgb,
    };
    PlanRequest request = {
        .stored = header->shape,
        .orientation = orientation,
        .decode_shrink = job->decode.shrink,
        .out_type = encoding.type,
        .out_channels = encoding.channels,
        .keeps_units = encoding.format == FORMAT_NPY,
    };
    for (; request.size_index < job->run->output_count; request.size_index++)
        if (!job->products[request.size_index].is_settled)
            plan_product(job, &job->products[request.size_index], &request, encoding.format);
    return job_is_live(job);
}

static void close_codecs(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        product_detach(&job->products[i]);
    if (job->reader)
        reader_close(job->reader);
    job->reader = NULL;
    job->has_task = false;
}

bool job_make_task(Job *job, Pool *pool)
{
    const BatchSettings *settings = job->run->settings;
    Task *task = &job->task;
    Error error;
    if (job->has_task) {
        close_codecs(job);
        if (!open_reader(job, &error))
            return give_up(job, &error);
    }
    job->has_task = true;
    job->decode.pool = pool;
    *task = (Task){.targets = task->targets, .pool = pool, .timed = settings->timed};
    task->source = reader_rows(job->reader, &job->decode, &error);
    if (!task->source)
        return give_up(job, &error);
    if (job->offers_jpeg && job->source.input.bytes)
        reader_coded(job->reader, CODED_JPEG, &task->coded);
    for (size_t i = 0; i < job->run->output_count; i++) {
        Product *product = &job->products[i];
        if (product->is_settled)
            continue;
        product->write.origin = job->reader;
        product->write.pool = pool;
        if (!product_attach(product, settings, &task->targets[task->target_count++], &error))
            return give_up(job, &error);
        if (job->offers_jpeg)
            product_offer_coding(product);
    }
    return true;
}

size_t job_bytes(const Job *job)
{
    size_t bytes = job->source.memory.capacity + reader_header(job->reader)->reader_bytes;
    for (size_t i = 0; i < job->run->output_count; i++) {
        const Product *product = &job->products[i];
        if (product->is_settled)
            continue;
        const WriteJob *write = &product->write;
        bytes += writer_bytes(write->format, &write->shape, write->settings);
        if (product->rules.kind == PLACE_DIRECT)
            bytes += shape_bytes(&write->shape);
    }
    return bytes;
}

void job_take_outcome(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++) {
        Product *product = &job->products[i];
        if (product->is_settled)
            continue;
        if (job->task.status != TASK_DONE)
            product_fail(product, &job->task.error, false);
        else if (product->output->failed)
            product_fail(product, &product->output->error, true);
    }
}

void job_commit(Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->products[i].is_settled)
            product_commit(&job->products[i]);
}

static Result describe(const void *context, size_t index)
{
    const Job *job = context;
    const Product *product = &job->products[index];
    Result result = {
        .status = product->status,
        .input = job->item->path,
        .output = product->name.length > 0 && !product->name.too_long ? product->name.text : NULL,
        .frame = job->frame,
        .output_index = index,
        .error = product->status == RESULT_FAILED ? product->error.text : NULL,
        .output_at_fault = product->output_at_fault,
        .plan = product->plan ? cached_plan(product->plan) : NULL,
    };
    if (product->status == RESULT_OK)
        result.warning = reader_warning(job->reader);
    if (job->backend && product->output) {
        result.device = job->backend->name;
        result.decoder =
            job->task.decoder ? job->task.decoder : reader_header(job->reader)->decoder;
        result.pass_ms = product->pass_ms;
        memcpy(result.ms, product->output->ms, sizeof result.ms);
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
    source_close(&job->source);
    for (size_t i = 0; i < job->run->output_count; i++) {
        if (job->products[i].plan)
            plan_cache_release(job->run->plans, job->products[i].plan);
        job->products[i].plan = NULL;
    }
    if (job->budgeted > 0)
        budget_give(&job->run->budget, job->budgeted);
    job->budgeted = 0;
}
