/* The GPU, and what one thread uses of it: a stream and a few buffers that only ever grow. */
#pragma once

#include <stdatomic.h>

#include "cuda/gpu.h"
#include "cuda/kernels/kernels.h"

typedef struct Gpu {
    Backend backend;
    GpuSettings settings; /* with the index settled */
    int multiprocessors;
    size_t shared_limit;
    bool uses_tensor_cores;
    atomic_size_t workspaces,
        decoding; /* how many are open, and how many of those wait for JPEGs */
} Gpu;

typedef struct Buffer {
    uint8_t *data;
    size_t size;
} Buffer;

/* Pinned memory that rows pass through; one band is copied while the other is filled or emptied. */
typedef struct Band {
    Buffer memory;
    cudaEvent_t started, copied;
    bool in_flight;
} Band;

typedef struct GpuWorkspace {
    Gpu *gpu;
    Queue queue;
    cudaEvent_t drained;
    Band bands[2];
    Buffer images; /* on the device */
    size_t images_used;
    /* Tables are written to pinned memory, and sent to the same offset on the device. */
    Buffer host_tables, device_tables;
    size_t tables_used, tables_sent;
    /* Why the last call that returned false did. */
    TaskStatus fault;
    Error error;
} GpuWorkspace;

/* False, with words in `error`, unless `status` is success. */
bool cuda_check(cudaError_t status, const char *doing, Error *error);
/* The same, and sets the workspace's fault. */
bool workspace_check(GpuWorkspace *workspace, cudaError_t status, const char *doing);
bool workspace_out_of_memory(GpuWorkspace *workspace);

GpuWorkspace *workspace_open(Gpu *gpu, Error *error);
void workspace_close(GpuWorkspace *workspace);
/* Sleeps until all that was queued is done. */
bool workspace_drain(GpuWorkspace *workspace);

/* Grows pinned memory that nothing is using. */
bool reserve_pinned(GpuWorkspace *workspace, Buffer *buffer, size_t size);

/* Rounded up, so that what follows is aligned. */
size_t device_bytes(size_t size);
size_t device_stride(const Shape *shape);
size_t device_image_bytes(const Shape *shape);
/* Gives up all images and makes room for new ones. */
bool reserve_images(GpuWorkspace *workspace, size_t bytes);
uint8_t *take_device_bytes(GpuWorkspace *workspace, size_t bytes);
Image device_image_at(uint8_t *data, const Shape *shape);
Image take_device_image(GpuWorkspace *workspace, const Shape *shape);

/* What a table takes of the room that reserve_tables() makes. */
size_t table_bytes(size_t size);
bool reserve_tables(GpuWorkspace *workspace, size_t bytes);
/* Gives the table on the host, to be filled before send_tables(). */
void *take_table(GpuWorkspace *workspace, size_t size);
void *table_on_device(const GpuWorkspace *workspace, const void *table);
/* Gives the copy's address on the device; NULL for NULL. */
void *copy_table(GpuWorkspace *workspace, const void *values, size_t size);
bool send_tables(GpuWorkspace *workspace);

/* Waits for the launches that were timed since the last call, and adds up their times. */
bool collect_launch_times(GpuWorkspace *workspace, double *ms);
