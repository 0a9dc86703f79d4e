#include "codec/heif/boxes.h"

#include <math.h>

bool heif_has_brand(Cursor *cursor, const char *brands)
{
    enum { MOST_BYTES = 256, AT_MAJOR = 8, AT_VERSION = 12 };
    if (!CURSOR_HAS(cursor, 4, "ftyp"))
        return false;
    size_t size = size_min(load_be32(cursor_peek(cursor, 4)), MOST_BYTES);
    for (size_t at = AT_MAJOR; at + 4 <= size; at += 4)
        for (const char *brand = brands; *brand && at != AT_VERSION; brand += 4)
            if (cursor_has(cursor, at, brand, 4))
                return true;
    return false;
}

int heif_turn(int orientation, int quarters_anticlockwise)
{
    static const int turned[] = {0, 8, 5, 6, 7, 4, 1, 2, 3};
    for (int i = 0; i < quarters_anticlockwise % 4; i++)
        orientation = turned[orientation];
    return orientation;
}

int heif_mirror(int orientation, int axis)
{
    static const int left_and_right_swapped[] = {0, 2, 1, 4, 3, 6, 5, 8, 7};
    return heif_turn(left_and_right_swapped[orientation], axis == 0 ? 2 : 0);
}

/* The offset is from the centre. What lies outside the image is left out. */
static bool crop_axis(const uint32_t *length, const uint32_t *offset, size_t whole, size_t *start,
                      size_t *count)
{
    if (length[1] == 0 || offset[1] == 0)
        return false;
    double kept = round((double)length[0] / length[1]);
    double first = floor((double)(int32_t)offset[0] / offset[1] + ((double)whole - kept) / 2);
    double end = fmin(first + kept, (double)whole);
    first = fmax(first, 0);
    if (first >= end)
        return false;
    *start = (size_t)first;
    *count = (size_t)(end - first);
    return true;
}

bool heif_crop(const uint32_t aperture[8], size_t width, size_t height, Area *area)
{
    return crop_axis(aperture, aperture + 4, width, &area->x, &area->width) &&
           crop_axis(aperture + 2, aperture + 6, height, &area->y, &area->height);
}

/* A box, or the rest of one. Reading past its end gives zeros. */
typedef struct HeifBox {
    const uint8_t *type, *data;
    size_t size;
} HeifBox;

static uint64_t take_number(HeifBox *box, size_t bytes)
{
    uint64_t number = 0;
    for (size_t i = 0; i < bytes && box->size > 0; i++, box->size--)
        number = number << 8 | *box->data++;
    return number;
}

static bool take_box(HeifBox *rest, HeifBox *box)
{
    size_t available = rest->size;
    if (available < 8)
        return false;
    const uint8_t *type = rest->data + 4;
    uint64_t size = take_number(rest, 8) >> 32;
    size = size == 0 ? available : size == 1 ? take_number(rest, 8) : size;
    size_t head = available - rest->size;
    if (size < head || size > available)
        return false;
    *box = (HeifBox){type, rest->data, (size_t)size - head};
    rest->data += box->size;
    rest->size -= box->size;
    return true;
}

static bool box_is(const HeifBox *box, const char *type)
{
    return memcmp(box->type, type, 4) == 0;
}

static HeifBox find_box(HeifBox parent, const char *type)
{
    for (HeifBox box; take_box(&parent, &box);)
        if (box_is(&box, type))
            return box;
    return (HeifBox){0};
}

static void apply_property(HeifBox box, HeifProperties *properties)
{
    enum { AT_CHROMA_FORMAT = 16 };
    if (box_is(&box, "ispe")) {
        take_number(&box, 4);
        properties->width = (size_t)take_number(&box, 4);
        properties->height = (size_t)take_number(&box, 4);
    } else if (box_is(&box, "irot")) {
        properties->orientation = heif_turn(properties->orientation, (int)take_number(&box, 1));
    } else if (box_is(&box, "imir")) {
        properties->orientation =
            heif_mirror(properties->orientation, (int)take_number(&box, 1) & 1);
    } else if (box_is(&box, "clap")) {
        properties->is_cropped = true;
        properties->is_cropped_after_turn = properties->orientation != 1;
        for (size_t i = 0; i < COUNT_OF(properties->aperture); i++)
            properties->aperture[i] = (uint32_t)take_number(&box, 4);
    } else if (box_is(&box, "hvcC") && box.size > AT_CHROMA_FORMAT) {
        properties->is_grey = (box.data[AT_CHROMA_FORMAT] & 3) == 0;
    }
}

/* Properties are numbered from 1. */
static void apply_numbered(HeifBox list, uint64_t number, HeifProperties *properties)
{
    for (HeifBox box; number > 0 && take_box(&list, &box);)
        if (--number == 0)
            apply_property(box, properties);
}

static void apply_links(HeifBox links, HeifBox list, uint32_t item, HeifProperties *properties)
{
    size_t item_bytes = take_number(&links, 1) > 0 ? 4 : 2;
    bool is_wide = take_number(&links, 3) & 1;
    take_number(&links, 4);
    for (bool is_found = false; !is_found && links.size > 0;) {
        is_found = take_number(&links, item_bytes) == item;
        for (uint64_t count = take_number(&links, 1); count > 0; count--) {
            uint64_t number = take_number(&links, is_wide ? 2 : 1) & (is_wide ? 0x7FFF : 0x7F);
            if (is_found)
                apply_numbered(list, number, properties);
        }
    }
}

HeifProperties heif_properties(const uint8_t *file, size_t size, uint32_t item)
{
    HeifProperties properties = {.orientation = 1};
    HeifBox meta = find_box((HeifBox){NULL, file, size}, "meta");
    take_number(&meta, 4);
    HeifBox parent = find_box(meta, "iprp");
    HeifBox list = find_box(parent, "ipco");
    for (HeifBox box; take_box(&parent, &box);)
        if (box_is(&box, "ipma"))
            apply_links(box, list, item, &properties);
    return properties;
}
