#include "engine/gpu_start.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/clock.h"

struct GpuStart {
    GpuOpener *open_gpu;
    GpuRequest request;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    atomic_bool is_over;
    bool is_abandoned;
    Backend *backend;
    Error error;
    double ms;
};

static void release(GpuStart *start)
{
    if (start->backend)
        start->backend->close(start->backend);
    free(start);
}

static void *open_on_thread(void *context)
{
    GpuStart *start = context;
    double began = clock_ms();
    start->backend = start->open_gpu(&start->request, &start->error);
    start->ms = clock_ms() - began;
    pthread_mutex_lock(&start->lock);
    start->is_over = true;
    bool is_abandoned = start->is_abandoned;
    pthread_cond_broadcast(&start->ended);
    pthread_mutex_unlock(&start->lock);
    if (is_abandoned)
        release(start);
    return NULL;
}

GpuStart *gpu_start_begin(GpuOpener *open_gpu, const GpuRequest *request, Error *error)
{
    GpuStart *start = malloc(sizeof *start);
    int number = ENOMEM;
    if (start) {
        *start = (GpuStart){
            .open_gpu = open_gpu,
            .request = *request,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .ended = PTHREAD_COND_INITIALIZER,
        };
        number = pthread_create(&start->thread, NULL, open_on_thread, start);
    }
    if (number == 0)
        return start;
    error_set_errno(error, "cannot start a thread", number);
    free(start);
    return NULL;
}

bool gpu_start_is_over(const GpuStart *start)
{
    return start->is_over;
}

void gpu_start_wait(GpuStart *start)
{
    pthread_mutex_lock(&start->lock);
    while (!start->is_over)
        pthread_cond_wait(&start->ended, &start->lock);
    pthread_mutex_unlock(&start->lock);
}

Backend *gpu_start_take(GpuStart *start, double *ms, Error *error)
{
    Backend *backend = start->backend;
    start->backend = NULL;
    *ms = start->ms;
    if (!backend)
        *error = start->error;
    return backend;
}

bool gpu_start_end(GpuStart *start)
{
    pthread_t thread = start->thread;
    pthread_mutex_lock(&start->lock);
    bool is_over = start->is_over;
    start->is_abandoned = !is_over;
    pthread_mutex_unlock(&start->lock);
    if (is_over) {
        pthread_join(thread, NULL);
        release(start);
    } else {
        pthread_detach(thread);
    }
    return is_over;
}
