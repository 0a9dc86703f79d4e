/* A run: finds the inputs, names the outputs, picks the devices and does the work. Prints nothing.
 */
#pragma once

#include "codec/codec.h"
#include "core/backend.h"
#include "cpu/cpu.h"
#include "cuda/gpu.h"
#include "plan/recipe.h"

typedef enum Destination {
    DESTINATION_SINGLE, /* `target` is OUT, or "-" */
    DESTINATION_DIRECTORY,
    DESTINATION_TEMPLATE,
    DESTINATION_IN_PLACE,
} Destination;

typedef enum DeviceKind { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU } DeviceKind;

typedef struct BatchSettings {
    Recipe recipe;
    ReadSettings read;
    WriteSettings write;
    Format format; /* FORMAT_NONE: by the output's extension, else the input's format */
    bool has_type;
    SampleType type;
    int channels; /* 0 for the default */
    bool to_srgb, no_orient, fast;

    char *const *operands; /* the inputs; "-" is standard input */
    size_t operand_count;
    const char *files_from; /* or NULL */
    bool null_separated, recursive, stream;
    size_t shard_index, shard_count; /* 0 of 1 without --shard */

    Destination destination;
    const char *target;
    bool no_clobber, update, dry_run, fail_fast;

    size_t jobs; /* 0 for the default */
    DeviceKind device;
    int gpu_index; /* or GPU_FIRST_CAPABLE */
    Simd simd;
    bool timed;
} BatchSettings;

typedef enum ResultStatus { RESULT_OK, RESULT_SKIPPED, RESULT_FAILED, RESULT_PLANNED } ResultStatus;

/* What became of one output, or of an input that failed before its outputs had names. */
typedef struct Result {
    ResultStatus status; /* RESULT_PLANNED in a dry run */
    const char *input;
    const char *output;           /* or NULL */
    size_t frame;                 /* from 1 with --stream, else 0 */
    size_t output_index;          /* among the outputs of its input */
    const char *error;            /* of a failure */
    bool output_at_fault;         /* the message is about the output, not the input */
    const char *warning;          /* or NULL */
    const char *device, *decoder; /* NULL if it never ran */
    const Plan *plan;             /* NULL if it never had one */
    const double *pass_ms;        /* for each pass, if timed */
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

/* The values are the program's exit statuses. */
typedef enum Outcome { OUTCOME_DONE, OUTCOME_FAILURES, OUTCOME_USAGE, OUTCOME_NO_GPU } Outcome;

/* `error` is set for the last two outcomes. */
Outcome batch_run(const BatchSettings *settings, Observer *observer, Error *error);

/*
 * True if a run has ended before the GPU that it began to open was ready. The process must then
 * end by _exit(), as CUDA's exit handlers would run into that thread.
 */
bool batch_gpu_is_starting(void);

/* Changes what GPUFILTER_GPU_KERNELS, _MEMORY and _JPEG set. A bad value is a usage error. */
bool batch_gpu_environment(GpuSettings *settings, Error *error);

/* Calls `visit` with each input, opened, or with NULL and the cause: for --info. */
typedef void InputVisitor(void *context, const char *name, const Reader *reader, const char *cause);
/* False for a usage error. */
bool batch_inspect(const BatchSettings *settings, InputVisitor *visit, void *context, Error *error);
