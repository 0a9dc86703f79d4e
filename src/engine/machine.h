/* The processors and memory that this process may use, and threads to put on them. */
#pragma once

#include <stddef.h>

typedef struct Machine {
    size_t processors; /* what affinity and control groups allow; at least 1 */
    size_t memory;     /* the least of what is there, and what control groups and limits allow */
} Machine;

Machine machine_examine(void);

/*
 * What control groups allow, with SIZE_MAX for no limit. `membership` is a file such as
 * /proc/self/cgroup, and `mount` a folder such as /sys/fs/cgroup.
 */
Machine machine_group_limits(const char *membership, const char *mount);

/* Calls `work` on up to `threads` threads, the caller's among them, and waits for them all. */
void machine_run_threads(size_t threads, void *(*work)(void *context), void *context);
