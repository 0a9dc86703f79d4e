/* Has the compiler make a second copy of a hot function, for x86 processors since 2013. */
#pragma once

#if defined(__x86_64__) && __GNUC__ >= 12 && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WITH_AVX2_CLONE __attribute__((target_clones("arch=x86-64-v3", "default")))
/* And a third, for those with AVX-512. */
#define WITH_WIDE_CLONES                                                                           \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define WITH_AVX2_CLONE
#define WITH_WIDE_CLONES
#endif
