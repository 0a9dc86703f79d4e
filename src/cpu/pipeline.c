/* Lays a task out: its nodes, the heights of their bands and the sizes of their rings. */
#include "cpu/pipeline.h"

#include <stdlib.h>
#include <string.h>

/* Lets AddressSanitizer see overruns between the parts of our one block of memory. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    CODEC_COST = 32,  /* multiply-adds that take as long as decoding or encoding a byte */
    SOURCE_ROWS = 16, /* a row of JPEG blocks, and the lanes of a resize */
    BANDS_PER_THREAD = 8,
    DEFERRING_THREADS = 4, /* with fewer, the source does not set the pace */
    GUARD_BYTES = VECTOR_BYTES,
};

/* The most that a node may spend on rounding its bands up, or on room to run ahead. */
#define MAX_EXTRA_BYTES (8 * MIB)

Interval node_window(const Node *node, Interval rows)
{
    const Sweep *sweep = &node->sweep;
    if (!sweep->window)
        return rows;
    Interval window = {sweep->window(sweep->pass, rows.begin).begin,
                       sweep->window(sweep->pass, rows.end - 1).end};
    ASSERT(window.begin < window.end && window.end <= node->input->sweep.height);
    return window;
}

static Sweep sweep_of_shape(const Shape *shape)
{
    size_t row_bytes = shape_row_bytes(shape);
    return (Sweep){
        .row_bytes = row_bytes, .height = shape->height, .row_cost = CODEC_COST * row_bytes};
}

/* An odd number of cache lines, so that the samples of a column do not compete for one set. */
static size_t stride_for(size_t row_bytes)
{
    return padded(row_bytes) | VECTOR_BYTES;
}

static Node *add_node(Pipeline *pipeline, NodeKind kind, const Sweep *sweep, Node *input)
{
    Node *node = &pipeline->nodes[pipeline->node_count++];
    *node = (Node){.kind = kind, .sweep = *sweep, .input = input, .rows = {0, sweep->height}};
    if (kind != NODE_SINK)
        node->ring.stride = stride_for(sweep->row_bytes);
    if (input) {
        node->next_reader = input->first_reader;
        input->first_reader = node;
    }
    return node;
}

static void copy_rows(const Sweep *sweep, const SweepBand *band)
{
    for (size_t y = band->rows.begin; y < band->rows.end; y++)
        memcpy(ring_row(band->out, y), ring_row(band->in, y), sweep->row_bytes);
}

/*
 * A tall, narrow image that is held whole would be nearly all slack. A copy of it needs none, as
 * it is written exactly and read only when it is complete.
 */
static Node *pack_if_narrow(Pipeline *pipeline, const Sweep *reader, Node *input)
{
    size_t row_bytes = input->sweep.row_bytes;
    size_t height = input->sweep.height;
    if (!reader->window || row_bytes > ROW_SLACK || height * ROW_SLACK <= MAX_EXTRA_BYTES)
        return input;
    if (reader->window(reader->pass, 0).end != reader->window(reader->pass, reader->height - 1).end)
        return input;
    Sweep copy = {reader->pass, .row_bytes = row_bytes, .height = height, .row_cost = ROW_SLACK,
                  .run = copy_rows};
    Node *node = add_node(pipeline, NODE_SWEEP, &copy, input);
    node->ring.stride = size_round_up(row_bytes, sizeof(float));
    return node;
}

static size_t sweeps_of_pass(Sweep *sweeps)
{
    switch (sweeps->pass->kind) {
    case PASS_DEPTH:
        return sweeps_of_depth(sweeps);
    case PASS_CHANNELS:
        return sweeps_of_channels(sweeps);
    case PASS_REMAP:
        return sweeps_of_remap(sweeps);
    case PASS_RESAMPLE:
        return sweeps_of_resample(sweeps);
    case PASS_LERP:
        return sweeps_of_lerp(sweeps);
    case PASS_BLUR:
        return sweeps_of_convolution(sweeps);
    case PASS_DENSE:
        return (dense_suits_fourier(sweeps->pass) ? sweeps_of_fourier
                                                  : sweeps_of_convolution)(sweeps);
    case PASS_BOX:
        return sweeps_of_box(sweeps);
    case PASS_MEDIAN:
        return sweeps_of_median(sweeps);
    case PASS_MORPHOLOGY:
        return sweeps_of_morphology(sweeps);
    case PASS_BILATERAL:
        return sweeps_of_bilateral(sweeps);
    case PASS_ROTATE:
        return sweeps_of_rotate(sweeps);
    case PASS_TONE:
        return sweeps_of_tone(sweeps);
    case PASS_OVERLAY:
        return sweeps_of_overlay(sweeps);
    case PASS_MEASURE:
        return sweeps_of_measure(sweeps);
    }
    assertion_failed("a known kind of pass", __FILE__, __LINE__);
}

