#include "codec/metadata/select.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "codec/loss.h"
#include "codec/metadata/iptc.h"

enum { NUMBER_SIZE = 32 };

static bool is_fraction(Role role)
{
    return role == ROLE_X_DENSITY || role == ROLE_Y_DENSITY;
}

/* The text that an item must now have in place of `old`; false if that will do. */
static bool new_text(const RoleSelection *selection, Role role, ByteRange old,
                     char text[NUMBER_SIZE])
{
    double number = selection_number(selection, role);
    double denominator = number == floor(number) ? 1 : 1000;
    if (is_fraction(role))
        snprintf(text, NUMBER_SIZE, "%.0f/%.0f", number * denominator, denominator);
    else
        snprintf(text, NUMBER_SIZE, "%.0f", number);
    return number > 0 && !range_is(old, text);
}

/* ---- EXIF ---- */

/*
 * Maker notes and private tags hold previews at places that only their makers know. Some makers
 * overwrite the first byte of the start marker.
 */
static void erase_jpegs(uint8_t *bytes, size_t size)
{
    uint8_t *end = bytes + size;
    for (uint8_t *at = bytes; (at = memmem(at, (size_t)(end - at), "\xd8\xff", 2)); at++) {
        int marker = end - at > 2 ? at[2] : 0;
        if (marker != 0xdb && marker != 0xc4 && marker != 0xc0 && marker != 0xfe &&
            marker >> 4 != 0xe)
            continue;
        uint8_t *scan = memmem(at, (size_t)(end - at), "\xff\xda\0", 3);
        if (!scan)
            return;
        uint8_t *last = memmem(scan, (size_t)(end - scan), "\xff\xd9", 2);
        uint8_t *first = at > bytes ? at - 1 : at;
        memset(first, 0, (size_t)((last ? last + 2 : end) - first));
    }
}

/* Its values are pairs of x and y, or of width and height; a lone third is a diameter. */
static bool scale_subject(const Framing *framing, Exif *exif, uint32_t tag, Error *error)
{
    uint16_t values[4];
    size_t count = size_min(exif_find(exif, tag)->size / 2, COUNT_OF(values));
    for (size_t i = 0; i < count; i++)
        values[i] = (uint16_t)fmin(
            exif_number(exif, tag, i) * (i % 2 ? framing->scale_y : framing->scale_x), UINT16_MAX);
    return exif_set(exif, tag, EXIF_SHORT, (ByteRange){(uint8_t *)values, 2 * count}, error);
}

static bool correct_tag(const RoleSelection *selection, Exif *exif, ExifEntry entry, Role role,
                        Error *error)
{
    double number = selection_number(selection, role);
    if (role == ROLE_OF_FRAME)
        return scale_subject(&selection->framing, exif, entry.tag, error);
    if (entry.type == EXIF_UNDEFINED || entry.type == EXIF_BYTE)
        erase_jpegs(exif->values.bytes + entry.offset, entry.size);
    if (number == 0 || number == exif_number(exif, entry.tag, 0))
        return true;
    return is_fraction(role) ? exif_set_fraction(exif, entry.tag, number, error)
                             : exif_set_integer(exif, entry.tag, (size_t)number, error);
}

bool select_exif(RoleSelection *selection, Exif *exif, Error *error)
{
    if (exif->is_incomplete && (selection->kept & METADATA_EXIF))
        selection->losses |= LOSS_EXIF;
    for (size_t i = exif_count(exif); i-- > 0;) {
        const ExifEntry *entry = exif_entry(exif, i);
        MetadataItem item = {METADATA_EXIF, .value = exif_value(exif, entry)};
        item.role = role_of_exif_tag(entry->tag, item.value);
        if (exif_find(exif, entry->tag) != entry || !selection_keeps(selection, &item))
            exif_remove_at(exif, i);
        else if (!correct_tag(selection, exif, *entry, item.role, error))
            return false;
    }
    return true;
}

/* ---- XMP ---- */

bool select_xmp(RoleSelection *selection, Xmp *xmp, Buffer *out, Error *error)
{
    bool has_property = false;
    bool lost_property = false;
    for (size_t i = 0; i < xmp_count(xmp); i++) {
        XmpNode *node = xmp_node(xmp, i);
        bool is_property = node->kind == XMP_PROPERTY;
        /* Syntax matters only as an item of a list, which has a text. */
        if (!is_property && !(node->kind == XMP_SYNTAX && node->is_nested))
            continue;
        char name[XMP_NAME_SIZE];
        char text[NUMBER_SIZE];
        xmp_name(xmp, i, name);
        MetadataItem item = {METADATA_XMP, is_property ? role_of_name(name) : ROLE_PLAIN, name,
                             xmp_text(xmp, i), node->is_nested};
        node->is_removed |= !selection_keeps(selection, &item);
        if (!node->is_removed && new_text(selection, item.role, item.value, text) &&
            !xmp_replace(xmp, i, text, error))
            return false;
        has_property |= !node->is_removed;
        lost_property |= node->is_removed;
        if (node->is_removed)
            i = node->after - 1;
    }
    bool is_left = has_property || (!lost_property && (selection->kept & METADATA_XMP));
    return !is_left || xmp_write(out, xmp, (ByteRange){0}, error);
}

