/* The GPU, and what one thread uses of it: a stream, pinned buffers and a borrowed arena. */
#pragma once

#include "cuda/gpu.h"
#include "cuda/kernels/kernels.h"
#include "cuda/memory.h"

/* Small images share their launches and their waits, up to this many. */
enum { GROUP_TASKS = 112 };

typedef struct Gpu {
    Backend backend;
    GpuSettings settings; /* with the index settled */
    Queue queue;          /* the device's limits, for each workspace to copy */
    bool uses_tensor_cores;
    DeviceMemory memory;
    /* How many workspaces are open, how many run tasks, and how many wait for the device. */
    atomic_size_t workspaces, running, waiting;
} Gpu;

/* Pinned memory for transfers. One is being copied while the host fills or empties the other. */
typedef struct Staging {
    Allocation memory;
    cudaEvent_t started, copied;
    bool in_flight;
} Staging;

typedef struct GpuWorkspace {
    Gpu *gpu;
    Queue queue;
    cudaEvent_t drained;
    Staging staging[2];
    Staging verdicts; /* of the decoders */
    Arena *arena;     /* NULL between runs */
    size_t images_used, images_reserved;
    /* Tables are written to pinned memory, and sent to the same offset in the arena. */
    Allocation host_tables;
    size_t tables_used, tables_sent, tables_reserved;
    /* Pinned blocks, each with the next one's address. To free one now would stall the device. */
    void *outgrown;
    /* Why the last call that returned false did. */
    TaskStatus fault;
    Error error;
} GpuWorkspace;

/* False, with words in `error`, unless `status` is success. */
bool cuda_check(cudaError_t status, const char *doing, Error *error);
/* The same, and sets the workspace's fault. */
bool workspace_check(GpuWorkspace *workspace, cudaError_t status, const char *doing);

static inline bool workspace_out_of_memory(GpuWorkspace *workspace)
{
    workspace->fault = TASK_FAILED;
    return FAIL_MEMORY(&workspace->error);
}

GpuWorkspace *workspace_open(Gpu *gpu, Error *error);
void workspace_close(GpuWorkspace *workspace);
cudaError_t await_event(GpuWorkspace *workspace, cudaEvent_t event);
/* Waits until all that was queued is done. */
bool workspace_drain(GpuWorkspace *workspace);

/* Grows pinned memory that nothing is using. */
bool reserve_pinned(GpuWorkspace *workspace, Allocation *pinned, size_t size);

/* Rounded up, so that what follows is aligned. */
size_t device_bytes(size_t size);
size_t device_stride(const Shape *shape);
size_t device_image_bytes(const Shape *shape);
/* Gets room for `bytes` of images, as memory_borrow() does. */
bool borrow_arena(GpuWorkspace *workspace, size_t bytes, bool cannot_shrink);
/* Gives up all images and tables, if there are any. Waits for the queue, unless it `is_drained`. */
void return_arena(GpuWorkspace *workspace, bool is_drained);
uint8_t *take_device_bytes(GpuWorkspace *workspace, size_t bytes);
Image device_image_at(uint8_t *data, const Shape *shape);
Image take_device_image(GpuWorkspace *workspace, const Shape *shape);

/* What a table takes of the room that reserve_tables() makes. */
size_t table_bytes(size_t size);
/* Earlier tables stay valid only for the kernels that are already queued. */
bool reserve_tables(GpuWorkspace *workspace, size_t bytes);
/* Gives the table on the host, to be filled before send_tables(). */
void *take_table(GpuWorkspace *workspace, size_t size);
void *table_on_device(const GpuWorkspace *workspace, const void *table);
/* Gives the copy's address on the device; NULL for NULL. */
void *copy_table(GpuWorkspace *workspace, const void *values, size_t size);
bool send_tables(GpuWorkspace *workspace);

/* Waits for the launches that were timed since the last call, and adds up their times. */
bool collect_launch_times(GpuWorkspace *workspace, double *ms);
