#include "engine/chooser.h"

#include <math.h>

#include "core/clock.h"

/* Sooner than this, the rate so far says less than the estimates do. */
#define MEASURE_AFTER_MS 50.0
enum { MEASURE_AFTER_JOBS_EACH = 2 };
/* A stream whose threads work less of the time than this is waiting for its pipes. */
#define LEAST_BUSY_SHARE 0.7

static void explain_cpu(const Chooser *chooser, Error *why)
{
    Engine *engine = chooser->engine;
    pthread_mutex_lock(&engine->lock);
    if (engine->settings.device == DEVICE_CPU)
        error_set(why, "it was asked for");
    else if (engine->gpu_state == GPU_UNSTARTED)
        error_set(why, "starting a GPU would not pay for about %.0f ms of this work",
                  chooser->left_ms);
    else if (engine->gpu_state == GPU_STARTING)
        error_set(why, "it works while a GPU starts");
    else if (engine->gpu_state == GPU_READY)
        error_set(why, "it does what the GPU does not");
    else
        error_set(why, "%s%s", engine->settings.open_gpu ? "no GPU can be used: " : "",
                  engine->why_absent.text);
    pthread_mutex_unlock(&engine->lock);
}

static void explain_gpu(const Chooser *chooser, const Device *gpu, Error *why)
{
    if (!chooser->engine->cpu)
        error_set(why, "it was asked for");
    else if (gpu->backend->is_resident)
        error_set(why, "the resident keeps it started");
    else if (chooser->left_ms > 0)
        error_set(why, "the CPU alone would take about %.1f s more", chooser->left_ms / 1000);
    else
        error_set(why, "it is started already");
}

static Device *announce(Chooser *chooser, Device *device)
{
    if (chooser->announced[device->is_gpu] == device)
        return device;
    pthread_mutex_lock(&chooser->lock);
    if (chooser->announced[device->is_gpu] != device) {
        Error why;
        if (device->is_gpu)
            explain_gpu(chooser, device, &why);
        else
            explain_cpu(chooser, &why);
        chooser->watcher.uses(chooser->watcher.context, device, why.text);
        chooser->announced[device->is_gpu] = device;
    }
    pthread_mutex_unlock(&chooser->lock);
    return device;
}

/* For a run that may use nothing else. NULL if there is none. */
static Device *require_gpu(Chooser *chooser)
{
    const Workload *workload = &chooser->workload;
    Engine *engine = chooser->engine;
    Device *gpu = engine_require_gpu(
        engine, workload->is_stream
                    ? QUEUES_MANY
                    : cost_queues_for_files(workload->weight, engine->settings.threads));
    return gpu ? announce(chooser, gpu) : NULL;
}

