#include "codec/jpeg/metadata.h"

#include <math.h>
#include <stdlib.h>

#include "codec/jpeg/markers.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/iptc.h"
#include "codec/metadata/output.h"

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
static const SegmentKind xmp = KIND(1, XMP_PREFIX);
static const SegmentKind xmp_part = KIND(1, "http://ns.adobe.com/xmp/extension/");
static const SegmentKind icc = KIND(2, "ICC_PROFILE");
static const SegmentKind picture_index = KIND(2, "MPF");
static const SegmentKind photoshop = KIND(13, PHOTOSHOP_PREFIX);
static const SegmentKind comment = {MARKER_COM, "", 0};

enum { JFIF_SIZE = 9, JFIF_UNIT = 2, JFIF_X = 3, JFIF_Y = 5 };
/* A part of extended XMP starts with the digest, the size of the whole and its own offset. */
enum { XMP_PART_HEAD = XMP_DIGEST_SIZE + 8 };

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

/* Parts that are missing leave zeros, which the packet's parser finds. */
static bool take_xmp_part(JpegMetadata *found, const uint8_t *data, size_t size, Error *error)
{
    Buffer *packet = &found->metadata->extended_xmp;
    if (size <= XMP_PART_HEAD)
        return true;
    size_t total = load_be32(data + XMP_DIGEST_SIZE);
    size_t offset = load_be32(data + XMP_DIGEST_SIZE + 4);
    size -= XMP_PART_HEAD;
    if (!packet->bytes && total > 0 && total <= MAX_METADATA) {
        uint8_t *zeros = calloc(total, 1);
        if (!zeros)
            return FAIL_MEMORY(error);
        *packet = (Buffer){.bytes = zeros, .size = total, .capacity = total};
        memcpy(found->xmp_digest, data, XMP_DIGEST_SIZE);
    }
    if (packet->bytes && memcmp(found->xmp_digest, data, XMP_DIGEST_SIZE) == 0 &&
        offset <= packet->size && size <= packet->size - offset)
        memcpy(packet->bytes + offset, data + XMP_PART_HEAD, size);
    else
        found->metadata->unread |= METADATA_XMP;
    return true;
}

/* The index of a multi-picture file is a TIFF directory, with an entry for each picture. */
static bool take_picture_index(JpegMetadata *found, ByteRange block, Error *error)
{
    enum { TAG_LIST = 0xb002, ENTRY_SIZE = 16, CLASS_PREVIEW = 1, CLASS_FRAME = 2 };
    Exif index = {0};
    bool ok = exif_read_block(&index, block, error);
    ByteRange list = exif_value(&index, exif_find(&index, TAG_LIST));
    for (size_t at = ENTRY_SIZE; at + ENTRY_SIZE <= list.size; at += ENTRY_SIZE) {
        int class = list.bytes[at + (index.is_little_endian ? 2 : 1)];
        found->lists_more_pictures |= class == CLASS_FRAME;
        found->lists_attachments |= class != CLASS_FRAME && class != CLASS_PREVIEW;
    }
    exif_free(&index);
    return ok;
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
    if (match(&xmp_part, marker, &data, &size))
        return take_xmp_part(found, data, size, error);
    if (match(&photoshop, marker, &data, &size))
        return bytes_append(&metadata->photoshop, data, size, error);
    if (match(&comment, marker, &data, &size))
        return metadata_add_comment(metadata, (ByteRange){data, size}, error);
    if (match(&picture_index, marker, &data, &size))
        return take_picture_index(found, (ByteRange){data, size}, error);
    if (match(&jfif, marker, &data, &size) && size >= JFIF_SIZE && data[JFIF_UNIT] <= DENSITY_CM)
        metadata->density = (Density){load_be16(data + JFIF_X), load_be16(data + JFIF_Y),
                                      (DensityUnit)data[JFIF_UNIT]};
    return true;
}

static bool join_profile(JpegMetadata *found, Error *error)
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

bool jpeg_metadata_finish(JpegMetadata *found, Error *error)
{
    if (!found->metadata)
        return true;
    /* A resource may run on from one segment into the next. */
    Buffer resources = found->metadata->photoshop;
    found->metadata->photoshop = (Buffer){0};
    bool ok = iptc_take(found->metadata, range_of(&resources), error) && join_profile(found, error);
    buffer_free(&resources);
    return ok;
}

/* The caller appends the `size` bytes that follow the prefix. */
static bool begin_segment(Buffer *out, const SegmentKind *kind, size_t size, Error *error)
{
    ASSERT(kind->prefix_size + size <= JPEG_MAX_SEGMENT);
    uint8_t head[4] = {0xff, (uint8_t)kind->marker};
    store_be16(head + 2, (uint32_t)(2 + kind->prefix_size + size));
    return bytes_append(out, head, sizeof head, error) &&
           bytes_append(out, kind->prefix, kind->prefix_size, error);
}

/* As many as the bytes need. */
static bool append_segments(Buffer *out, const SegmentKind *kind, ByteRange bytes, Error *error)
{
    for (size_t size = 0; bytes.size > 0; bytes = range_after(bytes, size)) {
        size = size_min(bytes.size, JPEG_MAX_SEGMENT - kind->prefix_size);
        if (!begin_segment(out, kind, size, error) || !bytes_append(out, bytes.bytes, size, error))
            return false;
    }
    return true;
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
    return append_segments(out, &jfif, (ByteRange){data, sizeof data}, error);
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

static bool append_xmp(Buffer *out, const WriteRequest *request, const Buffer *packet, Error *error)
{
    /* The standard's limit leaves a few bytes of the segment unused. */
    enum { MAX_STANDARD = 65502, MAX_PART = 65400 };
    SplitXmp split;
    bool ok = xmp_split(&split, range_of(packet), MAX_STANDARD, error) &&
              append_segments(out, &xmp, range_of(&split.standard), error);
    if (packet->size > 0 && split.standard.size == 0)
        write_request_lose(request, LOSS_XMP);
    for (size_t at = 0; ok && at < split.extension.size; at += MAX_PART) {
        size_t size = size_min(split.extension.size - at, MAX_PART);
        uint8_t head[XMP_PART_HEAD];
        memcpy(head, split.digest, XMP_DIGEST_SIZE);
        store_be32(head + XMP_DIGEST_SIZE, (uint32_t)split.extension.size);
        store_be32(head + XMP_DIGEST_SIZE + 4, (uint32_t)at);
        ok = begin_segment(out, &xmp_part, sizeof head + size, error) &&
             bytes_append(out, head, sizeof head, error) &&
             bytes_append(out, split.extension.bytes + at, size, error);
    }
    buffer_free(&split.standard);
    buffer_free(&split.extension);
    return ok;
}

bool jpeg_append_start(Buffer *out, const WriteRequest *request, const Metadata *metadata,
                       Error *error)
{
    static const uint8_t start[] = {0xff, MARKER_SOI};
    ASSERT(metadata->exif.size <= JPEG_MAX_EXIF);
    Buffer resources = {0};
    bool ok = bytes_append(out, start, sizeof start, error) &&
              append_jfif(out, metadata->density, error) &&
              append_segments(out, &exif, range_of(&metadata->exif), error) &&
              append_xmp(out, request, &metadata->xmp, error) &&
              append_profile(out, &metadata->profile, error) &&
              iptc_append_resources(&resources, metadata, error) &&
              append_segments(out, &photoshop, range_of(&resources), error);
    buffer_free(&resources);
    MetadataText text;
    for (size_t at = 0; ok && metadata_next_text(metadata, &at, &text);)
        ok = append_segments(out, &comment, text.value, error);
    return ok;
}
