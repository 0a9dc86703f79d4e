#include "codec/png/header.h"

#include <png.h>

#include "codec/png/chunks.h"

typedef struct Session {
    Cursor *cursor;
    Error *error;
} Session;

static void on_error(png_structp png, png_const_charp message)
{
    const Session *session = png_get_error_ptr(png);
    error_set(session->error, "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that libpng has set aside, which loses no pixels. */
static void on_warning(png_structp png, png_const_charp message)
{
}

static void read_bytes(png_structp png, png_bytep bytes, size_t count)
{
    const Session *session = png_get_io_ptr(png);
    if (cursor_read(session->cursor, bytes, count) < count) {
        cursor_fail(session->cursor, session->error);
        png_longjmp(png, 1);
    }
}

static void fill_palette(png_structp png, png_infop info, PngHeader *header)
{
    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    int colour_count = 0;
    int alpha_count = 0;
    png_get_PLTE(png, info, &colours, &colour_count);
    png_get_tRNS(png, info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < 256; i++) {
        png_color colour = i < colour_count ? colours[i] : (png_color){0};
        uint8_t pixel[] = {colour.red, colour.green, colour.blue,
                           i < alpha_count ? alphas[i] : UINT8_MAX};
        memcpy(header->table[i], pixel, sizeof pixel);
    }
}

static void fill_greys(PngHeader *header, const png_color_16 *key)
{
    unsigned white = (1U << header->bits) - 1;
    for (unsigned i = 0; i <= white; i++) {
        header->table[i][0] = (uint8_t)(i * UINT8_MAX / white);
        header->table[i][1] = key && (key->gray & white) == i ? 0 : UINT8_MAX;
    }
}

static void fill_key(PngHeader *header, const png_color_16 *key)
{
    uint16_t samples[] = {header->stored_channels == 1 ? key->gray : key->red, key->green,
                          key->blue};
    header->has_key = true;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        if (header->bits == 16)
            store_be16(header->key + 2 * i, samples[i]);
        else
            header->key[i] = (uint8_t)samples[i];
    }
}

static void describe(png_structp png, png_infop info, PngHeader *header)
{
    bool has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    png_color_16p key = NULL;
    int count = 0;
    bool has_transparency = png_get_tRNS(png, info, NULL, &count, &key) && count > 0;
    header->stored_channels = png_get_channels(png, info);
    header->bits = png_get_bit_depth(png, info);
    header->is_interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    header->is_indexed = has_palette || header->bits < 8;
    header->shape = (Shape){
        .width = png_get_image_width(png, info),
        .height = png_get_image_height(png, info),
        .channels = (has_palette ? 3 : header->stored_channels) + has_transparency,
        .type = header->bits == 16 ? SAMPLE_U16 : SAMPLE_U8,
    };
    if (has_palette)
        fill_palette(png, info, header);
    else if (header->is_indexed)
        fill_greys(header, key);
    else if (key)
        fill_key(header, key);
}

static bool read_info(png_structp png, png_infop info, Session *session)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, session, read_bytes);
    /* Our own limits apply, with their own messages; and metadata is read apart. */
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, 0);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    return true;
}

bool png_read_header(Cursor *cursor, PngHeader *header, Error *error)
{
    Session session = {cursor, error};
    *header = (PngHeader){0};
    cursor->offset = 0;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &session, on_error, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    bool ok = info ? read_info(png, info, &session) : FAIL_MEMORY(error);
    if (ok) {
        describe(png, info, header);
        header->data_offset = cursor->offset - CHUNK_HEAD;
    }
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static inline void look_up(const PngHeader *header, const uint8_t *stored, uint8_t *pixels,
                           size_t count, size_t channels)
{
    int bits = header->bits;
    for (size_t x = 0; x < count; x++) {
        size_t index = bits == 8 ? stored[x] : load_packed(stored, x, bits);
        memcpy(pixels + x * channels, header->table[index], channels);
    }
}

static void apply_key(const PngHeader *header, const uint8_t *stored, uint8_t *pixels, size_t count)
{
    size_t sample = sample_bytes(header->shape.type);
    size_t colour = (size_t)header->stored_channels * sample;
    for (size_t x = 0; x < count; x++, stored += colour, pixels += colour + sample) {
        memcpy(pixels, stored, colour);
        memset(pixels + colour, memcmp(stored, header->key, colour) == 0 ? 0 : UINT8_MAX, sample);
    }
}

void png_expand(const PngHeader *header, const uint8_t *stored, uint8_t *pixels, size_t count)
{
    size_t channels = (size_t)header->shape.channels;
    if (header->is_indexed && channels == 3)
        look_up(header, stored, pixels, count, 3);
    else if (header->is_indexed && channels == 1)
        look_up(header, stored, pixels, count, 1);
    else if (header->is_indexed)
        look_up(header, stored, pixels, count, channels);
    else if (header->has_key)
        apply_key(header, stored, pixels, count);
    else
        memcpy(pixels, stored, count * shape_pixel_bytes(&header->shape));
    if (header->bits == 16)
        copy_be16(pixels, pixels, count * channels);
}
