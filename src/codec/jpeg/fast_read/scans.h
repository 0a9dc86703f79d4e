/* The scans of a progressive JPEG, each of which goes on from where it was for some more rows. */
#pragma once

#include "codec/jpeg/fast_read/planes.h"

/* A component's blocks in some rows of MCUs. */
typedef struct BlockBand {
    int16_t *dc;
    uint64_t *known; /* a bit for each AC coefficient that is not 0; the others are not set */
    int16_t (*ac)[BLOCK_SIZE];
} BlockBand;

typedef struct ScanDecoder {
    const JpegHeader *header;
    ScanPart part;
    SymbolTable tables[3]; /* by component */
    const uint8_t *data;   /* unstuffed, with CODED_PADDING after it */
    size_t bit, bits;
    uint32_t ended_blocks; /* of a run that are left */
    uint16_t dc[3];
} ScanDecoder;

/* `room` has the scan's size and CODED_PADDING. */
void scan_decoder_init(ScanDecoder *self, const PlaneRequest *request, const CodedScan *scan,
                       uint8_t *room);
/* False at what no encoder writes. After the last row, that includes data that is left. */
bool scan_decode(ScanDecoder *self, const BlockBand bands[3], size_t first_mcu_row,
                 size_t end_mcu_row);

/* Between the rows of a component's BlockBand. */
static inline size_t band_stride(const JpegHeader *header, int component)
{
    return header->mcu_columns * (size_t)header->components[component].across;
}
