#include "cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/reference.h"

Simd cpu_best_simd(void)
{
    return SIMD_PORTABLE;
}

static Workspace *open_workspace(Backend *backend, Error *error)
{
    return (Workspace *)backend;
}

static void close_workspace(Workspace *workspace)
{
}

static void run(Workspace *workspace, Task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Task *task = tasks[i];
        task->decoder = NULL;
        for (size_t k = 0; k < task->output_count; k++) {
            task->outputs[k].failed = false;
            memset(task->outputs[k].ms, 0, sizeof task->outputs[k].ms);
        }
        reference_run(task);
        if (task->finished)
            task->finished(task);
    }
}

static size_t host_bytes(const Backend *backend, const Task *task)
{
    return reference_bytes(task);
}

static bool is_saturated(Backend *backend)
{
    return false;
}

static void close_backend(Backend *backend)
{
    free(backend);
}

Backend *cpu_open(Simd simd, Error *error)
{
    Backend *backend = malloc(sizeof *backend);
    if (!backend) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *backend = (Backend){
        .name = "cpu",
        .description = "plain C",
        .group_tasks = 1,
        .group_pixels = 1,
        .open_workspace = open_workspace,
        .close_workspace = close_workspace,
        .run = run,
        .host_bytes = host_bytes,
        .is_saturated = is_saturated,
        .close = close_backend,
    };
    return backend;
}
