/* Works out an image's orientation, density and colour, wherever its file states them. */
#pragma once

#include "codec/metadata/icc.h"
#include "codec/metadata/metadata.h"

/*
 * Once a decoder has filled in what it found. Drops a profile that is not for `space`. With
 * `trusts_only_exif`, an orientation in XMP or text is ignored. `warning` is set only at need.
 */
bool metadata_resolve(Metadata *metadata, IccSpace space, bool trusts_only_exif, Error *warning,
                      Error *error);

enum { CAPTURE_TIME_SIZE = 48 };
/* When a camera took the picture, as EXIF has it and with any fraction of a second; else false. */
bool metadata_capture_time(const Metadata *metadata, char text[CAPTURE_TIME_SIZE]);
