#include "codec/metadata/resolve.h"

#include <stdio.h>
#include <stdlib.h>

#include "codec/metadata/colour_space.h"
#include "codec/metadata/iptc.h"
#include "codec/metadata/xmp.h"

static int as_orientation(double value)
{
    return value >= 1 && value <= 8 ? (int)value : 0;
}

/* ImageMagick copies EXIF's tags into PNG's texts. */
static int orientation_in_text(const Metadata *metadata)
{
    MetadataText text;
    for (size_t at = 0; metadata_next_text(metadata, &at, &text);)
        if (strcmp(text.keyword, "exif:Orientation") == 0)
            return as_orientation(strtod((const char *)text.value.bytes, NULL));
    return 0;
}

static int orientation_in_xmp(const Metadata *metadata, Error *warning)
{
    /* Most packets can do without the parser, which takes time to load. */
    if (!range_contains(range_of(&metadata->xmp), ":Orientation"))
        return 0;
    Error cause;
    if (!xmp_is_available(&cause)) {
        error_set(warning, "the orientation in its XMP was not read: %s", cause.text);
        return 0;
    }
    Xmp xmp;
    double value =
        xmp_parse(&xmp, range_of(&metadata->xmp)) ? xmp_number(&xmp, "tiff:Orientation") : 0;
    xmp_free(&xmp);
    return as_orientation(value);
}

static void resolve_density(Metadata *metadata, const Exif *exif)
{
    double unit =
        exif_find(exif, EXIF_RESOLUTION_UNIT) ? exif_number(exif, EXIF_RESOLUTION_UNIT, 0) : 2;
    Density stated = density_of_tiff(exif_number(exif, EXIF_X_RESOLUTION, 0),
                                     exif_number(exif, EXIF_Y_RESOLUTION, 0), unit);
    bool has_size = density_is_known(metadata->density) && metadata->density.unit != DENSITY_RATIO;
    if (!has_size && density_is_known(stated))
        metadata->density = stated;
}

/* TIFF keeps these among its tags, and some programs copy them from there into EXIF. */
static bool take_guests(Metadata *metadata, const Exif *exif, Error *error)
{
    return (metadata->xmp.size > 0 ||
            range_append(&metadata->xmp, exif_value(exif, exif_find(exif, EXIF_XMP)), error)) &&
           iptc_take(metadata, exif_value(exif, exif_find(exif, EXIF_IPTC)), error) &&
           iptc_take(metadata, exif_value(exif, exif_find(exif, EXIF_PHOTOSHOP)), error);
}

bool metadata_resolve(Metadata *metadata, IccSpace space, bool trusts_only_exif, Error *warning,
                      Error *error)
{
    if (icc_space(&metadata->profile) != space)
        buffer_free(&metadata->profile);
    Exif exif = {0};
    bool ok = exif_read_block(&exif, range_of(&metadata->exif), error);
    resolve_density(metadata, &exif);
    ok = ok && take_guests(metadata, &exif, error) &&
         (space == ICC_CMYK || colour_imply_profile(metadata, &exif, space == ICC_GREY, error));
    int *orientation = &metadata->orientation;
    if (!*orientation)
        *orientation = as_orientation(exif_number(&exif, EXIF_ORIENTATION, 0));
    if (!*orientation && !trusts_only_exif)
        *orientation = metadata->fallback_orientation ? metadata->fallback_orientation
                                                      : orientation_in_text(metadata);
    if (!*orientation && !trusts_only_exif)
        *orientation = orientation_in_xmp(metadata, warning);
    if (!*orientation)
        *orientation = 1;
    exif_free(&exif);
    return ok;
}

bool metadata_capture_time(const Metadata *metadata, char text[CAPTURE_TIME_SIZE])
{
    Exif exif = {0};
    Error unused;
    exif_read_block(&exif, range_of(&metadata->exif), &unused);
    ByteRange time = range_until_nul(exif_value(&exif, exif_find(&exif, EXIF_CAPTURE_TIME)));
    ByteRange fraction = exif_value(&exif, exif_find(&exif, EXIF_CAPTURE_FRACTION));
    /* A camera whose clock is not set writes blanks or zeros. */
    bool is_known = time.size > 0 && time.bytes[0] > '0' && time.bytes[0] <= '9';
    text[0] = '\0';
    if (is_known)
        snprintf(text, CAPTURE_TIME_SIZE, "%.*s.%.*s", (int)time.size, (const char *)time.bytes,
                 (int)fraction.size, fraction.size ? (const char *)fraction.bytes : "");
    exif_free(&exif);
    return is_known;
}
