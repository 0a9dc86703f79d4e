/* Rows between the codecs and the device, in bands that overlap with the codecs' work. */
#pragma once

#include "cuda/chain.h"

/* The pinned memory that rows of this shape take. */
size_t transfer_bytes(const Shape *shape);

/* Reads the task's source into `image`. A source that fails is TASK_FAILED. */
bool upload_source(GpuWorkspace *workspace, Task *task, const Image *image);

/* Bytes on their way to one stretch of device memory. Zeros but for the first two to begin with. */
typedef struct Upload {
    GpuWorkspace *workspace;
    uint8_t *target;
    size_t size; /* of all that was added */
    size_t sent, turn;
    double ms;
} Upload;

bool upload_add(Upload *upload, const uint8_t *bytes, size_t size);
/* Called after a failure too. */
bool upload_end(Upload *upload);

/*
 * Gives each chain's result to its target, and calls `delivered` after each, in order. If the
 * device fails, the rest get no such call.
 */
typedef void Delivered(void *context, const Chain *chain);
bool download_results(GpuWorkspace *workspace, const Chain *chains, size_t count,
                      Delivered *delivered, void *context);
