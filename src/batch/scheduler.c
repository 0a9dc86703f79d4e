#include "batch/scheduler.h"

#include <time.h>

#include "batch/groups.h"
#include "core/clock.h"
#include "engine/machine.h"

/* A file is read before its job is budgeted, and buffers are kept after; both stay within this. */
#define WORKER_BUFFER_BYTES (256 * MIB)
enum { BUDGET_PER_BUFFERS = 8 };
/* A job that takes one core this long can use more, however small its file. */
#define LONG_JOB_MS 1000.0

typedef struct Scheduler {
    Feed *feed;
    Run *run;
    size_t workers;
    Pool *pool;
    size_t buffer_bytes; /* for each worker */
    pthread_mutex_t order_lock;
    atomic_size_t started_workers;
    atomic_size_t undone_weight;
    atomic_bool has_made_room;
    SharedGroups shared;
} Scheduler;

typedef struct Worker {
    Scheduler *scheduler;
    size_t thread;
    JobGroup group;
    SpareJobs spares;
    double delivery_ms; /* within the latest run on a device */
} Worker;

/* NULL if memory is short. */
static Job *take_job(Worker *worker)
{
    Job *job = spare_jobs_take(&worker->spares);
    if (!job && !(job = shared_groups_spare(&worker->scheduler->shared)) &&
        !(job = job_create(worker->scheduler->run)))
        return NULL;
    job->worker = worker;
    return job;
}

/* ---- Running ---- */

static void deliver(Job *job)
{
    Scheduler *scheduler = job->worker->scheduler;
    if (job->device)
        job_take_outcome(job);
    scheduler->feed->deliver(scheduler->feed, job);
    scheduler->undone_weight -= job->weight;
    job_end(job);
}

/* A group's files are written while the device still copies the rest. */
static void deliver_early(Task *task)
{
    if (task->status != TASK_DONE)
        return;
    Job *job = (Job *)task;
    double began = clock_ms();
    deliver(job);
    job->worker->delivery_ms += clock_ms() - began;
}

static void run_on(Worker *worker, Device *device, Task *const *tasks, size_t count)
{
    Run *run = worker->scheduler->run;
    Cost cost = {0};
    for (size_t i = 0; i < count; i++) {
        Job *job = (Job *)tasks[i];
        job->worker = worker;
        job->device = device;
        job->task.finished = count > 1 ? deliver_early : NULL;
        cost_add(&cost, &job->cost);
    }
    const Job *first = (Job *)tasks[0];
    size_t weight = job_measures(first) ? 0 : first->weight;
    worker->delivery_ms = 0;
    double began = clock_ms();
    device_run(device, worker->thread, tasks, count);
    double ms = clock_ms() - began - worker->delivery_ms;
    if (tasks[0]->status == TASK_DONE)
        device_note_time(device, &cost, count > 1 ? 1 : pool_threads(tasks[0]->pool), ms);
    if (!device->is_gpu)
        chooser_note_done(&run->chooser, weight, ms);
}

static void redo_elsewhere(Worker *worker, Job *job)
{
    Chooser *chooser = &worker->scheduler->run->chooser;
    for (Device *other; job->device &&
                        (other = chooser_fall_back(chooser, job->device, &job->task)) &&
                        job_make_task(job, other->backend, job->task.pool);)
        run_on(worker, other, (Task *[]){&job->task}, 1);
}

static void run_jobs(Worker *worker, Device *device, Task *const *tasks, size_t count)
{
    run_on(worker, device, tasks, count);
    for (size_t i = 0; i < count; i++) {
        Job *job = (Job *)tasks[i];
        if (count > 1 && job->task.status == TASK_DONE)
            continue;
        redo_elsewhere(worker, job);
        deliver(job);
    }
}

static void run_own_group(Worker *worker)
{
    JobGroup *group = &worker->group;
    if (group->count == 0)
        return;
    run_jobs(worker, group->device, group->tasks, group->count);
    for (size_t i = 0; i < group->count; i++)
        spare_jobs_add(&worker->spares, (Job *)group->tasks[i]);
    *group = (JobGroup){0};
}

