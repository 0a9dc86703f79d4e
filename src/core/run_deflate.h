/*
 * Defines, to the bit, the deflate method for filtered photos: Huffman codes, and no matches but
 * runs of one byte. No step depends on how the bytes before it were coded, so a GPU gives the same.
 *
 * A piece is cut into blocks, a block into groups and a group into cells. A cell repeats if all its
 * bytes equal the one before it in the piece, and repeating cells in a row in one group make a
 * match.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/image.h"
#include "core/shared_code.h"

enum {
    RUN_CELL = 8,
    RUN_GROUP = 32 * RUN_CELL,
    RUN_MOST_BLOCK = 256 * RUN_GROUP,
    RUN_END_OF_BLOCK = 256,
    RUN_FIRST_DISTANCE = 285, /* both alphabets share one array */
    RUN_SYMBOLS = RUN_FIRST_DISTANCE + 30,
    RUN_MOST_BITS = 14, /* four codes and an unfinished byte fit in 64 bits */
    RUN_HEADER_WORDS = 44,
    DEFLATE_WINDOW = 32768,
};

SHARED_CODE size_t run_block_count(size_t piece_size)
{
    return (piece_size + RUN_MOST_BLOCK - 1) / RUN_MOST_BLOCK;
}

/* Of all but the last. */
SHARED_CODE size_t run_block_size(size_t piece_size)
{
    size_t groups = (piece_size + RUN_GROUP - 1) / RUN_GROUP;
    size_t blocks = run_block_count(piece_size);
    return (groups + blocks - 1) / blocks * RUN_GROUP;
}

/* The symbol's code is followed by `extra`. */
typedef struct RunSymbol {
    unsigned symbol, extra, extra_bits;
} RunSymbol;

SHARED_CODE RunSymbol run_ranged_symbol(unsigned first, unsigned per_bit, unsigned value)
{
    unsigned bits = 0;
    while (value >> bits >= 2 * per_bit)
        bits++;
    RunSymbol symbol = {first + per_bit * bits + (value >> bits), value % (1U << bits), bits};
    return symbol;
}

SHARED_CODE RunSymbol run_length_symbol(unsigned length)
{
    return run_ranged_symbol(RUN_END_OF_BLOCK + 1, 4, length - 3);
}

SHARED_CODE RunSymbol run_distance_symbol(unsigned distance)
{
    return run_ranged_symbol(RUN_FIRST_DISTANCE, 2, distance - 1);
}

/* ---- Codes ---- */

/* A block ends once, and a code needs two symbols. */
SHARED_CODE uint32_t run_first_count(unsigned symbol)
{
    return symbol == RUN_END_OF_BLOCK || symbol - RUN_FIRST_DISTANCE < 2;
}

/* A byte that occurs only in runs has no code. */
SHARED_CODE unsigned run_literal_bits(const uint8_t *lengths, uint8_t byte)
{
    return lengths[byte] ? lengths[byte] : 1;
}

enum { RUN_SYMBOL_BITS = 9 };

SHARED_CODE uint32_t run_key(uint32_t count, uint32_t symbol)
{
    return count << RUN_SYMBOL_BITS | symbol;
}

/* Huffman's method, in place, after Moffat and Katajainen: rising weights become depths. */
SHARED_CODE void run_find_depths(uint32_t *nodes, int count)
{
    for (int next = 0, leaf = 0, inner = 0; next < count - 1; next++) {
        uint32_t sum = 0;
        for (int side = 0; side < 2; side++) {
            if (leaf < count && (inner == next || nodes[leaf] <= nodes[inner])) {
                sum += nodes[leaf++];
            } else {
                sum += nodes[inner];
                nodes[inner++] = (uint32_t)next;
            }
        }
        nodes[next] = sum;
    }
    nodes[count - 2] = 0;
    for (int node = count - 3; node >= 0; node--)
        nodes[node] = nodes[nodes[node]] + 1;
    for (int inner = count - 2, leaf = count - 1, open = 1, depth = 0; open > 0; depth++) {
        int branches = 0;
        for (; inner >= 0 && nodes[inner] == (uint32_t)depth; inner--)
            branches++;
        for (; open > branches; open--)
            nodes[leaf--] = (uint32_t)depth;
        open = 2 * branches;
    }
}

/* For at least two keys in rising order. Raising the rarest weights shortens the longest code. */
SHARED_CODE void run_limit_depths(const uint32_t *keys, int count, uint32_t *depths)
{
    uint32_t least = 1;
    do {
        for (int i = 0; i < count; i++)
            depths[i] = keys[i] >> RUN_SYMBOL_BITS > least ? keys[i] >> RUN_SYMBOL_BITS : least;
        run_find_depths(depths, count);
        least += (least + 1) / 2;
    } while (depths[0] > RUN_MOST_BITS);
}

