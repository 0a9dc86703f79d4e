/* The processors and memory that this process may use, and threads to put on them. */
#pragma once

#include <stddef.h>

/* What affinity and control groups allow; at least 1. */
size_t machine_processors(void);
/* The least of the machine's memory and the limits of control groups and of the process. */
size_t machine_memory(void);

/* SIZE_MAX where there is no limit. */
typedef struct GroupLimits {
    size_t processors, memory;
} GroupLimits;

/* `membership` is a file such as /proc/self/cgroup, and `mount` a folder such as /sys/fs/cgroup. */
GroupLimits machine_group_limits(const char *membership, const char *mount);

/* Has malloc() keep what one image frees for the next, which then needs no fresh pages. */
void machine_reuse_memory(void);

/* Calls `work` on up to `threads` threads, the caller's among them, and waits for them all. */
void machine_run_threads(size_t threads, void *(*work)(void *context), void *context);
