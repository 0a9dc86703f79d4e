/* Metadata in a JPEG's application segments. */
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/extended_xmp.h"

enum {
    JPEG_MAX_SEGMENT = 65533,
    JPEG_PROFILE_PART = JPEG_MAX_SEGMENT - 14,
    JPEG_MAX_EXIF = JPEG_MAX_SEGMENT - 6
};
#define JPEG_MAX_PROFILE ((size_t)255 * JPEG_PROFILE_PART)

/* Gathers it while a header is read. */
typedef struct JpegMetadata {
    Metadata *metadata; /* or NULL */
    size_t total;
    bool lists_more_pictures, lists_attachments; /* as in JpegHeader */
    uint8_t xmp_digest[XMP_DIGEST_SIZE];
    /* A profile comes in numbered parts, in any order; they gather in metadata->profile. */
    struct {
        uint32_t offset, size;
    } parts[256];
    size_t part_count, parts_seen;
    bool profile_is_bad;
} JpegMetadata;

bool jpeg_metadata_take(JpegMetadata *found, int marker, const uint8_t *data, size_t size,
                        Error *error);
bool jpeg_metadata_finish(JpegMetadata *found, Error *error);

/* The start marker, JFIF and the metadata. */
bool jpeg_append_start(Buffer *out, const WriteRequest *request, const Metadata *metadata,
                       Error *error);
