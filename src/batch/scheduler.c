#include "batch/scheduler.h"

#include <stdlib.h>
#include <time.h>

#include "core/clock.h"
#include "engine/machine.h"

/* A file is read before its job is budgeted, and buffers are kept after; both stay within this. */
#define WORKER_BUFFER_BYTES (256 * MIB)
enum { BUDGET_PER_BUFFERS = 8 };
/* In one group. A resident reads large files itself, so they stay open. */
enum { MOST_OPEN_FILES = 8 };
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
} Scheduler;

/* Jobs that wait to be run together. They hold budget, so their worker must not wait for more. */
typedef struct JobGroup {
    size_t count, pixels, open_files;
    size_t limit;
} JobGroup;

/* A device takes as long over a slow format's files as over the largest, so each has a group. */
typedef enum GroupKind { GROUP_PLAIN, GROUP_PROGRESSIVE, GROUP_PNG, GROUP_KINDS } GroupKind;

typedef struct Worker {
    Scheduler *scheduler;
    size_t thread;
    Task **tasks; /* of its jobs: those that wait, then the one in hand, then spare ones */
    size_t job_count;
    size_t waiting;
    Device *awaited; /* NULL if none waits */
    JobGroup groups[GROUP_KINDS];
    double delivery_ms; /* within the latest run on a device */
} Worker;

static Job *job_at(const Worker *worker, size_t index)
{
    return (Job *)worker->tasks[index];
}

/* NULL if memory is short. */
static Job *job_in_hand(Worker *worker)
{
    if (worker->waiting == worker->job_count) {
        Task **tasks =
            (Task **)reallocarray((void *)worker->tasks, worker->job_count + 1, sizeof(Task *));
        if (!tasks)
            return NULL;
        worker->tasks = tasks;
        Job *job = job_create(worker->scheduler->run);
        if (!job)
            return NULL;
        job->worker = worker;
        tasks[worker->job_count++] = &job->task;
    }
    return job_at(worker, worker->waiting);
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

static void trim_buffers(const Worker *worker)
{
    size_t kept = 0;
    for (size_t i = 0; i < worker->job_count; i++) {
        Contents *contents = &job_at(worker, i)->contents;
        kept += contents->memory.capacity;
        if (kept > worker->scheduler->buffer_bytes && !contents->file.bytes)
            buffer_free(&contents->memory);
    }
}

static GroupKind group_kind(const Worker *worker, const Task *task)
{
    CodedFormat format =
        worker->scheduler->feed->is_ordered ? CODED_NONE : task->coded.coding.format;
    return format == CODED_PROGRESSIVE_JPEG ? GROUP_PROGRESSIVE
           : format == CODED_PNG            ? GROUP_PNG
                                            : GROUP_PLAIN;
}

static void move_task(Worker *worker, size_t from, size_t to)
{
    Task *task = worker->tasks[from];
    for (; from > to; from--)
        worker->tasks[from] = worker->tasks[from - 1];
    worker->tasks[to] = task;
}

static void run_group(Worker *worker, GroupKind kind)
{
    size_t count = worker->groups[kind].count;
    if (count == 0)
        return;
    size_t others = 0;
    for (size_t i = 0; i < worker->waiting; i++)
        if (group_kind(worker, worker->tasks[i]) != kind)
            move_task(worker, i, others++);
    ASSERT(others + count == worker->waiting);
    run_jobs(worker, worker->awaited, worker->tasks + others, count);
    if (worker->waiting < worker->job_count)
        move_task(worker, worker->waiting, others);
    worker->groups[kind] = (JobGroup){0};
    worker->waiting = others;
    worker->awaited = others > 0 ? worker->awaited : NULL;
    trim_buffers(worker);
}

static void run_groups(Worker *worker)
{
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        run_group(worker, (GroupKind)kind);
}

static void join_group(Worker *worker, Device *device, const Job *job)
{
    const Scheduler *scheduler = worker->scheduler;
    const Backend *backend = device->backend;
    GroupKind kind = group_kind(worker, &job->task);
    JobGroup *group = &worker->groups[kind];
    if (group->count == 0) {
        size_t fair_share = size_divide_up(scheduler->feed->frames_left + 1, scheduler->workers);
        group->limit = size_min(backend->group_tasks, fair_share);
    }
    const Shape *shape = &job->task.targets[0].plan->in;
    worker->awaited = device;
    worker->waiting++;
    group->count++;
    group->pixels += shape->width * shape->height;
    group->open_files += job->contents.file.fd >= 0;
    if (group->count >= group->limit || group->open_files >= MOST_OPEN_FILES ||
        group->pixels >= backend->group_pixels)
        run_group(worker, kind);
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
    if (worker->waiting == 0 || !budget_try(&engine->budget, bytes)) {
        run_groups(worker);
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
    Device *offered = worker->awaited;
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
static bool take_frame(Worker *worker, Job *job, Device **device)
{
    Feed *feed = worker->scheduler->feed;
    bool is_ordered = feed->is_ordered;
    if (is_ordered)
        pthread_mutex_lock(&worker->scheduler->order_lock);
    bool has_frame = feed->begin(feed, job, worker->waiting > 0);
    *device = has_frame ? admit(worker, job) : NULL;
    if (is_ordered)
        pthread_mutex_unlock(&worker->scheduler->order_lock);
    return has_frame;
}

static void work_on_frames(Worker *worker)
{
    for (;;) {
        Job *job = job_in_hand(worker);
        Device *device = NULL;
        if (!job || !take_frame(worker, job, &device)) {
            if (worker->waiting == 0)
                return;
            run_groups(worker);
        } else if (!device) {
            deliver(job);
        } else if ((job->task.coded.coding.format != CODED_NONE || job->task.file) &&
                   (worker->waiting == 0 || worker->awaited == device)) {
            join_group(worker, device, job);
        } else {
            run_jobs(worker, device, (Task *[]){&job->task}, 1);
            trim_buffers(worker);
        }
    }
}

static void *work(void *context)
{
    Scheduler *scheduler = context;
    Worker worker = {.scheduler = scheduler, .thread = scheduler->started_workers++};
    work_on_frames(&worker);
    pool_leave(scheduler->pool);
    for (size_t i = 0; i < worker.job_count; i++)
        job_destroy(job_at(&worker, i));
    free((void *)worker.tasks);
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
    };
    pool_share(scheduler.pool, workers);
    machine_run_threads(workers, work, &scheduler);
    pool_destroy(scheduler.pool);
}
