#include "codec/png/deflate_runs.h"

#include <endian.h>
#include <stdlib.h>

enum {
    BLOCK_BYTES = 96 * 1024,
    HEADER_ROOM = 256,
    END_OF_BLOCK = 256,
    SYMBOLS = 286,
    MAX_CODE_BITS = 14, /* four codes and an unfinished byte fit in 64 bits */
    MIN_RUN = 16,
    MAX_MATCH = 258,
};

typedef struct BitWriter {
    uint8_t *at;
    uint64_t bits;
    unsigned count;
} BitWriter;

typedef struct Codes {
    uint16_t bits[SYMBOLS];
    uint8_t lengths[SYMBOLS];
} Codes;

/* Literals, then maybe a run of the last of them. */
typedef struct Stretch {
    size_t literals, run;
} Stretch;

typedef struct Match {
    unsigned length, symbol, extra_bits;
} Match;

static inline void add_bits(BitWriter *writer, uint64_t bits, unsigned count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
}

static inline void flush_bits(BitWriter *writer)
{
    uint64_t bytes = htole64(writer->bits);
    memcpy(writer->at, &bytes, sizeof bytes);
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

static void put_bits(BitWriter *writer, uint64_t bits, unsigned count)
{
    add_bits(writer, bits, count);
    flush_bits(writer);
}

static unsigned reverse_bits(unsigned bits, unsigned count)
{
    unsigned reversed = 0;
    for (unsigned i = 0; i < count; i++)
        reversed |= (bits >> i & 1) << (count - 1 - i);
    return reversed;
}

static Stretch next_stretch(const uint8_t *bytes, size_t size)
{
    size_t at = 1;
    while (at + MIN_RUN <= size && memcmp(bytes + at, bytes + at - 1, MIN_RUN) != 0)
        at += MIN_RUN;
    if (at + MIN_RUN > size)
        return (Stretch){size, 0};
    size_t end = at + MIN_RUN;
    while (end + MIN_RUN <= size && memcmp(bytes + end, bytes + end - 1, MIN_RUN) == 0)
        end += MIN_RUN;
    while (end < size && bytes[end] == bytes[end - 1])
        end++;
    while (at > 1 && bytes[at - 1] == bytes[at - 2])
        at--;
    return (Stretch){at, end - at};
}

/* The first match of a run; what it leaves is never too short for another. */
static Match next_match(size_t run)
{
    if (run == MAX_MATCH || run >= MAX_MATCH + MIN_RUN)
        return (Match){MAX_MATCH, SYMBOLS - 1, 0};
    unsigned length = (unsigned)(run > MAX_MATCH ? run - MIN_RUN : run);
    unsigned extra_bits = 29 - (unsigned)__builtin_clz(length - 3);
    return (Match){length, 257 + 4 * extra_bits + ((length - 3) >> extra_bits), extra_bits};
}

static void count_symbols(const uint8_t *bytes, size_t size, uint32_t counts[SYMBOLS])
{
    /* Apart, so that a common byte does not wait for its own counter. */
    enum { LANES = 8 };
    uint32_t lanes[LANES][256] = {{0}};
    for (const uint8_t *end = bytes + size; bytes < end;) {
        Stretch stretch = next_stretch(bytes, (size_t)(end - bytes));
        size_t i = 0;
        for (; i + LANES <= stretch.literals; i += LANES)
            for (size_t lane = 0; lane < LANES; lane++)
                lanes[lane][bytes[i + lane]]++;
        for (; i < stretch.literals; i++)
            lanes[0][bytes[i]]++;
        bytes += stretch.literals + stretch.run;
        for (size_t run = stretch.run; run > 0; run -= next_match(run).length)
            counts[next_match(run).symbol]++;
    }
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t byte = 0; byte < 256; byte++)
            counts[byte] += lanes[lane][byte];
    counts[END_OF_BLOCK] = 1;
}

