#include "engine/devices.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "engine/cost.h"
#include "engine/gpu_start.h"

/* Sooner than this, the rate so far says less than the model does. */
#define MEASURE_AFTER_MS 50.0
enum { MEASURE_AFTER_JOBS_EACH = 2 };

typedef enum GpuState { GPU_UNDECIDED, GPU_STARTING, GPU_READY, GPU_LOST, GPU_NONE } GpuState;

typedef struct Reason {
    char text[sizeof(Error) + 64];
} Reason;

struct Devices {
    Run *run;
    const Platform *platform;
    Workload workload;
    Backend *cpu; /* NULL where only the GPU may be used */
    double cpu_start_ms, began_ms;
    atomic_bool cpu_is_announced;

    /* Changed under the lock; what belongs to a state is set before the state is. */
    pthread_mutex_t lock;
    _Atomic GpuState state;
    GpuStart *start;
    Backend *gpu;
    Reason why_cpu, why_gpu;
    Error loss;

    /* The jobs so far, while undecided. */
    Cost mix;
    size_t begun_weight;
    atomic_size_t done_weight, done_jobs;
};

#define EXPLAIN(reason, ...) snprintf((reason)->text, sizeof(reason)->text, __VA_ARGS__)

static bool read_gpu_settings(const Devices *devices, bool decodes_jpeg, GpuSettings *settings,
                              Error *error)
{
    const BatchSettings *asked = devices->run->settings;
    *settings = (GpuSettings){
        .index = asked->device == DEVICE_GPU ? asked->gpu_index : GPU_FIRST_CAPABLE,
        .has_codecs = decodes_jpeg,
    };
    return batch_gpu_environment(settings, error);
}

static Outcome open_backends(Devices *devices, Error *error)
{
    const BatchSettings *settings = devices->run->settings;
    bool decoder = cost_repays_decoder(devices->workload.jpeg_bytes, devices->run->threads);
    GpuSettings gpu_settings;
    if (settings->device != DEVICE_CPU &&
        !read_gpu_settings(devices, decoder, &gpu_settings, error))
        return OUTCOME_USAGE;
    if (settings->device == DEVICE_GPU) {
        devices->gpu = devices->platform->open_gpu(&gpu_settings, error);
        if (!devices->gpu) {
            error_set(error, "cannot use the GPU: %s", error->text);
            return OUTCOME_NO_GPU;
        }
        devices->state = GPU_READY;
        run_announce(devices->run, devices->gpu, "it was asked for",
                     clock_ms() - devices->began_ms);
        return OUTCOME_DONE;
    }
    devices->cpu = devices->platform->open_cpu(settings->simd, error);
    devices->cpu_start_ms = clock_ms() - devices->began_ms;
    if (settings->device == DEVICE_CPU)
        EXPLAIN(&devices->why_cpu, "it was asked for");
    else if (!devices->platform->may_have_gpu)
        EXPLAIN(&devices->why_cpu, "this build has no CUDA");
    else
        devices->state = GPU_UNDECIDED;
    return devices->cpu ? OUTCOME_DONE : OUTCOME_FAILURES;
}

