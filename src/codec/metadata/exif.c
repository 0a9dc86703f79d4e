#include "codec/metadata/exif.h"

enum { HEADER_SIZE = 8, ENTRY_SIZE = 12, ENTRY_TYPE = 2, ENTRY_COUNT = 4, ENTRY_VALUE = 8 };
enum { TYPE_SHORT = 3, TYPE_LONG = 4 };
enum {
    TAG_WIDTH = 0x0100,
    TAG_HEIGHT = 0x0101,
    TAG_ORIENTATION = 0x0112,
    TAG_THUMBNAIL = 0x0201,
    TAG_THUMBNAIL_SIZE = 0x0202,
    TAG_EXIF_DIRECTORY = 0x8769,
    TAG_PIXEL_WIDTH = 0xa002,
    TAG_PIXEL_HEIGHT = 0xa003,
    TAG_PICTURE_LIST = 0xb002,
};

typedef struct Block {
    const uint8_t *bytes;
    size_t size;
} Block;

static bool holds(Block block, size_t offset, size_t size)
{
    return offset <= block.size && size <= block.size - offset;
}

static size_t byte_shift(Block block, size_t index, size_t size)
{
    return 8 * (block.bytes[0] == 'M' ? size - 1 - index : index);
}

/* 0 outside the block. */
static size_t get(Block block, size_t offset, size_t size)
{
    size_t value = 0;
    if (holds(block, offset, size))
        for (size_t i = 0; i < size; i++)
            value |= (size_t)block.bytes[offset + i] << byte_shift(block, i, size);
    return value;
}

static size_t first_directory(Block block)
{
    return exif_is_valid(block.bytes, block.size) ? get(block, 4, 4) : 0;
}

/* The entry's offset, or 0. */
static size_t find(Block block, size_t directory, size_t tag)
{
    size_t count = directory < HEADER_SIZE ? 0 : get(block, directory, 2);
    for (size_t i = 0; i < count; i++) {
        size_t entry = directory + 2 + i * ENTRY_SIZE;
        if (holds(block, entry, ENTRY_SIZE) && get(block, entry, 2) == tag)
            return entry;
    }
    return 0;
}

/* 0 unless the entry is one integer. */
static size_t integer_size(Block block, size_t entry)
{
    if (!entry || get(block, entry + ENTRY_COUNT, 4) != 1)
        return 0;
    size_t type = get(block, entry + ENTRY_TYPE, 2);
    return type == TYPE_SHORT ? 2 : type == TYPE_LONG ? 4 : 0;
}

static size_t get_integer(Block block, size_t directory, size_t tag)
{
    size_t entry = find(block, directory, tag);
    return get(block, entry + ENTRY_VALUE, integer_size(block, entry));
}

static void set_integer(Buffer *exif, size_t directory, size_t tag, size_t value)
{
    Block block = {exif->bytes, exif->size};
    size_t entry = find(block, directory, tag);
    size_t size = integer_size(block, entry);
    size_t stored = size == 2 && value > UINT16_MAX ? 0 : value;
    for (size_t i = 0; i < size; i++)
        exif->bytes[entry + ENTRY_VALUE + i] = (uint8_t)(stored >> byte_shift(block, i, size));
}

bool exif_is_valid(const uint8_t *bytes, size_t size)
{
    return size >= HEADER_SIZE &&
           (memcmp(bytes, "II*\0", 4) == 0 || memcmp(bytes, "MM\0*", 4) == 0);
}

int exif_orientation(const uint8_t *bytes, size_t size)
{
    Block block = {bytes, size};
    size_t value = get_integer(block, first_directory(block), TAG_ORIENTATION);
    return value >= 1 && value <= 8 ? (int)value : 1;
}

bool exif_lists_more_pictures(const uint8_t *bytes, size_t size)
{
    enum { PICTURE_SIZE = 16, CLASS_MULTI_FRAME = 2 };
    Block block = {bytes, size};
    size_t entry = find(block, first_directory(block), TAG_PICTURE_LIST);
    if (!entry)
        return false;
    size_t list = get(block, entry + ENTRY_VALUE, 4);
    size_t list_size = size_min(get(block, entry + ENTRY_COUNT, 4), size);
    for (size_t at = PICTURE_SIZE; at < list_size; at += PICTURE_SIZE)
        if ((get(block, list + at, 4) >> 16 & 0xff) == CLASS_MULTI_FRAME)
            return true;
    return false;
}

/* A thumbnail would go on showing what was cropped or blurred away. */
static void remove_thumbnail(Buffer *exif, size_t directory)
{
    Block block = {exif->bytes, exif->size};
    size_t link = directory + 2 + get(block, directory, 2) * ENTRY_SIZE;
    size_t next = get(block, link, 4);
    if (!next)
        return;
    size_t start = get_integer(block, next, TAG_THUMBNAIL);
    size_t size = get_integer(block, next, TAG_THUMBNAIL_SIZE);
    memset(exif->bytes + link, 0, 4);
    if (start < link + 4 || !holds(block, start, size))
        return;
    memset(exif->bytes + start, 0, size);
    if (start + size == exif->size)
        exif->size = start;
}

void exif_update(Buffer *exif, const Shape *shape, bool upright)
{
    Block block = {exif->bytes, exif->size};
    size_t directory = first_directory(block);
    if (directory < HEADER_SIZE)
        return;
    size_t details = get_integer(block, directory, TAG_EXIF_DIRECTORY);
    set_integer(exif, details, TAG_PIXEL_WIDTH, shape->width);
    set_integer(exif, details, TAG_PIXEL_HEIGHT, shape->height);
    set_integer(exif, directory, TAG_WIDTH, shape->width);
    set_integer(exif, directory, TAG_HEIGHT, shape->height);
    remove_thumbnail(exif, directory);
    if (upright)
        set_integer(exif, directory, TAG_ORIENTATION, 1);
}

bool exif_make(Buffer *exif, int orientation, Error *error)
{
    uint8_t bytes[HEADER_SIZE + 2 + ENTRY_SIZE + 4] = {'M', 'M', 0,           '*', 0,
                                                       0,   0,   HEADER_SIZE, 0,   1};
    uint8_t *entry = bytes + HEADER_SIZE + 2;
    store_be16(entry, TAG_ORIENTATION);
    store_be16(entry + ENTRY_TYPE, TYPE_SHORT);
    store_be32(entry + ENTRY_COUNT, 1);
    store_be16(entry + ENTRY_VALUE, (uint32_t)orientation);
    return bytes_append(exif, bytes, sizeof bytes, error);
}
