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

#define WITH_CONSTANT_TYPE(type, function, ...)                                                    \
    ((type) == SAMPLE_U8    ? function(SAMPLE_U8, __VA_ARGS__)                                     \
     : (type) == SAMPLE_U16 ? function(SAMPLE_U16, __VA_ARGS__)                                    \
                            : function(SAMPLE_F32, __VA_ARGS__))

/* Given a count, or a sanitizer's checks, Clang takes many minutes over a sorting network. */
#ifndef __clang__
#define UNROLLED _Pragma("GCC unroll 8")
#define UNROLLED_FAR _Pragma("GCC unroll 32")
#elif __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define UNROLLED
#define UNROLLED_FAR
#else
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLLED _Pragma("unroll")
#define UNROLLED_FAR UNROLLED
#endif

typedef void EnterKernels(Kernels *kernels);

#define IN_X86_SETS(name) name##_avx2, name##_avx512
#define IN_ALL_SETS(name) name##_portable, name##_neon, IN_X86_SETS(name)

EnterKernels IN_ALL_SETS(enter_samples), IN_ALL_SETS(enter_channels), IN_ALL_SETS(enter_resample);
EnterKernels IN_ALL_SETS(enter_sums), IN_ALL_SETS(enter_order), IN_ALL_SETS(enter_median);
EnterKernels IN_ALL_SETS(enter_bilateral), IN_ALL_SETS(enter_rotate), IN_ALL_SETS(enter_tone);
EnterKernels IN_ALL_SETS(enter_box), IN_ALL_SETS(enter_fourier), IN_ALL_SETS(enter_order_3x3);
EnterKernels IN_X86_SETS(enter_pixels), IN_X86_SETS(enter_floats), enter_pixels_neon;
