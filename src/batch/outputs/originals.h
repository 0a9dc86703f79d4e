/* Keeps a run from costing anyone an original. */
#pragma once

#include "batch/job.h"

/* False for a file that a walk is not to replace unasked. */
bool originals_allow(const BatchSettings *settings, const Input *input, Error *error);

/* Whether the next function needs `contents.status`. */
bool originals_need_status(const BatchSettings *settings);

/*
 * Commits a whole output. A file that would not change is left untouched, and one that holds more
 * than what replaces it is kept as a backup.
 */
void originals_commit(const Job *job, Output *output);
