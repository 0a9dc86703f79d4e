/* Reading and writing EXIF blocks. */
#include "codec/metadata/exif.h"
#include "unit.h"

/* clang-format off */
static const uint8_t little_endian[] = {
    'I', 'I', '*', 0, 8, 0, 0, 0,
    2, 0,
    0x00, 0x01, 3, 0, 1, 0, 0, 0, 9, 0, 0, 0, /* width */
    0x12, 0x01, 4, 0, 1, 0, 0, 0, 7, 0, 0, 0, /* orientation, as a LONG */
    0, 0, 0, 0,
};
/* clang-format on */
enum { ENTRIES_END = 34 };

static Error error;

static void a_cut_block_gives_the_tags_that_are_whole(void)
{
    for (size_t size = 0; size <= sizeof little_endian; size++) {
        Exif exif = {0};
        EXPECT(exif_read_block(&exif, (ByteRange){little_endian, size}, &error));
        EXPECT(exif_number(&exif, EXIF_WIDTH, 0) == (size < ENTRIES_END - 12 ? 0 : 9));
        EXPECT(exif_number(&exif, EXIF_ORIENTATION, 0) == (size < ENTRIES_END ? 0 : 7));
        exif_free(&exif);
    }
}

static void an_untouched_block_is_written_as_it_was(void)
{
    ByteRange original = {little_endian, sizeof little_endian};
    Exif exif = {0};
    Buffer block = {0};
    EXPECT(exif_read_block(&exif, original, &error) && exif_write(&block, &exif, &error));
    EXPECT(range_equal(range_of(&block), original));
    exif_free(&exif);
    buffer_free(&block);
}

static void values_take_the_type_that_holds_them(void)
{
    static const char expected[] = "MM\0*\0\0\0\x08\0\2"
                                   "\1\0\0\4\0\0\0\1\0\1\x23\x45"
                                   "\1\x1a\0\5\0\0\0\1\0\0\0\x26\0\0\0\0"
                                   "\0\0\1\x77\0\0\0\x0a";
    Exif exif = {0};
    Buffer block = {0};
    EXPECT(exif_set_fraction(&exif, EXIF_X_RESOLUTION, 37.5, &error) &&
           exif_set_integer(&exif, EXIF_WIDTH, 9, &error) &&
           exif_set_integer(&exif, EXIF_WIDTH, 0x12345, &error) &&
           exif_write(&block, &exif, &error));
    EXPECT(
        range_equal(range_of(&block), (ByteRange){(const uint8_t *)expected, sizeof expected - 1}));
    exif_free(&exif);
    buffer_free(&block);
}

/* Such a file takes 4 GB of pixels to reach through the program. */
static void directories_are_added_to_a_bigtiff(void)
{
    static const char expected[] = "II+\0\x08\0\0\0\x10\0\0\0\0\0\0\0"
                                   "\1\0\0\0\0\0\0\0"
                                   "\x3b\1\2\0\6\0\0\0\0\0\0\0Grace\0\0\0"
                                   "\0\0\0\0\0\0\0\0";
    Exif exif = {0};
    Exif again = {0};
    Buffer file = {0};
    ByteRange name = {(const uint8_t *)"Grace", 6};
    EXPECT(bytes_append(&file, expected, 8, &error) && bytes_extend(&file, 16, &error) &&
           exif_set(&exif, EXIF_ARTIST, EXIF_ASCII, name, &error) &&
           exif_append_directories(&file, &exif, &error));
    EXPECT(
        range_equal(range_of(&file), (ByteRange){(const uint8_t *)expected, sizeof expected - 1}));
    EXPECT(exif_read_block(&again, range_of(&file), &error) &&
           range_equal(exif_value(&again, exif_find(&again, EXIF_ARTIST)), name));
    exif_free(&exif);
    exif_free(&again);
    buffer_free(&file);
}

int main(void)
{
    RUN(a_cut_block_gives_the_tags_that_are_whole);
    RUN(an_untouched_block_is_written_as_it_was);
    RUN(values_take_the_type_that_holds_them);
    RUN(directories_are_added_to_a_bigtiff);
    return unit_end();
}
