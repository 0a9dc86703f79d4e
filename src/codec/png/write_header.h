/* Has libpng write all of a PNG that comes before its image data. */
#pragma once

#include "codec/metadata/metadata.h"
#include "core/image.h"

/* May pad the metadata's buffers. */
bool png_append_header(Buffer *out, const Shape *shape, Metadata *metadata, Error *error);
