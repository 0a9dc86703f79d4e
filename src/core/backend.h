/* What the CPU and the GPU have in common: they pull rows, run plans and push rows. */
#pragma once

#include "core/coded.h"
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
typedef struct Target Target;
struct Target {
    const Plan *plan;
    RowSink *sink;
    /* Unless its format is CODED_NONE, the backend may call write_coded() and give no rows. */
    Coding coding;
    bool (*write_coded)(Target *target, const CodedPiece *piece, Error *error);
    /*
     * If not NULL, the coding is a trial, and the backend tells this the size of its coded data.
     * That sets the next coding, which is a trial again if it returns true.
     */
    bool (*try_size)(Target *target, size_t bytes);
    double *pass_ms; /* NULL, or a zero for each pass, to which the backend adds its time */

    /* Set by the backend. A sink that fails gets no more calls, and the other targets go on. */
    bool failed;
    Error error;
    double ms[STAGE_COUNT]; /* decoding and upload are the task's, so alike in all its targets */
};

typedef enum TaskStatus {
    TASK_DONE,          /* every row was read; each target is whole unless it has failed */
    TASK_FAILED,        /* the source failed, or the host is out of memory */
    TASK_TOO_LARGE,     /* for this device, which is still sound */
    TASK_DEVICE_FAILED, /* the device is of no more use */
} TaskStatus;

/* One input, decoded once. All its plans have the same `in`, which is the shape of the source. */
typedef struct Task Task;
struct Task {
    RowSource *source;
    CodedSource coded; /* the same pixels, still compressed; or CODED_NONE */
    /* In place of that, for a resident backend: the file in which it may find them; or NULL. */
    const struct FileBytes *file;
    Target *targets;
    size_t target_count;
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
    /* It works in another process, which makes the plans again: theirs may omit the weights. */
    bool is_resident;

    unsigned takes, gives; /* the CodedFormats that it decodes, and those that it encodes */
    /* Coded tasks run best in groups of up to this many tasks and pixels; 0 means one by one. */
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
