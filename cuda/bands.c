#include "cuda/bands.h"

#include <stdlib.h>

#include "core/clock.h"
#include "core/pass_kinds.h"
#include "cpu/cpu.h"
#include "cuda/whole.h"

static Plan plan_of(PassSlice *slice)
{
    return (Plan){
        .in = slice->pass.in, .out = slice->pass.out, .pass_count = 1, .passes = &slice->pass};
}

/* Runs a slice of pass `index` into `out`, and adds its times to the target's. */
static Attempt run_slice(GpuWorkspace *workspace, Target *target, size_t index, PassSlice *slice,
                         const Image *out, bool cannot_shrink)
{
    ImageSink sink = image_sink(out);
    Plan plan = plan_of(slice);
    Target part = {.plan = &plan, .sink = &sink.sink};
    Task task = {.source = &slice->source, .targets = &part, .target_count = 1};
    Attempt attempt = run_whole(workspace, &task, cannot_shrink);
    for (Stage stage = STAGE_UPLOAD; stage <= STAGE_DOWNLOAD; stage++)
        target->ms[stage] += part.ms[stage];
    if (target->pass_ms)
        target->pass_ms[index] += part.ms[STAGE_FILTER];
    return attempt;
}

/* In a resize to a few rows, each of them reads most of the image, so no band is small enough. */
static Attempt run_on_host(GpuWorkspace *workspace, Target *target, size_t index, PassSlice *slice,
                           const Image *out)
{
    ImageSink sink = image_sink(out);
    Plan plan = plan_of(slice);
    double start = clock_ms();
    workspace->fault = TASK_FAILED;
    bool done = cpu_run_plan(&plan, &slice->source, &sink.sink, &workspace->error);
    double ms = clock_ms() - start;
    target->ms[STAGE_FILTER] += ms;
    if (target->pass_ms)
        target->pass_ms[index] += ms;
    return done ? ATTEMPT_DONE : ATTEMPT_FAILED;
}

/* Halves the band until there is room for it: its longer side, where the pass allows both. */
static bool run_pass(GpuWorkspace *workspace, Target *target, size_t index, const Image *in,
                     const Image *out)
{
    const Pass *whole = &target->plan->passes[index];
    void *table = calloc(whole->out.height, SLICE_ROW_BYTES);
    if (!table)
        return workspace_out_of_memory(workspace);
    Area band = {0, 0, whole->out.width, whole->out.height};
    Attempt attempt = ATTEMPT_DONE;
    while (attempt != ATTEMPT_FAILED && band.height > 0 && band.y < whole->out.height) {
        Area area = {band.x, band.y, size_min(band.width, whole->out.width - band.x),
                     size_min(band.height, whole->out.height - band.y)};
        size_t *side =
            pass_slices_columns(whole) && band.width > band.height ? &band.width : &band.height;
        PassSlice slice = pass_slice(whole, in, area, table);
        Image part = image_area(out, area);
        attempt = run_slice(workspace, target, index, &slice, &part, *side == 1);
        if (attempt == ATTEMPT_NO_ROOM) {
            *side /= 2;
        } else if ((band.x += area.width) == whole->out.width) {
            band.x = 0;
            band.y += area.height;
        }
    }
    if (attempt == ATTEMPT_NO_ROOM && whole->kind == PASS_RESAMPLE) {
        Area all = {0, 0, whole->out.width, whole->out.height};
        PassSlice slice = pass_slice(whole, in, all, table);
        attempt = run_on_host(workspace, target, index, &slice, out);
    }
    free(table);
    return attempt == ATTEMPT_DONE;
}

static bool allocate(GpuWorkspace *workspace, Image *image, const Shape *shape)
{
    return image_allocate(image, shape, &workspace->error) || workspace_out_of_memory(workspace);
}

static bool run_target(GpuWorkspace *workspace, Target *target, const Image *source)
{
    Image made = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < target->plan->pass_count; i++) {
        Image next;
        sound = allocate(workspace, &next, &target->plan->passes[i].out) &&
                run_pass(workspace, target, i, i ? &made : source, &next);
        image_free(&made);
        made = next;
    }
    const Image *result = made.data ? &made : source;
    double start = clock_ms();
    if (sound)
        target->failed = !target->sink->write(target->sink, result->data, result->stride,
                                              result->shape.height, &target->error);
    target->ms[STAGE_ENCODE] = clock_ms() - start;
    image_free(&made);
    return sound;
}

size_t bands_host_bytes(const Task *task)
{
    size_t most = 0;
    for (size_t i = 0; i < task->target_count; i++) {
        const Plan *plan = task->targets[i].plan;
        for (size_t k = 0; k < plan->pass_count; k++) {
            const Pass *pass = &plan->passes[k];
            most = size_max(most, (k ? shape_bytes(&pass->in) : 0) + shape_bytes(&pass->out));
        }
    }
    return shape_bytes(&task->targets[0].plan->in) + most;
}

bool run_in_bands(GpuWorkspace *workspace, Task *task)
{
    Image source;
    if (!allocate(workspace, &source, &task->targets[0].plan->in))
        return false;
    double start = clock_ms();
    workspace->fault = TASK_FAILED;
    bool sound = task->source->read(task->source, source.data, source.stride, source.shape.height,
                                    &workspace->error);
    double decode_ms = clock_ms() - start;
    for (size_t i = 0; sound && i < task->target_count; i++) {
        task->targets[i].ms[STAGE_DECODE] = decode_ms;
        sound = run_target(workspace, &task->targets[i], &source);
    }
    image_free(&source);
    return sound;
}
