#include "codec/jpeg/progression.h"

enum { NOT_BEGUN = 0xff, MOST_LOW_BIT = 10 };

typedef struct ScanFinder {
    const uint8_t *file;
    const JpegHeader *header;
    uint32_t tables[2][4];   /* where the latest DC and AC table of each number lies, or 0 */
    uint8_t low_bits[3][64]; /* the lowest that has come of each coefficient */
    size_t ac_scans[3];
} ScanFinder;

static bool note_tables(ScanFinder *self, const Segment *segment)
{
    for (size_t at = segment->offset, end = at + segment->size, used; at < end; at += used) {
        uint8_t name = self->file[at];
        used = jpeg_huffman_table_size(self->file + at, end - at);
        if (used == 0 || (name & ~0x13))
            return false;
        self->tables[name >> 4][name & 3] = (uint32_t)at + 1;
    }
    return true;
}

static bool note_component(ScanFinder *self, int component, uint8_t tables, CodedScan *scan)
{
    ScanPart part = scan->part;
    uint8_t *low_bits = self->low_bits[component];
    if (part.first > 0 && (low_bits[0] == NOT_BEGUN || ++self->ac_scans[component] > MAX_AC_SCANS))
        return false;
    for (size_t k = part.first; k <= part.last; k++) {
        if (low_bits[k] != (part.is_refinement ? part.low_bit + 1 : NOT_BEGUN))
            return false;
        low_bits[k] = part.low_bit;
    }
    scan->part.components |= 1U << component;
    if (part.first == 0 && part.is_refinement)
        return true;
    unsigned number = part.first > 0 ? tables & 15 : tables >> 4;
    return number < 4 && (scan->tables[component] = self->tables[part.first > 0][number]) != 0;
}

static bool note_scan(ScanFinder *self, const Segment *segment, CodedScan *scan)
{
    const uint8_t *data = self->file + segment->offset;
    size_t count = segment->size > 0 ? data[0] : 0;
    if (count == 0 || segment->size != 4 + 2 * count)
        return false;
    const uint8_t *band = data + 1 + 2 * count;
    ScanPart part = {0, band[0], band[1], band[2] & 15, band[2] > 15};
    *scan = (CodedScan){.part = part, .offset = (uint32_t)(segment->offset + segment->size)};
    if (part.low_bit > MOST_LOW_BIT || (part.is_refinement && band[2] >> 4 != part.low_bit + 1) ||
        (part.first == 0 ? part.last != 0 : count != 1 || part.first > part.last || part.last > 63))
        return false;
    size_t found = 0;
    for (int c = 0; c < self->header->component_count && found < count; c++)
        if (data[1 + 2 * found] == self->header->components[c].id &&
            !note_component(self, c, data[2 + 2 * found++], scan))
            return false;
    return found == count;
}

static bool is_complete(const ScanFinder *self)
{
    static const uint8_t zeros[sizeof self->low_bits];
    return memcmp(self->low_bits, zeros, 64 * (size_t)self->header->component_count) == 0;
}

bool jpeg_find_progression(const uint8_t *file, size_t size, const JpegHeader *header,
                           Progression *progression)
{
    ScanFinder self = {.file = file, .header = header};
    memset(self.low_bits, NOT_BEGUN, sizeof self.low_bits);
    Cursor cursor = cursor_over(file, size);
    progression->scan_count = 0;
    CodedScan *open = NULL;
    for (size_t expected = 0; size <= UINT32_MAX; expected = cursor.offset) {
        Segment segment;
        if (!jpeg_next_segment(&cursor, &segment) || segment.is_odd || cursor.offset > size ||
            (open ? segment.start == expected : segment.start != expected))
            return false;
        if (open)
            open->size = (uint32_t)(segment.start - expected);
        open = NULL;
        if (segment.marker == MARKER_EOI)
            return is_complete(&self);
        if (segment.marker == MARKER_SOS) {
            open = &progression->scans[progression->scan_count];
            if (++progression->scan_count > MAX_PROGRESSIVE_SCANS ||
                !note_scan(&self, &segment, open))
                return false;
        } else if (segment.marker == MARKER_DHT ? !note_tables(&self, &segment)
                                                : progression->scan_count > 0) {
            return false;
        }
    }
    return false;
}
