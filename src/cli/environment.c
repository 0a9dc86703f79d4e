#include "cli/environment.h"

#include <stdlib.h>
#include <string.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool parse_mebibytes(const char *text, size_t *bytes)
{
    enum { MAX_DIGITS = 9 };
    size_t digits = strspn(text, "0123456789");
    return digits <= MAX_DIGITS && text[digits] == '\0' &&
           size_multiply(strtoul(text, NULL, 10), MIB, bytes) && *bytes > 0;
}

bool read_gpu_environment(GpuSettings *settings, Error *error)
{
    const char *kernels = variable("GPUFILTER_GPU_KERNELS");
    if (kernels && strcmp(kernels, "plain") != 0 && strcmp(kernels, "auto") != 0)
        return FAIL(error, "GPUFILTER_GPU_KERNELS: '%s'; expected plain or auto", kernels);
    if (kernels)
        settings->plain_kernels = strcmp(kernels, "plain") == 0;

    const char *memory = variable("GPUFILTER_GPU_MEMORY");
    if (memory && !parse_mebibytes(memory, &settings->memory_limit))
        return FAIL(error, "GPUFILTER_GPU_MEMORY: '%s'; expected a number of MiB from 1", memory);

    const char *jpeg = variable("GPUFILTER_GPU_JPEG");
    settings->has_codecs = !jpeg || strcmp(jpeg, "auto") == 0 || strcmp(jpeg, "on") == 0 ||
                           strcmp(jpeg, "engines") == 0;
    return settings->has_codecs || strcmp(jpeg, "off") == 0 ||
           FAIL(error, "GPUFILTER_GPU_JPEG: '%s'; expected on, off or auto", jpeg);
}
