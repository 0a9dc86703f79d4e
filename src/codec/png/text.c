#include "codec/png/text.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "codec/metadata/iptc.h"

/* ImageMagick's way: a line with the name, one with the size, and the bytes in hexadecimal. */
#define RAW_PROFILE "Raw profile type "

static bool decode_raw_profile(Buffer *out, const char *text, Error *error)
{
    text += strspn(text, "\n");
    text += strcspn(text, "\n");
    text += strspn(text, "\n ");
    text += strspn(text, "0123456789");
    if (!bytes_reserve(out, strlen(text) / 2 + 1, error))
        return false;
    size_t digits = 0;
    for (; *text; text++) {
        if (!isxdigit((uint8_t)*text))
            continue;
        int value = (*text & 15) + (*text > '9' ? 9 : 0);
        out->bytes[digits / 2] =
            (uint8_t)(digits % 2 ? out->bytes[digits / 2] | value : value << 4);
        digits++;
    }
    out->size = digits / 2;
    return true;
}

static bool take_first(Buffer *block, ByteRange bytes, Error *error)
{
    return block->size > 0 || range_append(block, bytes, error);
}

static bool is_one_of(const char *name, const char *first, const char *second)
{
    return strcasecmp(name, first) == 0 || strcasecmp(name, second) == 0;
}

static bool take_raw_profile(Metadata *metadata, const char *name, ByteRange bytes, Error *error)
{
    if (is_one_of(name, "icc", "icm"))
        return take_first(&metadata->profile, bytes, error);
    if (is_one_of(name, "iptc", "8bim"))
        return iptc_take(metadata, bytes, error);
    if (bytes_start_with(bytes.bytes, bytes.size, XMP_PREFIX, sizeof XMP_PREFIX))
        return take_first(&metadata->xmp, range_after(bytes, sizeof XMP_PREFIX), error);
    if (strcasecmp(name, "xmp") == 0)
        return take_first(&metadata->xmp, bytes, error);
    if (is_one_of(name, "exif", "app1"))
        return metadata_set_exif(metadata, bytes.bytes, bytes.size, error);
    /* Other segments of a JPEG, which may hold previews or point to them. */
    metadata->unread |= strncasecmp(name, "app", 3) == 0 ? 0 : METADATA_TEXT;
    return true;
}

bool png_take_text(Metadata *metadata, const png_text *text, Error *error)
{
    if (strcmp(text->key, PNG_XMP_KEYWORD) == 0)
        return take_first(&metadata->xmp, range_of_text(text->text), error);
    if (strncasecmp(text->key, RAW_PROFILE, strlen(RAW_PROFILE)) == 0) {
        Buffer bytes = {0};
        bool ok =
            decode_raw_profile(&bytes, text->text, error) &&
            take_raw_profile(metadata, text->key + strlen(RAW_PROFILE), range_of(&bytes), error);
        buffer_free(&bytes);
        return ok;
    }
    /* libpng would not write a keyword that has nothing visible in it. */
    const char *letter = text->key;
    while (*letter && !isgraph((uint8_t)*letter) && (uint8_t)*letter <= 0xa0)
        letter++;
    int kind = text->compression;
    MetadataText taken = {text->key,
                          text->lang,
                          text->lang_key,
                          range_of_text(text->text),
                          .is_utf8 = kind >= PNG_ITXT_COMPRESSION_NONE,
                          .is_compressed = kind == PNG_TEXT_COMPRESSION_zTXt ||
                                           kind == PNG_ITXT_COMPRESSION_zTXt};
    return !*letter || metadata_add_text(metadata, &taken, error);
}

static bool encode_raw_profile(Buffer *out, const char *name, ByteRange bytes, Error *error)
{
    enum { LINE_BYTES = 36 };
    char head[48];
    snprintf(head, sizeof head, "\n%s\n%8zu", name, bytes.size);
    bool ok = range_append(out, range_of_text(head), error);
    for (size_t i = 0; ok && i < bytes.size; i++) {
        snprintf(head, sizeof head, "%s%02x", i % LINE_BYTES ? "" : "\n", bytes.bytes[i]);
        ok = range_append(out, range_of_text(head), error);
    }
    return ok && bytes_append(out, "\n", 2, error);
}

static void give_text(png_structp png, png_infop info, const MetadataText *text)
{
    static const int kinds[2][2] = {{PNG_TEXT_COMPRESSION_NONE, PNG_TEXT_COMPRESSION_zTXt},
                                    {PNG_ITXT_COMPRESSION_NONE, PNG_ITXT_COMPRESSION_zTXt}};
    png_text given = {kinds[text->is_utf8][text->is_compressed], (char *)text->keyword,
                      (char *)text->value.bytes, .lang = (char *)text->language,
                      .lang_key = (char *)text->translated_keyword};
    png_set_text(png, info, &given, 1);
}

void png_give_texts(png_structp png, png_infop info, const Metadata *metadata, Buffer scratch[2])
{
    Error error;
    MetadataText text;
    for (size_t at = 0; metadata_next_text(metadata, &at, &text);)
        give_text(png, info, &text);
    if (metadata->iptc.size > 0 || metadata->photoshop.size > 0) {
        if (!iptc_append_resources(&scratch[0], metadata, &error) ||
            !encode_raw_profile(&scratch[1], "IPTC profile", range_of(&scratch[0]), &error))
            png_error(png, error.text);
        give_text(png, info,
                  &(MetadataText){RAW_PROFILE "iptc", .value = range_of(&scratch[1]),
                                  .is_compressed = true});
    }
    if (metadata->xmp.size > 0) {
        scratch[0].size = 0;
        if (!range_append(&scratch[0], range_of(&metadata->xmp), &error) ||
            !bytes_append(&scratch[0], "", 1, &error))
            png_error(png, error.text);
        give_text(
            png, info,
            &(MetadataText){PNG_XMP_KEYWORD, .value = range_of(&scratch[0]), .is_utf8 = true});
    }
}
