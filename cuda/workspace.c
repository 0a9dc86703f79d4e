#include "cuda/workspace.h"

#include <stdlib.h>
#include <string.h>

/* A quarter of a second on the slowest cards. A display's watchdog allows two seconds or more. */
#define LAUNCH_STEPS ((size_t)4e9)

bool cuda_check(cudaError_t status, const char *doing, Error *error)
{
    return status == cudaSuccess ||
           FAIL(error, "the GPU failed while %s: %s", doing, cudaGetErrorString(status));
}

bool workspace_check(GpuWorkspace *workspace, cudaError_t status, const char *doing)
{
    if (cuda_check(status, doing, &workspace->error))
        return true;
    workspace->fault = status == cudaErrorMemoryAllocation ? TASK_TOO_LARGE : TASK_DEVICE_FAILED;
    /* The next launch would report an error that is left standing as its own. */
    (void)cudaGetLastError();
    return false;
}

bool workspace_out_of_memory(GpuWorkspace *workspace)
{
    workspace->fault = TASK_FAILED;
    return FAIL_MEMORY(&workspace->error);
}

/* A thread that waits for one of these sleeps, and leaves its core to the codecs. */
static bool create_event(GpuWorkspace *workspace, cudaEvent_t *event)
{
    return workspace_check(workspace, cudaEventCreateWithFlags(event, cudaEventBlockingSync),
                           "making an event");
}

static bool create_stream_and_events(GpuWorkspace *workspace)
{
    Queue *queue = &workspace->queue;
    bool made =
        workspace_check(workspace, cudaSetDevice(workspace->gpu->settings.index), "starting") &&
        workspace_check(workspace, cudaStreamCreateWithFlags(&queue->stream, cudaStreamNonBlocking),
                        "making a stream") &&
        create_event(workspace, &workspace->drained);
    for (size_t i = 0; made && i < COUNT_OF(queue->events); i++)
        made = create_event(workspace, &queue->events[i]);
    for (size_t i = 0; made && i < COUNT_OF(workspace->bands); i++)
        made = create_event(workspace, &workspace->bands[i].started) &&
               create_event(workspace, &workspace->bands[i].copied);
    return made;
}

GpuWorkspace *workspace_open(Gpu *gpu, Error *error)
{
    GpuWorkspace *workspace = calloc(1, sizeof *workspace);
    if (!workspace) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    gpu->workspaces++;
    workspace->gpu = gpu;
    workspace->queue.multiprocessors = gpu->settings.smallest_launches ? 1 : gpu->multiprocessors;
    workspace->queue.shared_limit = gpu->shared_limit;
    workspace->queue.launch_steps = gpu->settings.smallest_launches ? 0 : LAUNCH_STEPS;
    if (create_stream_and_events(workspace))
        return workspace;
    *error = workspace->error;
    workspace_close(workspace);
    return NULL;
}

static void destroy_event(cudaEvent_t event)
{
    if (event)
        (void)cudaEventDestroy(event);
}

/* Every result has been delivered by now, so a call that fails here changes nothing. */
void workspace_close(GpuWorkspace *workspace)
{
    (void)cudaSetDevice(workspace->gpu->settings.index);
    workspace->gpu->workspaces--;
    for (size_t i = 0; i < COUNT_OF(workspace->bands); i++) {
        (void)cudaFreeHost(workspace->bands[i].memory.data);
        destroy_event(workspace->bands[i].started);
        destroy_event(workspace->bands[i].copied);
    }
    for (size_t i = 0; i < COUNT_OF(workspace->queue.events); i++)
        destroy_event(workspace->queue.events[i]);
    destroy_event(workspace->drained);
    (void)cudaFreeHost(workspace->host_tables.data);
    (void)cudaFree(workspace->device_tables.data);
    (void)cudaFree(workspace->images.data);
    if (workspace->queue.stream)
        (void)cudaStreamDestroy(workspace->queue.stream);
    free(workspace);
}

bool workspace_drain(GpuWorkspace *workspace)
{
    cudaError_t status = cudaEventRecord(workspace->drained, workspace->queue.stream);
    if (status == cudaSuccess)
        status = cudaEventSynchronize(workspace->drained);
    return workspace_check(workspace, status, "filtering");
}

typedef struct Allocator {
    cudaError_t (*allocate)(void **data, size_t size);
    cudaError_t (*release)(void *data);
} Allocator;

