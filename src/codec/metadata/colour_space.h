/* Colour that a file states otherwise than by a profile. */
#pragma once

#include "codec/format.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/metadata.h"

/*
 * Sets `implied_profile`, unless the embedded profile has precedence or the colour is sRGB anyway.
 * The order is PNG's: code points, profile, sRGB, gamma and chromaticities; then EXIF.
 */
bool colour_imply_profile(Metadata *metadata, const Exif *exif, bool is_grey, Error *error);

/* The profile that describes the pixels, which may be empty. */
static inline const Buffer *colour_profile(const Metadata *metadata)
{
    return metadata->implied_profile.size > 0 ? &metadata->implied_profile : &metadata->profile;
}

/* Whether the format can state the colour with the same tags as the input did. */
bool colour_tags_suffice(const Metadata *metadata, const Format *format);
/* Whether such an output can state the colour at all. No profile is written for PQ or HLG. */
bool colour_fits(const Metadata *metadata, const Format *format, int channels);