static void run_shared_group(Worker *worker, const JobGroup *group)
{
    run_jobs(worker, group->device, group->tasks, group->count);
    shared_groups_retire(&worker->scheduler->shared, group);
}

static bool has_waiting_jobs(const Worker *worker)
{
    return worker->group.count > 0 || worker->scheduler->shared.waiting > 0;
}

/* The shared groups take longest, so they start first. */
static void run_waiting_jobs(Worker *worker)
{
    for (JobGroup group; shared_groups_take(&worker->scheduler->shared, &group);)
        run_shared_group(worker, &group);
    run_own_group(worker);
}

static void dispatch(Worker *worker, Device *device, Job *job)
{
    Scheduler *scheduler = worker->scheduler;
    CodedFormat format = job->task.coded.coding.format;
    size_t fair_share = size_divide_up(scheduler->feed->frames_left + 1, scheduler->workers);
    if ((format & CODED_SERIAL) && !scheduler->feed->is_ordered) {
        JobGroup full;
        if (shared_groups_add(&scheduler->shared, device, job, fair_share, &full))
            run_shared_group(worker, &full);
    } else if ((format != CODED_NONE || job->task.file) &&
               (!worker->group.device || worker->group.device == device)) {
        if (group_add(&worker->group, device, job, fair_share))
            run_own_group(worker);
    } else {
        run_jobs(worker, device, (Task *[]){&job->task}, 1);
        spare_jobs_add(&worker->spares, job);
    }
}

/* ---- Admitting ---- */

/*
 * Cutting a job up costs a little, so only one that is likely to outlast the others gets the pool.
 * Its helpers are the threads that run out of jobs of their own.
 */
static Pool *pool_for(const Scheduler *scheduler, const Job *job)
{
    size_t even_share = scheduler->undone_weight / pool_threads(scheduler->pool);
    bool is_large = job->weight > even_share + even_share / 4;
    return is_large || cost_on_cpu(&job->cost, 1) > LONG_JOB_MS ? scheduler->pool : NULL;
}

/* CUDA takes twice as long to start on a shared core, so one of many workers steps aside. */
static void make_room_for_gpu_start(Scheduler *scheduler)
{
    enum { LEAST_WORKERS = 4, POLL_NS = 2000000 };
    Engine *engine = scheduler->run->engine;
    if (scheduler->workers < LEAST_WORKERS || engine->gpu_state != GPU_STARTING ||
        atomic_exchange(&scheduler->has_made_room, true))
        return;
    while (scheduler->feed->frames_left > 0 && !engine_gpu(engine, false) &&
           engine->gpu_state == GPU_STARTING && !run_is_stopping(scheduler->run))
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
}

static void take_budget(Worker *worker, const Device *device, Job *job)
{
    Engine *engine = worker->scheduler->run->engine;
    size_t bytes = device->backend->host_bytes(device->backend, &job->task);
    /* The CPU may have to redo it, and to ask for more with some in hand could deadlock. */
    if (device->is_gpu && engine->cpu)
        bytes = size_max(bytes, engine->cpu->backend->host_bytes(engine->cpu->backend, &job->task));
    bytes += job_bytes(job);
    if (!budget_try(&engine->budget, bytes)) {
        run_waiting_jobs(worker);
        budget_take(&engine->budget, bytes);
    }
    job->budgeted = bytes;
}

/* Gives the device that the job's next task is ready to run on, or NULL if it has failed. */
static Device *prepare(Worker *worker, Job *job, Device *offered)
{
    Scheduler *scheduler = worker->scheduler;
    Pool *pool = pool_for(scheduler, job);
    size_t new_weight = job->has_task ? 0 : job->weight; /* an earlier round has brought it */
    Device *device = chooser_assign(&scheduler->run->chooser, offered, &job->cost, new_weight,
                                    pool_threads(pool));
    if (!job_make_task(job, device->backend, pool))
        return NULL;
    make_room_for_gpu_start(scheduler);
    take_budget(worker, device, job);
    return device;
}

