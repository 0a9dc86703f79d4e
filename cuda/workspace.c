#include "cuda/workspace.h"

#include <stdlib.h>
#include <string.h>

#include "core/clock.h"

/* Waking from a sleep takes about as long as a small image does, so a lone thread polls first. */
#define POLL_MS 1.5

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
    return false;
}

/* A thread that waits for one of these sleeps, and leaves its core to the codecs. */
static bool create_event(GpuWorkspace *workspace, cudaEvent_t *event)
{
    return workspace_check(workspace, cudaEventCreateWithFlags(event, cudaEventBlockingSync),
                           "making an event");
}

static bool open_staging(GpuWorkspace *workspace, Staging *staging)
{
    return create_event(workspace, &staging->started) && create_event(workspace, &staging->copied);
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
    return made && open_staging(workspace, &workspace->staging[0]) &&
           open_staging(workspace, &workspace->staging[1]) &&
           open_staging(workspace, &workspace->verdicts);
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
    workspace->queue = gpu->queue;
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

static void close_staging(Staging *staging)
{
    (void)cudaFreeHost(staging->memory.data);
    destroy_event(staging->started);
    destroy_event(staging->copied);
}

/* Every result has been delivered by now, so a call that fails here changes nothing. */
void workspace_close(GpuWorkspace *workspace)
{
    (void)cudaSetDevice(workspace->gpu->settings.index);
    workspace->gpu->workspaces--;
    close_staging(&workspace->staging[0]);
    close_staging(&workspace->staging[1]);
    close_staging(&workspace->verdicts);
    for (size_t i = 0; i < COUNT_OF(workspace->queue.events); i++)
        destroy_event(workspace->queue.events[i]);
    destroy_event(workspace->drained);
    (void)cudaFreeHost(workspace->host_tables.data);
    while (workspace->outgrown) {
        void *data = workspace->outgrown;
        memcpy((void *)&workspace->outgrown, data, sizeof workspace->outgrown);
        (void)cudaFreeHost(data);
    }
    if (workspace->queue.stream)
        (void)cudaStreamDestroy(workspace->queue.stream);
    free(workspace);
}

cudaError_t await_event(GpuWorkspace *workspace, cudaEvent_t event)
{
    Gpu *gpu = workspace->gpu;
    gpu->waiting++;
    cudaError_t status = cudaErrorNotReady;
    for (double end = clock_ms() + POLL_MS;
         status == cudaErrorNotReady && gpu->running <= 1 && clock_ms() < end;)
        status = cudaEventQuery(event);
    if (status == cudaErrorNotReady)
        status = cudaEventSynchronize(event);
    gpu->waiting--;
    return status;
}

bool workspace_drain(GpuWorkspace *workspace)
{
    cudaError_t status = cudaEventRecord(workspace->drained, workspace->queue.stream);
    if (status == cudaSuccess)
        status = await_event(workspace, workspace->drained);
    return workspace_check(workspace, status, "filtering");
}

bool reserve_pinned(GpuWorkspace *workspace, Allocation *pinned, size_t size)
{
    if (size <= pinned->size)
        return true;
    if (pinned->data) {
        memcpy(pinned->data, (void *)&workspace->outgrown, sizeof workspace->outgrown);
        workspace->outgrown = pinned->data;
    }
    void *data = NULL;
    size = size_max(size_round_up(size, size < MIB ? 4 * KIB : MIB), 2 * pinned->size);
    cudaError_t status = cudaMallocHost(&data, size);
    *pinned = status == cudaSuccess ? (Allocation){data, size} : (Allocation){0};
    return workspace_check(workspace, status, "pinning memory");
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

bool borrow_arena(GpuWorkspace *workspace, size_t bytes, bool cannot_shrink)
{
    Gpu *gpu = workspace->gpu;
    ASSERT(!workspace->arena);
    workspace->images_used = workspace->tables_used = workspace->tables_sent =
        workspace->tables_reserved = 0;
    workspace->images_reserved = bytes;
    gpu->waiting++;
    cudaError_t status = memory_borrow(&gpu->memory, bytes, cannot_shrink, &workspace->arena);
    gpu->waiting--;
    return workspace_check(workspace, status, "taking memory");
}

void return_arena(GpuWorkspace *workspace, bool is_drained)
{
    if (!workspace->arena)
        return;
    /* This follows a failure, whose cause is the one to report. */
    if (!is_drained)
        (void)cudaStreamSynchronize(workspace->queue.stream);
    workspace->staging[0].in_flight = workspace->staging[1].in_flight = false;
    memory_return(&workspace->gpu->memory, workspace->arena);
    workspace->arena = NULL;
}

uint8_t *take_device_bytes(GpuWorkspace *workspace, size_t bytes)
{
    ASSERT(workspace->arena && bytes <= workspace->images_reserved - workspace->images_used);
    uint8_t *data = workspace->arena->images.data + workspace->images_used;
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
    Arena *arena = workspace->arena;
    if (workspace->tables_used + bytes >
        size_min(workspace->host_tables.size, arena->tables.size)) {
        if (workspace->tables_used > 0 && !workspace_drain(workspace))
            return false;
        /* With more room, a group waits less often. */
        size_t wanted = size_min(workspace->tables_used + bytes,
                                 size_min(arena->tables.size, AMPLE_TABLE_BYTES));
        size_t size = size_round_up(size_max(bytes, wanted), ARENA_TABLE_BYTES);
        workspace->tables_used = workspace->tables_sent = 0;
        if (!reserve_pinned(workspace, &workspace->host_tables, size) ||
            (size > arena->tables.size &&
             !workspace_check(workspace, memory_grow_tables(&workspace->gpu->memory, arena, size),
                              "taking memory")))
            return false;
    }
    workspace->tables_reserved = workspace->tables_used + bytes;
    return true;
}

void *take_table(GpuWorkspace *workspace, size_t size)
{
    ASSERT(table_bytes(size) <= workspace->tables_reserved - workspace->tables_used);
    void *table = workspace->host_tables.data + workspace->tables_used;
    workspace->tables_used += table_bytes(size);
    return table;
}

void *table_on_device(const GpuWorkspace *workspace, const void *table)
{
    return workspace->arena->tables.data + ((const uint8_t *)table - workspace->host_tables.data);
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
        workspace->arena->tables.data + from, workspace->host_tables.data + from,
        workspace->tables_used - from, cudaMemcpyHostToDevice, workspace->queue.stream);
    return workspace_check(workspace, status, "uploading weights");
}

bool collect_launch_times(GpuWorkspace *workspace, double *ms)
{
    Queue *queue = &workspace->queue;
    cudaError_t status = cudaSuccess;
    for (int i = 0; status == cudaSuccess && i < queue->timed_launches; i++) {
        float elapsed = 0;
        status = await_event(workspace, queue->events[2 * i + 1]);
        if (status == cudaSuccess)
            status = cudaEventElapsedTime(&elapsed, queue->events[2 * i], queue->events[2 * i + 1]);
        *ms += elapsed;
    }
    queue->timed_launches = 0;
    return workspace_check(workspace, status, "filtering");
}
