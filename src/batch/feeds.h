/*
 * The sources of frames, with containers/container.h. Each schedules all inputs of a run, and is
 * false if memory was short.
 */
#pragma once

#include "batch/run.h"

/* The first image of each input, in any order. It defers those of which more is wanted. */
bool feed_files(Run *run);
/* Every image of one input after another, written in order. */
bool feed_streams(Run *run);
