/* Our deflate encoder, with zlib as the judge. */
#include <zlib.h>

#include "codec/deflate/deflate.h"
#include "unit.h"

enum { MOST = 300000 };
static uint8_t original[MOST], expanded[MOST + 1];
static bool suits;

/* The compressed size, or 0 if zlib does not give the bytes back. */
static size_t round_trip(size_t size)
{
    static const uint8_t empty_final_block[] = {3, 0};
    Buffer packed = {0};
    Error error;
    z_stream zlib = {.next_out = expanded, .avail_out = sizeof expanded};
    bool ok = deflate_runs(&packed, (ByteRange){original, size}, (RunHints){.is_colour = true},
                           &suits, &error) &&
              buffer_append(&packed, empty_final_block, 2) &&
              inflateInit2(&zlib, -MAX_WBITS) == Z_OK;
    zlib.next_in = packed.bytes;
    zlib.avail_in = (uInt)packed.size;
    ok = ok && inflate(&zlib, Z_FINISH) == Z_STREAM_END && zlib.avail_in == 0 &&
         zlib.total_out == size && memcmp(original, expanded, size) == 0;
    size_t packed_size = packed.size;
    inflateEnd(&zlib);
    buffer_free(&packed);
    return ok ? packed_size : 0;
}

static void runs_of_every_length_at_every_offset(void)
{
    for (size_t offset = 0; offset < 18; offset++) {
        for (size_t length = 0; length < 560; length++) {
            for (size_t i = 0; i < offset + length + 3; i++)
                original[i] = i >= offset && i < offset + length ? 0xff : (uint8_t)(i % 7);
            REQUIRE((offset + length == 0 || round_trip(offset + length)) &&
                    round_trip(offset + length + 3));
        }
    }
}

static void a_long_run_takes_little_room(void)
{
    memset(original, 5, MOST);
    size_t size = round_trip(MOST);
    EXPECT(size > 0 && size < MOST / 200 && !suits);
}

static void bytes_that_are_all_as_common_hardly_grow(void)
{
    for (size_t i = 0; i < MOST; i++)
        original[i] = (uint8_t)(i * 37);
    size_t size = round_trip(MOST);
    EXPECT(size > 0 && size < MOST + MOST / 200);
}

/* Each value is half as common as the last, which asks for codes of over 14 bits. */
static void codes_are_kept_short(void)
{
    for (unsigned i = 0; i < 1U << 16; i++)
        original[i] = (uint8_t)__builtin_ctz(i + 1);
    size_t size = round_trip(1U << 16);
    EXPECT(size > 0 && size < (1U << 16) / 4 + 300);
}

static void noise_suits_it_until_it_recurs(void)
{
    uint32_t state = 1;
    for (size_t i = 0; i < MOST; i++)
        original[i] = (uint8_t)((state = state * 1664525 + 1013904223) >> 28);
    EXPECT(round_trip(MOST) > 0 && suits);
    for (size_t i = 30000; i < MOST; i++)
        original[i] = original[i - 30000];
    EXPECT(round_trip(MOST) > 0 && !suits);
}

static void the_checksum_is_zlibs(void)
{
    memset(original, 0xff, MOST);
    for (size_t size = 0; size < MOST; size += 1 + size / 3) {
        EXPECT(deflate_adler(original, size) == adler32_z(1, original, size));
        original[size / 2] = (uint8_t)size;
    }
}

int main(void)
{
    RUN(noise_suits_it_until_it_recurs);
    RUN(the_checksum_is_zlibs);
    RUN(runs_of_every_length_at_every_offset);
    RUN(a_long_run_takes_little_room);
    RUN(bytes_that_are_all_as_common_hardly_grow);
    RUN(codes_are_kept_short);
    return unit_end();
}
