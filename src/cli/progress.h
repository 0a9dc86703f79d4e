/* The progress bar on standard error. A NULL progress is valid, and shows nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Progress Progress;

typedef struct ProgressCounts {
    size_t done, failed; /* `done` includes those that failed */
    size_t expected;
    bool is_final; /* no more will be expected */
} ProgressCounts;

/*
 * Unless `forced`, it appears after a second, and only on a terminal. `unit` is a plural, such as
 * "files". NULL if there will be nothing to show.
 */
Progress *progress_start(const char *unit, bool forced);
void progress_update(Progress *progress, const ProgressCounts *counts);

/* Between these two the bar is out of the way, so that a line can be printed. */
void progress_hide(Progress *progress);
void progress_show(Progress *progress);

/* Erases the bar; a forced one leaves its last state. */
void progress_end(Progress *progress);
