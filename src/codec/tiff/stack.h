/* The description by which ImageJ, OME or tifffile knows the pages of a TIFF for a stack. */
#pragma once

#include "codec/decoder.h"
#include "codec/encoder.h"
#include "codec/tiff/library.h"

/* Once the reader knows its shape and its losses. */
bool tiff_read_stack(Reader *reader, const TiffFile *file, Error *error);
/* Sets the description if it is still true, and gives the writer the density that goes with it. */
bool tiff_write_stack(Writer *writer, const TiffFile *file, Error *error);
