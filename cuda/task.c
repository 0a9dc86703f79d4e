#include "cuda/task.h"

#include <string.h>

#include "cuda/bands.h"
#include "cuda/decode.h"
#include "cuda/transfer.h"
#include "cuda/whole.h"

static void run_from_rows(GpuWorkspace *workspace, Task *task)
{
    for (size_t i = 0; i < task->target_count; i++) {
        Target *target = &task->targets[i];
        memset(target->ms, 0, sizeof target->ms);
        if (target->pass_ms)
            memset(target->pass_ms, 0, target->plan->pass_count * sizeof *target->pass_ms);
    }
    Attempt attempt = run_whole(workspace, task, false);
    end_task(workspace, task,
             attempt == ATTEMPT_NO_ROOM ? run_in_bands(workspace, task) : attempt == ATTEMPT_DONE);
}

/* A group that does not fit is halved. What the device's decoder leaves is read as rows. */
static void run_group(GpuWorkspace *workspace, Task **tasks, size_t count)
{
    for (size_t size = count; count > 0;) {
        size = size_min(size, count);
        Attempt attempt = run_coded(workspace, tasks, size);
        if (attempt == ATTEMPT_NO_ROOM && size > 1) {
            size /= 2;
            continue;
        }
        for (size_t i = 0; i < size; i++) {
            if (tasks[i] && attempt == ATTEMPT_FAILED)
                end_task(workspace, tasks[i], false);
            else if (tasks[i])
                run_from_rows(workspace, tasks[i]);
        }
        tasks += size;
        count -= size;
    }
}

void run_tasks(GpuWorkspace *workspace, Task *const *tasks, size_t count)
{
    Gpu *gpu = workspace->gpu;
    bool ready = workspace_check(workspace, cudaSetDevice(gpu->settings.index), "starting");
    workspace->queue.timed = count > 0 && tasks[0]->timed;
    workspace->queue.timed_launches = 0;
    Task *group[GROUP_TASKS];
    size_t grouped = 0;
    gpu->running++;
    for (size_t i = 0; i < count; i++) {
        if (!ready)
            end_task(workspace, tasks[i], false);
        else if (gpu->settings.has_codecs &&
                 is_decodable(&tasks[i]->coded, &tasks[i]->targets[0].plan->in))
            group[grouped++] = tasks[i];
        else
            run_from_rows(workspace, tasks[i]);
        if (grouped == GROUP_TASKS || i + 1 == count) {
            run_group(workspace, group, grouped);
            grouped = 0;
        }
    }
    gpu->running--;
}

/* Unless the image goes in bands, its rows only pass through, in buffers that a group shares. */
size_t task_host_bytes(const Gpu *gpu, const Task *task)
{
    size_t passing = transfer_bytes(&task->targets[0].plan->in);
    if (whole_bytes(gpu, (Task *)task) > gpu->memory.budget)
        return passing + bands_host_bytes(task);
    return task->coded.bytes ? task->coded.size : passing;
}
