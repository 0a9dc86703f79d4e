/* Finding GPUs, and opening one as a backend. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/build_facts.h"
#include "cuda/task.h"

#define GROUP_PIXELS (100 * MIB)
/* A pixel of a group takes up to a dozen bytes; 16 workers then take half of the budget. */
#define BUDGET_PER_GROUP_PIXEL 400
/* A quarter of a second on the slowest cards. A display's watchdog allows two seconds or more. */
#define LAUNCH_STEPS ((size_t)4e9)

const char *gpu_build(void)
{
    return GPU_BUILD;
}

int gpu_count(Error *reason)
{
    int count = 0;
    int driver = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0)
        return count;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        error_set(reason, "no NVIDIA driver is installed");
    else if (status == cudaErrorInsufficientDriver)
        error_set(reason, "the NVIDIA driver is for CUDA %d.%d, and this build needs %d",
                  driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    else if (status == cudaSuccess || status == cudaErrorNoDevice)
        error_set(reason, "the NVIDIA driver sees no GPU%s",
                  getenv("CUDA_VISIBLE_DEVICES") ? " (CUDA_VISIBLE_DEVICES is set)" : "");
    else
        error_set(reason, "CUDA does not start: %s", cudaGetErrorString(status));
    return 0;
}

static bool read_properties(int index, struct cudaDeviceProp *properties, Error *error)
{
    return cuda_check(cudaGetDeviceProperties(properties, index), "describing itself", error);
}

bool gpu_describe(int index, GpuInfo *info, Error *error)
{
    struct cudaDeviceProp properties;
    if (!read_properties(index, &properties, error))
        return false;
    *info = (GpuInfo){
        .major = properties.major,
        .minor = properties.minor,
        .memory_bytes = properties.totalGlobalMem,
        .multiprocessors = properties.multiProcessorCount,
    };
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    return true;
}

static Workspace *open_workspace(Backend *backend, Error *error)
{
    return (Workspace *)workspace_open((Gpu *)backend, error);
}

static void close_workspace(Workspace *workspace)
{
    workspace_close((GpuWorkspace *)workspace);
}

static void run(Workspace *workspace, Task *const *tasks, size_t count)
{
    run_tasks((GpuWorkspace *)workspace, tasks, count);
}

static size_t host_bytes(const Backend *backend, const Task *task)
{
    return task_host_bytes((const Gpu *)backend, task);
}

/* Only a device that keeps most threads waiting is the bottleneck. */
static bool is_saturated(Backend *backend)
{
    const Gpu *gpu = (Gpu *)backend;
    return gpu->waiting >= size_max(gpu->workspaces * 3 / 4, 4);
}

static void close_gpu(Backend *backend)
{
    Gpu *gpu = (Gpu *)backend;
    /* Every result has been delivered by now, so a call that fails here changes nothing. */
    (void)cudaSetDevice(gpu->settings.index);
    (void)memory_trim(&gpu->memory);
    free(gpu);
}

static bool start_device(Gpu *gpu, int index, Error *error)
{
    struct cudaDeviceProp properties;
    int architecture = 0;
    if (!read_properties(index, &properties, error) ||
        !cuda_check(
            cudaInitDevice(index, cudaDeviceScheduleBlockingSync, cudaInitDeviceFlagsAreValid),
            "starting", error) ||
        !cuda_check(cudaSetDevice(index), "starting", error))
        return false;
    cudaError_t loaded = kernel_architecture(&architecture);
    if (loaded == cudaErrorNoKernelImageForDevice || loaded == cudaErrorInvalidDeviceFunction)
        return FAIL(error, "this build has no code for the %s (compute capability %d.%d)",
                    properties.name, properties.major, properties.minor);
    size_t limit = gpu->settings.memory_limit ? gpu->settings.memory_limit : SIZE_MAX;
    if (!cuda_check(loaded, "loading the kernels", error) ||
        !cuda_check(memory_open(&gpu->memory, limit), "measuring its memory", error))
        return false;
    gpu->settings.index = index;
    bool smallest = gpu->settings.smallest_launches;
    gpu->queue = (Queue){
        .multiprocessors = smallest ? 1 : properties.multiProcessorCount,
        .shared_limit = properties.sharedMemPerBlockOptin,
        .launch_steps = smallest ? 0 : LAUNCH_STEPS,
    };
    gpu->uses_tensor_cores = architecture >= 80 && !gpu->settings.plain_kernels;
    snprintf(gpu->backend.name, sizeof gpu->backend.name, "gpu:%d", index);
    snprintf(gpu->backend.description, sizeof gpu->backend.description, "%s, %s kernels",
             properties.name, gpu->uses_tensor_cores ? "tensor" : "plain");
    return true;
}

static bool start_chosen_device(Gpu *gpu, Error *error)
{
    int count = gpu_count(error);
    int index = gpu->settings.index;
    if (count > 0 && index >= count)
        return FAIL(error, "there is no gpu:%d; the last is gpu:%d", index, count - 1);
    for (int i = 0; i < count; i++)
        if ((index == GPU_FIRST_CAPABLE || index == i) && start_device(gpu, i, error))
            return true;
    return false;
}

Backend *gpu_open(const GpuSettings *settings, Error *error)
{
    Gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    gpu->settings = *settings;
    gpu->backend = (Backend){
        .open_workspace = open_workspace,
        .close_workspace = close_workspace,
        .run = run,
        .host_bytes = host_bytes,
        .is_saturated = is_saturated,
        .close = close_gpu,
    };
    if (!start_chosen_device(gpu, error)) {
        free(gpu);
        return NULL;
    }
    if (settings->has_codecs) {
        gpu->backend.takes = gpu->backend.gives = CODED_ANY_JPEG | CODED_PNG;
        gpu->backend.group_tasks = GROUP_TASKS;
        gpu->backend.group_pixels =
            size_min(GROUP_PIXELS, gpu->memory.budget / BUDGET_PER_GROUP_PIXEL + 1);
    }
    return &gpu->backend;
}
