#include <endian.h>
#include <stdlib.h>

#include "codec/bytes.h"
#include "codec/deflate/deflate.h"
#include "core/clones.h"
#include "core/run_deflate.h"

typedef struct BitWriter {
    uint8_t *at;
    uint64_t bits;
    unsigned count;
} BitWriter;

typedef struct RunBlock {
    const uint8_t *piece;
    size_t start, size;
    /* For each cell: 0 for literals, else how many repeating cells start there. */
    uint8_t repeats[RUN_MOST_BLOCK / RUN_CELL];
    uint16_t codes[RUN_SYMBOLS];
    uint8_t lengths[RUN_SYMBOLS];
} RunBlock;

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

static inline void put_bits(BitWriter *writer, uint64_t bits, unsigned count)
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
        if (repeats > 0)
            counts[run_match(repeats).symbol]++;
        else
            for (size_t i = 0; i < RUN_CELL; i++)
                lanes[i % LANES][at[i]]++;
    }
    for (size_t i = cells * RUN_CELL; i < block->size; i++)
        counts[bytes[i]]++;
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t byte = 0; byte < 256; byte++)
            counts[byte] += lanes[lane][byte];
    counts[RUN_END_OF_BLOCK] = 1;
}

static int compare_keys(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void make_codes(RunBlock *block, const uint32_t counts[RUN_SYMBOLS])
{
    uint32_t keys[RUN_SYMBOLS];
    uint32_t depths[RUN_SYMBOLS];
    size_t used = 0;
    for (uint32_t symbol = 0; symbol < RUN_SYMBOLS; symbol++)
        if (counts[symbol])
            keys[used++] = run_key(counts[symbol], symbol);
    ASSERT(used >= 2);
    qsort(keys, used, sizeof keys[0], compare_keys);
    run_limit_depths(keys, (int)used, depths);

    uint32_t next[RUN_MOST_BITS + 2] = {0};
    memset(block->lengths, 0, sizeof block->lengths);
    for (size_t i = 0; i < used; i++) {
        block->lengths[keys[i] % (1U << RUN_SYMBOL_BITS)] = (uint8_t)depths[i];
        next[depths[i] + 1]++;
    }
    for (size_t length = 1; length <= RUN_MOST_BITS; length++)
        next[length] = 2 * (next[length] + next[length - 1]);
    for (size_t symbol = 0; symbol < RUN_SYMBOLS; symbol++) {
        unsigned length = block->lengths[symbol];
        block->codes[symbol] = (uint16_t)(length ? run_reverse(next[length]++, length) : 0);
    }
}

WITH_AVX2_CLONE static uint8_t *put_block(const RunBlock *block, uint8_t *out)
{
    BitWriter writer = {.at = out};
    uint32_t header[RUN_HEADER_WORDS] = {0};
    unsigned header_bits = run_block_header(block->lengths, header);
    for (unsigned at = 0; at < header_bits; at += 32)
        put_bits(&writer, header[at / 32], (unsigned)size_min(header_bits - at, 32));
    const uint8_t *bytes = block->piece + block->start;
    size_t cells = block->size / RUN_CELL;
    for (size_t cell = 0; cell < cells; cell += size_max(block->repeats[cell], 1)) {
        if (block->repeats[cell] > 0) {
            RunMatch match = run_match(block->repeats[cell]);
            add_bits(&writer, block->codes[match.symbol], block->lengths[match.symbol]);
            put_bits(&writer, match.extra, match.extra_bits);
            continue;
        }
        for (size_t i = cell * RUN_CELL; i < (cell + 1) * RUN_CELL; i += 4) {
            BitWriter four = {0};
            for (size_t k = i; k < i + 4; k++)
                add_bits(&four, block->codes[bytes[k]], block->lengths[bytes[k]]);
            put_bits(&writer, four.bits, four.count);
        }
    }
    for (size_t i = cells * RUN_CELL; i < block->size; i++)
        put_bits(&writer, block->codes[bytes[i]], block->lengths[bytes[i]]);
    put_bits(&writer, block->codes[RUN_END_OF_BLOCK], block->lengths[RUN_END_OF_BLOCK] + 3U);
    put_bits(&writer, 0, (8 - writer.count) % 8);
    put_bits(&writer, RUN_BLOCK_TAIL, 32);
    return writer.at;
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
        RunSurvey own =
            run_weigh(block->piece, probe, block->lengths, longest_match(block->piece, probe));
        survey->weight += own.weight;
        survey->saved += own.saved;
        survey->copied += own.copied;
    }
}

