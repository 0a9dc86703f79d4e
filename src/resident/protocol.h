/*
 * What a caller and its resident say to each other. Both are the same build, so structs cross as
 * they are; the resident checks every value all the same. It is sent recipes and files, never
 * tables or addresses, so that no message can make a kernel fault.
 *
 *   caller:   Hello                   resident: Greeting
 *   then any number of times:
 *   caller:   Call, and for each task a TaskHead, its recipe, TargetHeads and file
 *   resident: Replies until every task has ended; a REPLY_NEEDS_ROWS gets RowsHeads with rows
 */
#pragma once

#include "engine/engine.h"
#include "plan/plan.h"
#include "resident/address.h"

/* The resident is this program, run under this name with the lock file as its standard input. */
#define RESIDENT_PROGRAM_NAME "gpufilter-resident"

#define MOST_FILE_BYTES (256 * MIB) /* a larger one goes as rows */

typedef enum Purpose { PURPOSE_WORK, PURPOSE_PATIENT_WORK, PURPOSE_LOOK, PURPOSE_STOP } Purpose;

/* The lock file holds the one with which the resident was started. */
typedef struct Hello {
    char address[ADDRESS_NAME_BYTES];
    uint8_t purpose;
    uint8_t has_codecs, plain_kernels;
    int32_t gpu_index;
    uint64_t memory_limit;
    double seconds;
} Hello;

typedef enum Readiness { READINESS_STARTING, READINESS_READY, READINESS_UNUSABLE } Readiness;

/* PURPOSE_PATIENT_WORK gets a second one if the first says READINESS_STARTING. */
typedef struct Greeting {
    Readiness readiness;
    char name[sizeof((Backend *)NULL)->name];
    char description[sizeof((Backend *)NULL)->description];
    unsigned takes, gives;
    size_t group_tasks, group_pixels;
    PaceRecords paces; /* as the last caller left them */
} Greeting;

/* One without tasks is the last, and is followed by PaceRecords. */
typedef struct Call {
    uint32_t task_count;
    uint32_t is_timed;
    uint64_t file_bytes; /* of all its tasks */
} Call;

typedef struct TaskHead {
    uint64_t recipe_bytes; /* a Recipe and then its arrays; 0 for the one that was sent last */
    uint64_t target_count;
    uint64_t file_bytes; /* 0 for rows alone; else the file's descriptor or its bytes follow */
} TaskHead;

typedef struct TargetHead {
    PlanRequest request;
    Coding coding;
} TargetHead;

typedef enum ReplyKind {
    REPLY_NEEDS_ROWS, /* the next `size` of the source */
    REPLY_ROWS,       /* `size` packed rows of a target follow */
    REPLY_CODED,      /* `size` bytes of a target follow */
    REPLY_END,        /* a TaskEnd follows; then if timed, each target's ms and pass_ms */
} ReplyKind;

typedef struct Reply {
    uint32_t task, target;
    uint64_t size;
    uint8_t kind;
    uint8_t is_first, is_last; /* of a REPLY_CODED */
} Reply;

typedef struct RowsHead {
    uint64_t count; /* of the packed rows that follow; 0 if the source has failed */
} RowsHead;

typedef struct TaskEnd {
    TaskStatus status;
    char decoder[16]; /* or empty */
    Error error;
} TaskEnd;

#define LEAST_PATIENCE_MS 3000.0

/* How long one core would take over the task. A GPU that is silent for longer is taken to hang. */
static inline double patience_for(const Task *task)
{
    const double sample_ms = 10e-6;
    double ms = (double)shape_bytes(&task->targets[0].plan->in) * sample_ms;
    for (size_t i = 0; i < task->target_count; i++)
        ms += plan_cpu_ms(task->targets[i].plan);
    return ms;
}
