/* The `apply` functions of the options that add a step to the recipe, or adjust one. */
#pragma once

#include "cli/parse/apply.h"

Apply take_resize, take_crop, take_turn, take_rotation, take_margin, take_trim;
Apply take_gaussian, take_box, take_sharpen;
Apply take_kernel, take_kernel_file, take_divisor, take_bias, take_absolute;
Apply take_median, take_morphology, take_bilateral;
Apply take_levels, take_normalize, take_threshold, take_invert;
Apply take_overlay, take_overlay_place, take_overlay_width, take_opacity;
