/* A run: finds the inputs, names the outputs and has the engine do the work. */
#pragma once

#include "batch/observer.h"
#include "batch/settings.h"
#include "engine/engine.h"

/* The values are the program's exit statuses. */
typedef enum Outcome { OUTCOME_DONE, OUTCOME_FAILURES, OUTCOME_USAGE, OUTCOME_NO_GPU } Outcome;

/* `error` is set for the last two outcomes. An engine does one run at a time. */
Outcome batch_run(Engine *engine, const BatchSettings *settings, Observer *observer, Error *error);

/* Calls `visit` with each input or chosen page, opened, or with NULL and the cause: for --info. */
typedef void InputVisitor(void *context, const char *name, const Reader *reader, const char *cause);
/* False for a usage error. */
bool batch_inspect(const BatchSettings *settings, InputVisitor *visit, void *context, Error *error);
