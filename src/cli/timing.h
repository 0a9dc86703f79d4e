/* --time: adds up the stages and passes of a run, device by device, and prints them as a table. */
#pragma once

#include <stdio.h>

#include "batch/batch.h"

typedef struct Timing Timing;

const char *stage_name(Stage stage);

/* The wall clock starts here. NULL if memory is short. */
Timing *timing_create(void);
void timing_free(Timing *timing);

void timing_add_device(Timing *timing, const Backend *backend, double start_ms);
void timing_add_result(Timing *timing, const Result *result);
void timing_print(const Timing *timing, FILE *file);
