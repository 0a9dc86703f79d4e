/* Opens a GPU on a thread of its own, which a run may leave behind. */
#pragma once

#include "engine/platform.h"

typedef struct GpuStart GpuStart;

/* NULL if there is no thread to be had. */
GpuStart *gpu_start_begin(GpuOpener *open_gpu, const GpuSettings *settings);
bool gpu_start_is_over(const GpuStart *start);
/* Waits until it is. Gives the backend, which stays the start's, or NULL with the cause. */
Backend *gpu_start_wait(GpuStart *start, double *ms, Error *error);
/* Closes the backend, or leaves that to the thread if it is still starting. Never waits for it. */
void gpu_start_end(GpuStart *start);