/* Freeing stalls the whole device, so a buffer grows with room to spare if there is any. */
static bool reserve(GpuWorkspace *workspace, Allocator allocator, Buffer *buffer, size_t size,
                    size_t generous)
{
    if (size <= buffer->size)
        return true;
    void *data = buffer->data;
    *buffer = (Buffer){0};
    if (data && !workspace_check(workspace, allocator.release(data), "freeing memory"))
        return false;
    if (workspace_check(workspace, allocator.allocate(&data, generous), "taking memory"))
        size = generous;
    else if (!workspace_check(workspace, allocator.allocate(&data, size), "taking memory"))
        return false;
    *buffer = (Buffer){data, size};
    return true;
}

bool reserve_pinned(GpuWorkspace *workspace, Buffer *buffer, size_t size)
{
    return reserve(workspace, (Allocator){cudaMallocHost, cudaFreeHost}, buffer, size,
                   size_round_up(size, MIB));
}

static bool reserve_device(GpuWorkspace *workspace, Buffer *buffer, size_t size, size_t generous)
{
    return reserve(workspace, (Allocator){cudaMalloc, cudaFree}, buffer, size, generous);
}

size_t device_bytes(size_t size)
{
    return size_round_up(size, 256);
}

/* Long rows start on a cache line; short ones waste little of a transfer. */
size_t device_stride(const Shape *shape)
{
    size_t bytes = shape_row_bytes(shape);
    return size_round_up(bytes, bytes < 2 * KIB ? 16 : 128);
}

size_t device_image_bytes(const Shape *shape)
{
    return device_bytes(device_stride(shape) * shape->height + IMAGE_SLACK);
}

bool reserve_images(GpuWorkspace *workspace, size_t bytes)
{
    workspace->images_used = 0;
    return reserve_device(workspace, &workspace->images, bytes,
                          bytes + size_min(bytes / 2, 256 * MIB));
}

uint8_t *take_device_bytes(GpuWorkspace *workspace, size_t bytes)
{
    uint8_t *data = workspace->images.data + workspace->images_used;
    workspace->images_used += bytes;
    return data;
}

Image device_image_at(uint8_t *data, const Shape *shape)
{
    return (Image){*shape, device_stride(shape), data};
}

Image take_device_image(GpuWorkspace *workspace, const Shape *shape)
{
    return device_image_at(take_device_bytes(workspace, device_image_bytes(shape)), shape);
}

size_t table_bytes(size_t size)
{
    return size_round_up(size, 16);
}

bool reserve_tables(GpuWorkspace *workspace, size_t bytes)
{
    size_t room = size_min(workspace->host_tables.size, workspace->device_tables.size);
    if (workspace->tables_used + bytes <= room)
        return true;
    if (!workspace_drain(workspace))
        return false;
    workspace->tables_used = workspace->tables_sent = 0;
    size_t size = size_round_up(bytes, 2 * MIB);
    return reserve_pinned(workspace, &workspace->host_tables, size) &&
           reserve_device(workspace, &workspace->device_tables, size, size);
}

void *take_table(GpuWorkspace *workspace, size_t size)
{
    void *table = workspace->host_tables.data + workspace->tables_used;
    workspace->tables_used += table_bytes(size);
    return table;
}

void *table_on_device(const GpuWorkspace *workspace, const void *table)
{
    return workspace->device_tables.data + ((const uint8_t *)table - workspace->host_tables.data);
}

void *copy_table(GpuWorkspace *workspace, const void *values, size_t size)
{
    if (!values)
        return NULL;
    return table_on_device(workspace, memcpy(take_table(workspace, size), values, size));
}

bool send_tables(GpuWorkspace *workspace)
{
    size_t from = workspace->tables_sent;
    workspace->tables_sent = workspace->tables_used;
    cudaError_t status = cudaMemcpyAsync(
        workspace->device_tables.data + from, workspace->host_tables.data + from,
        workspace->tables_used - from, cudaMemcpyHostToDevice, workspace->queue.stream);
    return workspace_check(workspace, status, "uploading weights");
}

bool collect_launch_times(GpuWorkspace *workspace, double *ms)
{
    Queue *queue = &workspace->queue;
    cudaError_t status = cudaSuccess;
    for (int i = 0; status == cudaSuccess && i < queue->timed_launches; i++) {
        float elapsed = 0;
        status = cudaEventSynchronize(queue->events[2 * i + 1]);
        if (status == cudaSuccess)
            status = cudaEventElapsedTime(&elapsed, queue->events[2 * i], queue->events[2 * i + 1]);
        *ms += elapsed;
    }
    queue->timed_launches = 0;
    return workspace_check(workspace, status, "filtering");
}
