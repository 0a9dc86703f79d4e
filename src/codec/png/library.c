#include "codec/png/library.h"

#include <ctype.h>

#include "codec/png/chunks.h"

const struct PngColourChunk png_colour_chunks[COLOUR_TAG_COUNT] = {
    [COLOUR_GAMMA] = {"gAMA", 4},
    [COLOUR_CHROMATICITIES] = {"cHRM", 32},
    [COLOUR_SRGB] = {"sRGB", 1},
    [COLOUR_CODE_POINTS] = {"cICP", 4},
    [COLOUR_MASTERING_DISPLAY] = {"mDCV", 24},
    [COLOUR_LIGHT_LEVEL] = {"cLLI", 8},
};

static void describe(const char *message, Error *error)
{
    static const char of_pixels[] = "IDAT: ";
    if (strcasestr(message, "memory"))
        (void)FAIL_MEMORY(error);
    else if (strstr(message, of_pixels) == message && !strstr(message, "CRC"))
        error_set(error, "damaged PNG: bad compressed data (%s)", message + strlen(of_pixels));
    else
        error_set(error, "damaged PNG: %c%s",
                  islower((uint8_t)message[1]) && !strchr(message, ':') ? tolower(*message)
                                                                        : *message,
                  message + 1);
}

static void on_error(png_structp png, png_const_charp message)
{
    PngSession *session = png_get_error_ptr(png);
    describe(message, session->error);
    session->lacks_chunks = png_get_io_chunk_type(png) != load_be32((const uint8_t *)"IDAT");
    png_longjmp(png, 1);
}

/* Other warnings are of surplus data or of chunks that were skipped, which loses no pixels. */
static void on_warning(png_structp png, png_const_charp message)
{
    PngSession *session = png_get_error_ptr(png);
    if (session->has_bad_checksum ||
        (!strstr(message, "CRC error") && !strstr(message, "IDAT: incorrect data check")))
        return;
    session->has_bad_checksum = true;
    describe(message, &session->bad_checksum);
}

void png_session_read(png_structp png, png_bytep bytes, size_t count)
{
    PngSession *session = png_get_io_ptr(png);
    if (cursor_read(session->cursor, bytes, count) < count) {
        cursor_fail(session->cursor, session->error);
        session->lacks_chunks = png_wants_chunk_head(png) && !session->cursor->failure;
        png_longjmp(png, 1);
    }
}

bool png_session_open(PngSession *session, Cursor *cursor, png_rw_ptr read, Error *error)
{
    *session = (PngSession){.cursor = cursor, .error = error};
    session->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, session, on_error, on_warning);
    session->info = png_create_info_struct(session->png);
    if (!session->info)
        return FAIL_MEMORY(error);
    if (setjmp(png_jmpbuf(session->png)))
        return false;
    cursor->offset = 0;
    png_set_read_fn(session->png, session, read);
    /* Our own limits apply, with their own messages. */
    png_set_user_limits(session->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(session->png, 0);
    /* Some programs state a smaller window than they use. */
    png_set_option(session->png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
    png_set_keep_unknown_chunks(session->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    return true;
}

void png_session_close(PngSession *session)
{
    png_destroy_read_struct(&session->png, &session->info, NULL);
}
