/*
 * Workers take a container each while there are enough, and share the parts of the rest. A finished
 * part never waits for an earlier one: it is left for the worker that finishes that.
 */
#include "batch/containers/container.h"
#include "batch/scheduler.h"

/* For all the parts that are read and not yet joined. */
#define WINDOW_BYTES (512 * MIB)

typedef struct ContainerFeed {
    Feed feed;
    const ContainerKind *kind;
    size_t workers, window_bytes;
    pthread_mutex_t lock; /* of all below, and of what is the feed's in containers and parts */
    pthread_cond_t changed;
    size_t next_input;
    Container *open;
    size_t count;         /* with those that are being opened or closed */
    size_t opening_count; /* those that are being opened */
    size_t container_bytes, part_bytes;
    bool lacked_memory;
} ContainerFeed;

static Input *peek_input(ContainerFeed *self)
{
    const Run *run = self->feed.run;
    for (; self->next_input < run->inputs.count && !run_is_stopping(run); self->next_input++)
        if (run->inputs.all[self->next_input].is_deferred)
            return &run->inputs.all[self->next_input];
    return NULL;
}

/* There are never more of them than workers, so while one waits here another serves each. */
static Container *open_container(ContainerFeed *self, Input *input)
{
    self->next_input++;
    self->count++;
    self->opening_count++;
    pthread_mutex_unlock(&self->lock);
    Container *container = self->kind->open(self->feed.run, input, self->workers);
    pthread_mutex_lock(&self->lock);
    while (container && self->container_bytes > 0 &&
           self->container_bytes + container->bytes > self->feed.run->engine->budget.limit / 4)
        pthread_cond_wait(&self->changed, &self->lock);
    self->opening_count--;
    self->count -= !container;
    if (container) {
        self->container_bytes += container->bytes;
        container->next = self->open;
        self->open = container;
    }
    pthread_cond_broadcast(&self->changed);
    return container;
}

static void close_if_done(ContainerFeed *self, Container *container)
{
    if (!container->has_ended || container->parts > 0 || container->is_reading ||
        container->is_joining)
        return;
    Container **link = &self->open;
    while (*link != container)
        link = &(*link)->next;
    *link = container->next;
    size_t bytes = container->bytes;
    pthread_mutex_unlock(&self->lock);
    self->kind->close(container);
    pthread_mutex_lock(&self->lock);
    self->count--;
    self->container_bytes -= bytes;
    pthread_cond_broadcast(&self->changed);
}

static bool has_room(const ContainerFeed *self, const Container *container)
{
    return !container->has_ended && !container->is_paused &&
           (container->parts == 0 ||
            (container->parts < container->most_parts && self->part_bytes < self->window_bytes));
}

/*
 * A new container, or else the least busy one that has room for a part. NULL at the end. A worker
 * that holds jobs may wait for another to read, but not for room, which its own jobs may be taking.
 */
static Container *choose_container(ContainerFeed *self, bool holds_jobs)
{
    for (;;) {
        Input *input = peek_input(self);
        Container *best = NULL;
        if (input && self->count < self->workers && !holds_jobs) {
            if ((best = open_container(self, input)))
                return best;
            continue;
        }
        bool has_more = input || self->opening_count > 0;
        bool will_have_room = false;
        for (Container *container = self->open; container; container = container->next) {
            has_more |= !container->has_ended;
            will_have_room |= has_room(self, container);
            if (has_room(self, container) && !container->is_reading &&
                (!best || container->parts < best->parts))
                best = container;
        }
        if (best || !(holds_jobs ? will_have_room : has_more))
            return best;
        pthread_cond_wait(&self->changed, &self->lock);
    }
}

static bool read_part(ContainerFeed *self, Container *container, Job *job)
{
    container->is_reading = true;
    pthread_mutex_unlock(&self->lock);
    Part *part = job->part = self->kind->begin(container, job);
    pthread_mutex_lock(&self->lock);
    container->is_reading = false;
    container->has_ended |= !part || part->is_last;
    pthread_cond_broadcast(&self->changed);
    if (!part) {
        self->lacked_memory = true;
        close_if_done(self, container);
        return false;
    }
    part->container = container;
    *(container->oldest ? &container->newest->next : &container->oldest) = part;
    container->newest = part;
    container->parts++;
    container->is_paused = part->pauses;
    self->part_bytes += part->bytes;
    return true;
}

static bool begin_part(Feed *feed, Job *job, bool holds_jobs)
{
    ContainerFeed *self = (ContainerFeed *)feed;
    pthread_mutex_lock(&self->lock);
    Container *container = choose_container(self, holds_jobs);
    bool has_part = container && read_part(self, container, job);
    pthread_mutex_unlock(&self->lock);
    return has_part;
}

static void name_part(Feed *feed, Job *job)
{
    ((ContainerFeed *)feed)->kind->name(job);
}

static void join_finished_parts(ContainerFeed *self, Container *container)
{
    container->is_joining = true;
    for (Part *part; (part = container->oldest) && part->is_finished;) {
        size_t bytes = part->bytes;
        bool pauses = part->pauses;
        container->oldest = part->next;
        pthread_mutex_unlock(&self->lock);
        bool wants_more = self->kind->join(part);
        pthread_mutex_lock(&self->lock);
        self->part_bytes -= bytes;
        container->parts--;
        container->is_paused &= !pauses;
        container->has_ended |= !wants_more;
        pthread_cond_broadcast(&self->changed);
    }
    container->is_joining = false;
    close_if_done(self, container);
}

static void deliver_part(Feed *feed, Job *job)
{
    ContainerFeed *self = (ContainerFeed *)feed;
    Part *part = job->part;
    size_t bytes_before = part->bytes;
    self->kind->take(job);
    pthread_mutex_lock(&self->lock);
    self->part_bytes += part->bytes - bytes_before;
    part->is_finished = true;
    if (!part->container->is_joining)
        join_finished_parts(self, part->container);
    pthread_mutex_unlock(&self->lock);
}

bool feed_containers(Run *run, const ContainerKind *kind)
{
    ContainerFeed self = {
        .feed = {.run = run,
                 .frames_left = kind->has_coded_parts ? SIZE_MAX / 2 : 0,
                 .begin = begin_part,
                 .name = name_part,
                 .deliver = deliver_part},
        .kind = kind,
        .workers = run->settings->dry_run ? 1 : run->engine->settings.threads,
        .window_bytes = size_min(WINDOW_BYTES, run->engine->budget.limit / 4),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (peek_input(&self))
        schedule(&self.feed, self.workers);
    return !peek_input(&self) && !self.lacked_memory;
}
