/*
 * Every backend against the reference. These variables narrow or widen a run:
 *   CHECK_ROUNDS   cases for each family      CHECK_FAMILY   only the family of this name
 *   CHECK_SEED     other cases                CHECK_ONLY     only the tests whose names hold this
 */
#include <stdlib.h>
#include <string.h>

#include "check/check.h"
#include "cpu/pipeline.h"
#include "cuda/gpu.h"
#include "unit.h"

static size_t number_from(const char *variable, size_t otherwise)
{
    const char *text = getenv(variable);
    return text ? (size_t)strtoull(text, NULL, 10) : otherwise;
}

static void note_result(void *context, const CheckResult *result)
{
    *(size_t *)context += result->cases;
    if (result->failure)
        printf("# %s: %s\n", result->family, result->failure);
}

/* Closes the backend. Each test draws other cases, by the seed that it brings. */
static void check(Backend *backend, const Error *error, CheckSettings settings)
{
    if (!backend)
        printf("# %s\n", error->text);
    REQUIRE(backend);
    settings.seed = number_from("CHECK_SEED", settings.seed);
    settings.rounds = number_from("CHECK_ROUNDS", 8);
    settings.family = getenv("CHECK_FAMILY");
    size_t cases = 0;
    EXPECT(check_backend(backend, &settings, note_result, &cases));
    EXPECT(cases > 0);
    printf("# %zu cases on %s\n", cases, backend->description);
    backend->close(backend);
}

/* With threads, bands are tiny and no image is too small, so that rings wrap and bands race. */
static void check_cpu(Simd simd, size_t threads)
{
    if (simd > cpu_best_simd())
        SKIP("this processor lacks the instructions");
    Tuning tuning = cpu_tuning(simd);
    if (threads > 1) {
        tuning.band_bytes = KIB;
        tuning.thread_cost = 1;
    }
    Error error;
    Pool *pool = pool_create(threads);
    check(cpu_open_tuned(&tuning, &error), &error,
          (CheckSettings){.seed = 10 * simd + threads, .pool = pool});
    pool_destroy(pool);
}

static void cpu_portable(void)
{
    check_cpu(SIMD_PORTABLE, 1);
}

static void cpu_portable_threads(void)
{
    check_cpu(SIMD_PORTABLE, 2);
}

static void cpu_vector(void)
{
    check_cpu(SIMD_VECTOR, 1);
}

static void cpu_vector_threads(void)
{
    check_cpu(SIMD_VECTOR, 3);
}

static void cpu_wide(void)
{
    check_cpu(SIMD_WIDE, 1);
}

static void cpu_wide_threads(void)
{
    check_cpu(SIMD_WIDE, 7);
}

static void check_gpu(GpuSettings gpu, uint64_t seed)
{
    static Error error;
    if (gpu_count(&error) == 0)
        SKIP(error.text);
    gpu.index = GPU_FIRST_CAPABLE;
    check(gpu_open(&gpu, &error), &error,
          (CheckSettings){.seed = seed, .may_decline = gpu.memory_limit != 0});
}

static void gpu_default(void)
{
    check_gpu((GpuSettings){0}, 1);
}

static void gpu_plain_kernels(void)
{
    check_gpu((GpuSettings){.plain_kernels = true}, 2);
}

static void gpu_in_bands(void)
{
    check_gpu((GpuSettings){.memory_limit = 128 * KIB}, 3);
}

static void gpu_in_parts(void)
{
    check_gpu((GpuSettings){.smallest_launches = true}, 4);
    check_gpu((GpuSettings){.smallest_launches = true, .plain_kernels = true}, 5);
}

static void run_if_chosen(void (*test)(void), const char *name)
{
    const char *only = getenv("CHECK_ONLY");
    if (!only || strstr(name, only))
        unit_run(test, name);
}

#define RUN_IF_CHOSEN(test) run_if_chosen(test, #test)

int main(void)
{
    RUN_IF_CHOSEN(cpu_portable);
    RUN_IF_CHOSEN(cpu_portable_threads);
    RUN_IF_CHOSEN(cpu_vector);
    RUN_IF_CHOSEN(cpu_vector_threads);
    RUN_IF_CHOSEN(cpu_wide);
    RUN_IF_CHOSEN(cpu_wide_threads);
    RUN_IF_CHOSEN(gpu_default);
    RUN_IF_CHOSEN(gpu_plain_kernels);
    RUN_IF_CHOSEN(gpu_in_bands);
    RUN_IF_CHOSEN(gpu_in_parts);
    return unit_end();
}
