/* What outlives a run: the devices, the memory budget and the plans. Any thread may use it. */
#pragma once

#include "cpu/cpu.h"
#include "engine/budget.h"
#include "engine/device.h"
#include "engine/gpu_start.h"
#include "plan/cache.h"

typedef enum DeviceKind { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU } DeviceKind;

typedef struct EngineSettings {
    DeviceKind device;
    Simd simd;
    GpuSettings gpu;
    size_t threads;
    size_t memory; /* that the process may use */
    Backend *(*open_cpu)(Simd simd, Error *error);
    GpuOpener *open_gpu; /* NULL where `auto` need not try */
} EngineSettings;

typedef enum GpuState { GPU_UNSTARTED, GPU_STARTING, GPU_READY, GPU_ABSENT } GpuState;

typedef struct Engine {
    EngineSettings settings;
    Budget budget; /* for the images in flight on the host */
    PlanCache *plans;
    Device *cpu; /* NULL where only the GPU may be used */

    /* Changed under the lock. What belongs to a state is set before the state is. */
    pthread_mutex_t lock;
    _Atomic GpuState gpu_state;
    GpuStart *start;
    Device *gpu;
    Error why_absent;
} Engine;

/* Starts no GPU. */
Engine *engine_open(const EngineSettings *settings, Error *error);
/*
 * False if a GPU is still starting. The process must then end by _exit(), as CUDA's exit handlers
 * would run into that thread.
 */
bool engine_close(Engine *engine);

/* Begins to start the GPU in the background, unless that has been done. */
void engine_start_gpu(Engine *engine, bool has_many_queues);
/* The GPU if it is ready; with `waits`, also if it is starting. Otherwise NULL. */
Device *engine_gpu(Engine *engine, bool waits);
/* After a task has ended with TASK_DEVICE_FAILED. True for the first caller. */
bool engine_lose_gpu(Engine *engine, Device *gpu, const Error *cause);
