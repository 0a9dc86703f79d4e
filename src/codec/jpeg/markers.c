#include "codec/jpeg/markers.h"

#include "codec/jpeg/metadata.h"

enum { MARKER_JPG = 0xc8, MARKER_DAC = 0xcc, MARKER_JPEG_LS = 0xf7 };
enum { SOF_LOSSLESS = 3, SOF_PROGRESSIVE = 2, SOF_HIERARCHICAL = 4 };

bool marker_is_frame(int marker)
{
    return (marker & ~15) == MARKER_SOF0 && marker != MARKER_DHT && marker != MARKER_JPG &&
           marker != MARKER_DAC;
}

bool jpeg_next_segment(Cursor *cursor, Segment *segment)
{
    *segment = (Segment){0};
    while (segment->marker == 0 || segment->marker == 0xff) {
        const uint8_t *bytes = cursor_find(cursor, 0xff) ? cursor_peek(cursor, 2) : NULL;
        if (!bytes)
            return false;
        segment->marker = bytes[1];
        segment->is_odd |= bytes[1] == 0xff;
        segment->start = cursor->offset;
        cursor->offset += bytes[1] == 0xff ? 1 : 2;
    }
    int marker = segment->marker;
    if (marker != MARKER_TEM && (marker < MARKER_RST0 || marker > MARKER_EOI)) {
        const uint8_t *bytes = cursor_take(cursor, 2);
        if (!bytes)
            return false;
        size_t length = load_be16(bytes);
        segment->is_odd |= length < 2;
        segment->size = length < 2 ? 0 : length - 2;
    }
    segment->offset = cursor->offset;
    cursor->offset += segment->size;
    return true;
}

/* ---- The header. A failed check only casts doubt; libjpeg-turbo gives the verdict. ---- */

typedef struct JpegParser {
    JpegHeader *header;
    int frame_marker;
    unsigned quantisers, dc_tables, ac_tables; /* a bit for each that is defined */
    bool in_doubt;
} JpegParser;

static bool parse_frame(JpegParser *parse, int marker, const uint8_t *data, size_t size,
                        Error *error)
{
    JpegHeader *header = parse->header;
    if (marker == MARKER_JPEG_LS)
        return FAIL(error, "unsupported format: JPEG-LS");
    if (parse->frame_marker || size < 6 || size != 6 + 3 * (size_t)data[5])
        return FAIL(error, "damaged JPEG: bad frame header");
    if ((marker & 3) == SOF_LOSSLESS)
        return FAIL(error, "unsupported format: lossless JPEG");
    if (marker & SOF_HIERARCHICAL)
        return FAIL(error, "unsupported format: hierarchical JPEG");
    if (data[0] != 8)
        return FAIL(error, "unsupported format: %d-bit JPEG", data[0]);
    if (data[5] != 1 && data[5] != 3 && data[5] != 4)
        return FAIL(error, "unsupported format: JPEG with %d components", data[5]);
    parse->frame_marker = marker;
    header->height_offset = header->essentials_size + 5;
    header->height = load_be16(data + 1);
    header->width = load_be16(data + 3);
    header->component_count = data[5];
    for (size_t i = 0; i < data[5]; i++) {
        const uint8_t *entry = data + 6 + 3 * i;
        header->components[i] = (JpegComponent){
            .id = entry[0], .across = entry[1] >> 4, .down = entry[1] & 15, .quantiser = entry[2]};
    }
    return true;
}

static bool parse_quantisers(JpegParser *parse, const uint8_t *data, size_t size)
{
    bool is_plain = true;
    for (size_t used; size > 0; data += used, size -= used) {
        bool is_wide = data[0] >> 4;
        used = is_wide ? 1 + 128 : 1 + 64;
        if (size < used || (data[0] & 15) > 3)
            return false;
        uint16_t *table = parse->header->quantisers[data[0] & 15];
        for (size_t i = 0; i < 64; i++) {
            table[i] = (uint16_t)(is_wide ? load_be16(data + 1 + 2 * i) : data[1 + i]);
            is_plain &= !is_wide && table[i] != 0;
        }
        parse->quantisers |= 1U << (data[0] & 15);
    }
    return is_plain;
}

/* How many symbols there are; 0 if the lengths make no valid code, which leaves all ones unused. */
static size_t count_symbols(const uint8_t counts[16])
{
    size_t total = 0;
    size_t space = 0;
    for (size_t i = 0; i < 16; i++) {
        total += counts[i];
        space += (size_t)counts[i] << (15 - i);
    }
    return total <= 256 && space < 1U << 16 ? total : 0;
}

enum { HUFFMAN_HEAD = 1 + 16 };

size_t jpeg_huffman_table_size(const uint8_t *data, size_t size)
{
    enum { MAX_DC_SYMBOL = 11 };
    size_t count = size >= HUFFMAN_HEAD ? count_symbols(data + 1) : 0;
    if (count == 0 || count > size - HUFFMAN_HEAD)
        return 0;
    for (size_t i = 0; i < count && data[0] >> 4 == 0; i++)
        if (data[HUFFMAN_HEAD + i] > MAX_DC_SYMBOL)
            return 0;
    return HUFFMAN_HEAD + count;
}

