/* Tasks whose images fit the device whole. */
#pragma once

#include "cuda/workspace.h"

/* Unless it is done, the workspace's fault says why. With no room, nothing was read or written. */
typedef enum Attempt { ATTEMPT_DONE, ATTEMPT_FAILED, ATTEMPT_NO_ROOM } Attempt;

/* The device memory that run_whole() takes. */
size_t whole_bytes(const Gpu *gpu, Task *task);
/* Uploads the task's rows. `cannot_shrink` is memory_borrow()'s. */
Attempt run_whole(GpuWorkspace *workspace, Task *task, bool cannot_shrink);
/*
 * Decodes JPEGs together. Each task that it completes is ended, and replaced by NULL in `tasks`.
 * The others are for libjpeg-turbo to judge.
 */
Attempt run_coded(GpuWorkspace *workspace, Task **tasks, size_t count);
/* Sets the task's results, from the workspace's fault unless it is done. */
void end_task(const GpuWorkspace *workspace, Task *task, bool done);
