/* The GPU backend. Nothing touches CUDA until one of these is called, gpu_build() aside. */
#pragma once

#include "core/backend.h"

enum { GPU_FIRST_CAPABLE = -1 };

typedef struct GpuSettings {
    int index; /* or GPU_FIRST_CAPABLE */
    /* Decode and encode on the device. */
    bool has_codecs;
    /* Use the kernels for sm_75 even where tensor cores would do the work. */
    bool plain_kernels;
    /* If not 0, the most device memory for images, in all. A larger image is filtered in bands. */
    size_t memory_limit;
    /* For tests: launch long kernels one block at a time. */
    bool smallest_launches;
} GpuSettings;

typedef struct GpuInfo {
    char name[256];
    int major, minor;
    size_t memory_bytes;
    int multiprocessors;
} GpuInfo;

/* In GB/s; a copy on the device counts the bytes read and those written. */
typedef struct GpuBandwidth {
    double upload, download, device;
} GpuBandwidth;

/* What was built in, as "CUDA 13.0 (sm_75 sm_90 and PTX)"; NULL in a build without CUDA. */
const char *gpu_build(void);

/* With none, `reason` says why in plain words. */
int gpu_count(Error *reason);
bool gpu_describe(int index, GpuInfo *info, Error *error);

Backend *gpu_open(const GpuSettings *settings, Error *error);
bool gpu_measure_bandwidth(Backend *backend, GpuBandwidth *bandwidth, Error *error);
