#include "batch/groups.h"

/* A resident reads large files itself, so they stay open. */
enum { MOST_OPEN_FILES = 8 };
/* A serial file keeps only part of a multiprocessor busy, so more of those must run at once. */
static size_t group_factor(CodedFormat format)
{
    return format == CODED_PROGRESSIVE_JPEG ? 4 : format == CODED_PNG ? 2 : 1;
}

bool group_add(JobGroup *group, Device *device, Job *job, size_t fair_share)
{
    const Backend *backend = device->backend;
    if (group->count == 0)
        group->limit = size_min(size_min(backend->group_tasks, MOST_GROUP_JOBS), fair_share);
    const Shape *shape = &job->task.targets[0].plan->in;
    group->device = device;
    group->tasks[group->count++] = &job->task;
    group->pixels += shape->width * shape->height / group_factor(job->task.coded.coding.format);
    group->open_files += job->contents.file.fd >= 0;
    return group->count >= group->limit || group->open_files >= MOST_OPEN_FILES ||
           group->pixels >= backend->group_pixels;
}

void spare_jobs_add(SpareJobs *spares, Job *job)
{
    Buffer *buffer = &job->contents.memory;
    if (spares->buffer_bytes + buffer->capacity > spares->most_buffer_bytes)
        buffer_free(buffer);
    spares->buffer_bytes += buffer->capacity;
    job->next_spare = spares->first;
    spares->first = job;
}

Job *spare_jobs_take(SpareJobs *spares)
{
    Job *job = spares->first;
    if (job) {
        spares->first = job->next_spare;
        spares->buffer_bytes -= job->contents.memory.capacity;
    }
    return job;
}

void spare_jobs_free(SpareJobs *spares)
{
    for (Job *job; (job = spare_jobs_take(spares));)
        job_destroy(job);
}

static void move_out(SharedGroups *shared, JobGroup *group, JobGroup *to)
{
    *to = *group;
    shared->waiting -= group->count;
    *group = (JobGroup){0};
}

bool shared_groups_add(SharedGroups *shared, Device *device, Job *job, size_t fair_share,
                       JobGroup *full)
{
    JobGroup *group = &shared->groups[job->task.coded.coding.format == CODED_PNG];
    pthread_mutex_lock(&shared->lock);
    ASSERT(!group->device || group->device == device);
    shared->waiting++;
    bool is_full = group_add(group, device, job, fair_share);
    if (is_full)
        move_out(shared, group, full);
    pthread_mutex_unlock(&shared->lock);
    return is_full;
}

bool shared_groups_take(SharedGroups *shared, JobGroup *taken)
{
    pthread_mutex_lock(&shared->lock);
    move_out(shared, &shared->groups[shared->groups[0].count == 0], taken);
    pthread_mutex_unlock(&shared->lock);
    return taken->count > 0;
}

void shared_groups_retire(SharedGroups *shared, const JobGroup *group)
{
    pthread_mutex_lock(&shared->lock);
    for (size_t i = 0; i < group->count; i++)
        spare_jobs_add(&shared->spares, (Job *)group->tasks[i]);
    pthread_mutex_unlock(&shared->lock);
}

Job *shared_groups_spare(SharedGroups *shared)
{
    pthread_mutex_lock(&shared->lock);
    Job *job = spare_jobs_take(&shared->spares);
    pthread_mutex_unlock(&shared->lock);
    return job;
}
