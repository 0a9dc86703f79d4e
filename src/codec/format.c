#include "codec/format.h"

#include <stdio.h>
#include <strings.h>

#include <jpeglib.h>
#include <png.h>
#include <zlib.h>

#include "codec/config.h"
#include "codec/jpeg/metadata.h"

/* clang-format off */
static const FormatInfo formats[] = {
    [FORMAT_NONE] = {.name = "none", .extensions = {""}, .channels = {1, 2, 3, 4}, .deepest = SAMPLE_F32},
    [FORMAT_PNG] = {
        .name = "png", .extensions = {"png"}, .decoder = &png_decoder, .encoder = &png_encoder,
        .deepest = SAMPLE_U16, .channels = {1, 2, 3, 4}, .max_profile = MAX_METADATA,
    },
    [FORMAT_JPEG] = {
        .name = "jpeg", .extensions = {"jpg", "jpeg", "jpe", "jfif"},
        .decoder = &jpeg_decoder, .encoder = &jpeg_encoder,
        .channels = {1, 1, 3, 3}, .max_side = JPEG_MAX_DIMENSION, .max_profile = JPEG_MAX_PROFILE,
    },
    [FORMAT_PNM] = {
        .name = "pnm", .extensions = {"pnm"}, .decoder = &pnm_decoder, .encoder = &pnm_encoder,
        .deepest = SAMPLE_U16, .channels = {1, 2, 3, 4},
    },
    [FORMAT_PGM] = {
        .name = "pgm", .extensions = {"pgm"}, .decoder = &pnm_decoder, .encoder = &pnm_encoder,
        .deepest = SAMPLE_U16, .channels = {1, 1, 1, 1},
    },
    [FORMAT_PPM] = {
        .name = "ppm", .extensions = {"ppm"}, .decoder = &pnm_decoder, .encoder = &pnm_encoder,
        .deepest = SAMPLE_U16, .channels = {3, 3, 3, 3},
    },
    [FORMAT_PAM] = {
        .name = "pam", .extensions = {"pam"}, .decoder = &pnm_decoder, .encoder = &pnm_encoder,
        .deepest = SAMPLE_U16, .channels = {1, 2, 3, 4},
    },
    [FORMAT_PFM] = {
        .name = "pfm", .extensions = {"pfm"}, .decoder = &pnm_decoder, .encoder = &pfm_encoder,
        .shallowest = SAMPLE_F32, .deepest = SAMPLE_F32, .channels = {1, 1, 3, 3},
    },
    [FORMAT_NPY] = {
        .name = "npy", .extensions = {"npy"}, .encoder = &npy_encoder,
        .deepest = SAMPLE_F32, .channels = {1, 2, 3, 4},
    },
    [FORMAT_WEBP] = {
        .name = "webp", .extensions = {"webp"}, .library = "libwebp",
#ifdef WEBP_BUILT
        .decoder = &webp_decoder, .encoder = &webp_encoder,
#endif
        .channels = {3, 4, 3, 4}, .max_side = 16383, .max_profile = MAX_METADATA,
    },
    [FORMAT_TIFF] = {
        .name = "tiff", .extensions = {"tiff", "tif"}, .library = "libtiff",
#ifdef TIFF_BUILT
        .decoder = &tiff_decoder, .encoder = &tiff_encoder,
#endif
        .deepest = SAMPLE_F32, .channels = {1, 2, 3, 4}, .max_profile = MAX_METADATA,
    },
};
/* clang-format on */

const FormatInfo *format_info(Format format)
{
    return &formats[format];
}

Format format_from_name(const char *name)
{
    for (size_t format = FORMAT_NONE + 1; format < COUNT_OF(formats); format++) {
        const char *const *extensions = formats[format].extensions;
        for (size_t i = 0; i < COUNT_OF(formats[format].extensions) && extensions[i]; i++)
            if (strcasecmp(name, extensions[i]) == 0)
                return (Format)format;
    }
    return FORMAT_NONE;
}

const char *format_name(Format format)
{
    return formats[format].name;
}

const char *format_extension(Format format)
{
    return formats[format].extensions[0];
}

bool format_is_readable(Format format)
{
    return formats[format].decoder || formats[format].library;
}

bool format_is_built(Format format, Error *error)
{
    const FormatInfo *info = &formats[format];
    if (info->library && !info->encoder)
        return FAIL(error, "%s needs %s, which this build lacks", info->name, info->library);
    return true;
}

SampleType format_nearest_type(Format format, SampleType type)
{
    const FormatInfo *info = &formats[format];
    if (type < info->shallowest)
        return info->shallowest;
    return type > info->deepest ? info->deepest : type;
}

int format_nearest_channels(Format format, int channels)
{
    return formats[format].channels[channels - 1];
}

bool format_check_size(Format format, const Shape *shape, Error *error)
{
    const FormatInfo *info = &formats[format];
    if (info->max_side && size_max(shape->width, shape->height) > info->max_side)
        return FAIL(error, "%zux%zu has a side over the limit of %zu for %s", shape->width,
                    shape->height, info->max_side, info->name);
    return true;
}

void codec_describe_build(char *text, size_t size)
{
    if (snprintf(text, size, "libpng %s\nlibjpeg-turbo %s\nzlib %s\n%s", png_get_libpng_ver(NULL),
                 JPEG_BUILT, zlibVersion(), OPTIONAL_LIBRARIES) < 0)
        text[0] = '\0';
}
