#include "cuda/whole.h"

#include <stdlib.h>

#include "core/clock.h"
#include "cuda/decode.h"
#include "cuda/encode.h"
#include "cuda/transfer.h"

/* The chains of all the targets of some tasks. */
typedef struct Chains {
    Chain *all;
    size_t count;
    size_t bytes; /* on the device, with the sources */
} Chains;

static const Shape *source_shape(const Task *task)
{
    return &task->targets[0].plan->in;
}

static bool open_chains(GpuWorkspace *workspace, Task *const *tasks, size_t count, Chains *chains)
{
    size_t targets = 1;
    for (size_t i = 0; i < count; i++)
        targets += tasks[i]->target_count;
    *chains = (Chains){.all = calloc(targets, sizeof(Chain))};
    if (!chains->all)
        return workspace_out_of_memory(workspace);
    for (size_t i = 0; i < count; i++) {
        chains->bytes += device_image_bytes(source_shape(tasks[i]));
        for (size_t k = 0; k < tasks[i]->target_count; k++) {
            Chain *chain = &chains->all[chains->count++];
            if (!chain_open(workspace, chain, tasks[i], &tasks[i]->targets[k], count > 1))
                return false;
            chains->bytes += chain_bytes(chain) + encoding_bytes(chain->target);
        }
    }
    return true;
}

static void close_chains(Chains *chains)
{
    for (size_t i = 0; i < chains->count; i++)
        chain_close(&chains->all[i]);
    free(chains->all);
}

size_t whole_bytes(const Gpu *gpu, Task *task)
{
    /* Opening a chain only reads which kernels the GPU can run. */
    GpuWorkspace unopened = {.gpu = (Gpu *)gpu, .queue = gpu->queue};
    Chains chains;
    size_t bytes = open_chains(&unopened, &task, 1, &chains) ? chains.bytes : 0;
    close_chains(&chains);
    return bytes;
}

void end_task(const GpuWorkspace *workspace, Task *task, bool done)
{
    task->status = done ? TASK_DONE : workspace->fault;
    if (!done)
        task->error = workspace->error;
    if (task->finished)
        task->finished(task);
}

static Attempt failure_before_reading(const GpuWorkspace *workspace)
{
    return workspace->fault == TASK_TOO_LARGE ? ATTEMPT_NO_ROOM : ATTEMPT_FAILED;
}

static bool filter_and_encode(GpuWorkspace *workspace, Chains *chains, bool among_many)
{
    place_chains(workspace, chains->all, chains->count);
    return run_chains(workspace, chains->all, chains->count, among_many) &&
           encode_results(workspace, chains->all, chains->count);
}

static void ignore_delivery(void *context, const Chain *chain)
{
}

Attempt run_whole(GpuWorkspace *workspace, Task *task, bool cannot_shrink)
{
    Chains chains;
    if (!open_chains(workspace, &task, 1, &chains) ||
        !borrow_arena(workspace, chains.bytes, cannot_shrink)) {
        close_chains(&chains);
        return failure_before_reading(workspace);
    }
    Image source = take_device_image(workspace, source_shape(task));
    for (size_t i = 0; i < chains.count; i++)
        chains.all[i].source = source;
    bool done = upload_source(workspace, task, &source) &&
                filter_and_encode(workspace, &chains, false) &&
                download_results(workspace, chains.all, chains.count, ignore_delivery, NULL);
    return_arena(workspace, done);
    close_chains(&chains);
    return done ? ATTEMPT_DONE : ATTEMPT_FAILED;
}

/* Tasks that are decoded on the device together. */
typedef struct CodedGroup {
    GpuWorkspace *workspace;
    Task **tasks;
    DecodeJob *jobs;
    size_t count;
    size_t delivered; /* the task that is being written, or one before it */
} CodedGroup;

static void end_delivered_task(void *context, const Chain *chain)
{
    CodedGroup *group = context;
    Task *task = chain->task;
    if (chain->target != &task->targets[task->target_count - 1])
        return;
    while (group->tasks[group->delivered] != task)
        group->delivered++;
    group->tasks[group->delivered] = NULL;
    task->decoder = "cuda";
    end_task(group->workspace, task, true);
}

/* The filters are queued before the verdicts are known, which saves a wait for the device. */
static bool queue_group(const CodedGroup *group, Chains *chains)
{
    GpuWorkspace *workspace = group->workspace;
    Chain *chain = chains->all;
    for (size_t i = 0; i < group->count; i++) {
        group->jobs[i].image = take_device_image(workspace, source_shape(group->tasks[i]));
        for (size_t k = 0; k < group->tasks[i]->target_count; k++)
            chain++->source = group->jobs[i].image;
    }
    double start = clock_ms();
    if (!decode_group(workspace, group->jobs, group->count))
        return false;
    double ms = (clock_ms() - start) / (double)group->count;
    for (size_t i = 0; i < chains->count; i++)
        chains->all[i].target->ms[STAGE_DECODE] = ms;
    return filter_and_encode(workspace, chains, group->count > 1);
}

static bool deliver_group(CodedGroup *group, Chains *chains)
{
    if (!await_verdicts(group->workspace, group->jobs, group->count))
        return false;
    /* The chains of the tasks that were decoded move to the front. */
    size_t kept = 0;
    Chain *chain = chains->all;
    for (size_t i = 0; i < group->count; i++) {
        for (size_t k = 0; k < group->tasks[i]->target_count; k++, chain++) {
            if (!group->jobs[i].decoded)
                continue;
            Chain decoded = *chain;
            *chain = chains->all[kept];
            chains->all[kept++] = decoded;
        }
    }
    return kept > 0
               ? download_results(group->workspace, chains->all, kept, end_delivered_task, group)
               : workspace_drain(group->workspace);
}

Attempt run_coded(GpuWorkspace *workspace, Task **tasks, size_t count)
{
    CodedGroup group = {workspace, tasks, calloc(count, sizeof(DecodeJob)), count, 0};
    Chains chains;
    bool ready = open_chains(workspace, tasks, count, &chains) &&
                 (group.jobs || workspace_out_of_memory(workspace));
    for (size_t i = 0; ready && i < count; i++) {
        group.jobs[i] =
            (DecodeJob){.source = &tasks[i]->coded, .image.shape = *source_shape(tasks[i])};
        chains.bytes += decode_job_bytes(&group.jobs[i]);
    }
    bool queued =
        ready && borrow_arena(workspace, chains.bytes, false) && queue_group(&group, &chains);
    bool done = queued && deliver_group(&group, &chains);
    return_arena(workspace, done);
    close_chains(&chains);
    free(group.jobs);
    return done ? ATTEMPT_DONE : queued ? ATTEMPT_FAILED : failure_before_reading(workspace);
}
