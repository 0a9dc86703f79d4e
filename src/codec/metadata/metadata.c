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
    bool is_valid = bytes_start_with(bytes + skip, size - skip, "II*", 4) ||
                    bytes_start_with(bytes + skip, size - skip, "MM\0*", 4);
    return !is_valid || bytes_append(&metadata->exif, bytes + skip, size - skip, error);
}

/* In `texts`, this is followed by the three strings and the value, each with a NUL. */
typedef struct TextRecord {
    uint32_t value_size;
    bool is_utf8, is_compressed;
} TextRecord;

static bool append_string(Buffer *out, const char *string, Error *error)
{
    return bytes_append(out, string ? string : "", string ? strlen(string) + 1 : 1, error);
}

bool metadata_add_text(Metadata *metadata, const MetadataText *text, Error *error)
{
    Buffer *out = &metadata->texts;
    TextRecord record = {(uint32_t)text->value.size, text->is_utf8, text->is_compressed};
    return bytes_append(out, &record, sizeof record, error) &&
           append_string(out, text->keyword, error) && append_string(out, text->language, error) &&
           append_string(out, text->translated_keyword, error) &&
           bytes_append(out, text->value.bytes, text->value.size, error) &&
           append_string(out, NULL, error);
}

bool metadata_add_comment(Metadata *metadata, ByteRange comment, Error *error)
{
    /* In UTF-8 a byte from 0xc0 up comes before one from 0x80 to 0xbf; in Latin-1, hardly ever. */
    size_t at = 0;
    while (at < comment.size && comment.bytes[at] < 0x80)
        at++;
    bool is_utf8 =
        at + 1 < comment.size && comment.bytes[at] >= 0xc0 && comment.bytes[at + 1] >> 6 == 2;
    return comment.size == 0 ||
           metadata_add_text(metadata,
                             &(MetadataText){COMMENT_KEYWORD, .value = comment, .is_utf8 = is_utf8},
                             error);
}

bool metadata_next_text(const Metadata *metadata, size_t *offset, MetadataText *text)
{
    TextRecord record;
    if (*offset == metadata->texts.size)
        return false;
    memcpy(&record, metadata->texts.bytes + *offset, sizeof record);
    *text = (MetadataText){.is_utf8 = record.is_utf8, .is_compressed = record.is_compressed};
    text->keyword = (const char *)metadata->texts.bytes + *offset + sizeof record;
    text->language = strchr(text->keyword, 0) + 1;
    text->translated_keyword = strchr(text->language, 0) + 1;
    text->value =
        (ByteRange){(const uint8_t *)strchr(text->translated_keyword, 0) + 1, record.value_size};
    *offset = (size_t)(text->value.bytes - metadata->texts.bytes) + record.value_size + 1;
    ASSERT(*offset <= metadata->texts.size);
    return true;
}

void metadata_forget_colour(Metadata *metadata)
{
    buffer_free(&metadata->profile);
    buffer_free(&metadata->implied_profile);
    memset(metadata->colour, 0, sizeof metadata->colour);
    metadata->implied_by = 0;
    metadata->is_converted = true;
}

#define BUFFERS_OF(metadata)                                                                       \
    {                                                                                              \
        &(metadata)->profile, &(metadata)->implied_profile, &(metadata)->exif, &(metadata)->xmp,   \
            &(metadata)->extended_xmp, &(metadata)->iptc, &(metadata)->photoshop,                  \
            &(metadata)->texts, &(metadata)->stack.description                                     \
    }

bool metadata_copy(Metadata *to, const Metadata *from, Error *error)
{
    *to = *from;
    Buffer *buffers[] = BUFFERS_OF(to);
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        ByteRange bytes = range_of(buffers[i]);
        *buffers[i] = (Buffer){0};
        ok = ok && range_append(buffers[i], bytes, error);
    }
    return ok;
}

void metadata_free(Metadata *metadata)
{
    Buffer *buffers[] = BUFFERS_OF(metadata);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}
