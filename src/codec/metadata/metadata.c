#include "codec/metadata/metadata.h"

#include "codec/metadata/exif.h"
#include "codec/reader.h"

bool metadata_count(size_t *total, size_t size, Error *error)
{
    if (!size_add(*total, size, total) || *total > MAX_METADATA)
        return FAIL(error, "metadata is over the limit of %zu MiB", MAX_METADATA / MIB);
    return true;
}

bool metadata_set_exif(Metadata *metadata, const uint8_t *bytes, size_t size, Error *error)
{
    if (metadata->exif.size > 0)
        return true;
    size_t skip =
        bytes_start_with(bytes, size, EXIF_PREFIX, sizeof EXIF_PREFIX) ? sizeof EXIF_PREFIX : 0;
    if (!exif_is_valid(bytes + skip, size - skip))
        return true;
    metadata->orientation = exif_orientation(bytes + skip, size - skip);
    return bytes_append(&metadata->exif, bytes + skip, size - skip, error);
}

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

static bool keep_colour(Metadata *metadata, const WriteJob *job, Error *error)
{
    const Reader *origin = job->origin;
    if (origin->drops_profile || reader_profile_is_lost(origin, job->format, job->shape.channels))
        return true;
    memcpy(metadata->colour, origin->metadata.colour, sizeof metadata->colour);
    return copy(&metadata->profile, &origin->metadata.profile, error);
}

static bool keep_descriptions(Metadata *metadata, const WriteJob *job, Error *error)
{
    const Metadata *source = &job->origin->metadata;
    if (!copy(&metadata->exif, &source->exif, error) || !copy(&metadata->xmp, &source->xmp, error))
        return false;
    bool upright = !job->settings->keeps_orientation;
    exif_update(&metadata->exif, &job->shape, upright);
    if (upright && metadata->xmp.size > 0)
        reset_xmp_orientation(&metadata->xmp);
    Density density = source->density;
    bool transposed = upright && source->orientation >= 5;
    metadata->density = transposed ? (Density){density.y, density.x, density.unit} : density;
    return true;
}

bool metadata_for_output(Metadata *metadata, const WriteJob *job, Error *error)
{
    *metadata = (Metadata){.orientation = 1};
    if (!job->origin)
        return true;
    MetadataRule rule = job->settings->metadata;
    if (rule != METADATA_NONE && !keep_colour(metadata, job, error))
        return false;
    if (rule == METADATA_ALL && !keep_descriptions(metadata, job, error))
        return false;
    if (job->settings->keeps_orientation)
        metadata->orientation = job->origin->metadata.orientation;
    if (metadata->orientation != 1 && metadata->exif.size == 0)
        return exif_make(&metadata->exif, metadata->orientation, error);
    return true;
}

void metadata_free(Metadata *metadata)
{
    buffer_free(&metadata->profile);
    buffer_free(&metadata->exif);
    buffer_free(&metadata->xmp);
}
