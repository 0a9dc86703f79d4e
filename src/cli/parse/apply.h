/* What the options do to a draft: the `apply` functions of the table. */
#pragma once

#include "cli/options.h"

typedef bool Apply(Draft *draft, const Argument *argument, Error *error);

/* These set the option's `field`: a bool, an enum, a string that is not empty. */
Apply take_flag, take_value, take_name;

Apply take_gravity, take_background, take_subsampling;
Apply take_max_pixels, take_destination, take_shard, take_jobs, take_device, take_simd;
Apply take_resident;

/* The choices of --gravity and --subsampling have a value for each axis. */
#define PAIR(x, y) ((x)*4 + (y))
#define PAIR_X(pair) ((pair) / 4)
#define PAIR_Y(pair) ((pair) % 4)
