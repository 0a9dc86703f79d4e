/* What the CPU and the GPU have in common: they pull rows, run plans and push rows. */
#pragma once

#include "core/jpeg_stream.h"
#include "core/pass.h"
#include "core/pool.h"
#include "core/rows.h"

typedef enum Stage {
    STAGE_DECODE,
    STAGE_UPLOAD,
    STAGE_FILTER,
    STAGE_DOWNLOAD,
    STAGE_ENCODE,
    STAGE_COUNT,
} Stage;

/* One result of a task. */
typedef struct Output Output;
struct Output {
    const Plan *plan;
    RowSink *sink;
    /* If not NULL, the backend may hand over the very scan that `coding` gives, and no rows. */
    bool (*write_scan)(Output *output, const ScanPiece *piece, Error *error);
    const JpegCoding *coding;
    /* If not NULL, it may instead hand over any JPEG that is made as `jpeg` asks. */
    bool (*write_jpeg)(Output *output, const uint8_t *bytes, size_t size, Error *error);
    JpegRequest jpeg;
    double *pass_ms; /* NULL, or a zero for each pass, to which the backend adds its time */

    /* Set by the backend. A sink that fails gets no more calls, and the other outputs go on. */
    bool failed;
    Error error;
    double ms[STAGE_COUNT]; /* decoding and upload are the task's, so alike in all its outputs */
};

typedef enum TaskStatus {
    TASK_DONE,          /* every row was read; each output is whole unless it has failed */
    TASK_FAILED,        /* the source failed, or the host is out of memory */
    TASK_TOO_LARGE,     /* for this device, which is still sound */
    TASK_DEVICE_FAILED, /* the device is of no more use */
} TaskStatus;

/* One input, decoded once. All its plans have the same `in`, which is the shape of the source. */
typedef struct Task Task;
struct Task {
    RowSource *source;
    JpegStream jpeg; /* the same pixels, for a backend that would sooner decode them itself */
    Output *outputs;
    size_t output_count;
    Pool *pool;
    bool timed; /* whether `ms` is wanted */
    /* If not NULL, called once on the thread of run(), as soon as the results below are set. */
    void (*finished)(Task *task);

    /* Set by the backend. */
    TaskStatus status;
    Error error;
    const char *decoder; /* static; NULL if the source was read */
};

/* The buffers that one thread reuses from task to task. */
typedef struct Workspace Workspace;

typedef struct Backend Backend;
struct Backend {
    char name[16];         /* "cpu" or "gpu:N" */
    char description[288]; /* the instruction set, or the GPU's model */

    /* A run of tasks that all have a `jpeg` gains from being this large; both are 1 otherwise. */
    size_t group_tasks;
    size_t group_pixels;

    Workspace *(*open_workspace)(Backend *backend, Error *error);
    void (*close_workspace)(Workspace *workspace);
    /* Ends every task, in any order. One that fails costs the others nothing. */
    void (*run)(Workspace *workspace, Task *const *tasks, size_t count);
    /* About the most host memory that run() takes for this task. */
    size_t (*host_bytes)(const Backend *backend, const Task *task);
    /* Whether one more run would only queue, so that its thread is of more use elsewhere. */
    bool (*is_saturated)(Backend *backend);
    void (*close)(Backend *backend);
};
