#include <stdlib.h>
#include <time.h>

#include "batch/schedule.h"
#include "engine/machine.h"
#include "engine/runner.h"

/* A file is read before its job is budgeted, and buffers are kept after; both stay within this. */
#define WORKER_BUFFER_BYTES (256 * MIB)
enum { BUDGET_PER_BUFFERS = 8 };

typedef struct Queue {
    const Survey *survey;
    Devices *devices;
    size_t workers;
    Pool *pool;
    size_t buffer_bytes; /* for each worker */
    atomic_size_t next;
    atomic_size_t work_left; /* inputs not yet taken that have outputs to be written */
    atomic_bool has_made_room;
} Queue;

/* Jobs that wait to be run together. They hold budget, so their worker must not wait for more. */
typedef struct Group {
    Backend *backend;
    size_t count, pixels;
    size_t limit;
} Group;

typedef struct Worker {
    Queue *queue;
    Run *run;
    Runner runner;
    Task **tasks; /* of its jobs: those of the group, then the one in hand, then spare ones */
    size_t job_count;
    Group group;
} Worker;

static void finish(Job *job)
{
    job_commit(job);
    job_report(job);
    job_end(job);
    item_forget_piped(job->item);
}

static Job *job_at(const Worker *worker, size_t index)
{
    return (Job *)worker->tasks[index];
}

/* NULL if memory is short. */
static Job *job_in_hand(Worker *worker)
{
    if (worker->group.count == worker->job_count) {
        Task **tasks =
            (Task **)reallocarray((void *)worker->tasks, worker->job_count + 1, sizeof(Task *));
        if (!tasks)
            return NULL;
        worker->tasks = tasks;
        Job *job = job_create(worker->run);
        if (!job)
            return NULL;
        tasks[worker->job_count++] = &job->task;
    }
    return job_at(worker, worker->group.count);
}

static void run_group(Worker *worker)
{
    size_t count = worker->group.count;
    if (count == 0)
        return;
    runner_run(&worker->runner, worker->group.backend, worker->tasks, count);
    worker->group = (Group){0};
    size_t kept = 0;
    for (size_t i = 0; i < worker->job_count; i++) {
        Source *source = &job_at(worker, i)->source;
        kept += source->memory.capacity;
        if (kept > worker->queue->buffer_bytes && !source->input.bytes)
            buffer_free(&source->memory);
    }
    if (count < worker->job_count) {
        Task *in_hand = worker->tasks[count];
        worker->tasks[count] = worker->tasks[0];
        worker->tasks[0] = in_hand;
    }
}

static void take_budget(Worker *worker, const Backend *backend, Job *job)
{
    size_t bytes = runner_bytes(&worker->runner, backend, job);
    if (worker->group.count == 0 || !budget_try(&worker->run->budget, bytes)) {
        run_group(worker);
        budget_take(&worker->run->budget, bytes);
    }
    job->budgeted = bytes;
}

static void join_group(Worker *worker, Backend *backend, const Job *job)
{
    Group *group = &worker->group;
    if (group->count == 0) {
        size_t fair_share = size_divide_up(worker->queue->work_left + 1, worker->queue->workers);
        *group = (Group){.backend = backend, .limit = size_min(backend->group_tasks, fair_share)};
    }
    const Shape *shape = &job->task.targets[0].plan->in;
    group->count++;
    group->pixels += shape->width * shape->height;
    if (group->count >= group->limit || group->pixels >= backend->group_pixels)
        run_group(worker);
}

/* Gives the backend that was offered for the job, or NULL if none of its outputs is left to do. */
static Backend *prepare(Worker *worker, Job *job)
{
    const Queue *queue = worker->queue;
    const Claim *claims = survey_claims(queue->survey, job->item);
    bool needs_header = naming_needs_header(&worker->run->naming, job->item);
    if (!needs_header)
        job_name(job);
    Error error;
    if (!item_check(job->item, &error)) {
        job_fail(job, &error);
        return NULL;
    }
    if (!needs_header && !job_obey(job, claims))
        return NULL;
    Backend *backend = worker->group.backend;
    if (!backend && queue->devices)
        backend = devices_offer(queue->devices);
    job->offers_jpeg = backend && (backend->takes & CODED_JPEG);
    if (!job_load(job, job->offers_jpeg ? queue->buffer_bytes : 0) || !job_plan(job))
        return NULL;
    if (needs_header) {
        job_name(job);
        if (!job_obey(job, claims))
            return NULL;
    }
    return job_make_task(job, queue->pool) ? backend : NULL;
}

/* CUDA takes twice as long to start on a core that it shares, so one of many workers steps aside.
 */
static void make_room_for_gpu_start(Queue *queue)
{
    enum { LEAST_WORKERS = 4, POLL_NS = 2000000 };
    if (queue->workers < LEAST_WORKERS || !devices_gpu_is_starting(queue->devices) ||
        atomic_exchange(&queue->has_made_room, true))
        return;
    while (queue->work_left > 0 && devices_gpu_is_starting(queue->devices) &&
           !run_is_stopping(queue->survey->run))
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
}

static void process(Worker *worker, Job *job)
{
    Devices *devices = worker->queue->devices;
    Backend *backend = prepare(worker, job);
    if (!backend) {
        finish(job);
        return;
    }
    backend = devices_assign(devices, backend, job);
    make_room_for_gpu_start(worker->queue);
    take_budget(worker, backend, job);
    if (job->task.coded.bytes) {
        join_group(worker, backend, job);
        return;
    }
    Task *task = &job->task;
    runner_run(&worker->runner, backend, &task, 1);
    devices_note_done(devices, job);
}

static Item *take_item(Queue *queue)
{
    const Inputs *inputs = queue->survey->inputs;
    for (size_t i; !run_is_stopping(queue->survey->run) && (i = queue->next++) < inputs->count;) {
        Item *item = &inputs->items[i];
        if (item->foreign)
            continue;
        queue->work_left -= survey_has_work(queue->survey, item);
        return item;
    }
    return NULL;
}

static void *work(void *context)
{
    Queue *queue = context;
    Worker worker = {
        .queue = queue,
        .run = queue->survey->run,
        .runner = {.devices = queue->devices, .finish = finish},
    };
    for (;;) {
        Job *job = job_in_hand(&worker);
        Item *item = job ? take_item(queue) : NULL;
        if (item) {
            job_begin(job, item, 0);
            process(&worker, job);
        } else if (worker.group.count > 0) {
            run_group(&worker);
        } else {
            break;
        }
    }
    runner_close(&worker.runner);
    for (size_t i = 0; i < worker.job_count; i++)
        job_destroy(job_at(&worker, i));
    free((void *)worker.tasks);
    return NULL;
}

bool schedule_files(const Survey *survey, Devices *devices, const Workload *workload)
{
    const Run *run = survey->run;
    /* A dry run lists its inputs in order. */
    size_t workers = devices ? size_max(size_min(run->threads, workload->inputs), 1) : 1;
    Queue queue = {
        .survey = survey,
        .devices = devices,
        .workers = workers,
        .pool = pool_create(run->threads - workers + 1),
        .buffer_bytes =
            size_min(WORKER_BUFFER_BYTES, run->budget.limit / BUDGET_PER_BUFFERS / workers),
        .work_left = workload->inputs,
    };
    machine_run_threads(workers, work, &queue);
    pool_destroy(queue.pool);
    return queue.next >= survey->inputs->count || run_is_stopping(run);
}
