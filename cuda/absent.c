/* The GPU backend of a build without CUDA. */
#include "cuda/gpu.h"

static bool refuse(Error *error)
{
    return FAIL(error, "this gpufilter was built without CUDA; build it again with nvcc on PATH");
}

const char *gpu_build(void)
{
    return NULL;
}

int gpu_count(Error *reason)
{
    refuse(reason);
    return 0;
}

bool gpu_describe(int index, GpuInfo *info, Error *error)
{
    return refuse(error);
}

Backend *gpu_open(const GpuSettings *settings, Error *error)
{
    refuse(error);
    return NULL;
}

bool gpu_measure_bandwidth(Backend *backend, GpuBandwidth *bandwidth, Error *error)
{
    return refuse(error);
}