static bool parse_huffman_tables(JpegParser *parse, const uint8_t *data, size_t size)
{
    for (size_t used; size > 0; data += used, size -= used) {
        used = jpeg_huffman_table_size(data, size);
        if (used == 0 || (data[0] & ~0x11))
            return false;
        bool is_ac = data[0] >> 4;
        HuffmanTable *table = (is_ac ? parse->header->ac : parse->header->dc) + (data[0] & 1);
        memcpy(table->counts, data + 1, sizeof table->counts);
        memcpy(table->symbols, data + HUFFMAN_HEAD, used - HUFFMAN_HEAD);
        *(is_ac ? &parse->ac_tables : &parse->dc_tables) |= 1U << (data[0] & 1);
    }
    return true;
}

static bool parse_scan(JpegParser *parse, const uint8_t *data, size_t size)
{
    static const uint8_t all_coefficients[] = {0, 63, 0};
    JpegHeader *header = parse->header;
    size_t count = (size_t)header->component_count;
    header->has_many_scans = (parse->frame_marker & SOF_PROGRESSIVE) || !size || data[0] < count;
    for (size_t i = 0; i < count; i++)
        if (header->components[i].quantiser > 3 ||
            !(parse->quantisers >> header->components[i].quantiser & 1))
            return false;
    if (parse->frame_marker == MARKER_SOF2)
        return header->restart_interval == 0;
    if (size != 4 + 2 * count || data[0] != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        JpegComponent *component = &header->components[i];
        component->dc_table = data[2 + 2 * i] >> 4;
        component->ac_table = data[2 + 2 * i] & 15;
        if (data[1 + 2 * i] != component->id || !(parse->dc_tables >> component->dc_table & 1) ||
            !(parse->ac_tables >> component->ac_table & 1))
            return false;
    }
    return memcmp(data + size - 3, all_coefficients, 3) == 0;
}

static bool parse_tables(JpegParser *parse, int marker, const uint8_t *data, size_t size)
{
    if (marker == MARKER_DQT)
        return parse_quantisers(parse, data, size);
    if (marker == MARKER_DHT)
        return parse_huffman_tables(parse, data, size);
    if (marker == MARKER_SOS)
        return parse_scan(parse, data, size);
    if (marker != MARKER_DRI || size != 2)
        return false;
    parse->header->restart_interval = load_be16(data);
    return true;
}

static bool keep_essential(JpegHeader *header, int marker, const uint8_t *data, size_t size)
{
    if (4 + size > sizeof header->essentials - header->essentials_size)
        return false;
    uint8_t *out = header->essentials + header->essentials_size;
    store_be16(out, 0xff00U | (uint32_t)marker);
    store_be16(out + 2, (uint32_t)size + 2);
    memcpy(out + 4, data, size);
    header->essentials_size += 4 + size;
    return true;
}

static bool has_plain_components(const JpegHeader *header)
{
    const JpegComponent *c = header->components;
    if (header->component_count == 1)
        return c[0].across == 1 && c[0].down == 1;
    bool is_rgb = c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B';
    return header->component_count == 3 && !is_rgb && c[0].id != c[1].id && c[0].id != c[2].id &&
           c[1].id != c[2].id && (c[0].across == 1 || c[0].across == 2) &&
           (c[0].down == 1 || c[0].down == 2) && c[1].across == 1 && c[1].down == 1 &&
           c[2].across == 1 && c[2].down == 1;
}

static void conclude(const JpegParser *parse)
{
    JpegHeader *header = parse->header;
    bool is_ordinary =
        !parse->in_doubt && header->width && header->height && has_plain_components(header);
    header->is_plain = is_ordinary && parse->frame_marker == MARKER_SOF0;
    header->is_plain_progressive = is_ordinary && parse->frame_marker == MARKER_SOF2;
    if (!is_ordinary)
        return;
    header->subsampling = (Subsampling){header->components[0].across, header->components[0].down};
    header->mcu_columns = size_divide_up(header->width, 8 * (size_t)header->subsampling.x);
    header->mcu_rows = size_divide_up(header->height, 8 * (size_t)header->subsampling.y);
}

static bool parse_segment(JpegParser *parse, JpegMetadata *found, const Segment *segment,
                          const uint8_t *data, Error *error)
{
    enum { ADOBE_TRANSFORM = 11, ADOBE_YCBCR = 1 };
    int marker = segment->marker;
    size_t size = segment->size;
    if ((marker & ~15) == MARKER_APP0 || marker == MARKER_COM) {
        if (marker == MARKER_APP0 + 14 && size > ADOBE_TRANSFORM && memcmp(data, "Adobe", 5) == 0)
            parse->in_doubt |=
                data[ADOBE_TRANSFORM] != ADOBE_YCBCR && parse->header->component_count != 1;
        return jpeg_metadata_take(found, marker, data, size, error);
    }
    if (marker == MARKER_SOI || marker == MARKER_EOI ||
        (marker == MARKER_SOS && !parse->frame_marker))
        return FAIL(error, "damaged JPEG: it holds no image");
    if (marker_is_frame(marker) || marker == MARKER_JPEG_LS) {
        if (!parse_frame(parse, marker, data, size, error))
            return false;
    } else {
        parse->in_doubt |= !parse_tables(parse, marker, data, size);
    }
    parse->in_doubt |= !keep_essential(parse->header, marker, data, size);
    return true;
}

