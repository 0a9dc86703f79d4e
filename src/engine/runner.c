#include "engine/runner.h"

size_t runner_bytes(const Runner *runner, const Backend *backend, const Job *job)
{
    size_t bytes = backend->host_bytes(backend, &job->task);
    /* Asking for more later, with some in hand, could deadlock. */
    const Backend *fallback = devices_fallback(runner->devices, backend);
    if (fallback)
        bytes = size_max(bytes, fallback->host_bytes(fallback, &job->task));
    return job_bytes(job) + bytes;
}

static bool needs_redoing(const Job *job)
{
    return job->may_be_redone &&
           (job->task.status == TASK_TOO_LARGE || job->task.status == TASK_DEVICE_FAILED);
}

static void task_finished(Task *task)
{
    Job *job = (Job *)task;
    if (needs_redoing(job))
        return;
    job_take_outcome(job);
    if (job->finish)
        job->finish(job);
}

static Workspace *workspace_for(Runner *runner, Backend *backend, Error *error)
{
    if (!devices_check(runner->devices, backend, error))
        return NULL;
    size_t slot = devices_is_gpu(runner->devices, backend);
    runner->workspaces[slot].backend = backend;
    if (!runner->workspaces[slot].workspace)
        runner->workspaces[slot].workspace = backend->open_workspace(backend, error);
    return runner->workspaces[slot].workspace;
}

static void attempt(Runner *runner, Backend *backend, Task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Job *job = (Job *)tasks[i];
        job->backend = backend;
        job->may_be_redone = devices_fallback(runner->devices, backend) != NULL;
        job->finish = runner->finish;
        job->task.finished = task_finished;
    }
    Error error;
    Workspace *workspace = workspace_for(runner, backend, &error);
    if (workspace) {
        backend->run(workspace, tasks, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        tasks[i]->status =
            devices_is_gpu(runner->devices, backend) ? TASK_DEVICE_FAILED : TASK_FAILED;
        tasks[i]->error = error;
        task_finished(tasks[i]);
    }
}

static void redo(Runner *runner, Job *job)
{
    Task *task = &job->task;
    job->offers_jpeg = false;
    if (job_make_task(job, task->pool))
        attempt(runner, devices_use_cpu(runner->devices), &task, 1);
    else if (runner->finish)
        runner->finish(job);
}

void runner_run(Runner *runner, Backend *backend, Task *const *tasks, size_t count)
{
    attempt(runner, backend, tasks, count);
    for (size_t i = 0; i < count; i++) {
        if (tasks[i]->status == TASK_DEVICE_FAILED)
            devices_lose_gpu(runner->devices, &tasks[i]->error);
        if (needs_redoing((Job *)tasks[i]))
            redo(runner, (Job *)tasks[i]);
    }
}

void runner_close(Runner *runner)
{
    for (size_t i = 0; i < COUNT_OF(runner->workspaces); i++)
        if (runner->workspaces[i].workspace)
            runner->workspaces[i].backend->close_workspace(runner->workspaces[i].workspace);
}
