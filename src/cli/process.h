/* What belongs to the whole process: signals, the allocator and CUDA's environment. */
#pragma once

#include "engine/gpu_start.h"

/* Call it first, while there is one thread. False if the process cannot be made safe. */
bool process_prepare(void);
/* From now on a signal removes unfinished files, and a closed pipe fails only its output. */
void process_prepare_to_write(void);
/* Has malloc() keep what is freed. Fresh pages are slow, and unmapping stalls every thread. */
void process_reuse_memory(void);
/* Under ulimit -v, keeps threads from taking the address space. Gives how many there may be. */
size_t process_fit_address_space(size_t threads);

GpuOpener process_open_gpu;

/* For a process that still has a thread in CUDA, which CUDA's exit handlers would run into. */
void process_skip_exit_handlers(void);
void process_exit(int status) __attribute__((noreturn));