/* Deflate sends a code from its top bit down. */
SHARED_CODE uint32_t run_reverse(uint32_t code, unsigned length)
{
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    return ((code & 0xff) << 8 | code >> 8) >> (16 - length);
}

SHARED_CODE unsigned run_put(uint32_t *words, unsigned at, uint32_t bits, unsigned count)
{
    words[at / 32] |= bits << at % 32;
    if (at % 32 + count > 32)
        words[at / 32 + 1] = bits >> (32 - at % 32);
    return at + count;
}

/* Each length takes four bits, and the code that no length needs repeats the last. */
SHARED_CODE unsigned run_put_lengths(uint32_t *words, unsigned at, const uint8_t *lengths,
                                     unsigned symbols)
{
    enum { REPEAT_CODE = 15, MOST_REPEATS = 6 };
    for (unsigned i = 0; i < symbols;) {
        unsigned repeats = 0;
        while (i > 0 && repeats < MOST_REPEATS && i + repeats < symbols &&
               lengths[i + repeats] == lengths[i - 1])
            repeats++;
        at = repeats >= 3 ? run_put(words, at, REPEAT_CODE | (repeats - 3) << 4, 6)
                          : run_put(words, at, run_reverse(lengths[i], 4), 4);
        i += repeats >= 3 ? repeats : 1;
    }
    return at;
}

/* Fills words that were zero, and gives the number of bits. */
SHARED_CODE unsigned run_block_header(const uint8_t *lengths, uint32_t *words)
{
    enum { DYNAMIC_BLOCK = 4, LENGTH_SYMBOLS = 18 };
    unsigned symbols = RUN_FIRST_DISTANCE;
    while (lengths[symbols - 1] == 0)
        symbols--;
    unsigned distances = RUN_SYMBOLS - RUN_FIRST_DISTANCE;
    while (lengths[RUN_FIRST_DISTANCE + distances - 1] == 0)
        distances--;
    unsigned at =
        run_put(words, 0, DYNAMIC_BLOCK | (symbols - 257) << 3 | (distances - 1) << 8, 13);
    at = run_put(words, at, LENGTH_SYMBOLS - 4, 4);
    for (unsigned i = 0; i < LENGTH_SYMBOLS; i++)
        at = run_put(words, at, i == 1 || i == 2 ? 0 : 4, 3);
    at = run_put_lengths(words, at, lengths, symbols);
    return run_put_lengths(words, at, lengths + RUN_FIRST_DISTANCE, distances);
}

/* An empty stored block brings each block to a whole byte: zero bits, then these four bytes. */
#define RUN_BLOCK_TAIL 0xffff0000U
SHARED_CODE size_t run_block_bytes(size_t bits)
{
    return (bits + 3 + 7) / 8 + 4;
}

/* Around the blocks, these make a zlib stream. The end is an empty final block and the checksum. */
#define ZLIB_HEAD "\x78\x9c"
enum { ZLIB_END_SIZE = 6 };
SHARED_CODE void zlib_end(uint8_t *end, uint32_t adler)
{
    end[0] = 3;
    end[1] = 0;
    for (int i = 0; i < 4; i++)
        end[2 + i] = (uint8_t)(adler >> (24 - 8 * i));
}

/* ---- Whether a search for matches would pay ---- */

/*
 * A probe is the bytes at some place. The longest start of them that occurs earlier in the window
 * shows what a search would save there: what their codes take, less what a match takes.
 */
enum { RUN_PROBES = 24, RUN_MATCH_BITS = 19, RUN_MOST_PROBE = 96, RUN_LEAST_PROBE = 3 };

typedef struct RunProbe {
    size_t at;      /* in the piece */
    unsigned least; /* a shorter match saves nothing; 0 if the probe does not count */
} RunProbe;

typedef struct RunSurvey {
    uint32_t weight; /* of the probes, by the bits that a byte takes there */
    uint32_t saved;  /* of that */
    uint32_t copied; /* of that, by matches too long to be chance */
    uint32_t steps;  /* literals other than 0 */
    uint32_t jumps;  /* of those, the ones too large for a smooth photo */
} RunSurvey;

SHARED_CODE RunSurvey run_add_surveys(RunSurvey a, RunSurvey b)
{
    RunSurvey sum = {a.weight + b.weight, a.saved + b.saved, a.copied + b.copied, a.steps + b.steps,
                     a.jumps + b.jumps};
    return sum;
}

