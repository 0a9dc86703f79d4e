/* Opens a GPU on a thread of its own, which may be left behind. */
#pragma once

#include "cuda/gpu.h"

/* CUDA's default of eight hardware queues takes 0.1 s longer to start than one does. */
typedef Backend *GpuOpener(const GpuSettings *settings, bool has_many_queues, Error *error);

typedef struct GpuStart GpuStart;

GpuStart *gpu_start_begin(GpuOpener *open_gpu, const GpuSettings *settings, bool has_many_queues,
                          Error *error);
bool gpu_start_is_over(const GpuStart *start);
void gpu_start_wait(GpuStart *start);
/* Once it is over: hands over the backend, or gives NULL and the cause. */
Backend *gpu_start_take(GpuStart *start, double *ms, Error *error);
/* Never waits. False if the thread is still starting, and is left to close the backend. */
bool gpu_start_end(GpuStart *start);
