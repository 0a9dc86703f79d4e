/* Estimates of time, from which `auto` chooses a device. */
#pragma once

#include "core/pass.h"
#include "engine/gpu_start.h"

/* Milliseconds on one core of the reference machine. A device's Pace corrects them for this one. */
typedef struct Cost {
    double coded; /* the decoding and encoding that a GPU would take over */
    double filter;
    double gpu_filter;      /* the same passes on the reference GPU */
    double host;            /* the decoding and encoding that stays on the CPU */
    double transfer;        /* what moving the image to a GPU and back would add */
    bool has_long_launches; /* a GPU follows some stream of it on few threads */
} Cost;

/* Each adds a part of a job. `is_coded` if a GPU would do that codec's work. */
void cost_add_source(Cost *cost, const Shape *shape, double decode_ms, bool is_coded);
void cost_add_target(Cost *cost, const Plan *plan, double encode_ms, bool is_coded);
void cost_add(Cost *sum, const Cost *cost);

/* From start to end, for a job that has `threads` to itself. */
double cost_on_cpu(const Cost *cost, size_t threads);
double cost_on_gpu(const Cost *cost, size_t threads);
/* What is added to that if the GPU is another process's. */
double cost_of_resident(const Cost *cost);

/* What it costs a process to start a GPU, and to leave it. */
double cost_of_gpu_start(GpuQueues queues);
#define GPU_EXIT_MS 200.0
/* The most queues that gain what they take to start, for work like that or that many files. */
GpuQueues cost_queues_for_work(const Cost *sample, double cpu_ms);
GpuQueues cost_queues_for_files(size_t bytes, size_t threads);
