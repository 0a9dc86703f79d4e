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
        .why_absent = {"this build has no CUDA"},
    };
    budget_init(&engine->budget, settings->memory / 2);
    if (engine->plans ? settings->device == DEVICE_GPU || open_cpu(engine, error)
                      : FAIL_MEMORY(error))
        return engine;
    engine_close(engine);
    return NULL;
}

bool engine_close(Engine *engine)
{
    device_close(engine->gpu);
    device_close(engine->cpu);
    bool is_over = !engine->start || gpu_start_end(engine->start);
    plan_cache_destroy(engine->plans);
    free(engine);
    return is_over;
}

void engine_start_gpu(Engine *engine, bool has_many_queues)
{
    const EngineSettings *settings = &engine->settings;
    pthread_mutex_lock(&engine->lock);
    if (engine->gpu_state == GPU_UNSTARTED) {
        engine->start = gpu_start_begin(settings->open_gpu, &settings->gpu, has_many_queues,
                                        &engine->why_absent);
        engine->gpu_state = engine->start ? GPU_STARTING : GPU_ABSENT;
    }
    pthread_mutex_unlock(&engine->lock);
}

static void join_gpu(Engine *engine)
{
    gpu_start_wait(engine->start);
    pthread_mutex_lock(&engine->lock);
    if (engine->gpu_state == GPU_STARTING) {
        double ms = 0;
        Backend *backend = gpu_start_take(engine->start, &ms, &engine->why_absent);
        if (backend)
            engine->gpu = device_open(backend, true, engine->settings.threads, &engine->why_absent);
        if (engine->gpu)
            engine->gpu->start_ms = ms;
        engine->gpu_state = engine->gpu ? GPU_READY : GPU_ABSENT;
    }
    pthread_mutex_unlock(&engine->lock);
}

Device *engine_gpu(Engine *engine, bool waits)
{
    if (engine->gpu_state == GPU_STARTING && (waits || gpu_start_is_over(engine->start)))
        join_gpu(engine);
    return engine->gpu_state == GPU_READY ? engine->gpu : NULL;
}

bool engine_lose_gpu(Engine *engine, Device *gpu, const Error *cause)
{
    pthread_mutex_lock(&engine->lock);
    bool is_news = !gpu->is_lost;
    if (is_news) {
        error_set(&gpu->loss, "%s failed: %s", gpu->backend->name, cause->text);
        gpu->is_lost = true;
        engine->why_absent = gpu->loss;
        engine->gpu_state = GPU_ABSENT;
    }
    pthread_mutex_unlock(&engine->lock);
    return is_news;
}
