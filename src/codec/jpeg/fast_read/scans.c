#include "codec/jpeg/fast_read/scans.h"

#include "core/clones.h"

#define INLINE static inline __attribute__((always_inline))

enum { MOST_VALUE_BITS = 14 };

void scan_decoder_init(ScanDecoder *self, const PlaneRequest *request, const CodedScan *scan,
                       uint8_t *room)
{
    ScanPart part = scan->part;
    const uint8_t *at = request->file + scan->offset;
    size_t size = jpeg_unstuff(room, scan->size, &at, at + scan->size);
    memset(room + size, 0, CODED_PADDING);
    self->header = request->header;
    self->part = part;
    self->data = room;
    self->bits = 8 * size;
    SymbolRules rules = {part.first == 0, true,
                         part.is_refinement ? 1 : MOST_VALUE_BITS - part.low_bit};
    for (size_t c = 0; c < 3; c++)
        if (scan->tables[c])
            symbol_table_init(&self->tables[c], request->file + scan->tables[c],
                              request->file + scan->tables[c] + 16, rules);
}

/* Up to 32 of them. Enough are left for the next lookup. */
INLINE uint64_t take_bits(BitReader *reader, unsigned count)
{
    bits_refill(reader);
    uint64_t bits = reader->bits >> 32 >> (32 - count);
    bits_consume(reader, count);
    return bits;
}

INLINE uint64_t append_bits(uint64_t before, BitReader *reader, unsigned count)
{
    if (__builtin_expect(count > 32, 0)) {
        before = before << 32 | take_bits(reader, 32);
        count -= 32;
    }
    return before << count | take_bits(reader, count);
}

/* ---- A block ---- */

INLINE bool first_ac(ScanDecoder *self, const SymbolTable *table, BitReader *reader, int16_t *ac,
                     uint64_t *known)
{
    const ScanPart part = self->part;
    uint64_t found = 0;
    for (unsigned last = part.first - 1U; last < part.last;) {
        uint32_t raw = 0;
        Symbol symbol = take_symbol(table, reader, &raw);
        last += symbol.step;
        if (last > part.last) {
            self->ended_blocks = symbol.mask + raw;
            *known |= found;
            return last >= STEP_END;
        }
        ac[last] = (int16_t)(signed_value(symbol, raw) * (1 << part.low_bit));
        found |= (uint64_t)(symbol.mask & 1) << last;
    }
    *known |= found;
    return true;
}

/* The last of `which` has the lowest of the `bits`. */
INLINE void correct(int16_t *ac, uint64_t which, uint64_t bits, int step)
{
    for (int count = __builtin_popcountll(which); which; which &= which - 1) {
        int16_t *value = &ac[__builtin_ctzll(which)];
        int sign = *value >> 15;
        *value = (int16_t)(*value + (((step ^ sign) - sign) & -(int)(bits >> --count & 1)));
    }
}

/* Without its lowest `count` bits that are set. Most counts are small, and take no branch. */
INLINE uint64_t without_lowest(uint64_t bits, unsigned count)
{
    for (; __builtin_expect(count > 3, 0); count--)
        bits &= bits - 1;
    bits &= bits - (count > 0);
    bits &= bits - (count > 1);
    return bits & (bits - (count > 2));
}

/* Each coefficient that is not 0 already has a bit after the symbol that passes it. */
INLINE bool refine_ac(ScanDecoder *self, const SymbolTable *table, BitReader *reader, int16_t *ac,
                      uint64_t *known)
{
    const ScanPart part = self->part;
    const int step = 1 << part.low_bit;
    const uint64_t band = (UINT64_C(2) << part.last) - (UINT64_C(1) << part.first);
    const uint64_t before = *known & band;
    uint64_t zeros = band ^ before;
    uint64_t found = 0;
    uint64_t corrections = 0;
    unsigned next = part.first;
    bool is_in_run = self->ended_blocks > 0;
    self->ended_blocks -= is_in_run;
    while (!is_in_run && next <= part.last) {
        uint32_t raw = 0;
        Symbol symbol = take_symbol(table, reader, &raw);
        if (symbol.step >= STEP_INVALID) {
            if (symbol.step == STEP_INVALID)
                return false;
            self->ended_blocks = symbol.mask + raw;
            corrections =
                append_bits(corrections, reader, (unsigned)__builtin_popcountll(before >> next));
            break;
        }
        zeros = without_lowest(zeros, symbol.step - 1U);
        if (!zeros)
            return false;
        unsigned hit = (unsigned)__builtin_ctzll(zeros);
        zeros &= zeros - 1;
        corrections = append_bits(corrections, reader, hit + 1 - next - symbol.step);
        next = hit + 1;
        ac[hit] = (int16_t)((int)raw * 2 * step - step);
        found |= (uint64_t)symbol.mask << hit;
    }
    if (is_in_run)
        corrections = append_bits(0, reader, (unsigned)__builtin_popcountll(before));
    correct(ac, before, corrections, step);
    *known |= found;
    return true;
}

