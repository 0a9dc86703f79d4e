#include "cuda/kernels/launch.cuh"

namespace
{

constexpr unsigned PAUSE_NS = 20000;

__global__ void pause_kernel()
{
    __nanosleep(PAUSE_NS);
}

/* A pause keeps the stream busy while the host queues the kernel, so that queueing is not timed. */
cudaError_t start_timing(const Queue *queue, const void *kernel, cudaEvent_t event)
{
    /* Asking about a kernel loads it, which must not be timed either. */
    cudaFuncAttributes attributes;
    cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
    if (status == cudaSuccess)
        status = cudaLaunchKernel((const void *)pause_kernel, dim3(1), dim3(1), nullptr, 0,
                                  queue->stream);
    return status != cudaSuccess ? status : cudaEventRecord(event, queue->stream);
}

} // namespace

cudaError_t launch_parts(Queue *queue, const void *kernel, Grid grid, void **arguments, size_t part,
                         unsigned &first_block)
{
    if (grid.blocks > INT32_MAX || (queue->timed && queue->timed_launches == MAX_TIMED_LAUNCHES))
        return cudaErrorInvalidConfiguration;
    cudaEvent_t *events = queue->timed ? &queue->events[2 * queue->timed_launches++] : nullptr;
    cudaError_t status = allow_shared(queue, kernel, grid.shared_bytes);
    if (status == cudaSuccess && events)
        status = start_timing(queue, kernel, events[0]);
    for (size_t first = 0; status == cudaSuccess && first < grid.blocks; first += part) {
        first_block = (unsigned)first;
        dim3 blocks((unsigned)std::min(part, grid.blocks - first), (unsigned)grid.jobs);
        status = cudaLaunchKernel(kernel, blocks, dim3(grid.threads), arguments, grid.shared_bytes,
                                  queue->stream);
    }
    if (status == cudaSuccess && events)
        status = cudaEventRecord(events[1], queue->stream);
    return status;
}

cudaError_t kernel_architecture(int *architecture)
{
    cudaFuncAttributes attributes = {};
    cudaError_t status = cudaFuncGetAttributes(&attributes, pause_kernel);
    *architecture = attributes.ptxVersion;
    return status;
}
