#include "codec/tiff/write_layout.h"

#include "codec/jpeg/turbo.h"

#define STRIP_BYTES (256 * KIB)
enum { DEFLATE_LEVEL = 2, ZSTD_LEVEL = 3, JPEG_STRIP_ROWS = 16 };

#define SET(file, ...) (file)->api->TIFFSetField((file)->handle, __VA_ARGS__)

static const struct {
    uint16_t tag;
    const char *name;
} METHODS[] = {
    [TIFF_METHOD_NONE] = {COMPRESSION_NONE, "none"},
    [TIFF_METHOD_LZW] = {COMPRESSION_LZW, "lzw"},
    [TIFF_METHOD_DEFLATE] = {COMPRESSION_ADOBE_DEFLATE, "deflate"},
    [TIFF_METHOD_ZSTD] = {COMPRESSION_ZSTD, "zstd"},
    [TIFF_METHOD_JPEG] = {COMPRESSION_JPEG, "jpeg"},
    [TIFF_METHOD_G4] = {COMPRESSION_CCITTFAX4, "g4"},
};

static TiffMethod method_of(const WriteRequest *request)
{
    if (request->settings->tiff_method != TIFF_METHOD_DEFAULT)
        return request->settings->tiff_method;
    return request->is_bilevel ? TIFF_METHOD_G4 : TIFF_METHOD_DEFLATE;
}

int tiff_sample_bits(const WriteRequest *request)
{
    /* Baseline readers take palettes of 4 and 8 bits only. */
    if (request->palette)
        return palette_bits(request->palette) <= 4 ? 4 : 8;
    return request->is_bilevel ? 1 : 8 * (int)sample_bytes(request->shape.type);
}

static int photometric_of(const WriteRequest *request)
{
    if (request->palette)
        return PHOTOMETRIC_PALETTE;
    if (!channels_have_colour(request->shape.channels))
        return request->is_bilevel ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
    return method_of(request) == TIFF_METHOD_JPEG ? PHOTOMETRIC_YCBCR : PHOTOMETRIC_RGB;
}

bool tiff_deflates_samples(const WriteRequest *request)
{
    return method_of(request) == TIFF_METHOD_DEFLATE && !request->palette && !request->is_bilevel;
}

size_t tiff_strip_rows(const WriteRequest *request)
{
    const Shape *shape = &request->shape;
    size_t rows = size_divide_up(STRIP_BYTES, shape_row_bytes(shape));
    if (method_of(request) == TIFF_METHOD_JPEG)
        rows = size_round_up(rows, JPEG_STRIP_ROWS);
    /* Fax and PDF tools want a page as one strip. */
    return method_of(request) == TIFF_METHOD_G4 ? shape->height : size_min(rows, shape->height);
}

static bool set_samples(const TiffFile *file, const WriteRequest *request)
{
    static const uint16_t straight_alpha[] = {EXTRASAMPLE_UNASSALPHA};
    const Shape *shape = &request->shape;
    return SET(file, TIFFTAG_IMAGEWIDTH, (uint32_t)shape->width) &&
           SET(file, TIFFTAG_IMAGELENGTH, (uint32_t)shape->height) &&
           SET(file, TIFFTAG_SAMPLESPERPIXEL, shape->channels) &&
           SET(file, TIFFTAG_BITSPERSAMPLE, tiff_sample_bits(request)) &&
           SET(file, TIFFTAG_SAMPLEFORMAT,
               shape->type == SAMPLE_F32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT) &&
           SET(file, TIFFTAG_PHOTOMETRIC, photometric_of(request)) &&
           (!channels_have_alpha(shape->channels) ||
            SET(file, TIFFTAG_EXTRASAMPLES, 1, straight_alpha)) &&
           SET(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           SET(file, TIFFTAG_ROWSPERSTRIP, (uint32_t)tiff_strip_rows(request));
}

static bool set_palette(const TiffFile *file, const Palette *palette)
{
    uint16_t map[3][MAX_COLOURS] = {{0}};
    for (int i = 0; i < palette->count; i++)
        for (int c = 0; c < 3; c++)
            map[c][i] = (uint16_t)(palette->colours[i][c] * 257);
    return SET(file, TIFFTAG_COLORMAP, map[0], map[1], map[2]);
}

static bool set_jpeg(const TiffFile *file, const WriteRequest *request)
{
    Subsampling subsampling = compressor_subsampling(&request->shape, request->settings);
    return SET(file, TIFFTAG_JPEGQUALITY, request->settings->quality) &&
           (request->shape.channels == 1 ||
            (SET(file, TIFFTAG_YCBCRSUBSAMPLING, subsampling.x, subsampling.y) &&
             SET(file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)));
}

static bool set_compression(const TiffFile *file, const WriteRequest *request)
{
    TiffMethod method = method_of(request);
    if (!SET(file, TIFFTAG_COMPRESSION, METHODS[method].tag) ||
        (method == TIFF_METHOD_DEFLATE && !SET(file, TIFFTAG_ZIPQUALITY, DEFLATE_LEVEL)) ||
        (method == TIFF_METHOD_ZSTD && !SET(file, TIFFTAG_ZSTD_LEVEL, ZSTD_LEVEL)))
        return false;
    if (method == TIFF_METHOD_JPEG)
        return set_jpeg(file, request);
    return method == TIFF_METHOD_NONE || request->palette || request->is_bilevel ||
           SET(file, TIFFTAG_PREDICTOR,
               request->shape.type == SAMPLE_F32 ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL);
}

bool tiff_write_layout(const TiffFile *file, const WriteRequest *request, Error *error)
{
    TiffMethod method = method_of(request);
    if (!file->api->TIFFIsCODECConfigured(METHODS[method].tag))
        return FAIL(error, "the installed libtiff cannot compress with %s", METHODS[method].name);
    return (set_samples(file, request) && set_compression(file, request) &&
            (!request->palette || set_palette(file, request->palette))) ||
           tiff_fail(file, error);
}
