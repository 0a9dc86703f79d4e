#include "cuda/passes.h"

#include "core/pass_kinds.h"
#include "cuda/fragments.h"
#include "cuda/shrink.h"

/* Up to here a pass takes less time than a launch and its tables. */
#define SHARED_LAUNCH_PIXELS MIB

static bool can_share_launch(const Pass *pass)
{
    switch (pass->kind) {
    case PASS_DEPTH:
    case PASS_CHANNELS:
    case PASS_REMAP:
    case PASS_LERP:
        return true;
    case PASS_RESAMPLE:
    case PASS_TONE:
    case PASS_OVERLAY:
        return pass->in.width * pass->in.height <= SHARED_LAUNCH_PIXELS &&
               pass->out.width * pass->out.height <= SHARED_LAUNCH_PIXELS;
    case PASS_BLUR:
    case PASS_BOX:
    case PASS_DENSE:
    case PASS_MEDIAN:
    case PASS_MORPHOLOGY:
    case PASS_BILATERAL:
    case PASS_ROTATE:
    case PASS_MEASURE:
        break;
    }
    return false;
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

static bool takes_shrink(const GpuWorkspace *workspace, const Pass *pass, bool among_many,
                         Shrink *job)
{
    return !workspace->gpu->settings.plain_kernels && !(among_many && can_share_launch(pass)) &&
           describe_shrink(&workspace->queue, pass, job);
}

static Shape plain_between(const Pass *pass)
{
    return pass->kind == PASS_RESAMPLE     ? resample_between(pass)
           : pass->kind == PASS_BLUR       ? blur_between(pass)
           : pass->kind == PASS_BOX        ? box_between(pass)
           : pass->kind == PASS_MORPHOLOGY ? morphology_between(pass)
                                           : (Shape){0};
}

size_t pass_scratch_bytes(const GpuWorkspace *workspace, const Pass *pass, bool among_many)
{
    TensorSeparable job;
    if (takes_tensor_separable(workspace, pass, among_many, &job))
        return tensor_is_fused(&workspace->queue, &job) ? 0 : tensor_between_bytes(&job);
    Shrink shrink;
    if (takes_shrink(workspace, pass, among_many, &shrink))
        return 0;
    Shape between = plain_between(pass);
    return device_image_bytes(&between);
}

static void *count_table(void *total, const void *table, size_t size)
{
    *(size_t *)total += table_bytes(size);
    return NULL;
}

static void *move_table(void *workspace, const void *table, size_t size)
{
    return copy_table(workspace, table, size);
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
    case PASS_BOX:
        return launch_box(queue, jobs.host);
    case PASS_DENSE:
        return original->dense.precise ? launch_precise_dense(queue, jobs.host)
                                       : launch_dense(queue, jobs.host, original);
    case PASS_MEDIAN:
        if (original->median.around.width == 3 && original->in.type == SAMPLE_U8)
            return launch_byte_median(queue, jobs.host);
        return original->median.around.width <= MAX_SMALL_MEDIAN
                   ? launch_small_median(queue, jobs.host)
                   : launch_large_median(queue, jobs.host);
    case PASS_MORPHOLOGY:
        return launch_morphology(queue, jobs.host);
    case PASS_BILATERAL:
        return launch_bilateral(queue, jobs.host);
    case PASS_ROTATE:
        return launch_rotate(queue, jobs.host);
    case PASS_TONE:
        return launch_tone(queue, jobs);
    case PASS_OVERLAY:
        return launch_overlay(queue, jobs);
    case PASS_MEASURE:
        return launch_measure(queue, jobs.host);
    }
    return cudaErrorInvalidValue;
}

static bool launch_plain(GpuWorkspace *workspace, const BoundPass *bound, size_t count)
{
    size_t bytes = table_bytes(count * sizeof(PassJob));
    for (size_t i = 0; i < count; i++) {
        Pass copy = *bound[i].pass;
        pass_visit_tables(&copy, count_table, &bytes);
    }
    if (!reserve_tables(workspace, bytes))
        return false;
    PassJob *host = take_table(workspace, count * sizeof *host);
    for (size_t i = 0; i < count; i++) {
        Shape between = plain_between(bound[i].pass);
        host[i] = (PassJob){*bound[i].pass, bound[i].in, bound[i].out,
                            device_image_at(bound[i].scratch, &between)};
        pass_visit_tables(&host[i].pass, move_table, workspace);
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
    Shrink shrink;
    if (takes_shrink(workspace, bound->pass, among_many, &shrink)) {
        shrink.in = bound->in;
        shrink.out = bound->out;
        return stage_shrink_tables(workspace, bound->pass, &shrink) && send_tables(workspace) &&
               workspace_check(workspace, launch_shrink(queue, &shrink), "starting a kernel");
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
