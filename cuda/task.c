#include "cuda/task.h"

#include <stdlib.h>

#include "core/clock.h"
#include "cuda/jpeg/decode.h"
#include "cuda/jpeg/encode.h"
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
            chains->bytes += chain_bytes(chain) + jpeg_encoding_bytes(chain->target);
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

static void ignore_delivery(void *context, const Chain *chain)
{
}

Attempt run_whole(GpuWorkspace *workspace, Task *task, size_t limit)
{
    Chains chains;
    Attempt attempt = ATTEMPT_FAILED;
    if (!open_chains(workspace, &task, 1, &chains)) {
        attempt = ATTEMPT_FAILED;
    } else if (chains.bytes > limit) {
        attempt = ATTEMPT_NO_ROOM;
    } else if (!reserve_images(workspace, chains.bytes)) {
        attempt = workspace->fault == TASK_TOO_LARGE ? ATTEMPT_NO_ROOM : ATTEMPT_FAILED;
    } else {
        Image source = take_device_image(workspace, source_shape(task));
        for (size_t i = 0; i < chains.count; i++)
            chains.all[i].source = source;
        place_chains(workspace, chains.all, chains.count);
        if (upload_source(workspace, task, &source) &&
            run_chains(workspace, chains.all, chains.count, false) &&
            jpeg_encode_results(workspace, chains.all, chains.count) &&
            download_results(workspace, chains.all, chains.count, ignore_delivery, NULL))
            attempt = ATTEMPT_DONE;
    }
    close_chains(&chains);
    return attempt;
}

static void end_task(const GpuWorkspace *workspace, Task *task, bool done)
{
    task->status = done ? TASK_DONE : workspace->fault;
    if (!done)
        task->error = workspace->error;
    if (task->finished)
        task->finished(task);
}

static size_t memory_limit(const GpuWorkspace *workspace)
{
    size_t limit = workspace->gpu->settings.memory_limit;
    return limit ? limit : SIZE_MAX;
}

static void run_from_source(GpuWorkspace *workspace, Task *task)
{
    size_t limit = memory_limit(workspace);
    Attempt attempt = run_whole(workspace, task, limit);
    end_task(workspace, task,
             attempt == ATTEMPT_NO_ROOM ? run_in_bands(workspace, task, limit)
                                        : attempt == ATTEMPT_DONE);
}

/* JPEGs that are decoded on the device together. A task leaves the list when it ends. */
typedef struct Group {
    GpuWorkspace *workspace;
    Task **tasks;
    JpegJob *jobs;
    size_t count;
    size_t delivered; /* the task that is being written, or one before it */
} Group;

static void end_delivered_task(void *context, const Chain *chain)
{
    Group *group = context;
    Task *task = chain->task;
    if (chain->target != &task->targets[task->target_count - 1])
        return;
    while (group->tasks[group->delivered] != task)
        group->delivered++;
    group->tasks[group->delivered] = NULL;
    task->decoder = "cuda";
    end_task(group->workspace, task, true);
}

/* Gives the chains of the decoded tasks their sources, and moves them to the front. */
static size_t keep_decoded(const Group *group, Chains *chains, double decode_ms)
{
    size_t kept = 0;
    Chain *chain = chains->all;
    for (size_t i = 0; i < group->count; i++) {
        for (size_t k = 0; k < group->tasks[i]->target_count; k++, chain++) {
            if (!group->jobs[i].decoded)
                continue;
            Chain decoded = *chain;
            decoded.source = group->jobs[i].image;
            decoded.target->ms[STAGE_DECODE] = decode_ms / (double)group->count;
            *chain = chains->all[kept];
            chains->all[kept++] = decoded;
        }
    }
    return kept;
}

static bool decode_and_filter(Group *group, Chains *chains)
{
    GpuWorkspace *workspace = group->workspace;
    for (size_t i = 0; i < group->count; i++) {
        group->jobs[i] = (JpegJob){.source = &group->tasks[i]->coded,
                                   .image.shape = *source_shape(group->tasks[i])};
        chains->bytes += jpeg_job_bytes(&group->jobs[i]);
    }
    if (chains->bytes > memory_limit(workspace))
        return true;
    if (!reserve_images(workspace, chains->bytes))
        return workspace->fault == TASK_TOO_LARGE;
    for (size_t i = 0; i < group->count; i++)
        group->jobs[i].image = take_device_image(workspace, source_shape(group->tasks[i]));
    double start = clock_ms();
    if (!jpeg_decode(workspace, group->jobs, group->count))
        return workspace->fault == TASK_TOO_LARGE;
    size_t decoded = keep_decoded(group, chains, clock_ms() - start);
    place_chains(workspace, chains->all, decoded);
    return run_chains(workspace, chains->all, decoded, group->count > 1) &&
           jpeg_encode_results(workspace, chains->all, decoded) &&
           download_results(workspace, chains->all, decoded, end_delivered_task, group);
}

/* What the device's decoder leaves, for want of room or of trust, is read from its source. */
static void run_group(Group *group)
{
    Chains chains;
    bool sound = open_chains(group->workspace, group->tasks, group->count, &chains) &&
                 decode_and_filter(group, &chains);
    close_chains(&chains);
    for (size_t i = 0; i < group->count; i++) {
        if (group->tasks[i] && sound)
            run_from_source(group->workspace, group->tasks[i]);
        else if (group->tasks[i])
            end_task(group->workspace, group->tasks[i], false);
    }
}

void run_tasks(GpuWorkspace *workspace, Task *const *tasks, size_t count)
{
    const Gpu *gpu = workspace->gpu;
    bool ready = workspace_check(workspace, cudaSetDevice(gpu->settings.index), "starting");
    workspace->queue.timed = count > 0 && tasks[0]->timed;
    workspace->queue.timed_launches = 0;
    Group group = {.workspace = workspace};
    if (ready && gpu->settings.has_codecs) {
        group.tasks = calloc(count + 1, sizeof(Task *));
        group.jobs = calloc(count + 1, sizeof(JpegJob));
    }
    for (size_t i = 0; i < count; i++) {
        if (!ready)
            end_task(workspace, tasks[i], false);
        else if (group.tasks && group.jobs && jpeg_is_decodable(&tasks[i]->coded))
            group.tasks[group.count++] = tasks[i];
        else
            run_from_source(workspace, tasks[i]);
    }
    if (group.count > 0)
        run_group(&group);
    free(group.tasks);
    free(group.jobs);
}
