/* The rounds in which a job measures its image for --trim and --normalize; see plan/measure.h. */
#pragma once

#include "batch/outputs/output.h"

/* Whether it needs another round before its plan is known. */
bool output_measures(const Output *output);
/* Gives `task` a target for each distinct measurement that these outputs wait for. */
bool round_begin(Output *outputs, size_t count, Task *task, Error *error);
/* Once `task` is done: gives each of them its finding, after which it needs a new plan. */
void round_end(Output *outputs, size_t count);
