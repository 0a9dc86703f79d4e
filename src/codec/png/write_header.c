#include "codec/png/write_header.h"

#include <math.h>

#include "codec/png/text.h"

static void on_error(png_structp png, png_const_charp message)
{
    error_set(png_get_error_ptr(png), "cannot write PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
}

static void append(png_structp png, Buffer *out, const void *bytes, size_t size)
{
    if (!buffer_append(out, bytes, size))
        png_error(png, "out of memory");
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    append(png, png_get_io_ptr(png), bytes, size);
}

/* libpng wants the length that the profile states, and from version 4 on a multiple of 4. */
static void set_profile(png_structp png, png_infop info, Buffer *profile)
{
    enum { VERSION = 8 };
    profile->size = size_min(profile->size, load_be32(profile->bytes));
    if (profile->bytes[VERSION] >= 4) {
        append(png, profile, "\0\0", -profile->size % 4);
        store_be32(profile->bytes, (uint32_t)profile->size);
    }
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, profile->bytes,
                 (png_uint_32)profile->size);
}

static void set_density(png_structp png, png_infop info, Density density)
{
    static const double to_metres[] = {
        [DENSITY_RATIO] = 1, [DENSITY_INCH] = 1 / 0.0254, [DENSITY_CM] = 100};
    double x = round(density.x * to_metres[density.unit]);
    double y = round(density.y * to_metres[density.unit]);
    if (x >= 1 && y >= 1 && x <= INT32_MAX && y <= INT32_MAX)
        png_set_pHYs(png, info, (png_uint_32)x, (png_uint_32)y,
                     density.unit == DENSITY_RATIO ? PNG_RESOLUTION_UNKNOWN : PNG_RESOLUTION_METER);
}

static void set_palette(png_structp png, png_infop info, const Palette *palette)
{
    png_color colours[MAX_COLOURS] = {{0}};
    png_byte alphas[MAX_COLOURS];
    int alpha_count = 0;
    for (int i = 0; i < palette->count; i++) {
        const uint8_t *rgba = palette->colours[i];
        colours[i] = (png_color){rgba[0], rgba[1], rgba[2]};
        alphas[i] = rgba[3];
        alpha_count = rgba[3] < UINT8_MAX ? i + 1 : alpha_count;
    }
    png_set_PLTE(png, info, colours, palette->count);
    if (alpha_count > 0)
        png_set_tRNS(png, info, alphas, alpha_count, NULL);
}

int png_sample_bits(const WriteRequest *request)
{
    if (request->palette)
        return palette_bits(request->palette);
    return request->is_bilevel ? 1 : 8 * (int)sample_bytes(request->shape.type);
}

static bool write_chunks(png_structp png, png_infop info, Buffer *out, const WriteRequest *request,
                         Metadata *metadata, Buffer scratch[2])
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const Shape *shape = &request->shape;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, out, write_bytes, NULL);
    png_set_benign_errors(png, true);
    png_set_user_limits(png, MAX_SIDE, MAX_SIDE);
    png_set_IHDR(png, info, (png_uint_32)shape->width, (png_uint_32)shape->height,
                 png_sample_bits(request),
                 request->palette ? PNG_COLOR_TYPE_PALETTE : colour_types[shape->channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (request->palette)
        set_palette(png, info, request->palette);
    if (metadata->profile.size > 0)
        set_profile(png, info, &metadata->profile);
    set_density(png, info, metadata->density);
    png_give_texts(png, info, metadata, scratch);
    png_write_info_before_PLTE(png, info);
    for (size_t i = 0; i < COLOUR_TAG_COUNT; i++)
        if (metadata->colour[i].is_set)
            png_write_chunk(png, (png_const_bytep)png_colour_chunks[i].type,
                            metadata->colour[i].bytes, png_colour_chunks[i].size);
    png_write_info(png, info);
    if (metadata->exif.size > 0)
        png_write_chunk(png, (png_const_bytep) "eXIf", metadata->exif.bytes, metadata->exif.size);
    return true;
}

bool png_append_header(Buffer *out, const WriteRequest *request, Metadata *metadata, Error *error)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    Buffer scratch[2] = {{0}};
    bool ok = info ? write_chunks(png, info, out, request, metadata, scratch) : FAIL_MEMORY(error);
    buffer_free(&scratch[0]);
    buffer_free(&scratch[1]);
    png_destroy_write_struct(&png, &info);
    return ok;
}
