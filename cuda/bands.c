/* Images that do not fit the device: each pass runs band by band, between images on the host. */
#include <stdlib.h>

#include "core/clock.h"
#include "core/pixel_math.h"
#include "cuda/task.h"

/* Some output rows of a pass, as a pass of their own over just the input that they need. */
typedef struct Slice {
    RowSource source;
    const Image *image;
    const Pass *whole;
    size_t top;
    Pass pass;
    void *table; /* in place of the whole pass's table along y */
    int first_row;
    size_t next_row;
} Slice;

static void read_columns(const Slice *slice, size_t y, uint8_t *row)
{
    size_t bytes = shape_pixel_bytes(&slice->image->shape);
    for (size_t i = 0; i < slice->pass.in.width; i++) {
        int32_t x = slice->whole->remap.for_y[slice->top + i];
        memcpy(row + i * bytes, image_row(slice->image, y) + (size_t)(x < 0 ? 0 : x) * bytes,
               bytes);
    }
}

static int source_row(const Slice *slice, size_t y)
{
    const Pass *whole = slice->whole;
    if (whole->kind == PASS_REMAP)
        return whole->remap.for_y[slice->top + y];
    Border border = whole->kind == PASS_BLUR    ? whole->blur.border
                    : whole->kind == PASS_DENSE ? whole->dense.border
                                                : BORDER_ZERO;
    return border_index(slice->first_row + (int)y, (int)whole->in.height, border);
}

static bool read_slice(RowSource *source, uint8_t *rows, size_t stride, size_t count, Error *error)
{
    Slice *slice = (Slice *)source;
    size_t row_bytes = shape_row_bytes(&slice->pass.in);
    for (size_t i = 0; i < count; i++, slice->next_row++, rows += stride) {
        if (slice->whole->kind == PASS_REMAP && slice->whole->remap.transposed) {
            read_columns(slice, slice->next_row, rows);
            continue;
        }
        int y = source_row(slice, slice->next_row);
        if (y < 0)
            memset(rows, 0, row_bytes);
        else
            memcpy(rows, image_row(slice->image, (size_t)y), row_bytes);
    }
    return true;
}

static void slice_remap(Slice *slice, size_t rows)
{
    RemapPass *remap = &slice->pass.remap;
    int32_t *for_y = slice->table;
    for (size_t i = 0; i < rows; i++)
        for_y[i] = remap->for_y[slice->top + i] < 0 ? -1 : (int32_t)i;
    remap->for_y = for_y;
    if (remap->transposed)
        slice->pass.in = (Shape){rows, slice->whole->in.height, slice->whole->in.channels,
                                 slice->whole->in.type};
}

static void slice_resample(Slice *slice, size_t rows)
{
    ResampleAxis *axis = &slice->pass.resample.y;
    int32_t *first = slice->table;
    slice->first_row = axis->first[slice->top];
    for (size_t i = 0; i < rows; i++)
        first[i] = axis->first[slice->top + i] - slice->first_row;
    axis->first = first;
    if (axis->fixed)
        axis->fixed += slice->top * axis->taps;
    else
        axis->real += slice->top * axis->taps;
    slice->pass.in.height = (size_t)first[rows - 1] + axis->taps;
}

static void slice_lerp(Slice *slice, size_t rows)
{
    LerpTap *taps = memcpy(slice->table, slice->pass.lerp.y + slice->top, rows * sizeof *taps);
    slice->first_row = taps[0].index[0];
    for (size_t i = 0; i < 2 * rows; i++)
        taps[i / 2].index[i % 2] -= slice->first_row;
    slice->pass.lerp.y = taps;
    slice->pass.in.height = (size_t)taps[rows - 1].index[1] + 1;
}

static void slice_convolution(Slice *slice, int *origin, int taps)
{
    slice->first_row += *origin;
    slice->pass.in.height += (size_t)taps - 1;
    *origin = 0;
}

static void cut_slice(Slice *slice, size_t top, size_t rows)
{
    slice->top = top;
    slice->first_row = (int)top;
    slice->next_row = 0;
    Pass *pass = &slice->pass;
    *pass = *slice->whole;
    pass->in.height = pass->out.height = rows;
    if (pass->kind == PASS_REMAP)
        slice_remap(slice, rows);
    else if (pass->kind == PASS_RESAMPLE)
        slice_resample(slice, rows);
    else if (pass->kind == PASS_LERP)
        slice_lerp(slice, rows);
    else if (pass->kind == PASS_BLUR)
        slice_convolution(slice, &pass->blur.y.origin, pass->blur.y.taps);
    else if (pass->kind == PASS_DENSE)
        slice_convolution(slice, &pass->dense.origin_y, pass->dense.height);
}

/* Halves the band until there is room. The limit yields to a band of one row; the device may not.
 */
static bool run_pass(GpuWorkspace *workspace, Target *target, size_t index, const Image *in,
                     const Image *out, size_t limit)
{
    const Pass *whole = &target->plan->passes[index];
    size_t rows = whole->out.height;
    Slice slice = {{read_slice}, in, whole, .table = calloc(rows, sizeof(LerpTap))};
    if (!slice.table)
        return workspace_out_of_memory(workspace);
    ImageSink sink = image_sink(out);
    Attempt attempt = ATTEMPT_DONE;
    while (attempt != ATTEMPT_FAILED && rows > 0 && sink.next_row < whole->out.height) {
        cut_slice(&slice, sink.next_row, size_min(rows, whole->out.height - sink.next_row));
        Plan plan = {.in = slice.pass.in, .out = slice.pass.out, 1, &slice.pass};
        Target part = {.plan = &plan, .sink = &sink.sink};
        Task task = {.source = &slice.source, .targets = &part, .target_count = 1};
        attempt = run_whole(workspace, &task, rows > 1 ? limit : SIZE_MAX);
        if (attempt == ATTEMPT_NO_ROOM)
            rows /= 2;
        for (Stage stage = STAGE_UPLOAD; stage <= STAGE_DOWNLOAD; stage++)
            target->ms[stage] += part.ms[stage];
        if (target->pass_ms)
            target->pass_ms[index] += part.ms[STAGE_FILTER];
    }
    free(slice.table);
    return attempt == ATTEMPT_DONE;
}

static bool allocate(GpuWorkspace *workspace, Image *image, const Shape *shape)
{
    return image_allocate(image, shape, &workspace->error) || workspace_out_of_memory(workspace);
}

static bool run_target(GpuWorkspace *workspace, Target *target, const Image *source, size_t limit)
{
    Image made = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < target->plan->pass_count; i++) {
        Image next;
        sound = allocate(workspace, &next, &target->plan->passes[i].out) &&
                run_pass(workspace, target, i, i ? &made : source, &next, limit);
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

bool run_in_bands(GpuWorkspace *workspace, Task *task, size_t limit)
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
        sound = run_target(workspace, &task->targets[i], &source, limit);
    }
    image_free(&source);
    return sound;
}
