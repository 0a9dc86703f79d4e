/* What a run takes from the machine. Tests put their own in its place. */
#pragma once

#include "batch/batch.h"

typedef Backend *GpuOpener(const GpuSettings *settings, Error *error);

typedef struct Platform {
    Backend *(*open_cpu)(Simd simd, Error *error);
    GpuOpener *open_gpu;
    bool may_have_gpu; /* otherwise `auto` does not try */
    size_t (*memory)(void);
} Platform;

Outcome batch_run_on(const Platform *platform, const BatchSettings *settings, Observer *observer,
                     Error *error);