SHARED_CODE RunSurvey run_survey_counts(const uint32_t *counts)
{
    enum { LEAST_JUMP = 12 };
    RunSurvey survey = {0, 0, 0, 0, 0};
    for (unsigned byte = 1; byte < 256; byte++) {
        survey.steps += counts[byte];
        survey.jumps += byte >= LEAST_JUMP && byte <= 256 - LEAST_JUMP ? counts[byte] : 0;
    }
    return survey;
}

SHARED_CODE unsigned run_probe_count(size_t piece_size)
{
    size_t blocks = run_block_count(piece_size);
    return (unsigned)((RUN_PROBES + blocks - 1) / blocks);
}

/* Of a block of the piece. Probes lie at irregular places, so that they keep to no column. */
SHARED_CODE RunProbe run_probe(const uint8_t *piece, size_t start, size_t size,
                               const uint8_t *lengths, unsigned index, unsigned count)
{
    RunProbe probe = {0, 0};
    size_t period = size / count;
    if (period <= RUN_MOST_PROBE)
        return probe;
    uint32_t scatter = (uint32_t)(start / RUN_GROUP + index + 1) * 2654435761U >> 8;
    probe.at = start + index * period + scatter % (period - RUN_MOST_PROBE);
    const uint8_t *bytes = piece + probe.at;
    bool is_run = true;
    for (unsigned bits = 0; bits <= RUN_MATCH_BITS || probe.least < RUN_LEAST_PROBE;
         probe.least++) {
        bits += run_literal_bits(lengths, bytes[probe.least]);
        is_run &= bytes[probe.least] == bytes[0];
    }
    probe.least = is_run ? 0 : probe.least;
    return probe;
}

SHARED_CODE unsigned run_match_length(const uint8_t *earlier, const uint8_t *probe)
{
    unsigned length = 0;
    while (length < RUN_MOST_PROBE && earlier[length] == probe[length])
        length++;
    return length;
}

/* `longest` may be anything under `probe.least` if there is no match of that length. */
SHARED_CODE RunSurvey run_weigh(const uint8_t *piece, RunProbe probe, const uint8_t *lengths,
                                unsigned longest)
{
    unsigned length = 0;
    uint32_t bits = 0;
    do
        bits += run_literal_bits(lengths, piece[probe.at + length++]);
    while (length < longest || length < probe.least);
    RunSurvey survey = {64 * bits / length, 0, 0, 0, 0};
    survey.saved = longest < probe.least ? 0 : 64 * (bits - RUN_MATCH_BITS) / length;
    survey.copied = bits > 6 * RUN_MATCH_BITS ? survey.saved : 0;
    return survey;
}

/* A doubtful piece gets the try of core/match_deflate.h, and an unsuited one goes to zlib. */
typedef enum RunVerdict { RUNS_SUIT, RUNS_DOUBTFUL, RUNS_DO_NOT_SUIT } RunVerdict;

typedef struct RunHints {
    bool is_colour; /* of 8 bits, for which the second try is made */
    bool is_large;  /* so that the second try must promise more */
} RunHints;

static inline RunHints run_hints(const Shape *shape)
{
    RunHints hints = {shape->type == SAMPLE_U8 && shape->channels >= 3,
                      shape_bytes(shape) > (size_t)12 << 20};
    return hints;
}

SHARED_CODE RunVerdict run_verdict(RunHints hints, RunSurvey survey, size_t size, size_t deflated)
{
    enum { LEAST_SIZE = 4096, MOST_RATIO = 24, MOST_COPIED_PERCENT = 18 };
    if (size < LEAST_SIZE || deflated * MOST_RATIO < size || survey.weight == 0 ||
        survey.copied * 100 >= survey.weight * MOST_COPIED_PERCENT)
        return RUNS_DO_NOT_SUIT;
    uint32_t saved_percent = survey.saved * 100 / survey.weight;
    bool is_busy = deflated * 4 > size;
    uint32_t least_percent = !hints.is_colour || !hints.is_large ? 16 : is_busy ? 28 : 38;
    if (saved_percent < least_percent)
        return RUNS_SUIT;
    /* Only zlib finds enough of the short matches in drawings, gradients and grey held as RGB. */
    bool is_photo = hints.is_colour && survey.jumps <= survey.steps / 6 &&
                    saved_percent < (is_busy ? 36U : 78U);
    return is_photo ? RUNS_DOUBTFUL : RUNS_DO_NOT_SUIT;
}
