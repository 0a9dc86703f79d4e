/* Jobs that wait to be run together, and spare jobs that keep their buffers for the next. */
#pragma once

#include "batch/job.h"

enum { MOST_GROUP_JOBS = 128 };

/* Its jobs hold budget, so a worker runs it before it waits for more. */
typedef struct JobGroup {
    Device *device; /* NULL while it is empty */
    size_t count, pixels, open_files;
    size_t limit;
    Task *tasks[MOST_GROUP_JOBS];
} JobGroup;

/* True if the group is then full. It takes no more than `fair_share` jobs. */
bool group_add(JobGroup *group, Device *device, Job *job, size_t fair_share);

typedef struct SpareJobs {
    Job *first;
    size_t buffer_bytes, most_buffer_bytes;
} SpareJobs;

void spare_jobs_add(SpareJobs *spares, Job *job);
/* NULL if there is none. */
Job *spare_jobs_take(SpareJobs *spares);
void spare_jobs_free(SpareJobs *spares);

/*
 * A device takes as long over a group of CODED_SERIAL files as over its largest. So all workers
 * fill one group for each such format, which makes for fewer and fuller ones.
 */
typedef struct SharedGroups {
    pthread_mutex_t lock;
    JobGroup groups[2];
    atomic_size_t waiting;
    SpareJobs spares;
} SharedGroups;

/* If that fills the job's group, it moves to `full` and the result is true. */
bool shared_groups_add(SharedGroups *shared, Device *device, Job *job, size_t fair_share,
                       JobGroup *full);
/* False if all are empty. */
bool shared_groups_take(SharedGroups *shared, JobGroup *taken);
/* Keeps the jobs of a group that has run. */
void shared_groups_retire(SharedGroups *shared, const JobGroup *group);
Job *shared_groups_spare(SharedGroups *shared);
