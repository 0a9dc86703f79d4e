/* --report: a line of JSON for each output. */
#pragma once

#include <stdio.h>

#include "batch/batch.h"

typedef struct Report {
    const char *path;
    FILE *file;
    bool is_new;     /* we created the file */
    bool is_started; /* what it held before is gone */
    int failure;     /* errno of the first write that failed */
} Report;

/* Leaves an older report as it is until there is a result, so that a usage error loses nothing. */
bool report_open(Report *report, const char *path, const BatchSettings *settings, Error *error);

/* Each line is written at once, so a run that is killed leaves whole lines. */
void report_add(Report *report, const Result *result);

/* If the run never `began`, the file is as it was before. False if any line was lost. */
bool report_close(Report *report, bool began, Error *error);
