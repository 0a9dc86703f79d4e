/* Rows between the codecs and the device, copied in parts while the codecs work. */
#pragma once

#include "cuda/chain.h"

/* The pinned memory that rows of this shape take. */
size_t transfer_bytes(const Shape *shape);

/* Reads the task's source into `image`. A source that fails is TASK_FAILED. */
bool upload_source(GpuWorkspace *workspace, Task *task, const Image *image);

/* Bytes on their way to consecutive device memory. Set the first three members; zero the rest. */
typedef struct Upload {
    GpuWorkspace *workspace;
    uint8_t *target;
    size_t capacity;
    size_t size; /* of all that was added; the caller advances it */
    size_t sent, turn;
} Upload;

/* Where to write the next bytes, and how many of them fit there. NULL on failure. */
uint8_t *upload_room(Upload *upload, size_t *room);
/* Adds these bytes, or for NULL zeros. */
bool upload_bytes(Upload *upload, const uint8_t *bytes, size_t size);
/* Queues what has been added. */
bool upload_flush(Upload *upload);

/*
 * Gives each chain's result to its target, and calls `delivered` after each, in order. If the
 * device fails, the rest get no such call. On success the queue is drained.
 */
typedef void Delivered(void *context, const Chain *chain);
bool download_results(GpuWorkspace *workspace, Chain *chains, size_t count, Delivered *delivered,
                      void *context);
