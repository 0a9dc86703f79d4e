/* The rates of plain copies, for --self-test. */
#include "cuda/workspace.h"

/* The copy on the device must be larger than its caches. */
#define DEVICE_BYTES (256 * MIB)
#define BUS_BYTES (32 * MIB)
#define REPEATS 5

static bool best_rate(GpuWorkspace *workspace, void *to, const void *from, size_t bytes,
                      double *rate)
{
    Queue *queue = &workspace->queue;
    *rate = 0;
    for (int i = 0; i < REPEATS; i++) {
        cudaError_t status = cudaEventRecord(queue->events[0], queue->stream);
        if (status == cudaSuccess)
            status = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue->stream);
        if (status == cudaSuccess)
            status = cudaEventRecord(queue->events[1], queue->stream);
        queue->timed_launches = 1;
        double ms = 0;
        if (!workspace_check(workspace, status, "copying") || !collect_launch_times(workspace, &ms))
            return false;
        if (ms > 0 && (double)bytes / ms / 1e6 > *rate)
            *rate = (double)bytes / ms / 1e6;
    }
    return true;
}

bool gpu_measure_bandwidth(Backend *backend, GpuBandwidth *bandwidth, Error *error)
{
    GpuWorkspace *workspace = workspace_open((Gpu *)backend, error);
    if (!workspace)
        return false;
    Allocation *host = &workspace->staging[0].memory;
    size_t bytes = size_max(size_min(DEVICE_BYTES, workspace->gpu->memory.budget / 2), BUS_BYTES);
    bool measured =
        reserve_pinned(workspace, host, BUS_BYTES) && borrow_arena(workspace, 2 * bytes, true);
    uint8_t *device = measured ? take_device_bytes(workspace, 2 * bytes) : NULL;
    measured = measured &&
               best_rate(workspace, device, host->data, BUS_BYTES, &bandwidth->upload) &&
               best_rate(workspace, host->data, device, BUS_BYTES, &bandwidth->download) &&
               best_rate(workspace, device + bytes, device, bytes, &bandwidth->device);
    return_arena(workspace, measured);
    if (measured)
        bandwidth->device *= 2;
    else
        *error = workspace->error;
    workspace_close(workspace);
    return measured;
}
