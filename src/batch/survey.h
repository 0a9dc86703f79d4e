/*
 * Names and claims every output before anything is written, so that what is skipped or refused
 * depends on the order of the inputs alone, and never on that of the threads.
 */
#pragma once

#include "batch/run.h"

/* Fills in `run->claims`. */
bool survey(Run *run, Error *error);