static bool parse_segments(JpegParser *parse, Cursor *cursor, JpegMetadata *found, Error *error)
{
    for (Segment segment = {0}; segment.marker != MARKER_SOS;) {
        size_t expected = cursor->offset;
        if (!jpeg_next_segment(cursor, &segment))
            return cursor_fail(cursor, error);
        parse->in_doubt |= segment.is_odd || segment.start != expected;
        cursor->offset = segment.offset;
        const uint8_t *data = segment.size ? cursor_take(cursor, segment.size) : cursor->window;
        if (!data)
            return cursor_fail(cursor, error);
        if (!parse_segment(parse, found, &segment, data, error))
            return false;
    }
    return true;
}

bool jpeg_parse_header(Cursor *cursor, JpegHeader *header, Metadata *metadata, Error *error)
{
    *header = (JpegHeader){.essentials = {0xff, MARKER_SOI}, .essentials_size = 2};
    JpegParser parse = {.header = header};
    JpegMetadata found = {.metadata = metadata};
    cursor->offset = 2;
    if (!parse_segments(&parse, cursor, &found, error))
        return false;
    header->scan_offset = cursor->offset;
    header->lists_more_pictures = found.lists_more_pictures;
    header->lists_attachments = found.lists_attachments;
    conclude(&parse);
    return jpeg_metadata_finish(&found, error);
}

Coding jpeg_coding(const JpegHeader *header)
{
    Coding coding = {CODED_JPEG, .jpeg = {.subsampling = header->subsampling,
                                          .restart_interval = header->restart_interval}};
    for (int c = 0; c < header->component_count; c++) {
        const JpegComponent *component = &header->components[c];
        ComponentTables *tables = &coding.jpeg.components[c];
        tables->dc = header->dc[component->dc_table];
        tables->ac = header->ac[component->ac_table];
        for (size_t i = 0; i < 64; i++)
            tables->quantiser[i] = (uint8_t)header->quantisers[component->quantiser][i];
    }
    return coding;
}

/* Chroma that is finer than luma, or at a ratio that no encoder takes, is kept in full. */
static Subsampling chroma_ratio(const JpegComponent *c)
{
    enum { MOST_LUMA_BLOCKS = 8 };
    int across = c[1].across > c[2].across ? c[1].across : c[2].across;
    int down = c[1].down > c[2].down ? c[1].down : c[2].down;
    Subsampling ratio = {across ? c[0].across / across : 0, down ? c[0].down / down : 0};
    bool is_valid = ratio.x * ratio.y > 0 && ratio.x * ratio.y <= MOST_LUMA_BLOCKS;
    return is_valid ? ratio : (Subsampling){1, 1};
}

bool jpeg_tables(const JpegHeader *header, JpegTables *tables)
{
    bool is_grey = header->component_count == 1;
    tables->subsampling = is_grey ? (Subsampling){0} : chroma_ratio(header->components);
    for (size_t c = 0; c < 3; c++) {
        const uint16_t *own = header->quantisers[header->components[is_grey ? 0 : c].quantiser & 3];
        memcpy(tables->quantisers[c], own[0] || c == 0 ? own : tables->quantisers[0],
               sizeof tables->quantisers[c]);
    }
    return tables->quantisers[0][0] != 0;
}

/* ---- The scans ---- */

bool jpeg_check_scans(size_t scans, Error *error)
{
    return scans <= JPEG_MAX_SCANS ||
           FAIL(error, "the JPEG is over the limit of %d scans", JPEG_MAX_SCANS);
}

size_t jpeg_count_scans(Cursor *cursor, const JpegHeader *header)
{
    size_t scans = 1;
    cursor->offset = header->scan_offset;
    for (Segment segment; jpeg_next_segment(cursor, &segment) && segment.marker != MARKER_EOI;)
        scans += segment.marker == MARKER_SOS;
    return scans;
}

size_t jpeg_find_end(Cursor *cursor, const JpegHeader *header)
{
    size_t mcus = header->mcu_columns * header->mcu_rows;
    size_t restarts = header->restart_interval ? (mcus - 1) / header->restart_interval : 0;
    Segment segment = {0};
    for (size_t i = 0; i <= restarts; i++) {
        size_t data_start = cursor->offset;
        int expected = i < restarts ? MARKER_RST0 + (int)(i % 8) : MARKER_EOI;
        if (!jpeg_next_segment(cursor, &segment) || segment.is_odd || segment.marker != expected ||
            segment.start == data_start)
            return 0;
    }
    return segment.start;
}
