#include "cli/timing.h"

#include <stdlib.h>
#include <string.h>

#include "core/clock.h"

/* A run has the CPU and a GPU at most. A step has a few passes, and inputs differ in which. */
enum { MAX_DEVICES = 2, MAX_PASSES = 8 * MAX_STEPS };

typedef struct Total {
    double ms, pixels;
} Total;

/* The `nth` pass called `name` in each plan. */
typedef struct PassTotal {
    const char *name;
    size_t nth;
    Shape out; /* of the latest */
    Total total;
} PassTotal;

typedef struct DeviceTotal {
    Backend backend; /* a copy, for its names */
    double start_ms;
    size_t outputs;
    Total stages[STAGE_COUNT];
    Total measuring;
    PassTotal passes[MAX_PASSES];
    size_t pass_count;
} DeviceTotal;

struct Timing {
    double began_ms;
    DeviceTotal devices[MAX_DEVICES];
    size_t device_count;
    bool input_is_counted; /* an earlier output of the same input has brought its decoding */
};

const char *stage_name(Stage stage)
{
    static const char *const NAMES[STAGE_COUNT] = {"decode", "upload", "filter", "download",
                                                   "encode"};
    return NAMES[stage];
}

Timing *timing_create(void)
{
    Timing *timing = calloc(1, sizeof *timing);
    if (timing)
        timing->began_ms = clock_ms();
    return timing;
}

void timing_free(Timing *timing)
{
    free(timing);
}

static DeviceTotal *find_device(Timing *timing, const char *name)
{
    for (size_t i = 0; i < timing->device_count; i++) {
        if (strcmp(timing->devices[i].backend.name, name) == 0)
            return &timing->devices[i];
    }
    return NULL;
}

void timing_add_device(Timing *timing, const Backend *backend, double start_ms)
{
    if (find_device(timing, backend->name) || timing->device_count == MAX_DEVICES)
        return;
    DeviceTotal *device = &timing->devices[timing->device_count++];
    device->backend = *backend;
    device->start_ms = start_ms;
}

static void add(Total *total, double ms, const Shape *shape)
{
    total->ms += ms;
    total->pixels += (double)shape->width * (double)shape->height;
}

static const Shape *larger(const Shape *a, const Shape *b)
{
    return a->width * a->height >= b->width * b->height ? a : b;
}

static void add_pass(DeviceTotal *device, const Plan *plan, size_t index, double ms)
{
    const Pass *pass = &plan->passes[index];
    size_t nth = 0;
    for (size_t i = 0; i < index; i++)
        nth += strcmp(plan->passes[i].name, pass->name) == 0;

    PassTotal *row = device->passes;
    const PassTotal *end = row + device->pass_count;
    while (row < end && (row->nth != nth || strcmp(row->name, pass->name) != 0))
        row++;
    if (row == end) {
        if (device->pass_count == MAX_PASSES)
            return;
        device->passes[device->pass_count++] = (PassTotal){.name = pass->name, .nth = nth};
    }
    row->out = pass->out;
    add(&row->total, ms, larger(&pass->in, &pass->out));
}

void timing_add_result(Timing *timing, const Result *result)
{
    if (result->output_index == 0)
        timing->input_is_counted = false;
    const Plan *plan = result->plan;
    DeviceTotal *device = result->device ? find_device(timing, result->device) : NULL;
    if (result->status != RESULT_OK || !plan || !device)
        return;

    device->outputs++;
    for (Stage stage = timing->input_is_counted ? STAGE_FILTER : 0; stage < STAGE_COUNT; stage++) {
        const Shape *shape = stage < STAGE_FILTER   ? &plan->in
                             : stage > STAGE_FILTER ? &plan->out
                                                    : larger(&plan->in, &plan->out);
        add(&device->stages[stage], result->ms[stage], shape);
    }
    timing->input_is_counted = true;
    if (result->measuring_ms > 0)
        add(&device->measuring, result->measuring_ms, &plan->in);
    for (size_t i = 0; result->pass_ms && i < plan->pass_count; i++)
        add_pass(device, plan, i, result->pass_ms[i]);
}

static void print_row(const char *label, Total total, FILE *file)
{
    fprintf(file, "%-32s %12.3f", label, total.ms);
    if (total.pixels > 0 && total.ms > 0)
        fprintf(file, " %14.1f", total.pixels / total.ms / 1e3);
    fputc('\n', file);
}

static void print_passes(const DeviceTotal *device, FILE *file)
{
    if (device->measuring.ms > 0)
        print_row("  measure", device->measuring, file);
    for (size_t i = 0; i < device->pass_count; i++) {
        const PassTotal *pass = &device->passes[i];
        char label[96];
        if (device->outputs == 1)
            snprintf(label, sizeof label, "  %s %zux%zu", pass->name, pass->out.width,
                     pass->out.height);
        else
            snprintf(label, sizeof label, "  %s", pass->name);
        print_row(label, pass->total, file);
    }
}

static void print_device(const DeviceTotal *device, FILE *file)
{
    fprintf(file, "device: %s (%s)", device->backend.name, device->backend.description);
    if (device->outputs != 1)
        fprintf(file, ", totals of %zu outputs", device->outputs);
    fprintf(file, "\n%-32s %12s %14s\n", "stage", "ms", "megapixels/s");
    print_row("start-up", (Total){.ms = device->start_ms}, file);
    for (Stage stage = 0; device->outputs > 0 && stage < STAGE_COUNT; stage++) {
        bool is_transfer = stage == STAGE_UPLOAD || stage == STAGE_DOWNLOAD;
        if (!is_transfer || strcmp(device->backend.name, "cpu") != 0)
            print_row(stage_name(stage), device->stages[stage], file);
        if (stage == STAGE_FILTER)
            print_passes(device, file);
    }
}

void timing_print(const Timing *timing, FILE *file)
{
    Total whole = {.ms = clock_ms() - timing->began_ms};
    size_t outputs = 0;
    for (size_t i = 0; i < timing->device_count; i++) {
        const DeviceTotal *device = &timing->devices[i];
        print_device(device, file);
        whole.pixels += device->stages[STAGE_DECODE].pixels;
        outputs += device->outputs;
    }
    print_row("total (wall clock)", whole, file);
    if (outputs > 1)
        fprintf(file, "%zu outputs, %.1f a second\n", outputs, (double)outputs / whole.ms * 1e3);
}
