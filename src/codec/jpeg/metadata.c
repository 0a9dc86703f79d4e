#include "codec/jpeg/metadata.h"

#include <math.h>

#include "codec/jpeg/markers.h"
#include "codec/metadata/exif.h"

typedef struct SegmentKind {
    int marker;
    const char *prefix;
    size_t prefix_size;
} SegmentKind;

#define KIND(application, prefix)                                                                  \
    {                                                                                              \
        MARKER_APP0 + (application), prefix, sizeof(prefix)                                        \
    }
static const SegmentKind jfif = KIND(0, "JFIF");
static const SegmentKind exif = KIND(1, EXIF_PREFIX);
static const SegmentKind xmp = KIND(1, "http://ns.adobe.com/xap/1.0/");
static const SegmentKind icc = KIND(2, "ICC_PROFILE");
static const SegmentKind picture_index = KIND(2, "MPF");

enum { JFIF_SIZE = 9, JFIF_UNIT = 2, JFIF_X = 3, JFIF_Y = 5 };

static bool take_profile_part(JpegMetadata *found, const uint8_t *data, size_t size, Error *error)
{
    if (size <= 2)
        return true;
    size_t number = data[0];
    if (found->parts_seen++ == 0)
        found->part_count = data[1];
    found->profile_is_bad |= number == 0 || number > found->part_count || found->parts[number].size;
    Buffer *profile = &found->metadata->profile;
    found->parts[number].offset = (uint32_t)profile->size;
    found->parts[number].size = (uint32_t)size - 2;
    return bytes_append(profile, data + 2, size - 2, error);
}

/* If the segment is of that kind, moves past its prefix. */
static bool match(const SegmentKind *kind, int marker, const uint8_t **data, size_t *size)
{
    if (marker != kind->marker || !bytes_start_with(*data, *size, kind->prefix, kind->prefix_size))
        return false;
    *data += kind->prefix_size;
    *size -= kind->prefix_size;
    return true;
}

bool jpeg_metadata_take(JpegMetadata *found, int marker, const uint8_t *data, size_t size,
                        Error *error)
{
    Metadata *metadata = found->metadata;
    if (!metadata)
        return true;
    if (!metadata_count(&found->total, 4 + size, error))
        return false;
    if (match(&exif, marker, &data, &size))
        return metadata_set_exif(metadata, data, size, error);
    if (match(&xmp, marker, &data, &size))
        return metadata->xmp.size > 0 || bytes_append(&metadata->xmp, data, size, error);
    if (match(&icc, marker, &data, &size))
        return take_profile_part(found, data, size, error);
    if (match(&picture_index, marker, &data, &size))
        found->lists_more_pictures = exif_lists_more_pictures(data, size);
    else if (match(&jfif, marker, &data, &size) && size >= JFIF_SIZE &&
             data[JFIF_UNIT] <= DENSITY_CM)
        metadata->density = (Density){load_be16(data + JFIF_X), load_be16(data + JFIF_Y),
                                      (DensityUnit)data[JFIF_UNIT]};
    return true;
}

bool jpeg_metadata_finish(JpegMetadata *found, Error *error)
{
    if (found->parts_seen == 0)
        return true;
    Buffer gathered = found->metadata->profile;
    Buffer *profile = &found->metadata->profile;
    *profile = (Buffer){0};
    bool ok = true;
    if (!found->profile_is_bad && found->parts_seen == found->part_count)
        for (size_t i = 1; ok && i <= found->part_count; i++)
            ok = bytes_append(profile, gathered.bytes + found->parts[i].offset,
                              found->parts[i].size, error);
    buffer_free(&gathered);
    return ok;
}

/* The caller appends the `size` bytes that follow the prefix. */
static bool begin_segment(Buffer *out, const SegmentKind *kind, size_t size, Error *error)
{
    uint8_t head[4] = {0xff, (uint8_t)kind->marker};
    store_be16(head + 2, (uint32_t)(2 + kind->prefix_size + size));
    return bytes_append(out, head, sizeof head, error) &&
           bytes_append(out, kind->prefix, kind->prefix_size, error);
}

static bool append_segment(Buffer *out, const SegmentKind *kind, const uint8_t *data, size_t size,
                           Error *error)
{
    if (size == 0 || size > JPEG_MAX_SEGMENT - kind->prefix_size)
        return true;
    return begin_segment(out, kind, size, error) && bytes_append(out, data, size, error);
}

static bool is_whole(double value)
{
    return fabs(value - round(value)) < 0.001;
}

static bool append_jfif(Buffer *out, Density density, Error *error)
{
    /* JFIF holds whole numbers, and inches are the finer unit. */
    if (density.unit == DENSITY_CM && !(is_whole(density.x) && is_whole(density.y)))
        density = (Density){density.x * 2.54, density.y * 2.54, DENSITY_INCH};
    double x = round(density.x);
    double y = round(density.y);
    bool fits = x >= 1 && y >= 1 && x <= UINT16_MAX && y <= UINT16_MAX;
    uint8_t data[JFIF_SIZE] = {1, 1, (uint8_t)(fits ? density.unit : DENSITY_RATIO)};
    store_be16(data + JFIF_X, fits ? (uint32_t)x : 1);
    store_be16(data + JFIF_Y, fits ? (uint32_t)y : 1);
    return append_segment(out, &jfif, data, sizeof data, error);
}

static bool append_profile(Buffer *out, const Buffer *profile, Error *error)
{
    size_t count = size_divide_up(profile->size, JPEG_PROFILE_PART);
    for (size_t i = 0; i < count; i++) {
        size_t offset = i * JPEG_PROFILE_PART;
        size_t size = size_min(profile->size - offset, JPEG_PROFILE_PART);
        uint8_t numbering[] = {(uint8_t)(i + 1), (uint8_t)count};
        if (!begin_segment(out, &icc, sizeof numbering + size, error) ||
            !bytes_append(out, numbering, sizeof numbering, error) ||
            !bytes_append(out, profile->bytes + offset, size, error))
            return false;
    }
    return true;
}

bool jpeg_append_start(Buffer *out, const Metadata *metadata, Error *error)
{
    static const uint8_t start[] = {0xff, MARKER_SOI};
    return bytes_append(out, start, sizeof start, error) &&
           append_jfif(out, metadata->density, error) &&
           append_segment(out, &exif, metadata->exif.bytes, metadata->exif.size, error) &&
           append_segment(out, &xmp, metadata->xmp.bytes, metadata->xmp.size, error) &&
           append_profile(out, &metadata->profile, error);
}
