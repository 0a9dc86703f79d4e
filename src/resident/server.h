/* The resident itself. */
#pragma once

#include "engine/engine.h"

/* Whether the program was run as the resident, by resident_open(). */
bool resident_is_named(const char *program);

/*
 * Serves callers until its time is up; false if it cannot begin. Threads are left running, so the
 * process must then end by _exit(). `memory` is what the process may use.
 */
bool resident_serve(GpuOpener *open_gpu, size_t memory);
