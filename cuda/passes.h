/* Choosing the kernel for a pass, and starting it. */
#pragma once

#include "cuda/workspace.h"

/* A pass with its images on the device. */
typedef struct BoundPass {
    const Pass *pass; /* along x first, if it is a resize */
    Image in, out;
    uint8_t *scratch; /* pass_scratch_bytes() of it */
} BoundPass;

/* A pass `among_many` may share its launch with those of other images. */
size_t pass_scratch_bytes(const GpuWorkspace *workspace, const Pass *pass, bool among_many);
/* Whether two passes among many can share a launch. */
bool passes_share_launch(const Pass *a, const Pass *b);
/* Queues one pass, or several that share a launch. */
bool launch_passes(GpuWorkspace *workspace, const BoundPass *bound, size_t count, bool among_many);
