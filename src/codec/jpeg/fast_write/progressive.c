#include "codec/jpeg/fast_write/progressive.h"

#include "core/clones.h"

enum {
    SIXTEEN_ZEROS = 0xf0,
    /* Symbols are those of the scan's two tables, or one of these. */
    NO_SYMBOL = 2 * JPEG_SYMBOLS,
    EARLY_END, /* of a block; its bits tell how many corrections follow */
    TOKEN_BITS = 16,
    MOST_BLOCK_TOKENS = BLOCK_SIZE + 8,
};

/* A symbol and the bits after it. Until it is linked, a DC token has a component and a value. */
typedef uint32_t Token;

INLINE Token token_of(size_t symbol, uint32_t bits, size_t count)
{
    return bits << 16 | (uint32_t)count << 11 | (uint32_t)symbol;
}

INLINE uint32_t token_symbol(Token token)
{
    return token % 2048;
}

INLINE uint32_t token_count(Token token)
{
    return token >> 11 & 31;
}

INLINE Token token_of_value(size_t first_symbol, int value)
{
    unsigned size = value_size(value);
    return token_of(first_symbol + size, value_bits(value, size), size);
}

/* ---- From blocks to tokens ---- */

/* Which coefficients are still nonzero without their lowest bit, and without the two lowest. */
typedef struct SizedLanes {
    Quantised quantised;
    LaneMasks large[2];
} SizedLanes;

WITH_WIDE_CLONES static void find_large(const BlockLanes *restrict values, LaneMasks large[2])
{
    for (size_t word = 0; word < BLOCK_SIZE / 16; word++) {
        uint16_t masks[2][LANES] = {0};
        for (size_t k = 16 * word + 16; k-- > 16 * word;) {
#pragma GCC unroll 1
            for (size_t lane = 0; lane < LANES; lane++) {
                uint16_t size = (uint16_t)abs(values->at[k][lane]);
                masks[0][lane] = (uint16_t)(2 * masks[0][lane] + (size >= 2));
                masks[1][lane] = (uint16_t)(2 * masks[1][lane] + (size >= 4));
            }
        }
        memcpy(large[0].words[word], masks[0], sizeof masks[0]);
        memcpy(large[1].words[word], masks[1], sizeof masks[1]);
    }
}

/* The coefficients of the scan that are nonzero without `low_bit` bits. */
INLINE uint64_t nonzero_in(ScanPart part, const SizedLanes *lanes, size_t lane, size_t low_bit)
{
    const LaneMasks *masks = low_bit ? &lanes->large[low_bit - 1] : &lanes->quantised.nonzero;
    return mask_of_lane(masks, lane) & UINT64_MAX << part.first & UINT64_MAX >> (63 - part.last);
}

INLINE Token *put_first_block(Token *out, ScanPart part, const SizedLanes *lanes, size_t lane)
{
    size_t next = part.first;
    for (uint64_t left = nonzero_in(part, lanes, lane, part.low_bit); left; left &= left - 1) {
        size_t k = (size_t)__builtin_ctzll(left);
        size_t zeros = k - next;
        for (; zeros >= 16; zeros -= 16)
            *out++ = token_of(SIXTEEN_ZEROS, 0, 0);
        int value = lanes->quantised.values.at[k][lane];
        int size = abs(value) >> part.low_bit;
        *out++ = token_of_value(16 * zeros, value < 0 ? -size : size);
        next = k + 1;
    }
    *out = token_of(EARLY_END, 0, 0);
    return out + (next <= part.last);
}

/* Takes the upper `count` of the bits. */
INLINE Token *put_upper_bits(Token *out, size_t symbol, uint64_t bits, size_t count)
{
    for (; count > TOKEN_BITS; count -= TOKEN_BITS, bits <<= TOKEN_BITS, symbol = NO_SYMBOL)
        *out++ = token_of(symbol, (uint32_t)(bits >> (64 - TOKEN_BITS)), TOKEN_BITS);
    *out++ = token_of(symbol, (uint32_t)(bits >> 1 >> (63 - count)), count);
    return out;
}

