#include <stdlib.h>
#include <unistd.h>

#include "batch/schedule.h"
#include "engine/machine.h"
#include "engine/runner.h"

/* An output that takes all frames, one after another. */
typedef struct Reel {
    OutFile file;
    Path name;
    bool has_frames;
} Reel;

typedef struct Stream {
    const Survey *survey;
    Run *run;
    Devices *devices;
    Item *item;
    struct timespec changed;
    Reel *reels; /* NULL if each frame has files of its own */
    size_t *outputs_seen;

    pthread_mutex_t read_lock;
    Splitter *splitter;
    size_t frames_read;
    atomic_bool has_ended;

    pthread_mutex_t write_lock;
    pthread_cond_t written;
    size_t frames_written;
    bool is_abandoned;
} Stream;

static void claim(const Stream *stream, Job *job, size_t index)
{
    Product *product = &job->products[index];
    Claim claim = survey_claims(stream->survey, stream->item)[index];
    if (claim.verdict != VERDICT_TAKEN)
        claim = survey_claim_late(stream->survey, product->name.text, stream->changed);
    product_obey(product, stream->run->settings, &claim);
}

static void start_reel(Reel *reel, const Product *product)
{
    path_set(&reel->name, product->name.text, product->name.length);
    outfile_begin(&reel->file, reel->name.text, &product->rules);
}

static bool direct_outputs(Stream *stream, Job *job)
{
    job_name(job);
    for (size_t i = 0; i < stream->run->output_count; i++) {
        Product *product = &job->products[i];
        Reel *reel = stream->reels ? &stream->reels[i] : NULL;
        if (!product->is_settled && !(reel && reel->file.name))
            claim(stream, job, i);
        if (product->is_settled || !reel)
            continue;
        if (!reel->file.name)
            start_reel(reel, product);
        path_set(&product->name, reel->name.text, reel->name.length);
        product->rules = (OutRules){.kind = PLACE_DIRECT}; /* held until its turn */
    }
    if (stream->reels && !job_is_live(job))
        stream->has_ended = true;
    return job_is_live(job);
}

/* Budget is taken in the order of the frames: a later one cannot give it back first. */
static Backend *prepare(Stream *stream, const Runner *runner, Job *job)
{
    Backend *backend = stream->devices ? devices_offer(stream->devices) : NULL;
    job->offers_jpeg = backend && (backend->takes & CODED_JPEG);
    if (!job_plan(job) || !direct_outputs(stream, job) || !job_make_task(job, NULL))
        return NULL;
    backend = devices_assign(stream->devices, backend, job);
    job->budgeted = runner_bytes(runner, backend, job);
    budget_take(&stream->run->budget, job->budgeted);
    return backend;
}

/* False at the end. `*backend` is NULL if the frame's outputs are settled already. */
static bool read_frame(Stream *stream, const Runner *runner, Job *job, Backend **backend)
{
    if (stream->has_ended)
        return false;
    uint8_t *bytes = NULL;
    size_t size = 0;
    Error error;
    SplitResult result = splitter_next(stream->splitter, &bytes, &size, &error);
    if (result == SPLIT_END || result == SPLIT_FATAL)
        stream->has_ended = true;
    if (result == SPLIT_END && stream->frames_read > 0)
        return false;
    if (result == SPLIT_END)
        error_set(&error, "the input is empty");
    job_begin(job, stream->item, ++stream->frames_read);
    *stream->outputs_seen += stream->run->output_count;
    run_expect(stream->run, *stream->outputs_seen, false);
    *backend = NULL;
    if (result == SPLIT_FRAME) {
        source_adopt(&job->source, bytes, size);
        *backend = prepare(stream, runner, job);
    } else {
        job_fail(job, &error);
    }
    return true;
}

static void append_to_reel(Stream *stream, Reel *reel, Product *product)
{
    Error error;
    if (outfile_write_through(&reel->file, product->file.held.bytes, product->file.held.size,
                              &error)) {
        reel->has_frames = true;
        product_settle(product, RESULT_OK);
    } else {
        product_fail(product, &error, true);
        stream->is_abandoned = true;
    }
}

