#include "engine/engine.h"

#include <stdlib.h>

#include "core/clock.h"

#define PLAN_CACHE_BYTES (16 * MIB)

static bool open_cpu(Engine *engine, Error *error)
{
    const EngineSettings *settings = &engine->settings;
    double began = clock_ms();
    Backend *backend = settings->open_cpu(settings->simd, error);
    engine->cpu = backend ? device_open(backend, false, settings->threads, error) : NULL;
    if (engine->cpu)
        engine->cpu->start_ms = clock_ms() - began;
    return engine->cpu != NULL;
}

Engine *engine_open(const EngineSettings *settings, Error *error)
{
    Engine *engine = malloc(sizeof *engine);
    if (!engine) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    bool may_use_gpu = settings->device != DEVICE_CPU && settings->open_gpu;
    *engine = (Engine){
        .settings = *settings,
        .plans = plan_cache_create(PLAN_CACHE_BYTES),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .gpu_state = may_use_gpu ? GPU_UNSTARTED : GPU_ABSENT,
        .why_absent = {.text = "this build has no CUDA"},
    };
    budget_init(&engine->budget, settings->memory / 2);
    if (engine->plans ? settings->device == DEVICE_GPU || open_cpu(engine, error)
                      : FAIL_MEMORY(error))
        return engine;
    engine_close(engine);
    return NULL;
}

static void save_paces(const Device *device, PaceRecords *records)
{
    for (size_t i = 0; device && i < PACES_PER_DEVICE; i++)
        records->of[device->is_gpu][i] = device->paces[i].record;
}

static void restore_paces(Device *device, const PaceRecords *records)
{
    for (size_t i = 0; device && i < PACES_PER_DEVICE; i++)
        pace_restore(&device->paces[i], records->of[device->is_gpu][i]);
}

bool engine_close(Engine *engine)
{
    if (engine->resident.device) {
        PaceRecords *records = &((ResidentGpu *)engine->resident.device->backend)->paces;
        save_paces(engine->cpu, records);
        save_paces(engine->resident.device, records);
    }
    bool is_over = true;
    GpuRoute *routes[] = {&engine->resident, &engine->own};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        device_close(routes[i]->device);
        if (routes[i]->start && !gpu_start_end(routes[i]->start))
            is_over = false;
    }
    device_close(engine->cpu);
    plan_cache_destroy(engine->plans);
    free(engine);
    return is_over;
}

/* This and the next two are called with the lock held. */
static void give_up_route(Engine *engine, const GpuRoute *route)
{
    engine->gpu_state = route == &engine->resident ? GPU_UNSTARTED : GPU_ABSENT;
}

static void begin_route(Engine *engine, GpuRoute *route, GpuOpener *open, const GpuRequest *request)
{
    route->start = gpu_start_begin(open, request, &engine->why_absent);
    if (route->start)
        engine->gpu_state = GPU_STARTING;
    else
        give_up_route(engine, route);
}

/* `backend` is NULL if it could not be opened. */
static void end_route(Engine *engine, GpuRoute *route, Backend *backend, double start_ms)
{
    if (backend)
        route->device = device_open(backend, true, engine->settings.threads, &engine->why_absent);
    if (!route->device) {
        give_up_route(engine, route);
        return;
    }
    if (route == &engine->resident) {
        const PaceRecords *records = &((ResidentGpu *)route->device->backend)->paces;
        restore_paces(engine->cpu, records);
        restore_paces(route->device, records);
    }
    route->device->start_ms = start_ms;
    engine->gpu = route->device;
    engine->gpu_state = GPU_READY;
}

void engine_try_resident(Engine *engine)
{
    const EngineSettings *settings = &engine->settings;
    pthread_mutex_lock(&engine->lock);
    if (settings->open_resident && engine->gpu_state == GPU_UNSTARTED &&
        !engine->has_tried_resident) {
        engine->has_tried_resident = true;
        GpuRequest request = {.settings = settings->gpu,
                              .resident_seconds = settings->resident_seconds,
                              .is_patient = !engine->cpu};
        double began = clock_ms();
        Backend *backend = settings->open_resident(&request, &engine->why_absent);
        bool is_settled = backend || request.is_patient;
        request.is_patient = true;
        if (is_settled)
            end_route(engine, &engine->resident, backend, clock_ms() - began);
        else
            begin_route(engine, &engine->resident, settings->open_resident, &request);
    }
    pthread_mutex_unlock(&engine->lock);
}

void engine_start_gpu(Engine *engine, GpuQueues queues)
{
    const EngineSettings *settings = &engine->settings;
    GpuRequest request = {.settings = settings->gpu, .queues = queues};
    pthread_mutex_lock(&engine->lock);
    if (engine->gpu_state == GPU_UNSTARTED)
        begin_route(engine, &engine->own, settings->open_gpu, &request);
    pthread_mutex_unlock(&engine->lock);
}

/* Called with the lock held. NULL if none is starting. */
static GpuRoute *starting_route(Engine *engine)
{
    if (engine->gpu_state != GPU_STARTING)
        return NULL;
    return engine->own.start ? &engine->own : &engine->resident;
}

static void join_gpu(Engine *engine, bool waits)
{
    pthread_mutex_lock(&engine->lock);
    GpuRoute *route = starting_route(engine);
    if (route && waits) {
        pthread_mutex_unlock(&engine->lock);
        gpu_start_wait(route->start);
        pthread_mutex_lock(&engine->lock);
    }
    if (route && route == starting_route(engine) && gpu_start_is_over(route->start)) {
        double ms = 0;
        Backend *backend = gpu_start_take(route->start, &ms, &engine->why_absent);
        end_route(engine, route, backend, ms);
    }
    pthread_mutex_unlock(&engine->lock);
}

Device *engine_gpu(Engine *engine, bool waits)
{
    if (engine->gpu_state == GPU_STARTING)
        join_gpu(engine, waits);
    return engine->gpu_state == GPU_READY ? engine->gpu : NULL;
}

Device *engine_require_gpu(Engine *engine, GpuQueues queues)
{
    Device *gpu = NULL;
    while (!(gpu = engine_gpu(engine, true)) && engine->gpu_state != GPU_ABSENT)
        engine_start_gpu(engine, queues);
    return gpu;
}

bool engine_lose_gpu(Engine *engine, Device *gpu, const Error *cause)
{
    pthread_mutex_lock(&engine->lock);
    bool is_news = !gpu->is_lost;
    if (is_news) {
        error_set(&gpu->loss, "%s failed: %s", gpu->backend->name, cause->text);
        gpu->is_lost = true;
        engine->why_absent = gpu->loss;
        give_up_route(engine, gpu == engine->own.device ? &engine->own : &engine->resident);
    }
    pthread_mutex_unlock(&engine->lock);
    return is_news;
}
