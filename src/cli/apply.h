/* What the options do to a draft: the `apply` functions of the table. */
#pragma once

#include "cli/options.h"

typedef bool Apply(Draft *draft, const Argument *argument, Error *error);

/* Steps, and what belongs to a kernel. */
Apply add_resize, add_crop, add_gaussian, add_box, add_sharpen, add_kernel, add_kernel_file;
Apply add_turn, set_divisor, set_bias, set_absolute;

/* These set the option's `field`: a bool, an enum, a string that is not empty. */
Apply set_flag, set_value, set_name;

Apply set_gravity, set_background, set_format, set_quality, set_subsampling, set_compression;
Apply set_max_pixels, set_destination, set_shard, set_jobs, set_device, set_simd;

/* The choices of --gravity and --subsampling have a value for each axis. */
#define PAIR(x, y) ((x)*4 + (y))
#define PAIR_X(pair) ((pair) / 4)
#define PAIR_Y(pair) ((pair) % 4)
