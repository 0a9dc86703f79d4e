/*
 * Runs a pipeline. A thread takes whichever band can be made, and leaves when there is none, so no
 * thread ever waits here and the pool stays free for the codecs' own work.
 */
#include <math.h>
#include <pthread.h>

#include "core/clock.h"
#include "cpu/pipeline.h"

typedef struct BandScheduler {
    Work work;
    const Pipeline *pipeline;
    Task *task;
    pthread_mutex_t lock;
    bool help_asked, defers;
    uint64_t free_scratch;
    Node reading; /* where the source defers: reads ahead of the source's node, into its ring */
} BandScheduler;

typedef struct ClaimedBand {
    Node *node;
    Interval rows;
    size_t scratch;
} ClaimedBand;

/* A thread that runs pool work while inside a codec makes one band only, then returns to it. */
static _Thread_local unsigned calls_into_codecs;

/* The first row of its ring that must not be overwritten. */
static size_t oldest_needed(const Node *node)
{
    size_t oldest = node->done;
    for (const Node *reader = node->first_reader; reader; reader = reader->next_reader)
        if (reader->done < reader->rows.end)
            oldest = size_min(oldest, node_window(reader, node_band(reader, reader->done)).begin);
    return size_max(oldest, node->rows.begin);
}

static bool is_parallel(const BandScheduler *scheduler, const Node *node)
{
    return node->kind == NODE_SWEEP || (scheduler->defers && node == scheduler->pipeline->nodes);
}

static bool is_ready(const BandScheduler *scheduler, const Node *node)
{
    if (node->claimed >= node->rows.end)
        return false;
    if (is_parallel(scheduler, node) ? !scheduler->free_scratch || node->claimed - node->done >=
                                                                       MAX_RUNNING * node->band_rows
                                     : node->running > 0)
        return false;
    bool is_first = node->done == node->rows.begin;
    if (node->running > 0 && (node->sweep.is_serial || (node->sweep.first_band_alone && is_first)))
        return false;
    Interval rows = node_band(node, node->claimed);
    if (node->input && node_window(node, rows).end > node->input->done)
        return false;
    const Node *source = scheduler->pipeline->nodes;
    if (node == &scheduler->reading)
        return rows.end <= size_min(oldest_needed(source) + source->ring.capacity,
                                    source->done + MOST_DEFERRED_ROWS);
    if (node == source && scheduler->defers)
        return rows.end <= scheduler->reading.done;
    if (node->kind != NODE_SINK)
        return rows.end <= oldest_needed(node) + node->ring.capacity;
    /* No output becomes whole before the source has proved sound. */
    return rows.end < node->rows.end || source->done == source->rows.end;
}

/* The codecs are serial and so come first; then whatever lies nearest to a sink. */
static Node *find_ready(BandScheduler *scheduler)
{
    Node *nodes = scheduler->pipeline->nodes;
    if (scheduler->task->status != TASK_DONE)
        return NULL;
    if (is_ready(scheduler, &scheduler->reading))
        return &scheduler->reading;
    if (is_ready(scheduler, nodes))
        return nodes;
    for (Node *node = nodes + scheduler->pipeline->node_count - 1; node > nodes; node--)
        if (is_ready(scheduler, node))
            return node;
    return NULL;
}

static ClaimedBand claim_band(BandScheduler *scheduler, Node *node)
{
    ClaimedBand band = {.node = node, .rows = node_band(node, node->claimed)};
    node->claimed = band.rows.end;
    if (is_parallel(scheduler, node)) {
        band.scratch = (size_t)__builtin_ctzll(scheduler->free_scratch);
        scheduler->free_scratch ^= UINT64_C(1) << band.scratch;
    }
    if (node->running++ == 0 && scheduler->task->timed)
        node->busy_ms -= clock_ms();
    return band;
}