/* `survey` may be NULL. */
static bool put_blocks(Buffer *out, const uint8_t *bytes, size_t size, RunSurvey *survey,
                       Error *error)
{
    RunBlock block = {.piece = bytes};
    for (; block.start < size; block.start += block.size) {
        block.size = size_min(run_block_size(size), size - block.start);
        if (!bytes_reserve(out, 2 * block.size + 8 * (size_t)RUN_HEADER_WORDS, error))
            return false;
        uint32_t counts[RUN_SYMBOLS] = {0};
        count_symbols(&block, counts);
        make_codes(&block, counts);
        out->size = (size_t)(put_block(&block, out->bytes + out->size) - out->bytes);
        if (survey)
            probe_block(&block, run_probe_count(size), survey);
    }
    return true;
}

/* A thorough trial gives its slices the bytes before them to find matches in. */
typedef enum Trial { TRIAL_RUNS, TRIAL_QUICK_SEARCH, TRIAL_THOROUGH_SEARCH } Trial;

static bool try_slices(Buffer *scratch, ByteRange in, Trial trial, size_t *size, Error *error)
{
    enum { SLICES = 3, SLICE = 2048, WINDOW = 10 * 1024, THOROUGH_LEVEL = 6 };
    uint8_t joined[SLICES * SLICE];
    size_t start = scratch->size;
    bool ok = true;
    for (size_t i = 0; ok && i < SLICES; i++) {
        const uint8_t *slice = in.bytes + (2 * i + 1) * in.size / SLICES / 2;
        memcpy(joined + i * SLICE, slice, SLICE);
        ok = trial != TRIAL_THOROUGH_SEARCH ||
             deflate_search(scratch, (ByteRange){slice - WINDOW, WINDOW}, (ByteRange){slice, SLICE},
                            THOROUGH_LEVEL, error);
    }
    if (trial == TRIAL_RUNS)
        ok = put_blocks(scratch, joined, sizeof joined, NULL, error);
    else if (trial == TRIAL_QUICK_SEARCH)
        ok = deflate_search(scratch, (ByteRange){0}, (ByteRange){joined, sizeof joined}, 1, error);
    *size = scratch->size - start;
    scratch->size = start;
    return ok;
}

bool deflate_runs(Buffer *out, ByteRange in, const DeflateHints *hints, bool *suits, Error *error)
{
    size_t before = out->size;
    RunSurvey survey = {0};
    if (!put_blocks(out, in.bytes, in.size, &survey, error))
        return false;
    RunVerdict verdict = run_verdict(survey, in.size, out->size - before);
    *suits = verdict == RUNS_SUIT;
    if (verdict != RUNS_DOUBTFUL || in.size < DEFLATE_SMALL)
        return true;
    size_t by_runs = 0;
    size_t by_search = 0;
    size_t as_is = SIZE_MAX;
    bool is_quick = hints->image_bytes > 12 * MIB;
    /* Only images of few values, which deflate well, are ever better unfiltered. */
    bool has_few_values =
        (out->size - before) * 5 < in.size && hints->unfiltered.size >= DEFLATE_SMALL / 2;
    if (!try_slices(out, in, TRIAL_RUNS, &by_runs, error) ||
        !try_slices(out, in, is_quick ? TRIAL_QUICK_SEARCH : TRIAL_THOROUGH_SEARCH, &by_search,
                    error) ||
        (has_few_values && !try_slices(out, hints->unfiltered, TRIAL_QUICK_SEARCH, &as_is, error)))
        return false;
    /* A search takes ten times as long, so it must promise much. A quick trial understates it. */
    *suits = by_search >= by_runs - by_runs / (is_quick ? 8 : 6) && as_is >= by_runs;
    return true;
}