/* A symbol is followed by a correction bit for each old coefficient that it passes over. */
INLINE Token *put_refined_block(Token *out, ScanPart part, const SizedLanes *lanes, size_t lane)
{
    const BlockLanes *values = &lanes->quantised.values;
    uint64_t nonzero = nonzero_in(part, lanes, lane, part.low_bit);
    uint64_t old = nonzero_in(part, lanes, lane, part.low_bit + 1U);
    uint64_t zeros = ~nonzero & UINT64_MAX << part.first;
    uint64_t corrections = 0;
    for (uint64_t left = old, place = 63; left; left &= left - 1, place--)
        corrections |= (uint64_t)(abs(values->at[__builtin_ctzll(left)][lane]) >> part.low_bit & 1)
                       << place;
    bool ends_early = !((nonzero ^ old) >> part.last);
    for (uint64_t left = nonzero ^ old; left;) {
        uint64_t passed = ~left & (left - 1);
        size_t run = (size_t)__builtin_popcountll(zeros & passed);
        if (run >= 16) {
            uint64_t later = zeros;
            for (size_t i = 1; i < 16; i++)
                later &= later - 1;
            passed = later ^ (later - 1);
        }
        size_t count = (size_t)__builtin_popcountll(old & passed);
        if (run >= 16) {
            out = put_upper_bits(out, SIXTEEN_ZEROS, corrections, count);
        } else {
            uint64_t is_positive = values->at[__builtin_ctzll(left)][lane] > 0;
            out =
                put_upper_bits(out, 16 * run + 1, is_positive << 63 | corrections >> 1, count + 1);
            left &= left - 1;
        }
        corrections <<= count;
        zeros &= ~passed;
        old &= ~passed;
    }
    if (!ends_early)
        return out;
    size_t count = (size_t)__builtin_popcountll(old);
    *out++ = token_of(EARLY_END, (uint32_t)count, 0);
    return count > 0 ? put_upper_bits(out, NO_SYMBOL, corrections, count) : out;
}

static bool reserve_tokens(Buffer *tokens, size_t count)
{
    return buffer_reserve(tokens, tokens->size + count * sizeof(Token));
}

/* A scan of one component goes by rows, and leaves out the blocks that only fill MCUs. */
WITH_AVX2_CLONE static bool add_ac_tokens(const StripeLayout *layout, size_t stripe,
                                          const SizedLanes *all, ScanPart part, Buffer *tokens)
{
    bool is_luma = part.components == PART_LUMA;
    size_t across = is_luma ? (size_t)layout->luma.x : 1;
    bool is_tall = is_luma && layout->luma.y == 2;
    size_t columns = is_luma ? size_divide_up(layout->shape.width, 8) : layout->mcu_columns;
    size_t rows = is_luma ? size_divide_up(stripe_height(layout, stripe), 8)
                          : stripe_mcus(layout, stripe) / columns;
    all += layout->starts[__builtin_ctz(part.components)];
    for (size_t y = 0; y < rows; y++) {
        if (!reserve_tokens(tokens, columns * MOST_BLOCK_TOKENS))
            return false;
        Token *out = (Token *)(tokens->bytes + tokens->size);
        for (size_t x = 0; x < columns; x++) {
            size_t block =
                is_tall ? x / 2 * 4 + 2 * y + x % 2 : y * layout->mcu_columns * across + x;
            if (part.is_refinement)
                out = put_refined_block(out, part, &all[block / LANES], block % LANES);
            else
                out = put_first_block(out, part, &all[block / LANES], block % LANES);
        }
        tokens->size = (size_t)((uint8_t *)out - tokens->bytes);
    }
    return true;
}

static bool add_dc_tokens(const StripeLayout *layout, size_t stripe, const SizedLanes *all,
                          ScanPart part, Buffer *tokens)
{
    size_t mcus = stripe_mcus(layout, stripe);
    size_t luma_blocks = (size_t)layout->luma.x * (size_t)layout->luma.y;
    if (!reserve_tokens(tokens, mcus * (luma_blocks + 2)))
        return false;
    Token *out = (Token *)(tokens->bytes + tokens->size);
    for (size_t mcu = 0; mcu < mcus; mcu++) {
        for (size_t c = 0; c < (size_t)layout->shape.channels; c++) {
            size_t count = c == 0 ? luma_blocks : 1;
            unsigned blank = c == 0 ? blank_blocks(layout, stripe, mcu) : 0;
            for (size_t i = 0, block = mcu * count; i < count; i++, block++, out++) {
                const Quantised *lanes = &all[layout->starts[c] + block / LANES].quantised;
                uint16_t value = (uint16_t)(lanes->values.at[0][block % LANES] >> part.low_bit);
                *out = blank >> i & 1       ? out[-1]
                       : part.is_refinement ? token_of(NO_SYMBOL, value & 1, 1)
                                            : token_of(c, value, 0);
            }
        }
    }
    tokens->size = (size_t)((uint8_t *)out - tokens->bytes);
    return true;
}

