#include "codec/jpeg/entropy.h"

#include <stdlib.h>

#include "codec/jpeg/bits.h"

enum {
    LOOKUP_SIZE = 1 << ENTROPY_LOOKUP_BITS,
    BLOCK_SIZE = 64,
    END_OF_BLOCK = 0x00,
    SIXTEEN_ZEROS = 0xf0,
    MAX_AC_BITS = 10,
    RUN_ENDS_BLOCK = 128, /* a flag in SymbolRun.coefficients */
    MAX_DC = 1 << 11,
};

/* ---- Tables ---- */

/* As in SymbolCode.lookup; 0 if the bits start no code. */
static unsigned search_symbol(const HuffmanTable *table, uint64_t bits)
{
    size_t first_code = 0;
    size_t index = 0;
    for (unsigned length = 1; length <= 16; length++) {
        size_t count = table->counts[length - 1];
        size_t rank = (size_t)(bits >> (64 - length)) - first_code;
        if (rank < count)
            return length << 8 | table->symbols[index + rank];
        index += count;
        first_code = 2 * (first_code + count);
    }
    return 0;
}

static inline unsigned find_symbol(const SymbolCode *code, uint64_t bits)
{
    unsigned found = code->lookup[bits >> (64 - ENTROPY_LOOKUP_BITS)];
    return found ? found : search_symbol(&code->table, bits);
}

/* Returns the length of the symbol's code, or 0 if it has none. */
static unsigned find_code(const HuffmanTable *table, unsigned symbol, uint32_t *code)
{
    const uint8_t *symbols = table->symbols;
    *code = 0;
    for (unsigned length = 1; length <= 16; length++, *code *= 2)
        for (size_t i = 0; i < table->counts[length - 1]; i++, ++*code)
            if (*symbols++ == symbol)
                return length;
    return 0;
}

static void fill_lookup(SymbolCode *code, const HuffmanTable *table)
{
    code->table = *table;
    const uint8_t *symbol = table->symbols;
    size_t at = 0;
    for (unsigned length = 1; length <= ENTROPY_LOOKUP_BITS; length++)
        for (size_t i = 0; i < table->counts[length - 1]; i++, symbol++)
            for (size_t end = at + (LOOKUP_SIZE >> length); at < end; at++)
                code->lookup[at] = (uint16_t)(length << 8 | *symbol);
    memset(code->lookup + at, 0, (LOOKUP_SIZE - at) * sizeof code->lookup[0]);
}

/* How many coefficients an AC symbol stands for; 0 for the end of a block and for nonsense. */
static inline unsigned coefficients_of(unsigned symbol)
{
    unsigned size = symbol & 15;
    return symbol == SIXTEEN_ZEROS || (size >= 1 && size <= MAX_AC_BITS) ? (symbol >> 4) + 1 : 0;
}

/* The last symbol's value may lie beyond the lookup. A run over a whole block is never taken. */
static SymbolRun find_run(const SymbolCode *code, size_t index)
{
    unsigned bits = 0;
    unsigned coefficients = 0;
    while (bits < ENTROPY_LOOKUP_BITS && coefficients < BLOCK_SIZE) {
        unsigned found = code->lookup[(index << bits) % LOOKUP_SIZE];
        unsigned symbol = found & 0xff;
        if (!found || bits + (found >> 8) > ENTROPY_LOOKUP_BITS ||
            (symbol != END_OF_BLOCK && !coefficients_of(symbol)))
            break;
        bits += (found >> 8) + (symbol & 15);
        coefficients += symbol == END_OF_BLOCK ? RUN_ENDS_BLOCK : coefficients_of(symbol);
    }
    return (SymbolRun){(uint8_t)bits, (uint8_t)(bits ? coefficients : BLOCK_SIZE)};
}

void entropy_code_init(EntropyCode *code, const JpegHeader *header)
{
    for (size_t table = 0; table < 2; table++) {
        fill_lookup(&code->dc[table], &header->dc[table]);
        fill_lookup(&code->ac[table], &header->ac[table]);
        for (size_t i = 0; i < LOOKUP_SIZE; i++)
            code->runs[table][i] = find_run(&code->ac[table], i);
    }
    code->block_count = 0;
    for (int c = 0; c < header->component_count; c++) {
        const JpegComponent *component = &header->components[c];
        for (int i = 0; i < component->across * component->down; i++, code->block_count++) {
            code->blocks[code->block_count].component = c;
            code->blocks[code->block_count].dc_table = component->dc_table;
            code->blocks[code->block_count].ac_table = component->ac_table;
        }
    }
}

/* ---- Skimming ---- */

bool entropy_unstuff(Buffer *data, const uint8_t *bytes, size_t size, Error *error)
{
    data->size = 0;
    if (!bytes_reserve(data, size + ENTROPY_PADDING, error))
        return false;
    data->size = jpeg_unstuff(data->bytes, size, &bytes, bytes + size);
    memset(data->bytes + data->size, 0, ENTROPY_PADDING);
    return true;
}

/* A refill gives 56 bits and a symbol takes at most 27, so the lookup need not wait for the refill.
 */
static inline bool skim_dc(const SymbolCode *code, BitReader *reader, int *difference)
{
    unsigned found = find_symbol(code, reader->bits);
    bits_refill(reader);
    unsigned size = found & 15;
    int value = (int)(reader->bits << (found >> 8) >> 32 >> (32 - size));
    int is_negative = 2 * value < 1 << size;
    *difference = value - (-is_negative & ((1 << size) - 1));
    bits_consume(reader, (found >> 8) + size);
    return found != 0;
}

