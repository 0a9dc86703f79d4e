/* The `apply` functions of the options that add a step to the recipe, or adjust one. */
#pragma once

#include "cli/apply.h"

Apply take_resize, take_crop, take_turn;
Apply take_gaussian, take_box, take_sharpen;
Apply take_kernel, take_kernel_file, take_divisor, take_bias, take_absolute;
