/* How a run tells what becomes of it. It prints nothing itself. */
#pragma once

#include "core/backend.h"

typedef enum ResultStatus {
    RESULT_OK,
    RESULT_SKIPPED,
    RESULT_FAILED,
    RESULT_PLANNED,
    RESULT_DEFERRED, /* to another job; the observer never sees it */
} ResultStatus;

/* What became of one output, or of an input that failed before its outputs had names. */
typedef struct Result {
    ResultStatus status; /* RESULT_PLANNED in a dry run */
    const char *input;
    const char *output;           /* or NULL */
    size_t frame;                 /* from 1 if each frame has its own result, else 0 */
    size_t output_index;          /* among the outputs of its input */
    const char *error;            /* of a failure */
    bool output_at_fault;         /* the message is about the output, not the input */
    const char *warning;          /* or NULL */
    const char *backup;           /* or NULL; the warning says why */
    size_t bytes;                 /* under --max-bytes, else 0 */
    int quality;                  /* that it has found, or 0 */
    const char *device, *decoder; /* NULL if it never ran */
    const char *encoder;          /* NULL unless a GPU encoded it */
    bool is_resident;             /* the device was the resident's */
    const Plan *plan;             /* NULL if it never had one */
    const double *pass_ms;        /* for each pass, if timed */
    double measuring_ms;          /* the part of the filter's time that went into measuring */
    double ms[STAGE_COUNT];
} Result;

/* Called from any thread, but never from two at once. An input's results come in a row. */
typedef struct Observer Observer;
struct Observer {
    void (*result)(Observer *observer, const Result *result);
    /* How many outputs are known of so far, and whether that is all of them. */
    void (*expect)(Observer *observer, size_t outputs, bool final);
    /* A device is ready for work; `why` is for -v. */
    void (*device)(Observer *observer, const Backend *backend, const char *why, double start_ms);
    void (*warning)(Observer *observer, const char *text);
};
