/* The options that say what is written: `apply` functions of the table. */
#pragma once

#include "cli/parse/apply.h"

Apply take_formats, take_qualities, take_compression, take_depth, take_colours;
Apply take_max_bytes, take_min_size;

/* Among the choices of --depth, beside the SampleTypes. */
enum { DEPTH_BILEVEL = -1 };
