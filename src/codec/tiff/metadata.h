/*
 * Metadata in a TIFF. libtiff keeps only the tags that it knows, and none of EXIF's as they were,
 * so descriptive tags are read beside it, and added to the directory that it has written.
 */
#pragma once

#include "codec/decoder.h"
#include "codec/tiff/library.h"

bool tiff_read_metadata(Reader *reader, const TiffFile *file, Error *error);
/* Before the first row is written. */
bool tiff_start_metadata(TiffFile *file, const Metadata *metadata, Error *error);
/* Once libtiff has flushed the file. */
bool tiff_finish_metadata(TiffFile *file, Metadata *metadata, Error *error);
