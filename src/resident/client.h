/* Finding, starting and stopping the resident: a process that keeps a GPU started between calls. */
#pragma once

#include <sys/types.h>

#include "engine/gpu_start.h"

/*
 * A backend whose work the resident does; see ResidentGpu. Starts the resident if there is none,
 * but waits for its GPU only if the request is patient.
 */
GpuOpener resident_open;

/* 0 if there is none. */
pid_t resident_process(void);
/* Returns once there is none. */
void resident_stop(void);