bool chooser_init(Chooser *chooser, Engine *engine, const Workload *workload,
                  const DeviceWatcher *watcher, Error *error)
{
    *chooser = (Chooser){
        .engine = engine,
        .workload = *workload,
        .watcher = *watcher,
        .began_ms = clock_ms(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (workload->inputs > 0)
        engine_try_resident(engine);
    return engine->cpu || require_gpu(chooser) ||
           FAIL(error, "cannot use the GPU: %s", engine->why_absent.text);
}

Device *chooser_offer(Chooser *chooser)
{
    Engine *engine = chooser->engine;
    if (!engine->cpu) {
        require_gpu(chooser);
        return engine->gpu; /* if it is lost, it fails each job with the cause */
    }
    Device *gpu = engine_gpu(engine, false);
    if (gpu)
        announce(chooser, gpu);
    return gpu && !gpu->backend->is_saturated(gpu->backend) ? gpu : engine->cpu;
}

/* How long the CPU alone would take over the inputs that have not been begun. */
static double estimate_left_ms(const Chooser *chooser)
{
    size_t threads = chooser->engine->settings.threads;
    double elapsed = clock_ms() - chooser->began_ms;
    bool is_measured =
        elapsed >= MEASURE_AFTER_MS && chooser->done_jobs >= MEASURE_AFTER_JOBS_EACH * threads;
    if (chooser->workload.is_stream) {
        /* For all that is known, it is half over. */
        double busy_ms = chooser->busy_ms / (double)threads;
        return busy_ms > LEAST_BUSY_SHARE * elapsed ? busy_ms : 0;
    }
    size_t total = chooser->workload.weight;
    double left = (double)(total - size_min(chooser->begun_weight, total));
    if (is_measured)
        return left * elapsed / (double)size_max(chooser->done_weight, 1);
    return left * device_estimate_ms(chooser->engine->cpu, &chooser->begun, 1) / (double)threads /
           (double)chooser->begun_weight;
}

/* Once it has started, a GPU saves the same share of what is left as it would have so far. */
static void consider_gpu(Chooser *chooser, const Cost *cost, size_t weight, double own_ms,
                         bool is_worth_waiting)
{
    pthread_mutex_lock(&chooser->lock);
    cost_add(&chooser->begun, cost);
    chooser->begun_weight += weight;
    /* The first few files come almost at once, and tell better than one how many queues pay. */
    bool has_sample = ++chooser->begun_jobs >=
                      size_min(chooser->engine->settings.threads, chooser->workload.inputs / 2);
    const Cost *begun = &chooser->begun;
    double left_ms = estimate_left_ms(chooser);
    chooser->left_ms = left_ms + own_ms;
    GpuQueues queues = cost_queues_for_work(begun, left_ms);
    double saved_share = 1 - cost_on_gpu(begun, 1) / cost_on_cpu(begun, 1);
    double gain_ms = fmax(left_ms - cost_of_gpu_start(queues), 0) * saved_share;
    if (is_worth_waiting || (has_sample && gain_ms > GPU_EXIT_MS))
        engine_start_gpu(chooser->engine, queues);
    pthread_mutex_unlock(&chooser->lock);
}

Device *chooser_assign(Chooser *chooser, Device *offered, const Cost *cost, size_t weight,
                       size_t threads)
{
    Engine *engine = chooser->engine;
    if (!engine->cpu)
        return offered;
    if (engine->gpu_state == GPU_ABSENT)
        return announce(chooser, engine->cpu);
    double cpu_ms = device_estimate_ms(engine->cpu, cost, threads);
    bool is_worth_waiting =
        cpu_ms > cost_of_gpu_start(QUEUES_ONE) + cost_on_gpu(cost, threads) + GPU_EXIT_MS;
    if (engine->gpu_state == GPU_UNSTARTED)
        consider_gpu(chooser, cost, weight, cpu_ms, is_worth_waiting);
    Device *gpu = offered->is_gpu ? offered : NULL;
    if (is_worth_waiting)
        gpu = engine_require_gpu(engine, QUEUES_ONE);
    bool is_sooner = gpu && device_estimate_ms(gpu, cost, threads) < cpu_ms;
    return announce(chooser, is_sooner ? gpu : engine->cpu);
}

void chooser_note_done(Chooser *chooser, size_t weight, double ms)
{
    if (chooser->engine->gpu_state != GPU_UNSTARTED)
        return;
    pthread_mutex_lock(&chooser->lock);
    chooser->done_weight += weight;
    chooser->done_jobs++;
    chooser->busy_ms += ms;
    pthread_mutex_unlock(&chooser->lock);
}

Device *chooser_fall_back(Chooser *chooser, Device *device, const Task *task)
{
    Engine *engine = chooser->engine;
    if (!device->is_gpu || task->status == TASK_DONE || task->status == TASK_FAILED)
        return NULL;
    bool has_failed = task->status == TASK_DEVICE_FAILED;
    /* Without a resident the call does what it would have done anyway, so that needs no word. */
    bool was_resident = device->backend->is_resident;
    if (has_failed && engine_lose_gpu(engine, device, &task->error) && engine->cpu &&
        !was_resident) {
        Error warning;
        error_set(&warning, "%s; the CPU does the rest", device->loss.text);
        chooser->watcher.warns(chooser->watcher.context, warning.text);
    }
    if (engine->cpu)
        return announce(chooser, engine->cpu);
    return has_failed && was_resident ? require_gpu(chooser) : NULL;
}