/* ---- IPTC and text ---- */

/* For an item that the format has no place for. `tag` is its like in EXIF, or 0. */
static bool move_to_exif(RoleSelection *selection, Exif *exif, uint32_t tag, ByteRange value,
                         Loss loss, Error *error)
{
    ByteRange present =
        exif && tag ? range_until_nul(exif_value(exif, exif_find(exif, tag))) : (ByteRange){0};
    if (!exif || !tag || present.size > 0) {
        selection->losses |= range_equal(present, value) ? 0 : loss;
        return true;
    }
    Buffer text = {0};
    bool ok = range_append(&text, value, error) && bytes_append(&text, "", 1, error) &&
              exif_set(exif, tag, EXIF_ASCII, range_of(&text), error);
    buffer_free(&text);
    return ok;
}

static bool select_resources(RoleSelection *selection, const Metadata *from, bool is_held,
                             Buffer *out, Error *error)
{
    ByteRange rest = range_of(&from->photoshop);
    for (IptcItem resource; iptc_next_resource(&rest, &resource);) {
        bool is_path = resource.id >= RESOURCE_FIRST_PATH;
        MetadataItem item = {METADATA_IPTC, .role = is_path ? ROLE_PATH : ROLE_RIGHTS};
        if (!selection_keeps(selection, &item))
            continue;
        if (!is_held)
            selection->losses |= is_path                              ? LOSS_PATHS
                                 : resource.id == RESOURCE_RIGHTS_URL ? LOSS_IPTC
                                                                      : 0;
        else if (!bytes_append(out, resource.whole.bytes, size_round_up(resource.whole.size, 2),
                               error))
            return false;
    }
    return true;
}

bool select_iptc(RoleSelection *selection, const Metadata *from, const Format *format, Metadata *to,
                 Exif *exif, Error *error)
{
    bool is_held = format->holds & METADATA_IPTC;
    bool has_content = false;
    ByteRange rest = range_of(&from->iptc);
    for (IptcItem dataset; iptc_next_dataset(&rest, &dataset);) {
        /* The versions and the character set go with whatever else is kept. */
        bool is_syntax = (dataset.id & 0xff) == 0 || dataset.id == IPTC_ID(1, 90);
        MetadataItem item = {METADATA_IPTC, role_of_dataset(dataset.id), .value = dataset.value};
        if (!is_syntax && !selection_keeps(selection, &item))
            continue;
        has_content |= !is_syntax;
        uint32_t tag = dataset.id == IPTC_ID(2, 80)    ? EXIF_ARTIST
                       : dataset.id == IPTC_ID(2, 116) ? EXIF_COPYRIGHT
                                                       : 0;
        if (is_held ? !range_append(&to->iptc, dataset.whole, error)
                    : !is_syntax &&
                          !move_to_exif(selection, exif, tag, dataset.value, LOSS_IPTC, error))
            return false;
    }
    if (!has_content)
        buffer_free(&to->iptc);
    return select_resources(selection, from, is_held, &to->photoshop, error);
}

bool select_texts(RoleSelection *selection, const Metadata *from, const Format *format,
                  Metadata *to, Exif *exif, Error *error)
{
    MetadataText text;
    for (size_t at = 0; metadata_next_text(from, &at, &text);) {
        MetadataItem item = {METADATA_TEXT, role_of_name(text.keyword), text.keyword,
                             .value = text.value};
        if (!selection_keeps(selection, &item))
            continue;
        char number[NUMBER_SIZE];
        if (new_text(selection, item.role, text.value, number))
            text.value = range_of_text(number);
        bool is_held = (format->holds & METADATA_TEXT) &&
                       (format->has_keywords || strcasecmp(text.keyword, COMMENT_KEYWORD) == 0);
        uint32_t tag = strcasecmp(text.keyword, "Author") == 0      ? EXIF_ARTIST
                       : strcasecmp(text.keyword, "Copyright") == 0 ? EXIF_COPYRIGHT
                                                                    : 0;
        if (is_held ? !metadata_add_text(to, &text, error)
                    : !move_to_exif(selection, exif, tag, text.value, LOSS_TEXT, error))
            return false;
    }
    return true;
}
