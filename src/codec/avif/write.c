/* Writes AVIF with libavif: 8 bits, and for deeper images 10, or 12 if lossless. */
#include <avif/avif.h>

#include "codec/config.h"
#include "codec/encoder.h"
#include "codec/heif/boxes.h"
#include "codec/library.h"

#define AVIF_FUNCTIONS(X, api)                                                                     \
    X(api, avifResultToString)                                                                     \
    X(api, avifImageCreate)                                                                        \
    X(api, avifImageDestroy)                                                                       \
    X(api, avifImageSetProfileICC)                                                                 \
    X(api, avifImageSetMetadataExif)                                                               \
    X(api, avifImageSetMetadataXMP)                                                                \
    X(api, avifRGBImageSetDefaults)                                                                \
    X(api, avifImageRGBToYUV)                                                                      \
    X(api, avifEncoderCreate)                                                                      \
    X(api, avifEncoderDestroy)                                                                     \
    X(api, avifEncoderWrite)                                                                       \
    X(api, avifRWDataFree)
DEFINE_LIBRARY(avif, AVIF_LIBRARY_FILE, AVIF_FUNCTIONS);

static size_t avif_memory(const WriteRequest *request)
{
    enum { BYTES_PER_PIXEL = 100 };
    return request->shape.width * request->shape.height * BYTES_PER_PIXEL + 16 * MIB;
}

static bool start_avif(Writer *writer, Error *error)
{
    return library_load(&avif_library, error);
}

static bool succeeded(avifResult result, Error *error)
{
    return result == AVIF_RESULT_OK ||
           FAIL(error, "cannot write AVIF: %s", avif.avifResultToString(result));
}

static avifPixelFormat choose_chroma(const Writer *writer)
{
    enum { FULL_CHROMA_QUALITY = 90 };
    const WriteSettings *settings = &writer->settings;
    if (!channels_have_colour(writer->request.shape.channels))
        return AVIF_PIXEL_FORMAT_YUV400;
    if (settings->lossless || settings->quality >= FULL_CHROMA_QUALITY)
        return AVIF_PIXEL_FORMAT_YUV444;
    return AVIF_PIXEL_FORMAT_YUV420;
}

static void set_orientation(avifImage *image, int orientation)
{
    uint8_t left_and_right = 1; /* the field's name differs from release to release */
    memcpy(&image->imir, &left_and_right, sizeof left_and_right);
    image->transformFlags = AVIF_TRANSFORM_NONE;
    for (uint8_t angle = 0; angle < 4; angle++) {
        bool mirrors = heif_mirror(heif_turn(1, angle), left_and_right) == orientation;
        if (!mirrors && heif_turn(1, angle) != orientation)
            continue;
        image->irot.angle = angle;
        image->transformFlags =
            (angle ? AVIF_TRANSFORM_IROT : 0) | (mirrors ? AVIF_TRANSFORM_IMIR : 0);
    }
}

/* Before release 1 the setters return nothing, so the sizes show whether they had the memory. */
static bool set_metadata(avifImage *image, const Metadata *metadata, Error *error)
{
    const ColourTag *points = &metadata->colour[COLOUR_CODE_POINTS];
    if (points->is_set || metadata->profile.size == 0) {
        image->colorPrimaries = points->is_set ? points->bytes[0] : AVIF_COLOR_PRIMARIES_BT709;
        image->transferCharacteristics =
            points->is_set ? points->bytes[1] : AVIF_TRANSFER_CHARACTERISTICS_SRGB;
    }
    const Buffer *profile = &metadata->profile;
    (void)avif.avifImageSetProfileICC(image, profile->bytes, profile->size);
    (void)avif.avifImageSetMetadataXMP(image, metadata->xmp.bytes, metadata->xmp.size);
    if (metadata->exif.size > 0)
        (void)avif.avifImageSetMetadataExif(image, metadata->exif.bytes, metadata->exif.size);
    set_orientation(image, metadata->orientation);
    return (image->icc.size == profile->size && image->xmp.size == metadata->xmp.size &&
            image->exif.size == metadata->exif.size) ||
           FAIL_MEMORY(error);
}

/* libavif takes grey only as RGB. */
static bool widen_grey(Image *image, Error *error)
{
    Shape shape = image->shape;
    shape.channels += 2;
    Image wide;
    if (!image_allocate(&wide, &shape, error))
        return false;
    size_t sample = sample_bytes(shape.type);
    size_t pixel = shape_pixel_bytes(&image->shape);
    uint8_t *to = wide.data;
    for (size_t i = 0; i < shape.width * shape.height; i++, to += 2 * sample + pixel) {
        const uint8_t *from = image->data + i * pixel;
        memcpy(to, from, sample);
        memcpy(to + sample, from, sample);
        memcpy(to + 2 * sample, from, pixel);
    }
    image_free(image);
    *image = wide;
    return true;
}

static bool set_pixels(avifImage *image, Writer *writer, Error *error)
{
    Image *pixels = &writer->image;
    bool is_grey = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400;
    if (is_grey && !widen_grey(pixels, error))
        return false;
    image->yuvRange = AVIF_RANGE_FULL;
    image->matrixCoefficients = writer->settings.lossless && !is_grey
                                    ? AVIF_MATRIX_COEFFICIENTS_IDENTITY
                                    : AVIF_MATRIX_COEFFICIENTS_BT601;
    avifRGBImage rgb;
    avif.avifRGBImageSetDefaults(&rgb, image);
    rgb.depth = 8 * (uint32_t)sample_bytes(pixels->shape.type);
    rgb.format = pixels->shape.channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.pixels = pixels->data;
    rgb.rowBytes = (uint32_t)pixels->stride;
    bool ok = succeeded(avif.avifImageRGBToYUV(image, &rgb), error);
    image_free(pixels);
    return ok;
}

static bool encode(const avifImage *image, Writer *writer, Error *error)
{
    enum { SPEED = 6 };
    avifEncoder *encoder = avif.avifEncoderCreate();
    if (!encoder)
        return FAIL_MEMORY(error);
    /* The scale of libavif 1 and of libheif. */
    int quality = writer->settings.lossless ? 100 : writer->settings.quality;
    int quantizer = ((100 - quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
#if AVIF_VERSION_MAJOR >= 1
    encoder->quality = encoder->qualityAlpha = quality;
#endif
    encoder->minQuantizer = encoder->maxQuantizer = quantizer;
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = quantizer;
    encoder->speed = SPEED;
    /* libaom gives the same bytes with any number of threads but one. */
    encoder->maxThreads = (int)size_max(pool_threads(writer->request.pool), 2);
    avifRWData file = AVIF_DATA_EMPTY;
    bool ok = succeeded(avif.avifEncoderWrite(encoder, image, &file), error) &&
              writer_put(writer, file.data, file.size, error);
    avif.avifRWDataFree(&file);
    avif.avifEncoderDestroy(encoder);
    return ok;
}

static bool finish_avif(Writer *writer, Error *error)
{
    const Shape *shape = &writer->request.shape;
    uint32_t depth = shape->type == SAMPLE_U8 ? 8 : writer->settings.lossless ? 12 : 10;
    avifImage *image = avif.avifImageCreate((uint32_t)shape->width, (uint32_t)shape->height, depth,
                                            choose_chroma(writer));
    if (!image)
        return FAIL_MEMORY(error);
    bool ok = set_metadata(image, &writer->metadata, error) && set_pixels(image, writer, error) &&
              encode(image, writer, error);
    avif.avifImageDestroy(image);
    return ok;
}

const Encoder avif_encoder = {.memory = avif_memory, .start = start_avif, .finish = finish_avif};