static void add_output(Pipeline *pipeline, Target *output, const Kernels *kernels)
{
    const Plan *plan = output->plan;
    Node *node = pipeline->nodes;
    for (size_t i = 0; i < plan->pass_count; i++) {
        Sweep blank = sweep_of_shape(&plan->passes[i].out);
        blank.pass = &plan->passes[i];
        blank.kernels = kernels;
        Sweep sweeps[MAX_SWEEPS] = {blank, blank, blank};
        size_t count = sweeps_of_pass(sweeps);
        ASSERT(count <= MAX_SWEEPS);
        for (size_t k = 0; k < count; k++)
            node = add_node(pipeline, NODE_SWEEP, &sweeps[k],
                            pack_if_narrow(pipeline, &sweeps[k], node));
    }
    Sweep written = sweep_of_shape(&plan->out);
    node = add_node(pipeline, NODE_SINK, &written, node);
    /* What is cropped away later is never made; but the source is read to its end. */
    for (; node->input; node = node->input) {
        node->output = output;
        if (node->input->kind == NODE_SWEEP)
            node->input->rows = node_window(node, node->rows);
    }
}

static size_t threads_for(const Pipeline *pipeline, const Task *task, const Tuning *tuning)
{
    double cost = 0;
    for (const Node *node = pipeline->nodes; node < pipeline->nodes + pipeline->node_count; node++)
        cost += (double)node->sweep.row_cost * (double)interval_length(node->rows);
    return size_min(1 + (size_t)(cost / (double)tuning->thread_cost), pool_threads(task->pool));
}

static size_t band_rows_for(const Node *node, size_t threads, const Tuning *tuning)
{
    /* A sink takes the bands as they come, each of which lies in one piece. */
    if (node->kind == NODE_SINK)
        return node->input->band_rows;
    size_t height = interval_length(node->rows);
    size_t row_bytes = node->sweep.row_bytes;
    size_t multiple = SOURCE_ROWS;
    if (node->kind == NODE_SWEEP) {
        size_t read = interval_length(node_window(node, node->rows)) * node->input->ring.stride;
        row_bytes = size_max(row_bytes, read / height);
        multiple = size_max(node->sweep.least_rows, 1);
    }
    size_t rows = size_min(tuning->band_bytes / row_bytes, MAX_BAND_ROWS);
    /* Enough bands for all threads, and for a small image few pages to touch. */
    rows = size_min(rows, height / (BANDS_PER_THREAD * threads));
    while (multiple > 1 && multiple * row_bytes > MAX_EXTRA_BYTES)
        multiple /= 2;
    return size_max(rows / multiple, 1) * multiple;
}

/* The fewest rows with which every reader can go on, and with threads some more to run ahead. */
static size_t capacity_for(const Node *node, size_t threads)
{
    size_t band = node->band_rows;
    size_t needed = band;
    size_t advance = band;
    for (const Node *reader = node->first_reader; reader; reader = reader->next_reader) {
        for (size_t y = reader->rows.begin; y < reader->rows.end; y += reader->band_rows) {
            Interval window = node_window(reader, node_band(reader, y));
            size_t made = node->rows.begin + size_round_up(window.end - node->rows.begin, band);
            needed = size_max(needed, made - window.begin);
        }
        size_t bands = size_divide_up(interval_length(reader->rows), reader->band_rows);
        advance = size_max(advance, interval_length(node_window(reader, reader->rows)) / bands);
    }
    if (threads > 1)
        needed +=
            size_min((threads + 2) * advance, size_max(MAX_EXTRA_BYTES / node->ring.stride, band));
    return size_round_up(size_min(needed, interval_length(node->rows)), band);
}