bool stripe_tokenise(const StripeLayout *layout, size_t stripe, const BlockLanes *blocks,
                     const BlockCode codes[3], const JpegScript *script, Buffer *tokens)
{
    SizedLanes *all = aligned_alloc(_Alignof(SizedLanes), layout->starts[3] * sizeof *all);
    bool ok = all;
    for (size_t c = 0; ok && c < (size_t)layout->shape.channels; c++) {
        for (size_t i = layout->starts[c]; i < layout->starts[c + 1]; i++) {
            quantise_lanes(&blocks[i], &codes[c], &all[i].quantised);
            find_large(&all[i].quantised.values, all[i].large);
        }
    }
    for (size_t i = 0; ok && i < script->count; i++) {
        ScanPart part = script->parts[i];
        ok = (part.first == 0 ? add_dc_tokens : add_ac_tokens)(layout, stripe, all, part,
                                                               tokens + i);
    }
    free(all);
    return ok;
}

/* ---- From tokens to bits ---- */

static void link_dc(Token *tokens, size_t count)
{
    int last[3] = {0};
    for (Token *token = tokens; token < tokens + count; token++) {
        size_t c = token_symbol(*token);
        int value = (int16_t)(*token >> 16);
        *token = token_of_value(c == 0 ? 0 : JPEG_SYMBOLS, value - last[c]);
        last[c] = value;
    }
}

/* The first of a run of early ends becomes the symbol for them all. */
static void link_ends(Token *tokens, size_t count)
{
    Token *first = NULL;
    uint32_t run = 0;
    uint32_t corrections = 0;
    for (Token *token = tokens; token < tokens + count; token++) {
        if (token_symbol(*token) != EARLY_END) {
            run = token_symbol(*token) == NO_SYMBOL ? run : 0;
            continue;
        }
        if (run == 0 || run == MOST_END_RUN || corrections > MOST_RUN_CORRECTIONS) {
            first = token;
            run = corrections = 0;
        }
        corrections += *token >> 16;
        *token = token_of(NO_SYMBOL, 0, 0);
        size_t size = value_size((int)++run) - 1;
        *first = token_of(16 * size, run - (1U << size), size);
    }
}

WITH_AVX2_CLONE static void put_tokens(const Token *tokens, size_t count, const uint32_t *codes,
                                       ScanBits *bits)
{
    BitWriter writer = resume_bits(bits);
    for (const Token *token = tokens; token < tokens + count; token++) {
        uint32_t code = codes[token_symbol(*token)];
        put_bits(&writer, code >> 8 << token_count(*token) | *token >> 16,
                 (code & 255) + token_count(*token));
    }
    pause_bits(bits, writer);
}

bool tokens_write(ScanPart part, Buffer *tokens, Buffer *head, ScanBits *bits)
{
    Token *all = (Token *)tokens->bytes;
    size_t count = tokens->size / sizeof *all;
    tokens->size = 0;
    if (part.first > 0)
        link_ends(all, count);
    else if (!part.is_refinement)
        link_dc(all, count);
    uint32_t tables[NO_SYMBOL + 1] = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        tables[token_symbol(all[i])]++;
        total += token_count(all[i]);
    }
    tables[NO_SYMBOL] = 0;
    uint8_t made[MOST_SCAN_HEAD_BYTES];
    const uint8_t *end = jpeg_put_scan_head(made, part, tables, &total);
    if (!buffer_append(head, made, (size_t)(end - made)) ||
        !buffer_reserve(&bits->whole_bytes, total / 8 + 2 * sizeof(uint64_t)))
        return false;
    put_tokens(all, count, tables, bits);
    return true;
}