static bool make_band(const BandScheduler *scheduler, const ClaimedBand *band)
{
    const Pipeline *pipeline = scheduler->pipeline;
    const Node *node = band->node;
    Task *task = scheduler->task;
    if (is_parallel(scheduler, node)) {
        ASSERT(band->scratch < pipeline->threads && interval_length(band->rows) <= MAX_BAND_ROWS);
        uint8_t *scratch = pipeline->scratch + band->scratch * pipeline->scratch_bytes;
        if (node->kind == NODE_SWEEP)
            node->sweep.run(&node->sweep, &(SweepBand){&node->input->ring, &node->ring, band->rows,
                                                       scratch, node->input->sweep.table});
        else
            for (size_t y = band->rows.begin; y < band->rows.end; y++)
                task->source->finish(task->source, y, ring_row(&node->ring, y), scratch);
        return true;
    }
    const RowRing *ring = node->kind == NODE_SOURCE ? &node->ring : &node->input->ring;
    uint8_t *rows = ring_row(ring, band->rows.begin);
    size_t count = band->rows.end - band->rows.begin;
    ASSERT(band->rows.begin % ring->capacity + count <= ring->capacity);
    Target *output = node->output;
    calls_into_codecs++;
    bool ok = node->kind == NODE_SOURCE
                  ? task->source->read(task->source, rows, ring->stride, count, &task->error)
                  : output->sink->write(output->sink, rows, ring->stride, count, &output->error);
    calls_into_codecs--;
    return ok;
}

static void fail_node(BandScheduler *scheduler, Node *node)
{
    if (node->kind == NODE_SOURCE) {
        scheduler->task->status = TASK_FAILED;
        return;
    }
    node->output->failed = true;
    for (; node->input; node = node->input)
        node->rows.end = node->claimed;
}

static void finish_band(BandScheduler *scheduler, const ClaimedBand *band)
{
    Node *node = band->node;
    if (--node->running == 0 && scheduler->task->timed)
        node->busy_ms += clock_ms();
    if (is_parallel(scheduler, node))
        scheduler->free_scratch |= UINT64_C(1) << band->scratch;
    node->done_early |= UINT64_C(1) << (band->rows.begin - node->done) / node->band_rows;
    for (; node->done_early & 1; node->done_early >>= 1)
        node->done = node_band(node, node->done).end;
}

/* Each thread that comes to help asks for the next, while there are bands for it. */
static bool should_ask_for_help(BandScheduler *scheduler)
{
    if (scheduler->pipeline->threads == 1 || scheduler->help_asked || !find_ready(scheduler))
        return false;
    scheduler->help_asked = true;
    return true;
}

static void unlock(BandScheduler *scheduler)
{
    bool asks = should_ask_for_help(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    if (asks)
        pool_repeat(scheduler->task->pool, &scheduler->work);
}

static void make_bands(Work *work)
{
    BandScheduler *scheduler = (BandScheduler *)work;
    bool is_lent = calls_into_codecs > 0 && scheduler->pipeline->threads > 1;
    pthread_mutex_lock(&scheduler->lock);
    scheduler->help_asked = false;
    for (Node *node = find_ready(scheduler); node; node = is_lent ? NULL : find_ready(scheduler)) {
        ClaimedBand band = claim_band(scheduler, node);
        unlock(scheduler);
        bool ok = make_band(scheduler, &band);
        pthread_mutex_lock(&scheduler->lock);
        finish_band(scheduler, &band);
        if (!ok)
            fail_node(scheduler, node);
    }
    unlock(scheduler);
}

static void report_times(const Pipeline *pipeline, double decode_ms)
{
    for (const Node *node = pipeline->nodes + 1; node < pipeline->nodes + pipeline->node_count;
         node++) {
        Target *output = node->output;
        output->ms[STAGE_DECODE] = decode_ms;
        output->ms[node->kind == NODE_SINK ? STAGE_ENCODE : STAGE_FILTER] += node->busy_ms;
        if (node->kind == NODE_SWEEP && output->pass_ms)
            output->pass_ms[node->sweep.pass - output->plan->passes] += node->busy_ms;
    }
}

void pipeline_run(const Pipeline *pipeline, Task *task)
{
    BandScheduler scheduler = {
        .work = {.run = make_bands},
        .pipeline = pipeline,
        .task = task,
        .defers = pipeline->may_defer && task->source->finish,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .free_scratch = UINT64_MAX >> (MAX_RUNNING - size_min(pipeline->threads, MAX_RUNNING)),
    };
    _Static_assert((int)MAX_BAND_ROWS <= (int)MOST_DEFERRED_ROWS, "a band could never be read");
    if (scheduler.defers) {
        scheduler.reading = *pipeline->nodes;
        task->source->defers = true;
    }
    task->status = TASK_DONE;
    pool_run(pipeline->threads > 1 ? task->pool : NULL, &scheduler.work);
    pthread_mutex_destroy(&scheduler.lock);
    report_times(pipeline, fmax(scheduler.reading.busy_ms, pipeline->nodes->busy_ms));
}
