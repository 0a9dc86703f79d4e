#include "cuda/passes.h"

#include "cuda/fragments.h"

/* Up to here a resize takes less time than a launch and its fragments. */
#define SHARED_RESIZE_PIXELS MIB

static bool can_share_launch(const Pass *pass)
{
    if (pass->kind == PASS_RESAMPLE)
        return pass->in.width * pass->in.height <= SHARED_RESIZE_PIXELS &&
               pass->out.width * pass->out.height <= SHARED_RESIZE_PIXELS;
    return pass->kind != PASS_BLUR && pass->kind != PASS_DENSE;
}

bool passes_share_launch(const Pass *a, const Pass *b)
{
    return can_share_launch(a) && can_share_launch(b) && a->kind == b->kind &&
           a->in.type == b->in.type && a->in.channels == b->in.channels &&
           a->fixed_point == b->fixed_point;
}

static bool takes_tensor_separable(const GpuWorkspace *workspace, const Pass *pass, bool among_many,
                                   TensorSeparable *job)
{
    return workspace->gpu->uses_tensor_cores && !(among_many && can_share_launch(pass)) &&
           describe_tensor_separable(pass, job);
}

static Shape plain_between(const Pass *pass)
{
    return pass->kind == PASS_RESAMPLE ? resample_between(pass)
           : pass->kind == PASS_BLUR   ? blur_between(pass)
                                       : (Shape){0};
}

size_t pass_scratch_bytes(const GpuWorkspace *workspace, const Pass *pass, bool among_many)
{
    TensorSeparable job;
    if (takes_tensor_separable(workspace, pass, among_many, &job))
        return tensor_is_fused(&workspace->queue, &job) ? 0 : tensor_between_bytes(&job);
    Shape between = plain_between(pass);
    return device_image_bytes(&between);
}

/* Moves the tables of passes to the device, or with no workspace only counts their bytes. */
typedef struct Mover {
    GpuWorkspace *workspace;
    size_t bytes;
} Mover;

static void *move_table(Mover *mover, const void *table, size_t size)
{
    mover->bytes += table ? table_bytes(size) : 0;
    return mover->workspace ? copy_table(mover->workspace, table, size) : NULL;
}

#define MOVE(table, count) ((table) = move_table(mover, (table), (size_t)(count) * sizeof *(table)))

static void move_resample_axis(Mover *mover, ResampleAxis *axis, size_t outputs)
{
    MOVE(axis->first, outputs);
    MOVE(axis->fixed, outputs * axis->taps);
    MOVE(axis->real, outputs * axis->taps);
}

static void move_blur_axis(Mover *mover, BlurAxis *axis)
{
    MOVE(axis->fixed, axis->taps);
    MOVE(axis->real, axis->taps);
}

static Pass move_tables(Mover *mover, Pass pass)
{
    switch (pass.kind) {
    case PASS_DEPTH:
        MOVE(pass.depth.curve.table, CURVE_SEGMENTS + 1);
        break;
    case PASS_CHANNELS:
        break;
    case PASS_REMAP:
        MOVE(pass.remap.for_x, pass.out.width);
        MOVE(pass.remap.for_y, pass.out.height);
        break;
    case PASS_RESAMPLE:
        move_resample_axis(mover, &pass.resample.x, pass.out.width);
        move_resample_axis(mover, &pass.resample.y, pass.out.height);
        break;
    case PASS_LERP:
        MOVE(pass.lerp.x, pass.out.width);
        MOVE(pass.lerp.y, pass.out.height);
        break;
    case PASS_BLUR:
        move_blur_axis(mover, &pass.blur.x);
        move_blur_axis(mover, &pass.blur.y);
        break;
    case PASS_DENSE:
        MOVE(pass.dense.fixed, pass.dense.width * pass.dense.height);
        MOVE(pass.dense.real, pass.dense.width * pass.dense.height);
        MOVE(pass.dense.second, pass.dense.width * pass.dense.height);
        break;
    }
    return pass;
}

static cudaError_t launch_jobs(Queue *queue, PassJobs jobs, const Pass *original)
{
    switch (original->kind) {
    case PASS_DEPTH:
        return launch_depth(queue, jobs);
    case PASS_CHANNELS:
        return launch_channels(queue, jobs);
    case PASS_REMAP:
        return launch_remap(queue, jobs);
    case PASS_RESAMPLE:
        return launch_resample(queue, jobs);
    case PASS_LERP:
        return launch_lerp(queue, jobs);
    case PASS_BLUR:
        return launch_blur(queue, jobs.host, original);
    case PASS_DENSE:
        return launch_dense(queue, jobs.host, original);
    }
    return cudaErrorInvalidValue;
}

static bool launch_plain(GpuWorkspace *workspace, const BoundPass *bound, size_t count)
{
    Mover counter = {.bytes = table_bytes(count * sizeof(PassJob))};
    for (size_t i = 0; i < count; i++)
        move_tables(&counter, *bound[i].pass);
    if (!reserve_tables(workspace, counter.bytes))
        return false;
    Mover mover = {.workspace = workspace};
    PassJob *host = take_table(workspace, count * sizeof *host);
    for (size_t i = 0; i < count; i++) {
        Shape between = plain_between(bound[i].pass);
        host[i] = (PassJob){move_tables(&mover, *bound[i].pass), bound[i].in, bound[i].out,
                            device_image_at(bound[i].scratch, &between)};
    }
    PassJobs jobs = {host, table_on_device(workspace, host), count};
    return send_tables(workspace) &&
           workspace_check(workspace, launch_jobs(&workspace->queue, jobs, bound->pass),
                           "starting a kernel");
}

bool launch_passes(GpuWorkspace *workspace, const BoundPass *bound, size_t count, bool among_many)
{
    Queue *queue = &workspace->queue;
    TensorSeparable separable;
    if (takes_tensor_separable(workspace, bound->pass, among_many, &separable)) {
        separable.in = bound->in;
        separable.out = bound->out;
        separable.between = bound->scratch;
        return stage_separable_fragments(workspace, bound->pass, &separable) &&
               send_tables(workspace) &&
               workspace_check(workspace, launch_tensor_separable(queue, &separable),
                               "starting a kernel");
    }
    TensorDense dense;
    if (workspace->gpu->uses_tensor_cores && describe_tensor_dense(queue, bound->pass, &dense)) {
        dense.in = bound->in;
        dense.out = bound->out;
        return stage_dense_fragments(workspace, bound->pass, &dense) && send_tables(workspace) &&
               workspace_check(workspace, launch_tensor_dense(queue, &dense), "starting a kernel");
    }
    return launch_plain(workspace, bound, count);
}