INLINE bool decode_dc(ScanDecoder *self, int component, BitReader *reader, int16_t *dc)
{
    if (self->part.is_refinement) {
        *dc = (int16_t)(*dc | (int)take_bits(reader, 1) << self->part.low_bit);
        return true;
    }
    uint32_t raw = 0;
    Symbol symbol = take_symbol(&self->tables[component], reader, &raw);
    self->dc[component] += (uint16_t)signed_value(symbol, raw);
    *dc = (int16_t)(self->dc[component] << self->part.low_bit);
    return symbol.step == 1;
}

/* ---- Rows ---- */

/* A scan of one component has no MCUs to fill. */
INLINE bool decode_component(ScanDecoder *self, BitReader *reader, const BlockBand bands[3],
                             size_t first_mcu_row, size_t end_mcu_row)
{
    const JpegHeader *header = self->header;
    int c = __builtin_ctz(self->part.components);
    const JpegComponent *own = &header->components[c];
    const SymbolTable *table = &self->tables[c];
    size_t columns =
        size_divide_up(header->width * (size_t)own->across, 8 * (size_t)header->subsampling.x);
    size_t all_rows =
        size_divide_up(header->height * (size_t)own->down, 8 * (size_t)header->subsampling.y);
    size_t rows =
        size_min(end_mcu_row * (size_t)own->down, all_rows) - first_mcu_row * (size_t)own->down;
    const BlockBand band = bands[c];
    for (size_t y = 0; y < rows; y++) {
        for (size_t i = y * band_stride(header, c), end = i + columns; i < end; i++) {
            bool is_sound = true;
            if (self->part.first == 0)
                is_sound = decode_dc(self, c, reader, &band.dc[i]);
            else if (self->part.is_refinement)
                is_sound = refine_ac(self, table, reader, band.ac[i], &band.known[i]);
            else if (self->ended_blocks > 0)
                self->ended_blocks--;
            else
                is_sound = first_ac(self, table, reader, band.ac[i], &band.known[i]);
            if (!is_sound || bits_position(reader, self->data) > self->bits)
                return false;
        }
    }
    return true;
}

INLINE bool decode_mcus(ScanDecoder *self, BitReader *reader, const BlockBand bands[3],
                        size_t mcu_rows)
{
    const JpegHeader *header = self->header;
    for (size_t row = 0; row < mcu_rows; row++) {
        for (size_t column = 0; column < header->mcu_columns; column++) {
            bool is_sound = true;
            for (int c = 0; c < header->component_count; c++) {
                size_t across = (size_t)header->components[c].across;
                size_t down =
                    self->part.components >> c & 1 ? (size_t)header->components[c].down : 0;
                for (size_t y = row * down; y < (row + 1) * down; y++)
                    for (size_t x = column * across; x < (column + 1) * across; x++)
                        is_sound &= decode_dc(self, c, reader,
                                              &bands[c].dc[y * band_stride(header, c) + x]);
            }
            if (!is_sound || bits_position(reader, self->data) > self->bits)
                return false;
        }
    }
    return true;
}

WITH_AVX2_CLONE bool scan_decode(ScanDecoder *self, const BlockBand bands[3], size_t first_mcu_row,
                                 size_t end_mcu_row)
{
    BitReader reader = bits_from(self->data, self->bit);
    bool is_sound = __builtin_popcount(self->part.components) == 1
                        ? decode_component(self, &reader, bands, first_mcu_row, end_mcu_row)
                        : decode_mcus(self, &reader, bands, end_mcu_row - first_mcu_row);
    self->bit = bits_position(&reader, self->data);
    return is_sound && (end_mcu_row < self->header->mcu_rows ||
                        (self->ended_blocks == 0 && self->bits - self->bit < 8));
}
