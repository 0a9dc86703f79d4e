/* The plain C reference: whole images, one sample at a time, as core/pass.h defines the results. */
#pragma once

#include "core/backend.h"

/* `out` has the pass's output shape. False if memory is short. */
bool reference_pass(const Pass *pass, const Image *in, const Image *out, Error *error);

/* Sets the results of the task, but does not call its finished(). */
void reference_run(Task *task);
size_t reference_bytes(const Task *task);
