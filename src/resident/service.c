#include "resident/service.h"

#include <stdlib.h>
#include <string.h>

/* Enough to keep a GPU busy while some of them copy; what comes meanwhile forms the next. */
enum { MOST_GROUPS = 4, MOST_RIDERS = 64 };

typedef enum RiderState { RIDER_WAITING, RIDER_TAKEN, RIDER_DONE } RiderState;

typedef struct Rider {
    Task *task;
    RiderState state;
    pthread_cond_t changed;
    TAILQ_ENTRY(Rider) in_queue;
} Rider;

Service *service_open(const EngineSettings *settings, Error *error)
{
    Service *service = malloc(sizeof *service);
    if (!service) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *service = (Service){.engine = engine_open(settings, error), .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&service->riders);
    if (service->engine)
        return service;
    free(service);
    return NULL;
}

void service_close(Service *service)
{
    for (size_t i = 0; i < KNOWN_RECIPES; i++)
        buffer_free(&service->recipes[i].bytes);
    engine_close(service->engine);
    free(service);
}

uint64_t service_recipe_id(Service *service, const Buffer *bytes)
{
    uint64_t id = 0;
    pthread_mutex_lock(&service->lock);
    for (size_t i = 0; id == 0 && i < KNOWN_RECIPES; i++) {
        const Buffer *known = &service->recipes[i].bytes;
        if (known->size == bytes->size && memcmp(known->bytes, bytes->bytes, known->size) == 0)
            id = service->recipes[i].id;
    }
    if (id == 0) {
        size_t oldest = service->recipes_seen++ % KNOWN_RECIPES;
        id = service->recipes[oldest].id = plan_cache_new_recipe_id(service->engine->plans);
        buffer_free(&service->recipes[oldest].bytes);
        /* Short of memory, it is just not remembered. */
        (void)buffer_append(&service->recipes[oldest].bytes, bytes->bytes, bytes->size);
    }
    pthread_mutex_unlock(&service->lock);
    return id;
}

PaceRecords service_paces(Service *service)
{
    pthread_mutex_lock(&service->lock);
    PaceRecords paces = service->paces;
    pthread_mutex_unlock(&service->lock);
    return paces;
}

void service_set_paces(Service *service, const PaceRecords *paces)
{
    pthread_mutex_lock(&service->lock);
    service->paces = *paces;
    pthread_mutex_unlock(&service->lock);
}

static size_t take_riders(Service *service, const Backend *backend, Rider **riders, Task **tasks)
{
    size_t most = size_min(MOST_RIDERS, backend->group_tasks);
    size_t count = 0;
    size_t pixels = 0;
    bool is_timed = false;
    for (Rider *rider; (rider = TAILQ_FIRST(&service->riders)) &&
                       (count == 0 || (count < most && pixels < backend->group_pixels));) {
        TAILQ_REMOVE(&service->riders, rider, in_queue);
        rider->state = RIDER_TAKEN;
        const Shape *shape = &rider->task->targets[0].plan->in;
        pixels += shape->width * shape->height;
        is_timed |= rider->task->timed;
        riders[count] = rider;
        tasks[count++] = rider->task;
    }
    for (size_t i = 0; i < count; i++)
        tasks[i]->timed = is_timed;
    return count;
}

static void wake_first_rider(Service *service)
{
    if (!TAILQ_EMPTY(&service->riders) && service->groups < MOST_GROUPS)
        pthread_cond_signal(&TAILQ_FIRST(&service->riders)->changed);
}

/* Called with the lock held, which it drops for the run. */
static void run_group(Service *service, Device *gpu, size_t thread)
{
    Rider *riders[MOST_RIDERS];
    Task *tasks[MOST_RIDERS];
    size_t count = take_riders(service, gpu->backend, riders, tasks);
    service->groups++;
    wake_first_rider(service);
    pthread_mutex_unlock(&service->lock);
    device_run(gpu, thread, tasks, count);
    pthread_mutex_lock(&service->lock);
    service->groups--;
    for (size_t i = 0; i < count; i++) {
        riders[i]->state = RIDER_DONE;
        pthread_cond_signal(&riders[i]->changed);
    }
    wake_first_rider(service);
}

void service_run_grouped(Service *service, Device *gpu, size_t thread, Task *task)
{
    Rider self = {.task = task, .changed = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&service->lock);
    TAILQ_INSERT_TAIL(&service->riders, &self, in_queue);
    while (self.state != RIDER_DONE) {
        if (TAILQ_FIRST(&service->riders) == &self && service->groups < MOST_GROUPS)
            run_group(service, gpu, thread);
        else
            pthread_cond_wait(&self.changed, &service->lock);
    }
    pthread_mutex_unlock(&service->lock);
    pthread_cond_destroy(&self.changed);
}
