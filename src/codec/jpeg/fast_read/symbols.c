#include "codec/jpeg/fast_read/symbols.h"

static const Symbol INVALID = {1, STEP_INVALID, 0};

static Symbol symbol_of(unsigned length, unsigned byte, SymbolRules rules)
{
    unsigned run = byte >> 4;
    unsigned size = byte & 15;
    bool ends = !rules.is_dc && size == 0 && run < 15;
    if (ends ? run > 0 && !rules.ends_many_blocks : (int)size > rules.most_value_bits)
        return INVALID;
    unsigned bits = ends ? run : size;
    return (Symbol){(uint8_t)(length + bits), (uint8_t)(ends ? STEP_END : run + 1),
                    (uint16_t)((1U << bits) - 1)};
}

void symbol_table_init(SymbolTable *table, const uint8_t counts[16], const uint8_t *symbols,
                       SymbolRules rules)
{
    size_t filled = 0;
    int32_t index = 0;
    int32_t code = 0;
    for (unsigned length = 1; length <= 16; length++, code *= 2) {
        for (int i = 0; i < counts[length - 1]; i++, index++, code++) {
            Symbol symbol = table->all[index] = symbol_of(length, symbols[index], rules);
            for (size_t end = filled + ((1U << SYMBOL_LOOKUP_BITS) >> length); filled < end;
                 filled++)
                table->lookup[filled] = symbol;
        }
        if (length > SYMBOL_LOOKUP_BITS) {
            table->limits[length - SYMBOL_LOOKUP_BITS - 1] = (uint32_t)code << (16 - length);
            table->offsets[length - SYMBOL_LOOKUP_BITS - 1] = index - code;
        }
    }
    memset(table->lookup + filled, 0, sizeof table->lookup - filled * sizeof(Symbol));
}

Symbol find_long_symbol(const SymbolTable *table, uint64_t bits)
{
    uint32_t head = (uint32_t)(bits >> 48);
    unsigned longer = 0;
    for (unsigned i = 0; i < 16 - SYMBOL_LOOKUP_BITS; i++)
        longer += head >= table->limits[i];
    if (longer == 16 - SYMBOL_LOOKUP_BITS)
        return INVALID;
    return table
        ->all[(int32_t)(head >> (15 - SYMBOL_LOOKUP_BITS - longer)) + table->offsets[longer]];
}
