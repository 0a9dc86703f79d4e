/*
 * A task as a tree of nodes: the source, and for each output a chain of sweeps that ends in its
 * sink. Each node makes bands of rows into a ring that holds little more than its readers need.
 */
#pragma once

#include "core/backend.h"
#include "cpu/sweeps/sweep.h"

/* Bands of one node, and of all sweeps, that may be under way: one bit of a mask for each. */
enum { MAX_RUNNING = 64 };

typedef struct Tuning {
    Kernels kernels;
    size_t band_bytes;  /* about what one band reads or writes */
    size_t thread_cost; /* the multiply-adds that make one more thread worth its start */
} Tuning;

typedef enum NodeKind { NODE_SOURCE, NODE_SWEEP, NODE_SINK } NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    Sweep sweep; /* for the source and the sinks, only the sizes are set */
    Target *output;
    Node *input;
    Node *first_reader, *next_reader;
    Interval rows; /* those that some output needs */
    size_t band_rows;
    RowRing ring;

    /* The rest changes under the scheduler's lock. */
    size_t claimed, done; /* all rows before these are under way, or made */
    uint64_t done_early;  /* bit i: the band that lies i bands after `done` is made */
    size_t running;
    double busy_ms; /* during which a band was under way */
};

typedef struct Pipeline {
    Node *nodes; /* each after its input */
    size_t node_count;
    size_t threads;
    bool may_defer;       /* one thread reads the source's rows, and any finishes them */
    size_t scratch_bytes; /* for each thread */
    uint8_t *scratch;
    size_t bytes; /* of rings, tables and scratch together */
} Pipeline;

/* Works out every size, but takes no memory for pixels. The caller frees `nodes`. */
bool pipeline_lay_out(Pipeline *pipeline, const Task *task, const Tuning *tuning);
/* Divides `bytes` of memory, aligned for vectors, and fills the tables. */
void pipeline_settle(Pipeline *pipeline, uint8_t *memory);
/* Sets the results of the task. */
void pipeline_run(const Pipeline *pipeline, Task *task);

/* The rows of its input that a node needs to make these. */
Interval node_window(const Node *node, Interval rows);

static inline Interval node_band(const Node *node, size_t begin)
{
    return (Interval){begin, size_min(begin + node->band_rows, node->rows.end)};
}

/* The backend with other kernels or sizes than its own, for tests; with NULL, the reference. */
Tuning cpu_tuning(Simd simd);
Backend *cpu_open_tuned(const Tuning *tuning, Error *error);