Outcome devices_open(Devices **devices, Run *run, const Platform *platform,
                     const Workload *workload, Error *error)
{
    *devices = malloc(sizeof **devices);
    if (!*devices) {
        error_set(error, "out of memory");
        return OUTCOME_FAILURES;
    }
    **devices = (Devices){
        .run = run,
        .platform = platform,
        .workload = *workload,
        .began_ms = clock_ms(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .state = GPU_NONE,
    };
    return open_backends(*devices, error);
}

void devices_close(Devices *devices)
{
    if (!devices)
        return;
    if (devices->start)
        gpu_start_end(devices->start);
    else if (devices->gpu)
        devices->gpu->close(devices->gpu);
    if (devices->cpu)
        devices->cpu->close(devices->cpu);
    free(devices);
}

static void join_gpu(Devices *devices)
{
    double ms = 0;
    Error error;
    Backend *gpu = gpu_start_wait(devices->start, &ms, &error);
    pthread_mutex_lock(&devices->lock);
    if (devices->state == GPU_STARTING) {
        devices->gpu = gpu;
        if (gpu) {
            run_announce(devices->run, gpu, devices->why_gpu.text, ms);
            EXPLAIN(&devices->why_cpu, "it does what the GPU does not");
        } else {
            EXPLAIN(&devices->why_cpu, "no GPU can be used: %s", error.text);
        }
        devices->state = gpu ? GPU_READY : GPU_NONE;
    }
    pthread_mutex_unlock(&devices->lock);
}

bool devices_gpu_is_starting(const Devices *devices)
{
    return devices->state == GPU_STARTING && !gpu_start_is_over(devices->start);
}

Backend *devices_offer(Devices *devices)
{
    if (!devices->cpu)
        return devices->gpu;
    if (devices->state == GPU_STARTING && gpu_start_is_over(devices->start))
        join_gpu(devices);
    if (devices->state == GPU_READY && !devices->gpu->is_saturated(devices->gpu))
        return devices->gpu;
    return devices->cpu;
}

/* How long the CPU alone would take over the inputs that have not been begun. */
static double estimate_left_ms(const Devices *devices)
{
    double threads = (double)devices->run->threads;
    double modelled_ms = cost_on_cpu(&devices->mix) / threads;
    if (devices->run->settings->stream)
        return modelled_ms; /* for all that is known, it is half over */
    size_t begun = size_min(devices->begun_weight, devices->workload.weight);
    double left = (double)(devices->workload.weight - begun);
    double elapsed = clock_ms() - devices->began_ms;
    if (elapsed >= MEASURE_AFTER_MS &&
        devices->done_jobs >= MEASURE_AFTER_JOBS_EACH * devices->run->threads)
        return left * elapsed / (double)devices->done_weight;
    return left * modelled_ms / (double)devices->begun_weight;
}

static void start_gpu(Devices *devices, bool decodes_jpeg)
{
    GpuSettings settings;
    Error error;
    if (read_gpu_settings(devices, decodes_jpeg, &settings, &error))
        devices->start = gpu_start_begin(devices->platform->open_gpu, &settings);
    EXPLAIN(&devices->why_cpu, "it works while a GPU starts");
    devices->state = devices->start ? GPU_STARTING : GPU_NONE;
}

static void consider_gpu(Devices *devices, const Job *job, const Cost *cost, bool worth_waiting)
{
    pthread_mutex_lock(&devices->lock);
    if (devices->state == GPU_UNDECIDED) {
        cost_add(&devices->mix, cost);
        devices->begun_weight += workload_weight(job->item);
        double left_ms = estimate_left_ms(devices);
        double own_ms = cost_on_cpu(cost) / (double)pool_threads(job->task.pool);
        Advice advice = cost_advise(&devices->mix, left_ms);
        if (worth_waiting || advice != ADVICE_CPU) {
            EXPLAIN(&devices->why_gpu, "the CPU alone would take about %.1f s more",
                    (left_ms + own_ms) / 1000);
            start_gpu(devices, advice == ADVICE_GPU_WITH_DECODER);
        } else if (!devices->cpu_is_announced) {
            EXPLAIN(&devices->why_cpu,
                    "starting a GPU would not pay for about %.0f ms of this work",
                    left_ms + own_ms);
        }
    }
    pthread_mutex_unlock(&devices->lock);
}

Backend *devices_use_cpu(Devices *devices)
{
    if (devices->cpu_is_announced)
        return devices->cpu;
    pthread_mutex_lock(&devices->lock);
    if (!devices->cpu_is_announced)
        run_announce(devices->run, devices->cpu, devices->why_cpu.text, devices->cpu_start_ms);
    devices->cpu_is_announced = true;
    pthread_mutex_unlock(&devices->lock);
    return devices->cpu;
}

Backend *devices_assign(Devices *devices, Backend *offered, const Job *job)
{
    if (!devices->cpu || job->task.coded.bytes)
        return offered;
    if (devices->state >= GPU_LOST)
        return devices_use_cpu(devices);
    Cost cost = cost_of_job(job);
    bool worth_waiting = cost_repays_waiting(&cost, pool_threads(job->task.pool));
    if (devices->state == GPU_UNDECIDED)
        consider_gpu(devices, job, &cost, worth_waiting);
    if (worth_waiting && devices->state == GPU_STARTING)
        join_gpu(devices);
    if (devices->state == GPU_READY &&
        (worth_waiting || (offered == devices->gpu && cost_suits_gpu(&cost))))
        return devices->gpu;
    return devices_use_cpu(devices);
}

void devices_note_done(Devices *devices, const Job *job)
{
    if (devices->state != GPU_UNDECIDED)
        return;
    devices->done_weight += workload_weight(job->item);
    devices->done_jobs++;
}

const Backend *devices_fallback(const Devices *devices, const Backend *backend)
{
    return devices_is_gpu(devices, backend) ? devices->cpu : NULL;
}

bool devices_is_gpu(const Devices *devices, const Backend *backend)
{
    return backend != devices->cpu;
}

void devices_lose_gpu(Devices *devices, const Error *cause)
{
    pthread_mutex_lock(&devices->lock);
    if (devices->state == GPU_READY) {
        error_set(&devices->loss, "%s failed: %s", devices->gpu->name, cause->text);
        devices->state = GPU_LOST;
        Reason warning;
        EXPLAIN(&warning, "%s; the CPU does the rest", devices->loss.text);
        if (devices->cpu)
            run_warn(devices->run, warning.text);
    }
    pthread_mutex_unlock(&devices->lock);
}

bool devices_check(Devices *devices, const Backend *backend, Error *error)
{
    return !devices_is_gpu(devices, backend) || devices->state != GPU_LOST ||
           FAIL(error, "%s", devices->loss.text);
}
