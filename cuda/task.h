/* Choosing how the GPU does each task: decoded there, uploaded whole, or in bands. */
#pragma once

#include "cuda/workspace.h"

/* The backend's run() and host_bytes(). */
void run_tasks(GpuWorkspace *workspace, Task *const *tasks, size_t count);
size_t task_host_bytes(const Gpu *gpu, const Task *task);