static int compare_keys(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Huffman's method on sorted weights, with room after them for the inner nodes. */
static void find_depths(uint32_t *weights, size_t leaves, uint8_t *depths)
{
    uint16_t parents[2 * SYMBOLS] = {0};
    size_t leaf = 0;
    size_t inner = leaves;
    size_t root = 2 * leaves - 2;
    for (size_t node = leaves; node <= root; node++) {
        weights[node] = 0;
        for (int side = 0; side < 2; side++) {
            bool takes_leaf = leaf < leaves && (inner == node || weights[leaf] <= weights[inner]);
            size_t child = takes_leaf ? leaf++ : inner++;
            weights[node] += weights[child];
            parents[child] = (uint16_t)node;
        }
    }
    depths[root] = 0;
    for (size_t node = root; node-- > 0;)
        depths[node] = (uint8_t)(depths[parents[node]] + 1);
}

static void make_codes(const uint32_t counts[SYMBOLS], Codes *codes)
{
    enum { SYMBOL_BITS = 9 };
    uint32_t keys[SYMBOLS];
    size_t used = 0;
    for (uint32_t symbol = 0; symbol < SYMBOLS; symbol++)
        if (counts[symbol])
            keys[used++] = counts[symbol] << SYMBOL_BITS | symbol;
    qsort(keys, used, sizeof keys[0], compare_keys);

    /* The rarest symbol has the longest code; raising the rare weights shortens it. */
    uint32_t weights[2 * SYMBOLS] = {0};
    uint8_t depths[2 * SYMBOLS] = {UINT8_MAX};
    for (size_t least = 1; depths[0] > MAX_CODE_BITS; least *= 2) {
        for (size_t i = 0; i < used; i++)
            weights[i] = (uint32_t)size_max(keys[i] >> SYMBOL_BITS, least);
        find_depths(weights, used, depths);
    }

    *codes = (Codes){0};
    for (size_t i = 0; i < used; i++)
        codes->lengths[keys[i] % (1U << SYMBOL_BITS)] = depths[i];
    unsigned code = 0;
    for (unsigned length = 1; length <= MAX_CODE_BITS; length++, code *= 2)
        for (size_t symbol = 0; symbol < SYMBOLS; symbol++)
            if (codes->lengths[symbol] == length)
                codes->bits[symbol] = (uint16_t)reverse_bits(code++, length);
}

/* Each length is given in four bits. Two distances are declared, of which only 1 is used. */
static void put_header(BitWriter *writer, const Codes *codes)
{
    enum { DYNAMIC_BLOCK = 4, DISTANCES = 2, LENGTH_SYMBOLS = 19, REPEAT_SYMBOLS = 3 };
    put_bits(writer, DYNAMIC_BLOCK, 3);
    put_bits(writer, SYMBOLS - 257, 5);
    put_bits(writer, DISTANCES - 1, 5);
    put_bits(writer, LENGTH_SYMBOLS - 4, 4);
    for (size_t i = 0; i < LENGTH_SYMBOLS; i++)
        put_bits(writer, i < REPEAT_SYMBOLS ? 0 : 4, 3);
    for (size_t i = 0; i < SYMBOLS + DISTANCES; i++)
        put_bits(writer, reverse_bits(i < SYMBOLS ? codes->lengths[i] : 1, 4), 4);
}

static BitWriter put_literals(BitWriter writer, const Codes *codes, const uint8_t *bytes,
                              size_t count)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        BitWriter group = {0};
        for (size_t k = i; k < i + 4; k++)
            add_bits(&group, codes->bits[bytes[k]], codes->lengths[bytes[k]]);
        add_bits(&writer, group.bits, group.count);
        flush_bits(&writer);
    }
    for (; i < count; i++)
        add_bits(&writer, codes->bits[bytes[i]], codes->lengths[bytes[i]]);
    flush_bits(&writer);
    return writer;
}

static void put_block(BitWriter *writer, const uint8_t *bytes, size_t size)
{
    uint32_t counts[SYMBOLS] = {0};
    Codes codes;
    count_symbols(bytes, size, counts);
    make_codes(counts, &codes);
    put_header(writer, &codes);
    for (const uint8_t *end = bytes + size; bytes < end;) {
        Stretch stretch = next_stretch(bytes, (size_t)(end - bytes));
        *writer = put_literals(*writer, &codes, bytes, stretch.literals);
        bytes += stretch.literals + stretch.run;
        while (stretch.run > 0) {
            Match match = next_match(stretch.run);
            add_bits(writer, codes.bits[match.symbol], codes.lengths[match.symbol]);
            /* The extra bits, then the one zero bit of distance 1. */
            put_bits(writer, (match.length - 3) % (1U << match.extra_bits), match.extra_bits + 1);
            stretch.run -= match.length;
        }
    }
    put_bits(writer, codes.bits[END_OF_BLOCK], codes.lengths[END_OF_BLOCK]);
}

bool deflate_runs(Buffer *out, const uint8_t *bytes, size_t size, Error *error)
{
    size_t blocks = size_divide_up(size, BLOCK_BYTES);
    if (!bytes_reserve(out, 2 * size + (blocks + 1) * HEADER_ROOM, error))
        return false;
    BitWriter writer = {.at = out->bytes + out->size};
    for (size_t left = size; left > 0; blocks--) {
        size_t block = left / blocks;
        put_block(&writer, bytes + size - left, block);
        left -= block;
    }
    /* An empty stored block reaches the byte boundary. */
    put_bits(&writer, 0, 3);
    put_bits(&writer, 0, (8 - writer.count) % 8);
    put_bits(&writer, 0xffff0000U, 32);
    out->size = (size_t)(writer.at - out->bytes);
    return true;
}