static void write_frame(Stream *stream, Job *job)
{
    for (size_t i = 0; stream->reels && i < stream->run->output_count; i++) {
        Product *product = &job->products[i];
        if (!product->is_settled)
            append_to_reel(stream, &stream->reels[i], product);
    }
    job_commit(job);
    job_report(job);
    stream->is_abandoned |= run_is_stopping(stream->run);
    if (stream->is_abandoned)
        stream->has_ended = true;
}

static void write_in_turn(Stream *stream, Job *job)
{
    pthread_mutex_lock(&stream->write_lock);
    while (stream->frames_written + 1 != job->frame)
        pthread_cond_wait(&stream->written, &stream->write_lock);
    if (!stream->is_abandoned)
        write_frame(stream, job);
    stream->frames_written++;
    pthread_cond_broadcast(&stream->written);
    pthread_mutex_unlock(&stream->write_lock);
}

static void *work(void *context)
{
    Stream *stream = context;
    Runner runner = {.devices = stream->devices};
    Job *job = job_create(stream->run);
    while (job) {
        Backend *backend = NULL;
        pthread_mutex_lock(&stream->read_lock);
        bool has_frame = read_frame(stream, &runner, job, &backend);
        pthread_mutex_unlock(&stream->read_lock);
        if (!has_frame)
            break;
        Task *task = &job->task;
        if (backend)
            runner_run(&runner, backend, &task, 1);
        write_in_turn(stream, job);
        job_end(job);
        buffer_free(&job->source.memory);
    }
    runner_close(&runner);
    job_destroy(job);
    return NULL;
}

static void close_reels(Stream *stream)
{
    for (size_t i = 0; stream->reels && i < stream->run->output_count; i++) {
        Reel *reel = &stream->reels[i];
        Error error;
        if (!stream->is_abandoned && reel->has_frames &&
            outfile_commit(&reel->file, &error) == COMMIT_FAILED)
            run_fail(stream->run, stream->item->path, reel->name.text, &error);
        outfile_close(&reel->file);
    }
    free(stream->reels);
}

static bool filter_frames(Stream *stream)
{
    const Run *run = stream->run;
    if (!run->naming.template.uses[FIELD_FRAME] &&
        !(stream->reels = calloc(run->output_count, sizeof(Reel))))
        return false;
    machine_run_threads(run->threads, work, stream);
    close_reels(stream);
    return stream->has_ended;
}

static bool filter_input(Stream *stream)
{
    Error error;
    stream->changed = item_examine(stream->item);
    int fd = item_open(stream->item, &error);
    if (fd >= 0)
        stream->splitter = splitter_open(fd, false, &stream->run->settings->read, &error);
    bool had_memory = true;
    if (stream->splitter) {
        had_memory = filter_frames(stream);
        splitter_close(stream->splitter);
    } else {
        ++*stream->outputs_seen;
        run_fail(stream->run, stream->item->path, NULL, &error);
    }
    if (fd >= 0)
        close(fd);
    return had_memory;
}

bool schedule_streams(const Survey *survey, Devices *devices)
{
    size_t outputs_seen = 0;
    for (size_t i = 0; i < survey->inputs->count && !run_is_stopping(survey->run); i++) {
        Stream stream = {
            .survey = survey,
            .run = survey->run,
            .devices = devices,
            .item = &survey->inputs->items[i],
            .outputs_seen = &outputs_seen,
            .read_lock = PTHREAD_MUTEX_INITIALIZER,
            .write_lock = PTHREAD_MUTEX_INITIALIZER,
            .written = PTHREAD_COND_INITIALIZER,
        };
        if (!stream.item->foreign && !filter_input(&stream))
            return false;
    }
    run_expect(survey->run, outputs_seen, true);
    return true;
}
