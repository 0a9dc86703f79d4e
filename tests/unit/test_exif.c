/* Reading and editing EXIF blocks. */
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
enum { WIDTH = 18, ORIENTATION = 30, ENTRIES_END = 34 };

static void a_cut_block_has_no_orientation(void)
{
    for (size_t size = 0; size <= sizeof little_endian; size++)
        EXPECT(exif_orientation(little_endian, size) == (size < ENTRIES_END ? 1 : 7));
}

static void only_one_to_eight_count(void)
{
    for (int value = 0; value <= 9; value++) {
        Buffer exif = {0};
        Error error;
        EXPECT(exif_make(&exif, value, &error));
        EXPECT(exif_orientation(exif.bytes, exif.size) == (value % 9 ? value : 1));
        buffer_free(&exif);
    }
}

static void an_update_touches_only_its_values(void)
{
    uint8_t bytes[sizeof little_endian];
    uint8_t expected[sizeof little_endian];
    memcpy(bytes, little_endian, sizeof bytes);
    memcpy(expected, little_endian, sizeof bytes);
    Buffer exif = {bytes, sizeof bytes, sizeof bytes};

    exif_update(&exif, &(Shape){.width = 0x1234}, false);
    expected[WIDTH] = 0x34;
    expected[WIDTH + 1] = 0x12;
    EXPECT(memcmp(bytes, expected, sizeof bytes) == 0);

    /* A width that its field cannot hold becomes unknown. */
    exif_update(&exif, &(Shape){.width = 0x12345}, true);
    expected[WIDTH] = expected[WIDTH + 1] = 0;
    expected[ORIENTATION] = 1;
    EXPECT(exif.size == sizeof bytes && memcmp(bytes, expected, sizeof bytes) == 0);
}

int main(void)
{
    RUN(a_cut_block_has_no_orientation);
    RUN(only_one_to_eight_count);
    RUN(an_update_touches_only_its_values);
    return unit_end();
}
