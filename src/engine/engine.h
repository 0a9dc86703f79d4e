/* What outlives a run: the devices, the memory budget and the plans. Any thread may use it. */
#pragma once

#include "cpu/cpu.h"
#include "engine/budget.h"
#include "engine/device.h"
#include "engine/gpu_start.h"
#include "plan/cache.h"

typedef enum DeviceKind { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU } DeviceKind;

enum { MOST_RESIDENT_SECONDS = 1000000 };

typedef struct EngineSettings {
    DeviceKind device;
    Simd simd;
    GpuSettings gpu;
    size_t threads;
    size_t memory; /* that the process may use */
    Backend *(*open_cpu)(Simd simd, Error *error);
    GpuOpener *open_gpu;      /* NULL where `auto` need not try */
    GpuOpener *open_resident; /* NULL for no resident; gives a ResidentGpu */
    double resident_seconds;
} EngineSettings;

/* A backend that `is_resident`. One call is too short to learn from, so each tells the next. */
typedef struct ResidentGpu {
    Backend backend;
    PaceRecords paces; /* the engine reads them at first, and writes them before it closes */
} ResidentGpu;

typedef enum GpuState { GPU_UNSTARTED, GPU_STARTING, GPU_READY, GPU_ABSENT } GpuState;

/* One way to a GPU. */
typedef struct GpuRoute {
    GpuStart *start;
    Device *device;
} GpuRoute;

typedef struct Engine {
    EngineSettings settings;
    Budget budget; /* for the images in flight on the host */
    PlanCache *plans;
    Device *cpu; /* NULL where only the GPU may be used */

    /* Changed under the lock. What belongs to a state is set before the state is. */
    pthread_mutex_t lock;
    _Atomic GpuState gpu_state;
    GpuRoute resident, own; /* tried in this order; the state is that of the latest */
    bool has_tried_resident;
    _Atomic(Device *) gpu; /* the latest that was ready */
    Error why_absent;
} Engine;

/* Starts no GPU. */
Engine *engine_open(const EngineSettings *settings, Error *error);
/*
 * False if a GPU is still starting. The process must then end by _exit(), as CUDA's exit handlers
 * would run into that thread.
 */
bool engine_close(Engine *engine);

/*
 * Uses the resident, if there is to be one: at once if it is up, and else once it is. Should it
 * fail, now or later, the state goes back to GPU_UNSTARTED.
 */
void engine_try_resident(Engine *engine);
/* Begins to start a GPU of the process's own in the background, if the state is GPU_UNSTARTED. */
void engine_start_gpu(Engine *engine, GpuQueues queues);
/* The GPU if it is ready; with `waits`, also if it is starting. Otherwise NULL. */
Device *engine_gpu(Engine *engine, bool waits);
/* Starts one if need be, and waits for it. NULL if there is none. */
Device *engine_require_gpu(Engine *engine, GpuQueues queues);
/* After a task has ended with TASK_DEVICE_FAILED. True for the first caller. */
bool engine_lose_gpu(Engine *engine, Device *gpu, const Error *cause);
