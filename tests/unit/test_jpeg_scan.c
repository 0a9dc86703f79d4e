/* Which JPEGs may go to a device. The files are flat grey, so a block is two zero bits. */
#include <string.h>

#include "codec/codec.h"
#include "unit.h"

typedef struct Text {
    const char *bytes;
    size_t size;
} Text;

#define TEXT(literal) ((Text){literal, sizeof(literal) - 1})
#define EIGHT_ONES "\1\1\1\1\1\1\1\1"
#define ONE_CODE "\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
#define START "\xff\xd8"
#define END "\xff\xd9"
#define QUANTISER                                                                                  \
    "\xff\xdb\0\x43\0" EIGHT_ONES EIGHT_ONES EIGHT_ONES EIGHT_ONES EIGHT_ONES EIGHT_ONES           \
        EIGHT_ONES EIGHT_ONES
#define HUFFMAN "\xff\xc4\0\x26\0" ONE_CODE "\x10" ONE_CODE
#define TABLES START QUANTISER HUFFMAN
/* 96x8: twelve blocks, or three bytes. */
#define GREY_FRAME(marker) "\xff" marker "\0\x0b\x08\0\x08\0\x60\1\1\x11\0"
#define GREY_SCAN "\xff\xda\0\x08\1\1\0\0\x3f\0"
#define GREY TABLES GREY_FRAME("\xc0") GREY_SCAN
#define RESTARTING TABLES GREY_FRAME("\xc0") "\xff\xdd\0\4\0\4" GREY_SCAN
/* 8x8: one MCU. */
#define COLOUR_FRAME(luma, chroma)                                                                 \
    "\xff\xc0\0\x11\x08\0\x08\0\x08\3\1" luma "\0\2" chroma "\0\3\x11\0"
#define COLOUR_SCAN "\xff\xda\0\x0c\3\1\0\2\0\3\0\0\x3f\0"
#define ADOBE(transform) "\xff\xee\0\16Adobe\0\x64\0\0\0\0" transform

typedef enum Verdict { NOT_OPENED, IN_DOUBT, PLAIN } Verdict;

static CodedSource stream;

static Verdict judge(Text file)
{
    Error error;
    FileBytes input = {.fd = -1, .bytes = (const uint8_t *)file.bytes, .size = file.size};
    Reader *reader = reader_open(&input, &(ReadSettings){.max_pixels = 1000}, &error);
    Verdict verdict = NOT_OPENED;
    if (reader && reader_rows(reader, &(DecodeSettings){.shrink = 1}, &error))
        verdict = reader_coded(reader, CODED_JPEG, &stream) ? PLAIN : IN_DOUBT;
    reader_close(reader);
    return verdict;
}

static void a_stream_ends_at_its_end_marker(void)
{
    Text file = TEXT(GREY "\0\0\0" END "more");
    REQUIRE(judge(file) == PLAIN);
    EXPECT(stream.bytes == (const uint8_t *)file.bytes + sizeof GREY - 1 && stream.size == 3);
    EXPECT(judge(TEXT(GREY "\0\0\0")) == IN_DOUBT);
    EXPECT(stream.bytes == NULL);
}

static bool has_subsampling(Text file, int x, int y)
{
    const Subsampling *found = &stream.coding.jpeg.subsampling;
    return judge(file) == PLAIN && found->x == x && found->y == y;
}

