/* The passes of one target, run on the device from its source to its result. */
#pragma once

#include "cuda/assembly.h"
#include "cuda/passes.h"

/* A plan's pass, or half of one: the kernels resize along x first, so y first takes two. */
typedef struct Link {
    Pass pass;
    size_t plan_index;
} Link;

typedef struct Chain {
    Task *task;
    Target *target;
    Link *links;
    size_t link_count;
    int32_t *identity; /* the tables of the axis that half a resize leaves alone */
    size_t stop_bytes; /* of each of the two images that the passes take turns to write */
    size_t scratch_bytes;
    uint8_t *work;
    size_t coded_bytes; /* if not 0, `result` has become this many, for `assembly` */
    Assembly assembly;
    Image source, result; /* the same, if there are no links */
} Chain;

/* `among_many` must be the same in run_chains(). */
bool chain_open(GpuWorkspace *workspace, Chain *chain, Task *task, Target *target, bool among_many);
void chain_close(Chain *chain);
/* The device memory that place_chains() takes for it. */
size_t chain_bytes(const Chain *chain);
/* Once each has its source. The results lie one after another, and so share transfers. */
void place_chains(GpuWorkspace *workspace, Chain *chains, size_t count);
/* Queues all the passes, with one launch for those that are alike. */
bool run_chains(GpuWorkspace *workspace, Chain *chains, size_t count, bool among_many);
