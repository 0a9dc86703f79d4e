/* One thread's use of the backends: runs jobs, and redoes on the CPU what a GPU could not do. */
#pragma once

#include "engine/devices.h"

/* `workspaces` starts as zeros. */
typedef struct Runner {
    Devices *devices;
    /* Called once for each job, as soon as its outputs are whole or have failed. May be NULL. */
    void (*finish)(Job *job);
    struct {
        Backend *backend;
        Workspace *workspace;
    } workspaces[2];
} Runner;

/* What the job should take from the budget before it runs there. */
size_t runner_bytes(const Runner *runner, const Backend *backend, const Job *job);
/* The tasks are those of jobs. */
void runner_run(Runner *runner, Backend *backend, Task *const *tasks, size_t count);
void runner_close(Runner *runner);
