/*
 * Defines, to the bit, the second try at a piece that core/run_deflate.h leaves in doubt, such as a
 * smooth sky. Blocks and groups stay, and no match leaves its group. A match is a run of any
 * length, or a copy from the latest noted place before the group whose bytes have the same hash.
 */
#pragma once

#include <string.h>

#include "core/run_deflate.h"

enum { MATCH_HASHED = 16, MATCH_HASH_BITS = 12, MATCH_NOTE_STEP = 2 };

/* The shortest of each kind of match, and about what it takes. */
enum { MATCH_LEAST_RUN = 3, MATCH_RUN_BITS = 7, MATCH_LEAST_COPY = 8, MATCH_COPY_BITS = 21 };

/* Only for places with MATCH_HASHED bytes left in the piece. */
SHARED_CODE uint32_t match_hash(const uint8_t *bytes)
{
    uint64_t words[MATCH_HASHED / 8];
    memcpy(words, bytes, sizeof words);
    return (uint32_t)((words[0] * 0x9e3779b185ebca87ULL ^ words[1] * 0xc2b2ae3d27d4eb4fULL) >>
                      (64 - MATCH_HASH_BITS));
}

/* A table of hashes holds 1 more than each place, and 0 for none. Gives 0 if it is out of reach. */
SHARED_CODE unsigned match_distance(uint32_t noted, size_t at)
{
    return noted && at + 1 - noted <= DEFLATE_WINDOW ? (unsigned)(at + 1 - noted) : 0;
}

typedef struct DeflateMatch {
    unsigned length, distance; /* a literal has 1 and 0 */
} DeflateMatch;

/* What saves the most bits at `at`, by the codes of the first try. `end` is that of the group. */
SHARED_CODE DeflateMatch match_choose(const uint8_t *piece, size_t at, size_t end,
                                      unsigned distance, const uint8_t *lengths)
{
    const uint8_t *bytes = piece + at;
    const unsigned most = (unsigned)(end - at);
    DeflateMatch best = {1, 0};
    unsigned saved = 0;
    if (at > 0 && most >= MATCH_LEAST_RUN &&
        ((bytes[-1] ^ bytes[0]) | (bytes[0] ^ bytes[1]) | (bytes[0] ^ bytes[2])) == 0) {
        unsigned length = MATCH_LEAST_RUN;
        while (length < most && bytes[length] == bytes[0])
            length++;
        unsigned bits = length * run_literal_bits(lengths, bytes[0]);
        if (bits > MATCH_RUN_BITS) {
            best.length = length;
            best.distance = 1;
            saved = bits - MATCH_RUN_BITS;
        }
    }
    const uint8_t *earlier = bytes - distance;
    if (distance == 0 || most < MATCH_LEAST_COPY || best.length == most)
        return best;
    uint64_t heads[2];
    memcpy(&heads[0], bytes, MATCH_LEAST_COPY);
    memcpy(&heads[1], earlier, MATCH_LEAST_COPY);
    if (heads[0] != heads[1])
        return best;
    unsigned length = 0;
    unsigned bits = 0;
    for (; length < most && bytes[length] == earlier[length]; length++)
        bits += run_literal_bits(lengths, bytes[length]);
    if (bits > saved + MATCH_COPY_BITS) {
        best.length = length;
        best.distance = distance;
    }
    return best;
}

/* Whether this try came near enough to what the probes promise of a full search. */
SHARED_CODE bool match_suffices(RunSurvey survey, size_t by_runs, size_t by_matches)
{
    return (uint64_t)by_matches * 16 * survey.weight <=
           (uint64_t)by_runs * (23 * survey.weight - 14 * survey.saved);
}
