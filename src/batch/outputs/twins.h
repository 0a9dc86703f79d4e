/* Sizes that give one name and the same pixels, as those of a small image with --no-upscale do. */
#pragma once

#include "batch/outputs/output.h"

/* Once they have names: skips each output that repeats an earlier one. */
void skip_twins(Output *outputs, size_t count);
