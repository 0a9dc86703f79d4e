/* Quantises coefficients, and gives them Huffman codes. */
#include <stdlib.h>
#include <string.h>

#include "codec/jpeg/fast_write/stripes.h"
#include "core/clones.h"

enum { END_OF_BLOCK = AC_SYMBOLS, SIXTEEN_ZEROS = AC_SYMBOLS + 0xf0 };
enum { MOST_MCU_BYTES = 6 * BLOCK_SIZE * 4 };

void block_code_replace(BlockCode *code, const uint32_t *dc, const uint32_t *ac)
{
    for (uint32_t i = 0; i < BLOCK_SYMBOLS; i++) {
        uint32_t listed = i < AC_SYMBOLS ? dc[i] : ac[i - AC_SYMBOLS];
        uint32_t size = i % 16;
        code->entries[i] = listed >> 8 << size << 5 | ((listed & 255) + size);
    }
}

/* A division is two products of 16 bits, of which the upper halves count. */
void block_code_init(BlockCode *code, const ComponentTables *tables)
{
    uint32_t dc[JPEG_SYMBOLS] = {0};
    uint32_t ac[JPEG_SYMBOLS] = {0};
    jpeg_list_codes(&tables->dc, dc);
    jpeg_list_codes(&tables->ac, ac);
    block_code_replace(code, dc, ac);
    for (size_t k = 0; k < BLOCK_SIZE; k++) {
        unsigned divisor = 8U * tables->quantiser[k];
        int bits = 32 - __builtin_clz(divisor - 1);
        code->halves[k] = (uint16_t)(divisor / 2);
        code->reciprocals[k] = (uint16_t)size_divide_up(1U << (15 + bits), divisor);
        code->scales[k] = (uint16_t)(1U << (17 - bits));
    }
}

INLINE uint16_t upper_half(uint16_t a, uint16_t b)
{
    return (uint16_t)((uint32_t)a * b >> 16);
}

/* Compilers find the instruction for an upper half only with each in a loop of its own. */
WITH_WIDE_CLONES void quantise_lanes(const BlockLanes *restrict in, const BlockCode *restrict code,
                                     Quantised *restrict out)
{
    for (size_t word = 0; word < BLOCK_SIZE / 16; word++) {
        uint16_t nonzero[LANES] = {0};
        for (size_t k = 16 * word + 16; k-- > 16 * word;) {
            uint16_t sizes[LANES];
#pragma GCC unroll 1
            for (size_t lane = 0; lane < LANES; lane++)
                sizes[lane] = upper_half((uint16_t)(abs(in->at[k][lane]) + code->halves[k]),
                                         code->reciprocals[k]);
#pragma GCC unroll 1
            for (size_t lane = 0; lane < LANES; lane++) {
                uint16_t size = upper_half(sizes[lane], code->scales[k]);
                uint16_t sign = (uint16_t)(in->at[k][lane] >> 15);
                out->values.at[k][lane] = (int16_t)((size ^ sign) - sign);
                nonzero[lane] = (uint16_t)(2 * nonzero[lane] + (size != 0));
            }
        }
        memcpy(out->nonzero.words[word], nonzero, sizeof nonzero);
    }
}

typedef struct SymbolWriter {
    BitWriter bits;
    const uint32_t *entries;
    uint32_t *counts; /* if not NULL, symbols are only counted */
} SymbolWriter;

INLINE void put(SymbolWriter *writer, size_t symbol, uint32_t value)
{
    if (writer->counts)
        writer->counts[symbol]++;
    else
        put_bits(&writer->bits, writer->entries[symbol] >> 5 | value, writer->entries[symbol] % 32);
}

INLINE void put_value(SymbolWriter *writer, size_t first_symbol, int value)
{
    unsigned size = value_size(value);
    put(writer, first_symbol + size, value_bits(value, size));
}

INLINE void put_block(SymbolWriter *writer, const Quantised *blocks, size_t lane, int *last_dc)
{
    put_value(writer, DC_SYMBOLS, blocks->values.at[0][lane] - *last_dc);
    *last_dc = blocks->values.at[0][lane];
    uint64_t nonzero = mask_of_lane(&blocks->nonzero, lane);
    size_t next = 1;
    for (nonzero &= ~UINT64_C(1); nonzero; nonzero &= nonzero - 1) {
        size_t k = (size_t)__builtin_ctzll(nonzero);
        size_t zeros = k - next;
        for (; __builtin_expect(zeros >= 16, false); zeros -= 16)
            put(writer, SIXTEEN_ZEROS, 0);
        put_value(writer, AC_SYMBOLS + 16 * zeros, blocks->values.at[k][lane]);
        next = k + 1;
    }
    if (next < BLOCK_SIZE)
        put(writer, END_OF_BLOCK, 0);
}

INLINE bool put_mcus(const StripeLayout *layout, size_t stripe, const BlockLanes *blocks,
                     Interval mcus, const BlockCode codes[3], ScanBits *bits, SymbolTally *tally)
{
    Buffer *bytes = &bits->whole_bytes;
    Quantised quantised[3];
    for (size_t mcu = mcus.begin; mcu < mcus.end; mcu++) {
        if (bytes->size + MOST_MCU_BYTES > bytes->capacity &&
            !buffer_reserve(bytes, bytes->size + MOST_MCU_BYTES))
            return false;
        SymbolWriter writer = {.bits = resume_bits(bits)};
        for (size_t c = 0; c < (size_t)layout->shape.channels; c++) {
            size_t count = c == 0 ? (size_t)(layout->luma.x * layout->luma.y) : 1;
            size_t lane = mcu * count % LANES;
            if (lane == 0 || mcu == mcus.begin)
                quantise_lanes(blocks + layout->starts[c] + mcu * count / LANES, &codes[c],
                               &quantised[c]);
            writer.entries = codes[c].entries;
            writer.counts = tally ? tally->counts[c > 0] : NULL;
            unsigned blank = c == 0 ? blank_blocks(layout, stripe, mcu) : 0;
            for (size_t i = 0; i < count; i++) {
                if (blank >> i & 1) {
                    put(&writer, DC_SYMBOLS, 0);
                    put(&writer, END_OF_BLOCK, 0);
                } else {
                    put_block(&writer, &quantised[c], lane + i, &bits->last_dc[c]);
                }
            }
        }
        pause_bits(bits, writer.bits);
    }
    return true;
}

WITH_AVX2_CLONE bool stripe_encode(const StripeLayout *layout, size_t stripe,
                                   const BlockLanes *blocks, Interval mcus,
                                   const BlockCode codes[3], ScanBits *bits, SymbolTally *tally)
{
    return tally ? put_mcus(layout, stripe, blocks, mcus, codes, bits, tally)
                 : put_mcus(layout, stripe, blocks, mcus, codes, bits, NULL);
}
