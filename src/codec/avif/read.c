/* Reads AVIF, or the first frame of a sequence, with libavif, which decodes it whole. */
#include <avif/avif.h>

#include "codec/config.h"
#include "codec/decoder.h"
#include "codec/heif/boxes.h"
#include "codec/heif/samples.h"
#include "codec/library.h"

#define AVIF_FUNCTIONS(X, api)                                                                     \
    X(api, avifResultToString)                                                                     \
    X(api, avifDecoderCreate)                                                                      \
    X(api, avifDecoderDestroy)                                                                     \
    X(api, avifDecoderSetIOMemory)                                                                 \
    X(api, avifDecoderParse)                                                                       \
    X(api, avifDecoderNextImage)                                                                   \
    X(api, avifRGBImageSetDefaults)                                                                \
    X(api, avifImageYUVToRGB)
DEFINE_LIBRARY(avif, AVIF_LIBRARY_FILE, AVIF_FUNCTIONS);

typedef struct AvifReader {
    avifDecoder *decoder;
    Image rgb; /* as coded */
    HeifPixels pixels;
} AvifReader;

static bool load_avif(Error *error)
{
    return library_load(&avif_library, error);
}

static bool succeeded(avifResult result, Reader *reader, Error *error)
{
    const char *detail = ((AvifReader *)reader->state)->decoder->diag.error;
    switch ((int)result) {
    case AVIF_RESULT_OK:
        return true;
    case AVIF_RESULT_TRUNCATED_DATA:
        return cursor_fail(&reader->cursor, error);
    case AVIF_RESULT_OUT_OF_MEMORY:
        return FAIL_MEMORY(error);
    case AVIF_RESULT_NO_CODEC_AVAILABLE:
        return FAIL_UNSUPPORTED(error, "the installed libavif has no AV1 decoder");
    default:
        return FAIL(error, "damaged AVIF: %s", *detail ? detail : avif.avifResultToString(result));
    }
}

static int orientation_of(const avifImage *image)
{
    bool is_turned = image->transformFlags & AVIF_TRANSFORM_IROT;
    int orientation = heif_turn(1, is_turned ? image->irot.angle : 0);
    uint8_t axis = 0; /* its name differs from release to release */
    memcpy(&axis, &image->imir, sizeof axis);
    return image->transformFlags & AVIF_TRANSFORM_IMIR ? heif_mirror(orientation, axis)
                                                       : orientation;
}

static bool read_metadata(const avifImage *image, Metadata *metadata, Error *error)
{
    size_t total = 0;
    if (!metadata_count(&total, image->icc.size + image->exif.size + image->xmp.size, error) ||
        !bytes_append(&metadata->profile, image->icc.data, image->icc.size, error) ||
        !bytes_append(&metadata->xmp, image->xmp.data, image->xmp.size, error) ||
        (image->exif.size > 0 &&
         !metadata_set_exif(metadata, image->exif.data, image->exif.size, error)))
        return false;
    heif_set_code_points(metadata, image->colorPrimaries, image->transferCharacteristics);
    metadata->orientation = orientation_of(image);
    metadata->is_lossless = image->matrixCoefficients == AVIF_MATRIX_COEFFICIENTS_IDENTITY;
    return true;
}

static bool read_shape(Reader *reader, Error *error)
{
    AvifReader *self = reader->state;
    const avifImage *image = self->decoder->image;
    bool has_alpha = self->decoder->alphaPresent;
    Shape *coded = &self->rgb.shape;
    *coded = (Shape){image->width, image->height, 3 + has_alpha,
                     image->depth > 8 ? SAMPLE_U16 : SAMPLE_U8};
    if (!shape_check(coded, reader->settings.max_pixels, error))
        return false;
    Area *kept = &self->pixels.kept;
    *kept = (Area){0, 0, coded->width, coded->height};
    uint32_t aperture[8];
    _Static_assert(sizeof aperture == sizeof image->clap, "the box is eight numbers");
    memcpy(aperture, &image->clap, sizeof aperture);
    if ((image->transformFlags & AVIF_TRANSFORM_CLAP) &&
        !heif_crop(aperture, coded->width, coded->height, kept))
        return FAIL(error, "damaged AVIF: its crop lies outside the image");
    reader->file_bits = (int)image->depth;
    reader->file_channels = (image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 1 : 3) + has_alpha;
    reader->header.reader_bytes = reader->input.size + 3 * shape_bytes(coded);
    Shape shape = {kept->width, kept->height, reader->file_channels, coded->type};
    return reader_set_shape(reader, shape, error);
}

static bool open_avif(Reader *reader, Error *error)
{
    AvifReader *self = reader->state;
    const uint8_t *file = reader_whole_file(reader, error);
    if (!file)
        return false;
    avifDecoder *decoder = self->decoder = avif.avifDecoderCreate();
    if (!decoder)
        return FAIL_MEMORY(error);
    decoder->strictFlags = AVIF_STRICT_DISABLED; /* as browsers have it, for early encoders */
    if (!succeeded(avif.avifDecoderSetIOMemory(decoder, file, reader->input.size), reader, error) ||
        !succeeded(avif.avifDecoderParse(decoder), reader, error) || !read_shape(reader, error))
        return false;
    reader->cursor.offset = 0;
    reader->losses |= heif_has_brand(&reader->cursor, "tmap") ? LOSS_GAIN_MAP : 0;
    if (decoder->imageCount > 1)
        reader_warn_of_more_images(reader);
    return read_metadata(decoder->image, &reader->metadata, error);
}

static bool start_avif(Reader *reader, Error *error)
{
    AvifReader *self = reader->state;
    Shape coded = self->rgb.shape;
    self->decoder->maxThreads = (int)pool_threads(reader->decode.pool);
    if (!succeeded(avif.avifDecoderNextImage(self->decoder), reader, error))
        return false;
    const avifImage *image = self->decoder->image;
    if (image->width != coded.width || image->height != coded.height)
        return FAIL(error, "damaged AVIF: its image is not what its header says");
    if (!image_allocate(&self->rgb, &coded, error))
        return false;
    avifRGBImage rgb;
    avif.avifRGBImageSetDefaults(&rgb, image);
    rgb.depth = 8 * (uint32_t)sample_bytes(coded.type);
    rgb.format = coded.channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.pixels = self->rgb.data;
    rgb.rowBytes = (uint32_t)self->rgb.stride;
    self->pixels.data = self->rgb.data;
    self->pixels.stride = self->rgb.stride;
    self->pixels.bits = (int)rgb.depth;
    return succeeded(avif.avifImageYUVToRGB(image, &rgb), reader, error);
}

static bool read_avif_row(Reader *reader, uint8_t *row, Error *error)
{
    const AvifReader *self = reader->state;
    heif_copy_row(&self->pixels, reader->next_row, &reader->header.shape, row);
    return true;
}

static void close_avif(Reader *reader)
{
    AvifReader *self = reader->state;
    if (self->decoder)
        avif.avifDecoderDestroy(self->decoder);
    image_free(&self->rgb);
}

extern const Decoder heic_decoder;

const Decoder avif_decoder = {
    .name = "libavif",
    .state_size = sizeof(AvifReader),
    .load = load_avif,
    .open = open_avif,
    .start = start_avif,
    .read_row = read_avif_row,
    .close = close_avif,
#ifdef HEIF_BUILT
    .second = &heic_decoder, /* libavif refuses the containers of some early encoders */
#endif
};
