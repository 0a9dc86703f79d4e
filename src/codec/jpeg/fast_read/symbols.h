/* Huffman tables in the form that decodes fastest. */
#pragma once

#include "codec/jpeg/fast_read/bits.h"
#include "codec/jpeg/lanes.h"
#include "core/coded.h"

enum {

    SYMBOL_LOOKUP_BITS = 10,
    /* More than any MCU takes, and what a BitReader looks ahead. */
    CODED_PADDING = 2048,
};

/* These steps take an index within a block beyond its end, to ranges that do not overlap. */
enum { STEP_INVALID = BLOCK_SIZE + 1, STEP_END = 2 * BLOCK_SIZE + 1 };

typedef struct Symbol {
    uint8_t length; /* of its code and its value together */
    uint8_t step;   /* the coefficients that it stands for, or one of the above */
    uint16_t mask;  /* of its value, or of the count of blocks that it ends */
} Symbol;

typedef struct SymbolRules {
    bool is_dc;
    bool ends_many_blocks;
    int most_value_bits;
} SymbolRules;

typedef struct SymbolTable {
    Symbol lookup[1 << SYMBOL_LOOKUP_BITS]; /* with a length of 0 for a longer code */
    /* For each greater length: 16 bits below its limit start a code that is no longer. */
    uint32_t limits[16 - SYMBOL_LOOKUP_BITS];
    int32_t offsets[16 - SYMBOL_LOOKUP_BITS]; /* from such a code to its place in `all` */
    Symbol all[256];
} SymbolTable;

/* From a valid table. */
void symbol_table_init(SymbolTable *table, const uint8_t counts[16], const uint8_t *symbols,
                       SymbolRules rules);
Symbol find_long_symbol(const SymbolTable *table, uint64_t bits);

/* Gives the symbol's value as it is stored. A lookup need not wait for the refill before it. */
static inline Symbol take_symbol(const SymbolTable *table, BitReader *reader, uint32_t *raw)
{
    Symbol symbol = table->lookup[reader->bits >> (64 - SYMBOL_LOOKUP_BITS)];
    bits_refill(reader);
    if (__builtin_expect(symbol.length == 0, 0))
        symbol = find_long_symbol(table, reader->bits);
    *raw = (uint32_t)(reader->bits >> (64 - symbol.length)) & symbol.mask;
    bits_consume(reader, symbol.length);
    return symbol;
}

static inline int32_t signed_value(Symbol symbol, uint32_t raw)
{
    return (int32_t)(raw - (2 * raw > symbol.mask ? 0 : symbol.mask));
}
