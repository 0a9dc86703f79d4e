#include "codec/bmp/header.h"

#include <stdlib.h>

bool bmp_probe(Cursor *cursor)
{
    const uint8_t *start = CURSOR_HAS(cursor, 0, "BM") ? cursor_peek(cursor, 18) : NULL;
    uint32_t size = start ? load_le32(start + BMP_FILE_HEADER) : 0;
    return size >= BMP_CORE_HEADER && size <= BMP_V5_HEADER;
}

static bool read_layout(const uint8_t *info, size_t size, BmpHeader *header, Error *error)
{
    enum { OS2_HEADER = 64 };
    bool is_core = size == BMP_CORE_HEADER;
    int64_t width =
        is_core ? (int32_t)load_le16(info + 4) : (int32_t)load_le32(info + BMP_AT_WIDTH);
    int64_t height =
        is_core ? (int32_t)load_le16(info + 6) : (int32_t)load_le32(info + BMP_AT_HEIGHT);
    int bits = header->bits = (int)load_le16(info + (is_core ? 10 : BMP_AT_BITS));
    uint32_t coding = load_le32(info + BMP_AT_CODING);
    bool has_fields = coding == BMP_FIELDS || coding == BMP_FIELDS_WITH_ALPHA;
    if (coding > BMP_RLE4 && (!has_fields || size == OS2_HEADER))
        return FAIL(error, "unsupported format: BMP with compression %u", coding);
    bool has_depth = coding == BMP_RLE8   ? bits == 8
                     : coding == BMP_RLE4 ? bits == 4
                     : has_fields         ? bits == 16 || bits == 32
                                          : bits == 24 || (bits > 0 && 32 % bits == 0);
    if (!has_depth)
        return FAIL(error, "unsupported format: BMP with %d bits and compression %u", bits, coding);
    if (width < 0)
        return FAIL(error, "damaged BMP: its width is negative");
    header->coding = (BmpCoding)coding;
    header->is_top_down = height < 0;
    header->shape = (Shape){(size_t)width, (size_t)llabs(height), 3, SAMPLE_U8};
    return true;
}

static bool read_fields(const uint8_t *info, BmpHeader *header, Error *error)
{
    static const uint32_t plain[2][3] = {{0x7C00, 0x3E0, 0x1F}, {0xFF0000, 0xFF00, 0xFF}};
    for (size_t c = 0; c < 4; c++) {
        uint32_t mask = load_le32(info + BMP_AT_MASKS + 4 * c);
        if (header->coding == BMP_PLAIN && c < 3)
            mask = plain[header->bits > 16][c];
        else if (header->coding == BMP_PLAIN && mask != 0xFF000000)
            mask = 0;
        mask &= UINT32_MAX >> (32 - header->bits);
        BmpField *field = &header->fields[c];
        field->shift = mask ? __builtin_ctz(mask) : 0;
        field->most = mask >> field->shift;
        if (field->most & (field->most + 1))
            return FAIL(error, "damaged BMP: a bit field has gaps");
        if (field->most > UINT8_MAX)
            header->shape.type = SAMPLE_U16;
    }
    header->shape.channels += header->fields[3].most > 0;
    return true;
}

static bool read_palette(Cursor *cursor, size_t stated, size_t entry_size, BmpHeader *header,
                         Error *error)
{
    size_t count = (size_t)1 << header->bits;
    count = stated > 0 ? size_min(stated, count) : count;
    count = size_min(count, (header->data_offset - cursor->offset) / entry_size);
    if (count == 0)
        return FAIL(error, "damaged BMP: it has no palette");
    const uint8_t *entry = cursor_take(cursor, count * entry_size);
    if (!entry)
        return cursor_fail(cursor, error);
    bool is_grey = true;
    for (size_t i = 0; i < count; i++, entry += entry_size) {
        memcpy(header->palette.colours[i], (uint8_t[]){entry[2], entry[1], entry[0], UINT8_MAX}, 4);
        is_grey &= entry[0] == entry[1] && entry[1] == entry[2];
    }
    header->palette.count = (int)count;
    header->shape.channels = is_grey ? 1 : 3;
    return true;
}

/* A profile that is cut short costs no pixels, and is left out. */
static bool read_metadata(Cursor *cursor, const uint8_t *info, Metadata *metadata, Error *error)
{
    metadata->density =
        (Density){(int32_t)load_le32(info + BMP_AT_DENSITY) / 100.0,
                  (int32_t)load_le32(info + BMP_AT_DENSITY + 4) / 100.0, DENSITY_CM};
    if (memcmp(info + BMP_AT_COLOUR_SPACE, "DEBM", 4) != 0)
        return true;
    size_t size = load_le32(info + BMP_AT_PROFILE + 4);
    size_t total = 0;
    if (!metadata_count(&total, size, error) || !bytes_reserve(&metadata->profile, size, error))
        return false;
    cursor->offset = BMP_FILE_HEADER + (size_t)load_le32(info + BMP_AT_PROFILE);
    if (cursor_read(cursor, metadata->profile.bytes, size) == size)
        metadata->profile.size = size;
    return true;
}

bool bmp_read_header(Cursor *cursor, BmpHeader *header, Metadata *metadata, Error *error)
{
    const uint8_t *start = cursor_peek(cursor, BMP_FILE_HEADER + 4);
    if (!start)
        return cursor_fail(cursor, error);
    *header = (BmpHeader){.data_offset = load_le32(start + 10)};
    size_t size = size_min(load_le32(start + BMP_FILE_HEADER), BMP_V5_HEADER);
    uint8_t info[BMP_V5_HEADER] = {0};
    cursor->offset = BMP_FILE_HEADER;
    if (cursor_read(cursor, info, size) < size)
        return cursor_fail(cursor, error);
    if (!read_layout(info, size, header, error))
        return false;
    /* The masks follow a header that has no room for them. */
    size_t masks = header->coding == BMP_FIELDS ? 12 : header->coding > BMP_FIELDS ? 16 : 0;
    if (size == BMP_INFO_HEADER && cursor_read(cursor, info + BMP_AT_MASKS, masks) < masks)
        return cursor_fail(cursor, error);
    if (header->data_offset < cursor->offset)
        return FAIL(error, "damaged BMP: its pixels start within its header");
    bool has_colours = header->bits > 8
                           ? read_fields(info, header, error)
                           : read_palette(cursor, load_le32(info + BMP_AT_COLOUR_COUNT),
                                          size == BMP_CORE_HEADER ? 3 : 4, header, error);
    return has_colours && read_metadata(cursor, info, metadata, error);
}
