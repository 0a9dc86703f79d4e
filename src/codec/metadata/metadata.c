#include "codec/metadata/metadata.h"

#include "codec/metadata/exif.h"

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

void metadata_forget_colour(Metadata *metadata)
{
    buffer_free(&metadata->profile);
    memset(metadata->colour, 0, sizeof metadata->colour);
}

void metadata_free(Metadata *metadata)
{
    buffer_free(&metadata->profile);
    buffer_free(&metadata->exif);
    buffer_free(&metadata->xmp);
}
