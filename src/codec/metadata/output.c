#include "codec/metadata/output.h"

#include "codec/metadata/exif.h"
#include "codec/metadata/icc.h"

/* The value follows the name as an attribute's or as an element's, and is one digit. */
static void reset_xmp_orientation(Buffer *xmp)
{
    static const char name[] = "tiff:Orientation";
    uint8_t *end = xmp->bytes + xmp->size;
    for (uint8_t *at = xmp->bytes; (at = memmem(at, (size_t)(end - at), name, sizeof name - 1));) {
        bool ends_element = at > xmp->bytes && at[-1] == '/';
        at += sizeof name - 1;
        while (at < end && *at != '\0' && strchr("=\"'> \t\r\n", *at))
            at++;
        if (!ends_element && at < end && *at >= '2' && *at <= '8')
            *at = '1';
    }
}

static bool copy(Buffer *to, const Buffer *from, Error *error)
{
    return bytes_append(to, from->bytes, from->size, error);
}

static bool keep_colour(Metadata *metadata, const WriteRequest *request, Error *error)
{
    const Metadata *source = request->metadata;
    if (!icc_suits(&source->profile, request->format->max_profile, request->shape.channels))
        return true;
    memcpy(metadata->colour, source->colour, sizeof metadata->colour);
    return copy(&metadata->profile, &source->profile, error);
}

static bool keep_descriptions(Metadata *metadata, const WriteRequest *request, Error *error)
{
    const Metadata *source = request->metadata;
    if (!copy(&metadata->exif, &source->exif, error) || !copy(&metadata->xmp, &source->xmp, error))
        return false;
    bool upright = !request->settings->keeps_orientation;
    exif_update(&metadata->exif, &request->shape, upright);
    if (upright && metadata->xmp.size > 0)
        reset_xmp_orientation(&metadata->xmp);
    Density density = source->density;
    bool transposed = upright && source->orientation >= 5;
    metadata->density = transposed ? (Density){density.y, density.x, density.unit} : density;
    return true;
}

bool metadata_for_output(Metadata *metadata, const WriteRequest *request, Error *error)
{
    *metadata = (Metadata){.orientation = 1};
    if (!request->metadata)
        return true;
    MetadataRule rule = request->settings->metadata;
    if (rule != METADATA_NONE && !keep_colour(metadata, request, error))
        return false;
    if (rule == METADATA_ALL && !keep_descriptions(metadata, request, error))
        return false;
    if (request->settings->keeps_orientation)
        metadata->orientation = request->metadata->orientation;
    if (metadata->orientation != 1 && metadata->exif.size == 0)
        return exif_make(&metadata->exif, metadata->orientation, error);
    return true;
}
