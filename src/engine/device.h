/* An open backend, with a workspace for each thread and a record of its speed. */
#pragma once

#include <stdatomic.h>

#include "core/backend.h"
#include "engine/cost.h"
#include "engine/pace.h"

typedef struct Device {
    Backend *backend;
    bool is_gpu;
    double start_ms;
    Pace paces[PACES_PER_DEVICE];
    atomic_bool is_lost;
    Error loss; /* set before `is_lost` is */
    size_t threads;
    Workspace *workspaces[];
} Device;

/* Takes over the backend, and closes it if memory is short. */
Device *device_open(Backend *backend, bool is_gpu, size_t threads, Error *error);
void device_close(Device *device);

/* Ends every task, as Backend.run() does. No two callers at once have the same `thread`. */
void device_run(Device *device, size_t thread, Task *const *tasks, size_t count);

/* How long work that has `threads` to itself should take here. */
double device_estimate_ms(Device *device, const Cost *cost, size_t threads);
void device_note_time(Device *device, const Cost *cost, size_t threads, double measured_ms);
