/* Cutting a pipe into frames. Only their structure matters here, so they hold no real pixels. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "codec/codec.h"
#include "unit.h"

#define PNG_START "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0crc."
#define PNG_WITHOUT_END PNG_START "\0\0\0\4IDATIENDcrc."
#define PNG PNG_WITHOUT_END "\0\0\0\0IENDcrc."
#define JPEG_WITHOUT_END "\xff\xd8\xff\xe1\0\6\xff\xd8\xff\xd9\xff\xda\0\2scan\xff\0\xff\xd0scan"
#define JPEG JPEG_WITHOUT_END "\xff\xd9"
#define PGM "P5 # a\n3 1 255\nP5 "

static Splitter *splitter;
static int ends[2];
static Error error;

static void open_pipe(bool single)
{
    EXPECT(pipe(ends) == 0);
    splitter = splitter_open(ends[0], single, &(ReadSettings){.max_pixels = 100}, &error);
}

static void end_input(void)
{
    close(ends[1]);
    ends[1] = -1;
}

static bool next_is(SplitResult expected, const char *frame, size_t frame_size)
{
    static Buffer got; /* is handed back each time, with the last frame still in it */
    return splitter_next(splitter, &got, &error) == expected && got.size == frame_size &&
           (got.size == 0 || memcmp(got.bytes, frame, got.size) == 0);
}

static void expect_end(void)
{
    if (ends[1] >= 0)
        end_input();
    EXPECT(next_is(SPLIT_END, "", 0));
    splitter_close(splitter);
    close(ends[0]);
}

#define SEND(literal) EXPECT(write(ends[1], literal, sizeof(literal) - 1) == sizeof(literal) - 1)
#define EXPECT_FRAME(literal) EXPECT(next_is(SPLIT_FRAME, literal, sizeof(literal) - 1))
#define EXPECT_BAD(cause) EXPECT(next_is(SPLIT_BAD, "", 0) && strstr(error.text, cause))

/* The pipe stays open, so a wait for one byte too many would never end. */
static void a_frame_is_given_as_soon_as_it_is_there(void)
{
    open_pipe(false);
    SEND(PNG);
    EXPECT_FRAME(PNG);
    SEND(JPEG);
    EXPECT_FRAME(JPEG);
    SEND("\n" PGM);
    EXPECT_FRAME(PGM);
    SEND("P2 2 1 9 1 2\nP4 9 1\nab\n");
    EXPECT_FRAME("P2 2 1 9 1 2\n");
    EXPECT_FRAME("P4 9 1\nab");
    expect_end();
}

static void a_missing_end_is_left_to_the_reader(void)
{
    open_pipe(false);
    SEND(PNG_WITHOUT_END PNG JPEG_WITHOUT_END JPEG_WITHOUT_END);
    end_input();
    EXPECT_FRAME(PNG_WITHOUT_END);
    EXPECT_FRAME(PNG);
    EXPECT_FRAME(JPEG_WITHOUT_END);
    EXPECT_FRAME(JPEG_WITHOUT_END);
    expect_end();
}

static void a_frame_that_a_cut_one_swallowed_is_found(void)
{
    open_pipe(false);
    SEND(PNG_START "\0\0\0\x10IDATcut" PNG PNG_START "\0\0\1\0IDATcut" PNG);
    end_input();
    EXPECT_BAD("truncated");
    EXPECT_FRAME(PNG);
    EXPECT_BAD("truncated");
    EXPECT_FRAME(PNG);
    expect_end();
}

static void bad_frames_are_reported_once_each(void)
{
    open_pipe(false);
    SEND(PGM "junk P5 x \xff\xd8\xff" PGM "P5 11 10 255\npixels" PGM "P5 2 2 255\nabc");
    end_input();
    EXPECT_FRAME(PGM);
    EXPECT_BAD("known format");
    EXPECT_FRAME(PGM);
    EXPECT_BAD("100 pixels");
    EXPECT_FRAME(PGM);
    EXPECT_BAD("truncated");
    expect_end();
}

static void a_single_image_does_not_wait_for_the_rest(void)
{
    open_pipe(true);
    SEND(JPEG JPEG);
    EXPECT_FRAME(JPEG);
    expect_end();
}

static void a_tiff_is_all_of_the_input_and_no_stream(void)
{
    open_pipe(true);
    SEND("II*\0" PNG);
    end_input();
    EXPECT_FRAME("II*\0" PNG);
    expect_end();
    open_pipe(false);
    SEND("II*\0" PNG);
    EXPECT(next_is(SPLIT_FATAL, "", 0));
    expect_end();
}

int main(void)
{
    alarm(60);
    RUN(a_frame_is_given_as_soon_as_it_is_there);
    RUN(a_missing_end_is_left_to_the_reader);
    RUN(a_frame_that_a_cut_one_swallowed_is_found);
    RUN(bad_frames_are_reported_once_each);
    RUN(a_single_image_does_not_wait_for_the_rest);
    RUN(a_tiff_is_all_of_the_input_and_no_stream);
    return unit_end();
}