/* Each round is a task of its own, on the device that suits it. */
static void measure(Worker *worker, Job *job, Device *offered)
{
    for (Device *device; job_measures(job) && (device = prepare(worker, job, offered));) {
        run_on(worker, device, (Task *[]){&job->task}, 1);
        redo_elsewhere(worker, job);
        job_end_round(job);
    }
}

/* Gives the device that the job is ready to run on, or NULL if all its outputs are settled. */
static Device *admit(Worker *worker, Job *job)
{
    Scheduler *scheduler = worker->scheduler;
    Run *run = scheduler->run;
    if (!job_is_live(job))
        return NULL;
    Device *offered = worker->group.device;
    if (!offered && !run->settings->dry_run)
        offered = chooser_offer(&run->chooser);
    if (!job_open(job, offered ? offered->backend : NULL, scheduler->buffer_bytes))
        return NULL;
    if (naming_uses_size(&run->naming) && offered)
        measure(worker, job, offered);
    else if (naming_uses_size(&run->naming))
        job_find_sizes(job);
    if (job_is_live(job))
        scheduler->feed->name(scheduler->feed, job);
    if (!offered)
        return NULL;
    measure(worker, job, offered);
    return job_is_live(job) ? prepare(worker, job, offered) : NULL;
}

/* Ordered frames take their budget in order too, since a later one cannot give it back first. */
static bool take_frame(Worker *worker, Job *job, bool holds_jobs, Device **device)
{
    Feed *feed = worker->scheduler->feed;
    bool is_ordered = feed->is_ordered;
    if (is_ordered)
        pthread_mutex_lock(&worker->scheduler->order_lock);
    bool has_frame = feed->begin(feed, job, holds_jobs);
    *device = has_frame ? admit(worker, job) : NULL;
    if (is_ordered)
        pthread_mutex_unlock(&worker->scheduler->order_lock);
    return has_frame;
}

static void work_on_frames(Worker *worker)
{
    for (;;) {
        Job *job = take_job(worker);
        Device *device = NULL;
        bool holds_jobs = has_waiting_jobs(worker);
        bool has_frame = job && take_frame(worker, job, holds_jobs, &device);
        if (device) {
            dispatch(worker, device, job);
            continue;
        }
        if (has_frame)
            deliver(job);
        if (job)
            spare_jobs_add(&worker->spares, job);
        if (!has_frame && !holds_jobs)
            return;
        if (!has_frame)
            run_waiting_jobs(worker);
    }
}

static void *work(void *context)
{
    Scheduler *scheduler = context;
    Worker worker = {.scheduler = scheduler,
                     .thread = scheduler->started_workers++,
                     .spares.most_buffer_bytes = scheduler->buffer_bytes};
    work_on_frames(&worker);
    pool_leave(scheduler->pool);
    spare_jobs_free(&worker.spares);
    return NULL;
}

void schedule(Feed *feed, size_t workers)
{
    const Engine *engine = feed->run->engine;
    Scheduler scheduler = {
        .feed = feed,
        .run = feed->run,
        .workers = workers,
        .pool = pool_create(engine->settings.threads),
        .buffer_bytes =
            size_min(WORKER_BUFFER_BYTES, engine->budget.limit / BUDGET_PER_BUFFERS / workers),
        .order_lock = PTHREAD_MUTEX_INITIALIZER,
        .undone_weight = feed->run->workload.weight,
        .shared.lock = PTHREAD_MUTEX_INITIALIZER,
    };
    scheduler.shared.spares.most_buffer_bytes = scheduler.buffer_bytes * workers;
    pool_share(scheduler.pool, workers);
    machine_run_threads(workers, work, &scheduler);
    spare_jobs_free(&scheduler.shared.spares);
    pool_destroy(scheduler.pool);
}
