/* Which kernels this processor can run. */
#include <sys/auxv.h>

#include "cpu/kernels/sets.h"

typedef struct KernelSet {
    const char *name;
    EnterKernels *parts[14];
} KernelSet;

#define COMMON_PARTS(set)                                                                          \
    enter_samples_##set, enter_channels_##set, enter_resample_##set, enter_sums_##set,             \
        enter_order_##set, enter_median_##set, enter_bilateral_##set, enter_rotate_##set,          \
        enter_tone_##set, enter_box_##set, enter_fourier_##set, enter_order_3x3_##set

static const KernelSet SETS[] = {
    [SIMD_PORTABLE] = {"portable C", {COMMON_PARTS(portable)}},
#ifdef __x86_64__
    [SIMD_VECTOR] = {"AVX2", {COMMON_PARTS(avx2), enter_pixels_avx2, enter_floats_avx2}},
    [SIMD_WIDE] = {"AVX-512", {COMMON_PARTS(avx512), enter_pixels_avx512, enter_floats_avx512}},
#elif defined(__aarch64__)
    [SIMD_VECTOR] = {"NEON", {COMMON_PARTS(neon), enter_pixels_neon}},
#endif
};

Simd cpu_best_simd(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni") &&
                    __builtin_cpu_supports("avx512vbmi");
        return wide ? SIMD_WIDE : SIMD_VECTOR;
    }
#elif defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
        return SIMD_VECTOR;
#endif
    return SIMD_PORTABLE;
}

Kernels kernels_for(Simd simd)
{
    const KernelSet *set = &SETS[simd];
    Kernels kernels = {.name = set->name};
    for (size_t i = 0; i < COUNT_OF(set->parts) && set->parts[i]; i++)
        set->parts[i](&kernels);
    return kernels;
}
