#include <endian.h>
#include <stdlib.h>

#include "codec/bytes.h"
#include "codec/deflate/deflate.h"
#include "core/clones.h"
#include "core/match_deflate.h"

typedef struct DeflateBits {
    uint8_t *at;
    uint64_t bits;
    unsigned count;
} DeflateBits;

typedef struct RunBlock {
    const uint8_t *piece;
    size_t start, size;
    /* For each cell: 0 for literals, else how many repeating cells start there. */
    uint8_t repeats[RUN_MOST_BLOCK / RUN_CELL];
    size_t run_count, extra_bits; /* of its runs, besides their codes */
    uint16_t codes[RUN_SYMBOLS];
    uint8_t lengths[RUN_SYMBOLS];
} RunBlock;

static inline void add_bits(DeflateBits *writer, uint64_t bits, unsigned count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
}

static inline void flush_bits(DeflateBits *writer)
{
    uint64_t bytes = htole64(writer->bits);
    memcpy(writer->at, &bytes, sizeof bytes);
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

static inline void put_bits(DeflateBits *writer, uint64_t bits, unsigned count)
{
    add_bits(writer, bits, count);
    flush_bits(writer);
}

WITH_AVX2_CLONE static void count_symbols(RunBlock *block, uint32_t counts[RUN_SYMBOLS])
{
    /* Apart, so that a common byte does not wait for its own counter. */
    enum { LANES = 8, GROUP_CELLS = RUN_GROUP / RUN_CELL };
    uint16_t lanes[LANES][256] = {{0}};
    const uint8_t *bytes = block->piece + block->start;
    size_t cells = block->size / RUN_CELL;
    for (size_t cell = 0; cell < cells;) {
        const uint8_t *at = bytes + cell * RUN_CELL;
        size_t most =
            at == block->piece ? 0 : size_min(GROUP_CELLS - cell % GROUP_CELLS, cells - cell);
        unsigned repeats = 0;
        for (; repeats < most && memcmp(at, at - 1, RUN_CELL) == 0; at += RUN_CELL)
            repeats++;
        block->repeats[cell] = (uint8_t)repeats;
        cell += size_max(repeats, 1);
        if (repeats > 0) {
            RunSymbol length = run_length_symbol(repeats * RUN_CELL);
            counts[length.symbol]++;
            block->run_count++;
            block->extra_bits += length.extra_bits;
        } else {
            for (size_t i = 0; i < RUN_CELL; i++)
                lanes[i % LANES][at[i]]++;
        }
    }
    for (size_t i = cells * RUN_CELL; i < block->size; i++)
        counts[bytes[i]]++;
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t byte = 0; byte < 256; byte++)
            counts[byte] += lanes[lane][byte];
}

static void start_counts(uint32_t counts[RUN_SYMBOLS])
{
    for (unsigned symbol = 0; symbol < RUN_SYMBOLS; symbol++)
        counts[symbol] = run_first_count(symbol);
}

