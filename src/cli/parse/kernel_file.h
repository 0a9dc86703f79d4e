/*
 * Kernels as spreadsheets, NumPy and MATLAB save them. `kernel` has no rows yet; the caller frees
 * its weights, after a failure too.
 */
#pragma once

#include "plan/recipe.h"

bool read_kernel_file(const char *path, Kernel *kernel, Error *error);
bool parse_kernel_file(const char *bytes, size_t size, Kernel *kernel, Error *error);
