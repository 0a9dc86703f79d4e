/* Kernel text and kernel files: what is accepted is within the limits, and a refusal says why. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/parse/kernel.h"
#include "cli/parse/kernel_file.h"
#include "fuzz.h"

static bool is_sound(const Kernel *kernel)
{
    bool sound = kernel->width >= 1 && kernel->width <= MAX_KERNEL_SIDE && kernel->height >= 1 &&
                 kernel->height <= MAX_KERNEL_SIDE;
    for (int i = 0; sound && i < kernel->width * kernel->height; i++)
        sound = isfinite(kernel->weights[i]);
    return sound;
}

static void judge(bool accepted, Kernel *kernel, Error *error)
{
    if (accepted ? !is_sound(kernel) : error->text[0] == '\0')
        abort();
    free(kernel->weights);
    *kernel = (Kernel){0};
    error->text[0] = '\0';
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Kernel kernel = {0};
    Error error = {.text = ""};
    judge(parse_kernel_file((const char *)data, size, &kernel, &error), &kernel, &error);

    char *text = strndup((const char *)data, size);
    if (text)
        judge(parse_kernel(text, &kernel, &error), &kernel, &error);
    free(text);
    return 0;
}
