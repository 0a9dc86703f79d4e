#define ZLIB_CONST
#include <zlib.h>

#include "codec/bytes.h"
#include "codec/deflate/deflate.h"
#include "core/run_deflate.h"

bool deflate_search(Buffer *out, ByteRange before, ByteRange in, int level, Error *error)
{
    enum { FLUSH_ROOM = 16, SMALL_WINDOW_BITS = 13, WINDOW_TO_MEMORY_LEVEL = 7 };
    z_stream zlib = {.next_in = in.bytes, .avail_in = (uInt)in.size};
    /* Clearing full-size tables would take longer than a trial does. */
    int window = before.size + in.size <= 1U << SMALL_WINDOW_BITS ? SMALL_WINDOW_BITS : MAX_WBITS;
    if (deflateInit2(&zlib, level, Z_DEFLATED, -window, window - WINDOW_TO_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return FAIL_MEMORY(error);
    size_t room = deflateBound(&zlib, in.size) + FLUSH_ROOM;
    bool ok = bytes_reserve(out, room, error);
    if (ok) {
        zlib.next_out = out->bytes + out->size;
        zlib.avail_out = (uInt)room;
        ok = ((before.size == 0 ||
               deflateSetDictionary(&zlib, before.bytes, (uInt)before.size) == Z_OK) &&
              deflate(&zlib, Z_SYNC_FLUSH) == Z_OK && zlib.avail_out > 0) ||
             FAIL(error, "zlib failed to compress");
        out->size += room - zlib.avail_out;
    }
    deflateEnd(&zlib);
    return ok;
}

bool deflate_begin(Buffer *out, Error *error)
{
    return bytes_append(out, ZLIB_HEAD, sizeof ZLIB_HEAD - 1, error);
}

bool deflate_end(Buffer *out, uint32_t adler, Error *error)
{
    uint8_t end[ZLIB_END_SIZE];
    zlib_end(end, adler);
    return bytes_append(out, end, sizeof end, error);
}

/* zlib's takes as long as deflate_runs() does; the compiler turns this into vector code. */
uint32_t deflate_adler(const uint8_t *bytes, size_t size)
{
    enum { BASE = 65521, LANES = 16, STEPS = 22 }; /* the most that 16 bits can add up twice */
    const size_t span = (size_t)LANES * STEPS;
    uint64_t low = 1;
    uint64_t high = 0;
    for (size_t spans = 0; size >= span; size -= span) {
        uint16_t sums[LANES] = {0};
        uint16_t sums_of_sums[LANES] = {0};
        for (size_t step = 0; step < STEPS; step++, bytes += LANES) {
#pragma GCC unroll 1
            for (size_t lane = 0; lane < LANES; lane++) {
                sums[lane] = (uint16_t)(sums[lane] + bytes[lane]);
                sums_of_sums[lane] = (uint16_t)(sums_of_sums[lane] + sums[lane]);
            }
        }
        uint32_t sum = 0;
        uint32_t weighted = 0;
        for (uint32_t lane = 0; lane < LANES; lane++) {
            sum += sums[lane];
            weighted += LANES * (uint32_t)sums_of_sums[lane] - lane * sums[lane];
        }
        high += span * low + weighted;
        low += sum;
        if (++spans % 1024 == 0) {
            low %= BASE;
            high %= BASE;
        }
    }
    return (uint32_t)adler32_z((uLong)(high % BASE << 16 | low % BASE), bytes, size);
}
