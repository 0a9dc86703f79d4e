/* The ways in which the GPU does a task. Those that return false leave the workspace's fault. */
#pragma once

#include "cuda/workspace.h"

/* task.c: the backend's run(). */
void run_tasks(GpuWorkspace *workspace, Task *const *tasks, size_t count);
/* Uploads the source whole. If that needs over `limit` bytes, or cannot get them, reads nothing. */
typedef enum Attempt { ATTEMPT_DONE, ATTEMPT_FAILED, ATTEMPT_NO_ROOM } Attempt;
Attempt run_whole(GpuWorkspace *workspace, Task *task, size_t limit);

/* bands.c: keeps the images on the host, and runs each pass on as many rows as there is room for.
 */
bool run_in_bands(GpuWorkspace *workspace, Task *task, size_t limit);
