/* Estimates of time, from which `auto` decides whether a GPU is worth starting. */
#pragma once

#include "batch/job.h"

/* Milliseconds of one core. */
typedef struct Cost {
    double jpeg; /* what the GPU's JPEG codec would take over */
    double filter;
    double codecs;           /* the rest of decoding and encoding, which stays on the CPU */
    double upload, download; /* what a GPU would add */
} Cost;

/* The job must have its task. */
Cost cost_of_job(const Job *job);
void cost_add(Cost *sum, const Cost *cost);
double cost_on_cpu(const Cost *cost);

/* Whether a GPU that is ready saves time on a job that the CPU has to decode. */
bool cost_suits_gpu(const Cost *cost);
/* Whether a job that has `threads` to itself ends sooner if it waits for a GPU to start. */
bool cost_repays_waiting(const Cost *cost, size_t threads);
/* Whether its JPEG decoder repays its start, where a GPU is used in any case. */
bool cost_repays_decoder(size_t jpeg_bytes, size_t threads);

typedef enum Advice { ADVICE_CPU, ADVICE_GPU, ADVICE_GPU_WITH_DECODER } Advice;

/* For work in the proportions of `mix`, which would take the CPU alone `left_ms` more. */
Advice cost_advise(const Cost *mix, double left_ms);
