/* One output of a job, from its name to its finished file. */
#pragma once

#include "batch/observer.h"
#include "batch/outputs/storage.h"
#include "codec/fit.h"
#include "files/claims.h"
#include "files/outfile.h"
#include "plan/cache.h"
#include "plan/measure.h"

typedef struct Output {
    RowSink sink; /* opens the writer with the first row */
    bool is_settled;
    ResultStatus status; /* this and the next two say how */
    bool output_at_fault;
    bool skip_has_cause; /* in `warning` */
    Error error;

    Storage storage;
    OutRules rules;
    CachedPlan *plan;
    WriteRequest write;
    const WriteRequest *whole; /* if it makes one frame of a file */
    WriteOutcome outcome;
    CodedFit *fit; /* or NULL */
    Error warning;
    Writer *writer;
    bool is_coded; /* by the backend, with no writer */
    OutFile file;
    Target *target;        /* its part of the task, once there is one */
    struct Output *sharer; /* the next that takes the rows of the same target */
    bool sink_failed;      /* while the target went on for others; `error` says why */
    double *pass_ms;

    /* Of the measuring rounds. */
    Meter meter;
    Findings findings;
    const char *step_warning; /* static, or NULL */
    double measuring_ms[STAGE_COUNT];

    Path name; /* empty until it has one */
} Output;

void output_begin(Output *output);
void output_settle(Output *output, ResultStatus status);
void output_fail(Output *output, const Error *error, bool output_at_fault);

/* Fails it, or skips it with a warning if the input yields and the cause is no damage. */
void output_refuse(Output *output, const Input *input, const Error *error);

/* Settles it, unless the claim lets it be written. */
void output_obey(Output *output, const BatchSettings *settings, const Input *input,
                 const Claim *claim);

/* Fills in `target`. `write` and `plan` must be set. */
bool output_attach(Output *output, Target *target, const Backend *backend, bool is_timed,
                   Error *error);
/* Has it take the rows of an attached output that has the same plan. */
void output_share(Output *output, Output *attached);
/* Drops all that a backend has written. */
void output_detach(Output *output);

void output_commit(Output *output);
/* Once it is written: `of_input`, which may be NULL, and the metadata it lacks. NULL if neither. */
const char *output_warning(Output *output, const char *of_input);
