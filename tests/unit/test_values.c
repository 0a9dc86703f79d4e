/* The text of numbers, sizes, crops and colours. */
#include <stdlib.h>
#include <string.h>

#include "cli/parse/number.h"
#include "cli/parse/values.h"
#include "unit.h"

static void whole_numbers_keep_to_their_range(void)
{
    size_t value = 0;
    EXPECT(parse_whole("010", 1, 100, &value) && value == 10);
    EXPECT(parse_whole("100", 1, 100, &value) && value == 100);
    const char *const BAD[] = {"",   "0",   "101", "-1",  "+1",
                               " 1", "1.0", "0x1", "1e1", "18446744073709551617"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        EXPECT(!parse_whole(BAD[i], 1, 100, &value));
}

static void real_numbers_are_decimal_and_finite(void)
{
    double value = 0;
    EXPECT(parse_real("-.5", &value) && value == -0.5);
    EXPECT(parse_real("+2.5E+02", &value) && value == 250);
    const char *const BAD[] = {"", ".", "nan", "-inf", "1e999", "1e39", "0x10", " 1", "1,5", "1e"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        EXPECT(!parse_real(BAD[i], &value));
}

static bool size_is(const Size *size, size_t width, size_t height, double percent, const char *text)
{
    return size->width == width && size->height == height && size->percent == percent &&
           strcmp(size->text, text) == 0;
}

static void sizes_have_four_forms(void)
{
    Resize resize;
    Error error;
    REQUIRE(parse_sizes("300x400,0640x,X1000000,12.5%", &resize, &error));
    if (EXPECT(resize.count == 4)) {
        EXPECT(size_is(&resize.sizes[0], 300, 400, 0, "300x400"));
        EXPECT(size_is(&resize.sizes[1], 640, 0, 0, "0640x"));
        EXPECT(size_is(&resize.sizes[2], 0, 1000000, 0, "X1000000"));
        EXPECT(size_is(&resize.sizes[3], 0, 0, 12.5, "12.5%"));
    }
    free(resize.sizes);
}

static void bad_sizes_are_refused(void)
{
    const char *const BAD[] = {"",      "x",    "300",  "0x5",     "5x0",      "0x",   "1000001x",
                               "1x2x3", "-5x5", "5x-5", "1.5x2",   "0%",       "-5%",  "nan%",
                               "%",     "5%%",  "1e9%", "50%x50%", "5x5,,6x6", "5x5,", "5x5+1+1"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        Resize resize;
        Error error;
        EXPECT(!parse_sizes(BAD[i], &resize, &error));
    }
}

static void crops_may_have_offsets(void)
{
    Crop crop;
    Error error;
    EXPECT(parse_crop("3x4", &crop, &error) && crop.width == 3 && crop.height == 4 &&
           !crop.has_offsets);
    EXPECT(parse_crop("3x4+0+6", &crop, &error) && crop.has_offsets && crop.x == 0 && crop.y == 6);
    const char *const BAD[] = {
        "", "3", "3x", "x4", "0x4", "3x4+1", "3x4-1-1", "3x4+1+2+", "3x4+1000001+0", "1000001x1"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        EXPECT(!parse_crop(BAD[i], &crop, &error));
}

static bool colour_is(const char *text, const char *expected)
{
    uint8_t rgba[4];
    Error error;
    return parse_colour(text, rgba, &error) && memcmp(rgba, expected, sizeof rgba) == 0;
}

static void colours_are_hexadecimal_or_named(void)
{
    EXPECT(colour_is("#1aF", "\x11\xaa\xff\xff"));
    EXPECT(colour_is("#0a1B2c", "\x0a\x1b\x2c\xff"));
    EXPECT(colour_is("#01020380", "\x01\x02\x03\x80"));
    EXPECT(colour_is("White", "\xff\xff\xff\xff"));
    EXPECT(colour_is("black", "\0\0\0\xff"));
    EXPECT(colour_is("transparent", "\0\0\0\0"));
    const char *const BAD[] = {"",     "#",     "fff",        "#ff",    "#ffff",
                               "#ggg", "#fffz", "#123456789", "reddish"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        uint8_t rgba[4];
        Error error;
        EXPECT(!parse_colour(BAD[i], rgba, &error));
    }
}

int main(void)
{
    RUN(whole_numbers_keep_to_their_range);
    RUN(real_numbers_are_decimal_and_finite);
    RUN(sizes_have_four_forms);
    RUN(bad_sizes_are_refused);
    RUN(crops_may_have_offsets);
    RUN(colours_are_hexadecimal_or_named);
    return unit_end();
}