static int compare_keys(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void make_code(RunBlock *block, const uint32_t counts[RUN_SYMBOLS], uint32_t first,
                      uint32_t end)
{
    uint32_t keys[RUN_SYMBOLS];
    uint32_t depths[RUN_SYMBOLS];
    size_t used = 0;
    for (uint32_t symbol = first; symbol < end; symbol++)
        if (counts[symbol])
            keys[used++] = run_key(counts[symbol], symbol);
    ASSERT(used >= 2);
    qsort(keys, used, sizeof keys[0], compare_keys);
    run_limit_depths(keys, (int)used, depths);

    uint32_t next[RUN_MOST_BITS + 2] = {0};
    memset(block->lengths + first, 0, end - first);
    for (size_t i = 0; i < used; i++) {
        block->lengths[keys[i] % (1U << RUN_SYMBOL_BITS)] = (uint8_t)depths[i];
        next[depths[i] + 1]++;
    }
    for (size_t length = 1; length <= RUN_MOST_BITS; length++)
        next[length] = 2 * (next[length] + next[length - 1]);
    for (size_t symbol = first; symbol < end; symbol++) {
        unsigned length = block->lengths[symbol];
        block->codes[symbol] = (uint16_t)(length ? run_reverse(next[length]++, length) : 0);
    }
}

static void make_codes(RunBlock *block, const uint32_t counts[RUN_SYMBOLS])
{
    make_code(block, counts, 0, RUN_FIRST_DISTANCE);
    make_code(block, counts, RUN_FIRST_DISTANCE, RUN_SYMBOLS);
}

static inline DeflateBits begin_block(const RunBlock *block, uint8_t *out)
{
    DeflateBits writer = {.at = out};
    uint32_t header[RUN_HEADER_WORDS] = {0};
    unsigned header_bits = run_block_header(block->lengths, header);
    for (unsigned at = 0; at < header_bits; at += 32)
        put_bits(&writer, header[at / 32], (unsigned)size_min(header_bits - at, 32));
    return writer;
}

static inline uint8_t *end_block(const RunBlock *block, DeflateBits writer)
{
    put_bits(&writer, block->codes[RUN_END_OF_BLOCK], block->lengths[RUN_END_OF_BLOCK] + 3U);
    put_bits(&writer, 0, (8 - writer.count) % 8);
    put_bits(&writer, RUN_BLOCK_TAIL, 32);
    return writer.at;
}

static inline void add_symbol(DeflateBits *writer, const RunBlock *block, RunSymbol symbol)
{
    add_bits(writer, block->codes[symbol.symbol], block->lengths[symbol.symbol]);
    add_bits(writer, symbol.extra, symbol.extra_bits);
}

static inline void put_match(DeflateBits *writer, const RunBlock *block, DeflateMatch match)
{
    add_symbol(writer, block, run_length_symbol(match.length));
    add_symbol(writer, block, run_distance_symbol(match.distance));
    flush_bits(writer);
}

static inline __attribute__((always_inline)) void
put_four(DeflateBits *writer, const RunBlock *block, const uint8_t *literals)
{
    DeflateBits four = {0};
    for (size_t i = 0; i < 4; i++)
        add_bits(&four, block->codes[literals[i]], block->lengths[literals[i]]);
    put_bits(writer, four.bits, four.count);
}

WITH_AVX2_CLONE static uint8_t *put_block(const RunBlock *block, uint8_t *out)
{
    DeflateBits writer = begin_block(block, out);
    const uint8_t *bytes = block->piece + block->start;
    size_t cells = block->size / RUN_CELL;
    for (size_t cell = 0; cell < cells; cell += size_max(block->repeats[cell], 1)) {
        if (block->repeats[cell] > 0) {
            put_match(&writer, block, (DeflateMatch){block->repeats[cell] * RUN_CELL, 1});
            continue;
        }
        for (size_t i = cell * RUN_CELL; i < (cell + 1) * RUN_CELL; i += 4)
            put_four(&writer, block, bytes + i);
    }
    for (size_t i = cells * RUN_CELL; i < block->size; i++)
        put_bits(&writer, block->codes[bytes[i]], block->lengths[bytes[i]]);
    return end_block(block, writer);
}

/* Few places match in four of the bytes, and the compiler looks for those with vectors. */
WITH_AVX2_CLONE static unsigned longest_match(const uint8_t *piece, RunProbe probe)
{
    enum { SPAN = 256 };
    const uint8_t *wanted = piece + probe.at;
    unsigned longest = 0;
    for (size_t left = size_min(probe.at, DEFLATE_WINDOW), end = probe.at;
         left > 0 && longest < RUN_MOST_PROBE;) {
        size_t span = size_min(left, SPAN);
        const uint8_t *from = piece + (end -= span);
        size_t last = size_max(longest, probe.least - 1);
        size_t second = last / 3;
        size_t third = last - second;
        uint8_t is_likely[SPAN];
        uint8_t any = 0;
        for (size_t i = 0; i < span; i++)
            any |= is_likely[i] = (from[i] == wanted[0]) & (from[i + second] == wanted[second]) &
                                  (from[i + third] == wanted[third]) &
                                  (from[i + last] == wanted[last]);
        for (const uint8_t *at = is_likely;
             any && (at = memchr(at, 1, span - (size_t)(at - is_likely))); at++)
            if (from[at - is_likely + longest] == wanted[longest])
                longest =
                    (unsigned)size_max(longest, run_match_length(from + (at - is_likely), wanted));
        left -= span;
    }
    return longest;
}

static void probe_block(const RunBlock *block, unsigned count, RunSurvey *survey)
{
    for (unsigned i = 0; i < count; i++) {
        RunProbe probe =
            run_probe(block->piece, block->start, block->size, block->lengths, i, count);
        if (probe.least == 0)
            continue;
        *survey = run_add_surveys(*survey, run_weigh(block->piece, probe, block->lengths,
                                                     longest_match(block->piece, probe)));
    }
}

/* Makes the block's codes, and gives the bytes that put_block() will write. */
static size_t survey_block(RunBlock *block, size_t piece_size, RunSurvey *survey)
{
    uint32_t counts[RUN_SYMBOLS];
    start_counts(counts);
    count_symbols(block, counts);
    make_codes(block, counts);
    *survey = run_add_surveys(*survey, run_survey_counts(counts));
    probe_block(block, run_probe_count(piece_size), survey);
    uint32_t header[RUN_HEADER_WORDS] = {0};
    size_t bits = run_block_header(block->lengths, header) + block->extra_bits +
                  block->run_count * block->lengths[RUN_FIRST_DISTANCE];
    for (size_t symbol = 0; symbol < RUN_FIRST_DISTANCE; symbol++)
        bits += (size_t)counts[symbol] * block->lengths[symbol];
    return size_divide_up(bits + 3, 8) + 4;
}

static bool reserve_block(Buffer *out, const RunBlock *block, Error *error)
{
    return bytes_reserve(out, 2 * block->size + 8 * (size_t)RUN_HEADER_WORDS, error);
}

static bool put_blocks(Buffer *out, const RunBlock *blocks, size_t count, Error *error)
{
    for (const RunBlock *block = blocks; block < blocks + count; block++) {
        if (!reserve_block(out, block, error))
            return false;
        out->size = (size_t)(put_block(block, out->bytes + out->size) - out->bytes);
    }
    return true;
}

/* ---- The second try ---- */

typedef struct Matcher {
    uint32_t noted[1 << MATCH_HASH_BITS];
    size_t count;
    struct {
        uint16_t at, length, distance; /* in the block */
    } matches[RUN_MOST_BLOCK / 3 + 1];
} Matcher;

/* False only where match_choose() gives a literal. It has no branch to guess wrong. */
static inline bool may_match(const uint8_t *bytes, unsigned distance, const uint8_t *lengths)
{
    uint64_t own = 0;
    uint64_t earlier = 0;
    memcpy(&own, bytes, sizeof own);
    memcpy(&earlier, bytes - distance, sizeof earlier);
    uint64_t changes = le64toh(own) ^ bytes[-1] * UINT64_C(0x0101010101010101);
    unsigned run = (unsigned)__builtin_ctzll(changes | UINT64_C(1) << 63) / 8 + (changes == 0);
    bool runs = (run >= MATCH_LEAST_RUN) &
                (run * (lengths[bytes[0]] + (lengths[bytes[0]] == 0)) > MATCH_RUN_BITS);
    return runs | ((distance > 0) & (own == earlier));
}

WITH_AVX2_CLONE static void find_matches(Matcher *matcher, const RunBlock *block, size_t piece_size,
                                         uint32_t counts[RUN_SYMBOLS])
{
    const uint8_t *piece = block->piece;
    size_t hashed_end = piece_size - MATCH_HASHED + 1;
    size_t count = 0;
    for (size_t group = block->start; group < block->start + block->size; group += RUN_GROUP) {
        size_t end = size_min(group + RUN_GROUP, piece_size);
        for (size_t at = group; at < end;) {
            bool is_hashed = at < hashed_end;
            unsigned distance =
                is_hashed ? match_distance(matcher->noted[match_hash(piece + at)], at) : 0;
            DeflateMatch match = {1, 0};
            if (at > 0 && (!is_hashed || may_match(piece + at, distance, block->lengths)))
                match = match_choose(piece, at, end, distance, block->lengths);
            if (match.distance == 0) {
                counts[piece[at++]]++;
                continue;
            }
            counts[run_length_symbol(match.length).symbol]++;
            counts[run_distance_symbol(match.distance).symbol]++;
            matcher->matches[count].at = (uint16_t)(at - block->start);
            matcher->matches[count].length = (uint16_t)match.length;
            matcher->matches[count++].distance = (uint16_t)match.distance;
            at += match.length;
        }
        for (size_t at = group; at < size_min(end, hashed_end); at += MATCH_NOTE_STEP)
            matcher->noted[match_hash(piece + at)] = (uint32_t)at + 1;
    }
    matcher->count = count;
}

WITH_AVX2_CLONE static uint8_t *put_matched_block(const Matcher *matcher, const RunBlock *block,
                                                  uint8_t *out)
{
    DeflateBits writer = begin_block(block, out);
    const uint8_t *bytes = block->piece + block->start;
    for (size_t i = 0, at = 0;; at += matcher->matches[i++].length) {
        size_t end = i < matcher->count ? matcher->matches[i].at : block->size;
        for (; at + 4 <= end; at += 4)
            put_four(&writer, block, bytes + at);
        for (; at < end; at++)
            put_bits(&writer, block->codes[bytes[at]], block->lengths[bytes[at]]);
        if (i == matcher->count)
            return end_block(block, writer);
        put_match(&writer, block,
                  (DeflateMatch){matcher->matches[i].length, matcher->matches[i].distance});
    }
}

static bool put_matched_blocks(Buffer *out, RunBlock *blocks, size_t count, size_t piece_size,
                               Error *error)
{
    Matcher *matcher = calloc(1, sizeof *matcher);
    bool ok = matcher || FAIL_MEMORY(error);
    for (RunBlock *block = blocks;
         ok && block < blocks + count && (ok = reserve_block(out, block, error)); block++) {
        uint32_t counts[RUN_SYMBOLS];
        start_counts(counts);
        find_matches(matcher, block, piece_size, counts);
        make_codes(block, counts);
        out->size =
            (size_t)(put_matched_block(matcher, block, out->bytes + out->size) - out->bytes);
    }
    free(matcher);
    return ok;
}

bool deflate_runs(Buffer *out, ByteRange in, RunHints hints, bool *suits, Error *error)
{
    RunBlock *blocks = calloc(run_block_count(in.size) + 1, sizeof *blocks);
    if (!blocks)
        return FAIL_MEMORY(error);
    RunSurvey survey = {0};
    size_t count = 0;
    size_t by_runs = 0;
    for (size_t start = 0; start < in.size; start += blocks[count++].size) {
        RunBlock *block = &blocks[count];
        block->piece = in.bytes;
        block->start = start;
        block->size = size_min(run_block_size(in.size), in.size - start);
        by_runs += survey_block(block, in.size, &survey);
    }
    RunVerdict verdict = run_verdict(hints, survey, in.size, by_runs);
    size_t before = out->size;
    bool ok = verdict == RUNS_DOUBTFUL ? put_matched_blocks(out, blocks, count, in.size, error)
                                       : put_blocks(out, blocks, count, error);
    ASSERT(!ok || verdict == RUNS_DOUBTFUL || out->size - before == by_runs);
    *suits = verdict == RUNS_DOUBTFUL ? match_suffices(survey, by_runs, out->size - before)
                                      : verdict == RUNS_SUIT;
    free(blocks);
    return ok;
}