static inline bool skim_ac(const EntropyCode *code, int table, BitReader *reader)
{
    const SymbolRun *runs = code->runs[table];
    for (unsigned k = 1; k < BLOCK_SIZE;) {
        SymbolRun run = runs[reader->bits >> (64 - ENTROPY_LOOKUP_BITS)];
        bits_refill(reader);
        if (k + run.coefficients % RUN_ENDS_BLOCK < BLOCK_SIZE) {
            bits_consume(reader, run.bits);
            k += run.coefficients;
            continue;
        }
        unsigned found = find_symbol(&code->ac[table], reader->bits);
        unsigned symbol = found & 0xff;
        k += coefficients_of(symbol);
        if (!found || k > BLOCK_SIZE || (symbol != END_OF_BLOCK && !coefficients_of(symbol)))
            return false;
        bits_consume(reader, (found >> 8) + (symbol & 15));
        if (symbol == END_OF_BLOCK)
            break;
    }
    return true;
}

bool entropy_skim(const EntropyCode *code, const Buffer *data, McuStart *place, size_t mcus)
{
    BitReader reader = bits_from(data->bytes, place->bit);
    for (; mcus > 0; mcus--) {
        for (size_t i = 0; i < code->block_count; i++) {
            int *dc = &place->dc[code->blocks[i].component];
            int difference = 0;
            if (!skim_dc(&code->dc[code->blocks[i].dc_table], &reader, &difference) ||
                !skim_ac(code, code->blocks[i].ac_table, &reader))
                return false;
            *dc += difference;
            if (abs(*dc) > MAX_DC || bits_position(&reader, data->bytes) > 8 * data->size)
                return false;
        }
    }
    place->bit = bits_position(&reader, data->bytes);
    return true;
}

/* ---- Cutting and joining ---- */

bool entropy_patch(const EntropyCode *code, const Buffer *data, const McuStart *place,
                   McuPatch *patch)
{
    BitReader reader = bits_from(data->bytes, place->bit);
    *patch = (McuPatch){.start = place->bit};
    for (size_t i = 0; i < code->block_count; i++) {
        const SymbolCode *dc = &code->dc[code->blocks[i].dc_table];
        size_t from = bits_position(&reader, data->bytes);
        int difference = 0;
        skim_dc(dc, &reader, &difference);
        if ((size_t)code->blocks[i].component == patch->count) {
            int sum = difference + place->dc[patch->count];
            unsigned size = sum ? 32 - (unsigned)__builtin_clz((unsigned)abs(sum)) : 0;
            uint32_t bits = 0;
            unsigned length = find_code(&dc->table, size, &bits);
            if (length == 0)
                return false;
            uint32_t value = (uint32_t)(sum < 0 ? sum - 1 : sum) % (1U << size);
            patch->edits[patch->count].from = from;
            patch->edits[patch->count].to = bits_position(&reader, data->bytes);
            patch->edits[patch->count].bits = bits << size | value;
            patch->edits[patch->count++].length = length + size;
        }
        skim_ac(code, code->blocks[i].ac_table, &reader);
    }
    return true;
}

/* The caller has reserved the room, as for copy_bits(). */
static void put_bits(BitSink *sink, uint32_t bits, unsigned count)
{
    Buffer *out = sink->out;
    uint64_t all = (uint64_t)sink->bits << count | bits;
    for (sink->count += count; sink->count >= 8; sink->count -= 8) {
        uint8_t byte = (uint8_t)(all >> (sink->count - 8));
        out->bytes[out->size++] = byte;
        if (byte == 0xff)
            out->bytes[out->size++] = 0;
    }
    sink->bits = (uint32_t)all % (1U << sink->count);
}

static void copy_bits(BitSink *sink, const uint8_t *bytes, size_t from, size_t to)
{
    const uint64_t ones = 0x0101010101010101;
    Buffer *out = sink->out;
    while (from < to) {
        uint64_t word = bits_at(bytes, from);
        bool needs_stuffing = (~word - ones) & word & ones << 7;
        if (sink->count == 0 && to - from >= 56 && !needs_stuffing) {
            word = htobe64(word);
            memcpy(out->bytes + out->size, &word, sizeof word);
            out->size += 7;
            from += 56;
        } else {
            unsigned count = (unsigned)size_min(to - from, 32 - sink->count);
            put_bits(sink, (uint32_t)(word >> (64 - count)), count);
            from += count;
        }
    }
}

bool entropy_copy(BitSink *sink, const Buffer *data, const McuPatch *patch, size_t end,
                  Error *error)
{
    size_t at = patch->start;
    if (!bytes_reserve(sink->out, (end - at) / 4 + ENTROPY_PADDING, error))
        return false;
    for (size_t i = 0; i < patch->count; i++) {
        copy_bits(sink, data->bytes, at, patch->edits[i].from);
        put_bits(sink, patch->edits[i].bits, patch->edits[i].length);
        at = patch->edits[i].to;
    }
    copy_bits(sink, data->bytes, at, end);
    return true;
}

bool entropy_finish(BitSink *sink, Error *error)
{
    static const uint8_t end_marker[] = {0xff, MARKER_EOI};
    if (!bytes_reserve(sink->out, 2, error))
        return false;
    unsigned missing = (8 - sink->count) % 8;
    put_bits(sink, (1U << missing) - 1, missing);
    return bytes_append(sink->out, end_marker, sizeof end_marker, error);
}
