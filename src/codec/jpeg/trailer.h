/* What phones put after a JPEG's end marker. */
#pragma once

#include "codec/jpeg/markers.h"

/* The Losses of a result that lacks it. A preview, or bytes of no known kind, are none. */
unsigned jpeg_trailer_losses(Cursor *cursor, size_t file_size, const JpegHeader *header,
                             const Metadata *metadata);
