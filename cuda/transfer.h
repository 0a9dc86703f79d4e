/* Rows between the codecs and the device, in bands that overlap with the codecs' work. */
#pragma once

#include "cuda/chain.h"

/* The pinned memory that rows of this shape take. */
size_t transfer_bytes(const Shape *shape);

/* Reads the task's source into `image`. A source that fails is TASK_FAILED. */
bool upload_source(GpuWorkspace *workspace, Task *task, const Image *image);

/*
 * Gives each chain's result to its output, and calls `delivered` after each, in order. If the
 * device fails, the rest get no such call.
 */
typedef void Delivered(void *context, const Chain *chain);
bool download_results(GpuWorkspace *workspace, const Chain *chains, size_t count,
                      Delivered *delivered, void *context);
