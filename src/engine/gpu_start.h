/* Opens a GPU on a thread of its own, which may be left behind. */
#pragma once

#include "cuda/gpu.h"

/* Hardware queues let that many threads' kernels run at once, and each takes time to start. */
typedef enum GpuQueues { QUEUES_ONE = 1, QUEUES_MANY = 8, QUEUES_MOST = 16 } GpuQueues;

typedef struct GpuRequest {
    GpuSettings settings;
    GpuQueues queues;
    /* For a resident: how long it is to stay, and whether to wait until its GPU has started. */
    double resident_seconds;
    bool is_patient;
} GpuRequest;

typedef Backend *GpuOpener(const GpuRequest *request, Error *error);

typedef struct GpuStart GpuStart;

GpuStart *gpu_start_begin(GpuOpener *open_gpu, const GpuRequest *request, Error *error);
bool gpu_start_is_over(const GpuStart *start);
void gpu_start_wait(GpuStart *start);
/* Once it is over: hands over the backend, or gives NULL and the cause. */
Backend *gpu_start_take(GpuStart *start, double *ms, Error *error);
/* Never waits. False if the thread is still starting, and is left to close the backend. */
bool gpu_start_end(GpuStart *start);
