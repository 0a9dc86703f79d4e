/* The CPU backend. */
#pragma once

#include "core/backend.h"

/* From the plain C reference to the widest instructions. */
typedef enum Simd {
    SIMD_NONE,
    SIMD_PORTABLE,
    SIMD_VECTOR, /* AVX2, or NEON with dot products */
    SIMD_WIDE,   /* AVX-512 */
} Simd;

/* The best that this processor and this build have; all before it work too. */
Simd cpu_best_simd(void);

Backend *cpu_open(Simd simd, Error *error);

/* Runs one plan on the caller's thread, for small jobs that have no device at hand. */
bool cpu_run_plan(const Plan *plan, RowSource *source, RowSink *sink, Error *error);
