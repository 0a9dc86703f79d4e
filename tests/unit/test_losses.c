/* What a JPEG holds after its end, and its capture time. Only the markers matter here. */
#include "codec/codec.h"
#include "codec/metadata/resolve.h"
#include "unit.h"

#define TEXT(literal) ((ByteRange){(const uint8_t *)(literal), sizeof(literal) - 1})
#define NOTHING TEXT("")
#define IMAGE                                                                                      \
    "\xff\xc0\0\x0b\x08\0\x08\0\x08\1\1\x11\0\xff\xda\0\x08\1\1\0\0\x3f\0data\xff\0\xff\xd9"
#define PICTURE "\xff\xd8" IMAGE
#define VIDEO                                                                                      \
    "\0\0\0\x18"                                                                                   \
    "ftypmp42"
#define TWELVE_BYTES "............"
/* An index of two pictures; the second has this class. */
#define INDEX(class)                                                                               \
    "MPF\0MM\0*\0\0\0\x08\0\1\xb0\2\0\7\0\0\0\x20\0\0\0\x1a\0\0\0\0"                               \
    "\0\3\0\0" TWELVE_BYTES "\0" class "\0\1" TWELVE_BYTES

enum { APP1 = 0xe1, APP2 };

static char capture_time[CAPTURE_TIME_SIZE];

/* `gap` zeros stand before the trailer. */
static unsigned losses_of(uint8_t marker, ByteRange segment, size_t gap, ByteRange trailer)
{
    Error error;
    Buffer file = {0};
    uint8_t start[] = {0xff, 0xd8, 0xff, marker, 0, (uint8_t)(segment.size + 2)};
    ASSERT(bytes_append(&file, start, sizeof start, &error) &&
           range_append(&file, segment, &error) && range_append(&file, TEXT(IMAGE), &error) &&
           bytes_extend(&file, file.size + gap, &error) && range_append(&file, trailer, &error));
    Reader *reader = reader_open(&(FileBytes){.fd = -1, .bytes = file.bytes, .size = file.size},
                                 &(ReadSettings){.max_pixels = 64}, &error);
    ASSERT(reader);
    unsigned losses = reader_losses(reader);
    metadata_capture_time(reader_metadata(reader), capture_time);
    reader_close(reader);
    buffer_free(&file);
    return losses;
}

static void a_video_is_found_at_any_distance(void)
{
    for (size_t gap = 64 * KIB - 48; gap < 64 * KIB + 8; gap++)
        EXPECT(losses_of(APP1, NOTHING, gap, TEXT(VIDEO)) == LOSS_VIDEO);
    EXPECT(losses_of(APP1, NOTHING, 0, TEXT("MotionPhoto_Data" VIDEO "SEFT")) == LOSS_VIDEO);
}

static void a_gain_map_is_found_by_either_image(void)
{
    ByteRange xmp = TEXT(XMP_PREFIX "\0<a xmlns:h='http://ns.adobe.com/hdr-gain-map/1.0/'/>");
    EXPECT(losses_of(APP1, xmp, 0, TEXT(PICTURE)) == LOSS_GAIN_MAP);
    EXPECT(losses_of(APP1, xmp, 0, TEXT(PICTURE VIDEO)) == (LOSS_GAIN_MAP | LOSS_VIDEO));
    EXPECT(losses_of(APP2, TEXT(INDEX("\0")), 0, TEXT("\xff\xd8\xff\xe1\0\14HDRGainMap" IMAGE)) ==
           LOSS_GAIN_MAP);
    EXPECT(losses_of(APP1, xmp, 0, NOTHING) == 0);
}

static void previews_and_stray_bytes_do_not_count(void)
{
    EXPECT(losses_of(APP2, TEXT(INDEX("\1")), 0, TEXT(PICTURE)) == 0);
    EXPECT(losses_of(APP1, NOTHING, 9, TEXT(PICTURE "stray ftyp")) == 0);
    EXPECT(losses_of(APP2, TEXT(INDEX("\0")), 0, TEXT(PICTURE)) == LOSS_PICTURES);
    EXPECT(losses_of(APP2, TEXT(INDEX("\2")), 0, TEXT(PICTURE)) == LOSS_PAGES);
}

#define TAKEN(time) "Exif\0\0MM\0*\0\0\0\x08\0\1\x90\3\0\2\0\0\0\x14\0\0\0\x1a\0\0\0\0" time "\0"

static void a_clock_that_was_not_set_gives_no_capture_time(void)
{
    losses_of(APP1, TEXT(TAKEN("2020:01:02 03:04:05")), 0, NOTHING);
    EXPECT(strcmp(capture_time, "2020:01:02 03:04:05.") == 0);
    losses_of(APP1, TEXT(TAKEN("0000:00:00 00:00:00")), 0, NOTHING);
    EXPECT(capture_time[0] == '\0');
}

int main(void)
{
    RUN(a_video_is_found_at_any_distance);
    RUN(a_gain_map_is_found_by_either_image);
    RUN(previews_and_stray_bytes_do_not_count);
    RUN(a_clock_that_was_not_set_gives_no_capture_time);
    return unit_end();
}