/* Without `memory`, only counts. */
static uint8_t *reserve(uint8_t *memory, size_t *used, size_t bytes)
{
    size_t start = *used;
    *used += size_round_up(bytes, VECTOR_BYTES) + GUARD_BYTES;
    if (!memory)
        return NULL;
    ASAN_UNPOISON_MEMORY_REGION(memory + start, bytes);
    ASAN_POISON_MEMORY_REGION(memory + *used - GUARD_BYTES, GUARD_BYTES);
    return memory + start;
}

static size_t ring_bytes(const Node *node)
{
    return node->ring.stride * node->ring.capacity +
           (node->ring.stride < ROW_SLACK ? ROW_SLACK : 0);
}

/*
 * A sweep that needs its input's last row for its first starts a new phase of its chain. By then
 * the rings of the phase before last are dead, so the phases take turns in two areas, which start
 * at `starts`. Gives the end of each.
 */
static void place_rings(Node *node, uint8_t *memory, const size_t starts[2], size_t ends[2])
{
    size_t area = 0;
    size_t used = starts[0];
    memcpy(ends, starts, 2 * sizeof *ends);
    for (; node->kind == NODE_SWEEP; node = node->first_reader) {
        if (node_window(node, node_band(node, node->rows.begin)).end == node->input->rows.end)
            used = starts[area ^= 1];
        node->ring.data = reserve(memory, &used, ring_bytes(node));
        ends[area] = size_max(ends[area], used);
    }
}

static size_t divide_memory(Pipeline *pipeline, uint8_t *memory)
{
    Node *source = pipeline->nodes;
    Node *end = source + pipeline->node_count;
    size_t used = 0;
    source->ring.data = reserve(memory, &used, ring_bytes(source));
    for (Node *first = source->first_reader; first; first = first->next_reader) {
        size_t sizes[2];
        size_t ends[2];
        place_rings(first, NULL, (size_t[]){0, 0}, sizes);
        place_rings(first, memory, (size_t[]){used, used + sizes[0]}, ends);
        used = ends[1];
    }
    for (Node *node = source + 1; node < end; node++) {
        node->sweep.table = reserve(memory, &used, padded(node->sweep.table_bytes));
        /* A ring may lie over the guard of one from another phase. */
        ASAN_UNPOISON_MEMORY_REGION(node->ring.data, node->ring.data ? ring_bytes(node) : 0);
    }
    pipeline->scratch =
        reserve(memory, &used, size_min(pipeline->threads, MAX_RUNNING) * pipeline->scratch_bytes);
    return used;
}

bool pipeline_lay_out(Pipeline *pipeline, const Task *task, const Tuning *tuning)
{
    size_t most_nodes = 1;
    for (size_t i = 0; i < task->target_count; i++)
        most_nodes += task->targets[i].plan->pass_count * 2 * MAX_SWEEPS + 1;
    *pipeline = (Pipeline){.nodes = calloc(most_nodes, sizeof(Node))};
    if (!pipeline->nodes)
        return false;
    Sweep read = sweep_of_shape(&task->targets[0].plan->in);
    add_node(pipeline, NODE_SOURCE, &read, NULL);
    for (size_t i = 0; i < task->target_count; i++)
        add_output(pipeline, &task->targets[i], &tuning->kernels);

    pipeline->threads = threads_for(pipeline, task, tuning);
    pipeline->may_defer = pipeline->threads >= DEFERRING_THREADS;
    if (pipeline->may_defer)
        pipeline->scratch_bytes = padded(read.row_bytes + FINISH_SLACK);
    Node *end = pipeline->nodes + pipeline->node_count;
    for (Node *node = pipeline->nodes; node < end; node++) {
        node->band_rows = band_rows_for(node, pipeline->threads, tuning);
        node->claimed = node->done = node->rows.begin;
        pipeline->scratch_bytes = size_max(pipeline->scratch_bytes, node->sweep.scratch_bytes);
    }
    for (Node *node = pipeline->nodes; node < end; node++)
        if (node->kind != NODE_SINK)
            node->ring.capacity = capacity_for(node, pipeline->threads);
    pipeline->bytes = divide_memory(pipeline, NULL);
    return true;
}

void pipeline_settle(Pipeline *pipeline, uint8_t *memory)
{
    size_t used = divide_memory(pipeline, memory);
    ASSERT(used == pipeline->bytes);
    for (Node *node = pipeline->nodes; node < pipeline->nodes + pipeline->node_count; node++)
        if (node->sweep.prepare)
            node->sweep.prepare(&node->sweep);
}
