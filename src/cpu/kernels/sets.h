/*
 * A file of kernels is compiled once for each instruction set that it serves, with KERNEL_SET
 * defined as that set's name, and exports only the function that enters its kernels in the table.
 */
#pragma once

#include "cpu/kernels/kernels.h"

#define PASTE_NAME(name, set) name##_##set
#define EXPAND_NAME(name, set) PASTE_NAME(name, set)
#define FOR_THIS_SET(name) EXPAND_NAME(name, KERNEL_SET)

/* For a function that is called with constants, and must be compiled anew for each. */
#define SPECIALISED static inline __attribute__((always_inline))

#define WITH_CONSTANT_CHANNELS(channels, function, ...)                                            \
    ((channels) == 1   ? function(1, __VA_ARGS__)                                                  \
     : (channels) == 2 ? function(2, __VA_ARGS__)                                                  \
     : (channels) == 3 ? function(3, __VA_ARGS__)                                                  \
                       : function(4, __VA_ARGS__))

typedef void EnterKernels(Kernels *kernels);

EnterKernels enter_samples_portable, enter_samples_avx2, enter_samples_avx512;
EnterKernels enter_channels_portable, enter_channels_avx2, enter_channels_avx512;
EnterKernels enter_resample_portable, enter_resample_avx2, enter_resample_avx512;
EnterKernels enter_sums_portable, enter_sums_avx2, enter_sums_avx512;
EnterKernels enter_pixels_avx2, enter_pixels_avx512;
EnterKernels enter_floats_avx2, enter_floats_avx512;
