/* What reading and writing JPEG XL share. */
#pragma once

#include <jxl/color_encoding.h>
#include <jxl/parallel_runner.h>
#include <jxl/types.h>

#include "codec/metadata/metadata.h"
#include "core/image.h"

/* A JxlParallelRunner, whose first argument is a Pool or NULL. */
JxlParallelRetCode jxl_run_on_pool(void *pool, void *state, JxlParallelRunInit init,
                                   JxlParallelRunFunction function, uint32_t first, uint32_t end);

JxlPixelFormat jxl_pixel_format(const Shape *shape);

/* sRGB, unless `points` is set. False if JPEG XL has no name for them. */
bool jxl_from_code_points(const ColourTag *points, int channels, JxlColorEncoding *encoding);
/* False if no code points say it. */
bool jxl_to_code_points(const JxlColorEncoding *encoding, int *primaries, int *transfer);
