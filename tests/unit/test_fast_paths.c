/*
 * Each kernel in turn is replaced by one that does nothing, and the harness must fail. That proves
 * both that the kernel really runs and that the harness would see a fault in it.
 */
#include <string.h>

#include "check/check.h"
#include "cpu/pipeline.h"
#include "unit.h"

/* Each kernel, a family that needs it, and its parameters. */
#define EACH_KERNEL(X)                                                                             \
    X(across_u8, "resize 8-bit", const AcrossTile *a)                                              \
    X(across_f32, "resize float", const AcrossTile *a)                                             \
    X(down_u8, "resize 8-bit", Lines a, const Quad *b, size_t c, uint8_t *d, size_t e)             \
    X(sum_i16, "gaussian 8-bit", const IntegerSum *a, Lines b, Interval c, void *d)                \
    X(sum_f32, "blur 16-bit", const FloatSum *a, Lines b, Interval c, float *d)                    \
    X(lerp_across, "resize opencv", const uint8_t *a, int b, const LerpTap *c, int32_t *d,         \
      size_t e)                                                                                    \
    X(lerp_down, "resize opencv", const int32_t *a, const int32_t *b, const LerpTap *c,            \
      uint8_t *d, size_t e)                                                                        \
    X(widen, "kernel 8-bit", const uint8_t *a, int16_t *b, size_t c)                               \
    X(load, "resize 16-bit", const void *a, SampleType b, float *c, size_t d)                      \
    X(store, "kernel float", const float *a, SampleType b, void *c, size_t d)                      \
    X(weigh_colour, "resize alpha", float *a, int b, size_t c)                                     \
    X(unweigh_colour, "blur alpha", float *a, int b, size_t c)                                     \
    X(copy_alpha, "kernel, alpha kept", float *a, const float *b, int c, size_t d)                 \
    X(sharpen, "sharpen", float *a, const float *b, float c, size_t d)                             \
    X(magnitude, "kernel magnitude", float *a, const float *b, size_t c)                           \
    X(finish_dense, "kernel float", const float *a, const DensePass *b, float *c, size_t d)        \
    X(convert_depth, "depth", float *a, const DepthPass *b, int c, size_t d)                       \
    X(convert_channels, "channels", const void *a, const Pass *b, void *c)                         \
    X(convert_channels_u8, "channels", const uint8_t *a, const Pass *b, uint8_t *c)                \
    X(sum_precise, "kernel precise", const Pass *a, const double *b, Lines c, Interval d,          \
      double *e)                                                                                   \
    X(to_spectrum, "kernel large", const FourierTile *a, Complexes *b, Complexes *c)               \
    X(correlate_rows, "kernel large", const FourierTile *a, const Complexes *b,                    \
      const Complexes *c, Complexes *d)                                                            \
    X(finish_columns, "kernel large", const FourierTile *a, const Complexes *b, size_t c,          \
      Complexes *d)                                                                                \
    X(floats_to_keys, "median NaN", void *a, size_t b)                                             \
    X(keys_to_floats, "morphology NaN", void *a, size_t b)                                         \
    X(extreme, "morphology", const Pass *a, Lines b, size_t c, Interval d, uint8_t *e)             \
    X(median_by_network, "median 8-bit, small", const MedianRows *a)                               \
    X(median_by_histogram, "median 8-bit, large", const MedianRows *a)                             \
    X(median_by_ranks, "median", const MedianRows *a)                                              \
    X(to_planes, "bilateral", const float *a, int b, size_t c, float *d)                           \
    X(bilateral, "bilateral", const Pass *a, Lines b, size_t c, size_t d, float *e)                \
    X(rotate_u8, "rotate 8-bit", const Pass *a, SlantedRun b, uint8_t *c)                          \
    X(rotate_f32, "rotate", const Pass *a, SlantedRun b, float *c)                                 \
    X(tone, "tone", const Pass *a, const void *b, void *c)                                         \
    X(overlay, "overlay", const Pass *a, const void *b, const void *c, void *d)                    \
    X(key_range, "normalize", const Pass *a, const void *b, uint32_t *c)                           \
    X(reverse, "flip", const uint8_t *a, size_t b, uint8_t *c, size_t d)                           \
    X(transpose, "turn", Lines a, size_t b, size_t c, uint8_t *const *d, size_t e)

#define DEFINE_IDLE(kernel, family, ...)                                                           \
    static void idle_##kernel(__VA_ARGS__)                                                         \
    {                                                                                              \
    }
EACH_KERNEL(DEFINE_IDLE)

static void note_difference(void *context, const CheckResult *result)
{
    *(bool *)context = result->failure && strstr(result->failure, "samples differ");
}

static bool is_noticed(const Tuning *tuning, const char *family)
{
    Error error;
    Backend *backend = cpu_open_tuned(tuning, &error);
    if (!backend)
        return false;
    bool differs = false;
    CheckSettings settings = {.rounds = 100, .family = family};
    bool passed = check_backend(backend, &settings, note_difference, &differs);
    backend->close(backend);
    return differs && !passed;
}

#define EXPECT_OWN(kernel, ...) EXPECT(own.kernels.kernel &&own.kernels.kernel != lower.kernel);

#define EXPECT_NOTICED(kernel, family, ...)                                                        \
    broken = own;                                                                                  \
    broken.kernels.kernel = idle_##kernel;                                                         \
    unit_expect(!own.kernels.kernel || is_noticed(&broken, family), #kernel " to matter",          \
                __FILE__, __LINE__);

static void check_level(Simd simd)
{
    if (simd > cpu_best_simd())
        SKIP("this processor lacks the instructions");
    Tuning own = cpu_tuning(simd);
    if (simd > SIMD_PORTABLE) {
        Kernels lower = kernels_for(simd - 1);
        EACH_KERNEL(EXPECT_OWN)
    }
    Tuning broken;
    EACH_KERNEL(EXPECT_NOTICED)

    Error error;
    Backend *backend = cpu_open(simd, &error);
    REQUIRE(backend);
    EXPECT(strcmp(backend->description, own.kernels.name) == 0);
    backend->close(backend);
}

static void portable_kernels_run(void)
{
    check_level(SIMD_PORTABLE);
}

static void vector_kernels_run(void)
{
    check_level(SIMD_VECTOR);
}

static void wide_kernels_run(void)
{
    check_level(SIMD_WIDE);
}

int main(void)
{
    RUN(portable_kernels_run);
    RUN(vector_kernels_run);
    RUN(wide_kernels_run);
    return unit_end();
}
