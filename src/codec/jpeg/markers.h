/* The structure of a JPEG file, found without decoding it. */
#pragma once

#include "codec/cursor.h"
#include "codec/metadata/metadata.h"

enum {
    MARKER_TEM = 0x01,
    MARKER_SOF0 = 0xc0,
    MARKER_SOF2 = 0xc2,
    MARKER_DHT = 0xc4,
    MARKER_RST0 = 0xd0,
    MARKER_SOI = 0xd8,
    MARKER_EOI = 0xd9,
    MARKER_SOS = 0xda,
    MARKER_DQT = 0xdb,
    MARKER_DRI = 0xdd,
    MARKER_APP0 = 0xe0,
    MARKER_COM = 0xfe,
};
enum { JPEG_MAX_SCANS = 500 };

static const uint8_t END_MARKER[] = {0xff, MARKER_EOI};

typedef struct Segment {
    int marker;
    size_t start;        /* of the marker */
    size_t offset, size; /* of what follows its length; a size of 0 for markers with none */
    bool is_odd;         /* it follows fill bytes, or its length is impossible */
} Segment;

/* Finds the next marker, through coded data or stray bytes, and moves past its segment. */
bool jpeg_next_segment(Cursor *cursor, Segment *segment);

bool marker_is_frame(int marker);

typedef struct JpegComponent {
    int id, across, down, quantiser;
    int dc_table, ac_table;
} JpegComponent;

typedef struct JpegHeader {
    size_t width, height;
    int component_count;
    JpegComponent components[4];
    bool has_many_scans;
    bool lists_more_pictures;   /* further views, after its end */
    bool lists_attachments;     /* images there that are neither views nor previews */
    uint16_t quantisers[4][64]; /* those before the first scan */
    size_t scan_offset;         /* of the first scan's coded data */

    /* Grey or YCbCr, baseline, one scan, and no oddity so far. The rest is valid only if so. */
    bool is_plain;
    bool is_plain_progressive; /* the same but for its scans; the Huffman tables are then not valid
                                */
    Subsampling subsampling;
    size_t mcu_columns, mcu_rows, restart_interval;
    HuffmanTable dc[2], ac[2];
    uint8_t essentials[2048]; /* the file up to its coded data, without metadata */
    size_t essentials_size, height_offset;
} JpegHeader;

/* Reads up to the first scan. `metadata` may be NULL. The size is not yet checked. */
bool jpeg_parse_header(Cursor *cursor, JpegHeader *header, Metadata *metadata, Error *error);
/* What a device needs of a plain header. */
Coding jpeg_coding(const JpegHeader *header);
/* Of the table that starts a DHT segment's `size` bytes, with its name; 0 unless it is valid. */
size_t jpeg_huffman_table_size(const uint8_t *data, size_t size);
/* False if the header lacks the table of its first component. */
bool jpeg_tables(const JpegHeader *header, JpegTables *tables);
/* Fails if `scans` is over the limit. */
bool jpeg_check_scans(size_t scans, Error *error);
size_t jpeg_count_scans(Cursor *cursor, const JpegHeader *header);
/*
 * For a plain header, from the start of its coded data: the offset of the end marker, if nothing
 * but that data and the right restart markers lead up to it; else 0.
 */
size_t jpeg_find_end(Cursor *cursor, const JpegHeader *header);
