/* As much of CUDA's runtime as the backend uses, for a device that is the host. Nothing queues. */
#pragma once

#include <stdlib.h>
#include <string.h>

#define CUDART_VERSION 12000

typedef enum cudaError {
    cudaSuccess,
    cudaErrorInsufficientDriver,
    cudaErrorInvalidConfiguration,
    cudaErrorInvalidDeviceFunction,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorNoDevice,
    cudaErrorNoKernelImageForDevice,
    cudaErrorNotReady,
} cudaError_t;
typedef struct EmulatedStream *cudaStream_t;
typedef struct EmulatedEvent *cudaEvent_t;

struct cudaDeviceProp {
    char name[256];
    int major, minor, multiProcessorCount;
    size_t totalGlobalMem, sharedMemPerBlockOptin;
};

enum { EMULATED_SHARED_LIMIT = 48 * 1024 };

/* It always counts as free, and limits each allocation by itself. */
static inline size_t emulated_memory(void)
{
    const char *mebibytes = getenv("GPUFILTER_TEST_EMULATED_MIB");
    return (size_t)(mebibytes ? strtoul(mebibytes, NULL, 10) : 16384) << 20;
}

/* Memory starts as rubbish, so that a kernel that counts on zeros shows. */
static inline cudaError_t cudaMalloc(void **data, size_t size)
{
    if (size > emulated_memory() || posix_memalign(data, 256, size) != 0)
        return cudaErrorMemoryAllocation;
    memset(*data, 0xa5, size);
    return cudaSuccess;
}

static inline cudaError_t cudaFree(void *data)
{
    free(data);
    return cudaSuccess;
}

static inline cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int index)
{
    const struct cudaDeviceProp own = {"emulator",           7, 5, 1, emulated_memory(),
                                       EMULATED_SHARED_LIMIT};
    *properties = own;
    return cudaSuccess;
}

static inline cudaError_t emulated_success(const void *unused)
{
    return cudaSuccess;
}

#define cudaMallocHost cudaMalloc
#define cudaFreeHost cudaFree
#define cudaMemcpyAsync(to, from, size, kind, stream) emulated_success(memcpy(to, from, size))
#define cudaMemsetAsync(to, value, size, stream) emulated_success(memset(to, value, size))
#define cudaMemGetInfo(spare, total) (*(spare) = *(total) = emulated_memory(), cudaSuccess)
#define cudaGetDeviceCount(count) (*(count) = 1, cudaSuccess)
#define cudaDriverGetVersion(version) (*(version) = CUDART_VERSION, cudaSuccess)
#define cudaGetErrorString(status) "an emulated error"
#define cudaInitDevice(index, flags, validity) cudaSuccess
#define cudaSetDevice(index) cudaSuccess
#define cudaStreamCreateWithFlags(stream, flags) emulated_success(stream)
#define cudaStreamDestroy emulated_success
#define cudaStreamSynchronize emulated_success
#define cudaEventCreateWithFlags(event, flags) emulated_success(event)
#define cudaEventDestroy emulated_success
#define cudaEventRecord(event, stream) emulated_success(event)
#define cudaEventQuery emulated_success
#define cudaEventSynchronize emulated_success
#define cudaEventElapsedTime(ms, from, to) (*(ms) = 0, cudaSuccess)
#define cudaFuncSetAttribute(kernel, attribute, value) emulated_success(kernel)
