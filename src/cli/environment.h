/* The environment variables that steer the GPU backend. */
#pragma once

#include "cuda/gpu.h"

/* Sets what GPUFILTER_GPU_KERNELS, _MEMORY and _JPEG say. A bad value is a usage error. */
bool read_gpu_environment(GpuSettings *settings, Error *error);
