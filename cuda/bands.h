/* Images that do not fit the device: each pass runs band by band, between images on the host. */
#pragma once

#include "cuda/workspace.h"

/* The host memory that run_in_bands() takes. */
size_t bands_host_bytes(const Task *task);
bool run_in_bands(GpuWorkspace *workspace, Task *task);
