#include "cuda/kernels/launch.cuh"

namespace
{

constexpr unsigned PAUSE_NS = 20000;

__global__ void pause_kernel()
{
    __nanosleep(PAUSE_NS);
}

} // namespace

cudaError_t launch_pause(const Queue *queue)
{
    return cudaLaunchKernel((const void *)pause_kernel, dim3(1), dim3(1), nullptr, 0,
                            queue->stream);
}

cudaError_t kernel_architecture(int *architecture)
{
    cudaFuncAttributes attributes = {};
    cudaError_t status = cudaFuncGetAttributes(&attributes, pause_kernel);
    *architecture = attributes.ptxVersion;
    return status;
}