static void only_the_common_samplings_pass(void)
{
    EXPECT(has_subsampling(TEXT(TABLES COLOUR_FRAME("\x11", "\x11") COLOUR_SCAN "\3" END), 1, 1));
    EXPECT(has_subsampling(TEXT(TABLES COLOUR_FRAME("\x21", "\x11") COLOUR_SCAN "\0" END), 2, 1));
    EXPECT(has_subsampling(TEXT(TABLES COLOUR_FRAME("\x12", "\x11") COLOUR_SCAN "\0" END), 1, 2));
    EXPECT(
        has_subsampling(TEXT(TABLES COLOUR_FRAME("\x22", "\x11") COLOUR_SCAN "\0\x0f" END), 2, 2));
    EXPECT(judge(TEXT(TABLES COLOUR_FRAME("\x41", "\x11") COLOUR_SCAN "\0\x0f" END)) == IN_DOUBT);
    EXPECT(judge(TEXT(TABLES COLOUR_FRAME("\x22", "\x21") COLOUR_SCAN "\0\3" END)) == IN_DOUBT);
}

static void only_ycbcr_passes(void)
{
    EXPECT(judge(TEXT(TABLES ADOBE("\1") COLOUR_FRAME("\x11", "\x11") COLOUR_SCAN "\3" END)) ==
           PLAIN);
    EXPECT(judge(TEXT(TABLES ADOBE("\0") COLOUR_FRAME("\x11", "\x11") COLOUR_SCAN "\3" END)) ==
           IN_DOUBT);
    EXPECT(judge(TEXT(TABLES "\xff\xc0\0\x11\x08\0\x08\0\x08\3R\x11\0G\x11\0B\x11\0"
                             "\xff\xda\0\x0c\3R\0G\0B\0\0\x3f\0\3" END)) == IN_DOUBT);
}

static void any_oddity_casts_doubt(void)
{
    const Text files[] = {
        TEXT(START QUANTISER GREY_FRAME("\xc0") GREY_SCAN "\0\0\0" END),
        TEXT(START HUFFMAN GREY_FRAME("\xc0") GREY_SCAN "\0\0\0" END),
        TEXT(TABLES GREY_FRAME("\xc1") GREY_SCAN "\0\0\0" END),
        TEXT(TABLES GREY_FRAME("\xc2") GREY_SCAN "\0\0\0" END),
        TEXT(TABLES GREY_FRAME("\xc9") GREY_SCAN "\0\0\0" END),
        TEXT(TABLES "stray" GREY_FRAME("\xc0") GREY_SCAN "\0\0\0" END),
        TEXT(TABLES "\xff" GREY_FRAME("\xc0") GREY_SCAN "\0\0\0" END),
        TEXT(TABLES GREY_FRAME("\xc0") "\xff\xda\0\x08\1\1\0\0\0\0\0\0\0" END),
        TEXT(TABLES GREY_FRAME("\xc0") "\xff\xda\0\x08\1\1\x11\0\x3f\0\0\0\0" END),
        TEXT(TABLES COLOUR_FRAME("\x11", "\x11") GREY_SCAN "\x3f" END),
        TEXT(GREY "\0\0\0" GREY_SCAN "\0\0\0" END),
        TEXT(GREY END),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!EXPECT(judge(files[i]) == IN_DOUBT))
            printf("# file %zu\n", i);
}

static void restart_markers_are_counted_and_in_order(void)
{
    EXPECT(judge(TEXT(RESTARTING "\0\xff\xd0\0\xff\xd1\0" END)) == PLAIN);
    EXPECT(judge(TEXT(RESTARTING "\0\xff\xd0\0" END)) == IN_DOUBT);
    EXPECT(judge(TEXT(RESTARTING "\0\xff\xd0\0\xff\xd2\0" END)) == IN_DOUBT);
    EXPECT(judge(TEXT(RESTARTING "\0\xff\xd0\0\xff\xd1\0\xff\xd2\0" END)) == IN_DOUBT);
    EXPECT(judge(TEXT(GREY "\0\xff\xd0\0\0" END)) == IN_DOUBT);
}

int main(void)
{
    RUN(a_stream_ends_at_its_end_marker);
    RUN(only_the_common_samplings_pass);
    RUN(only_ycbcr_passes);
    RUN(any_oddity_casts_doubt);
    RUN(restart_markers_are_counted_and_in_order);
    return unit_end();
}
