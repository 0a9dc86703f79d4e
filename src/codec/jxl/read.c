/* Reads JPEG XL, or the first frame of an animation, with libjxl, which decodes it whole. */
#include <jxl/decode.h>
#include <jxl/version.h>

#include "codec/config.h"
#include "codec/decoder.h"
#include "codec/heif/samples.h"
#include "codec/jxl/common.h"
#include "codec/library.h"

#define JXL_FUNCTIONS(X, api)                                                                      \
    X(api, JxlDecoderCreate)                                                                       \
    X(api, JxlDecoderReset)                                                                        \
    X(api, JxlDecoderDestroy)                                                                      \
    X(api, JxlDecoderSubscribeEvents)                                                              \
    X(api, JxlDecoderSetParallelRunner)                                                            \
    X(api, JxlDecoderSetKeepOrientation)                                                           \
    X(api, JxlDecoderSetUnpremultiplyAlpha)                                                        \
    X(api, JxlDecoderSetDecompressBoxes)                                                           \
    X(api, JxlDecoderSetInput)                                                                     \
    X(api, JxlDecoderProcessInput)                                                                 \
    X(api, JxlDecoderGetBasicInfo)                                                                 \
    X(api, JxlDecoderGetExtraChannelInfo)                                                          \
    X(api, JxlDecoderGetColorAsEncodedProfile)                                                     \
    X(api, JxlDecoderGetICCProfileSize)                                                            \
    X(api, JxlDecoderGetColorAsICCProfile)                                                         \
    X(api, JxlDecoderSetPreferredColorProfile)                                                     \
    X(api, JxlDecoderGetFrameHeader)                                                               \
    X(api, JxlDecoderGetBoxType)                                                                   \
    X(api, JxlDecoderSetBoxBuffer)                                                                 \
    X(api, JxlDecoderReleaseBoxBuffer)                                                             \
    X(api, JxlDecoderSetImageOutBuffer)
DEFINE_LIBRARY(jxl, JXL_LIBRARY_FILE, JXL_FUNCTIONS);

/* The first arguments of the functions that tell a colour space. */
#if JPEGXL_MAJOR_VERSION == 0 && JPEGXL_MINOR_VERSION < 9
#define COLOUR_OF(decoder, target) decoder, NULL, JXL_COLOR_PROFILE_TARGET_##target
#else
#define COLOUR_OF(decoder, target) decoder, JXL_COLOR_PROFILE_TARGET_##target
#endif

typedef struct JxlReader {
    JxlDecoder *decoder;
    bool asks_for_srgb;
    size_t metadata_bytes;
    Image image;
} JxlReader;

static bool load_jxl(Error *error)
{
    return library_load(&jxl_library, error);
}

/* Starts from the file's first byte. */
static bool begin(Reader *reader, int events, Error *error)
{
    JxlDecoder *decoder = ((JxlReader *)reader->state)->decoder;
    const uint8_t *file = reader_whole_file(reader, error);
    jxl.JxlDecoderReset(decoder);
    return file &&
           ((jxl.JxlDecoderSubscribeEvents(decoder, events) == JXL_DEC_SUCCESS &&
             jxl.JxlDecoderSetKeepOrientation(decoder, JXL_TRUE) == JXL_DEC_SUCCESS &&
             jxl.JxlDecoderSetUnpremultiplyAlpha(decoder, JXL_TRUE) == JXL_DEC_SUCCESS &&
             jxl.JxlDecoderSetParallelRunner(decoder, jxl_run_on_pool, reader->decode.pool) ==
                 JXL_DEC_SUCCESS &&
             jxl.JxlDecoderSetInput(decoder, file, reader->input.size) == JXL_DEC_SUCCESS) ||
            FAIL_MEMORY(error));
}

static bool reach(Reader *reader, JxlDecoderStatus event, Error *error)
{
    JxlDecoderStatus status = jxl.JxlDecoderProcessInput(((JxlReader *)reader->state)->decoder);
    if (status == JXL_DEC_NEED_MORE_INPUT)
        return cursor_fail(&reader->cursor, error);
    return status == event || FAIL(error, "damaged JPEG XL: bad data");
}

static bool read_shape(Reader *reader, JxlBasicInfo *info, Error *error)
{
    enum { DECODER_BYTES_PER_SAMPLE = 8 };
    const JxlDecoder *decoder = ((JxlReader *)reader->state)->decoder;
    if (!reach(reader, JXL_DEC_BASIC_INFO, error))
        return false;
    if (jxl.JxlDecoderGetBasicInfo(decoder, info) != JXL_DEC_SUCCESS)
        return FAIL(error, "damaged JPEG XL: bad header");
    JxlExtraChannelInfo extra;
    for (size_t i = 0; i < info->num_extra_channels; i++)
        if (jxl.JxlDecoderGetExtraChannelInfo(decoder, i, &extra) == JXL_DEC_SUCCESS &&
            extra.type == JXL_CHANNEL_BLACK)
            return FAIL(error, "unsupported format: JPEG XL in CMYK");
    if (info->num_extra_channels > (info->alpha_bits > 0))
        reader_warn_of_more_bands(reader);
    reader->file_bits = (int)info->bits_per_sample;
    reader->file_channels = (int)info->num_color_channels + (info->alpha_bits > 0);
    Shape shape = {info->xsize, info->ysize, reader->file_channels, SAMPLE_U8};
    if (info->exponent_bits_per_sample > 0 || info->bits_per_sample > 16)
        shape.type = SAMPLE_F32;
    else if (info->bits_per_sample > 8)
        shape.type = SAMPLE_U16;
    if (!reader_set_shape(reader, shape, error))
        return false;
    reader->header.reader_bytes =
        reader->input.size + shape_bytes(&shape) +
        shape.width * shape.height * (size_t)shape.channels * DECODER_BYTES_PER_SAMPLE;
    return true;
}

static bool read_colour(Reader *reader, const JxlBasicInfo *info, Error *error)
{
    JxlReader *self = reader->state;
    if (!reach(reader, JXL_DEC_COLOR_ENCODING, error))
        return false;
    /* libjxl cannot turn lossy pixels back into the space of an ICC profile. */
    JxlColorEncoding encoding;
    self->asks_for_srgb = !info->uses_original_profile &&
                          jxl.JxlDecoderGetColorAsEncodedProfile(COLOUR_OF(self->decoder, ORIGINAL),
                                                                 &encoding) != JXL_DEC_SUCCESS;
    if (self->asks_for_srgb)
        return true;
    int primaries = 0;
    int transfer = 0;
    if (jxl.JxlDecoderGetColorAsEncodedProfile(COLOUR_OF(self->decoder, DATA), &encoding) ==
            JXL_DEC_SUCCESS &&
        jxl_to_code_points(&encoding, &primaries, &transfer)) {
        heif_set_code_points(&reader->metadata, primaries, transfer);
        return true;
    }
    Buffer *profile = &reader->metadata.profile;
    size_t size = 0;
    if (jxl.JxlDecoderGetICCProfileSize(COLOUR_OF(self->decoder, DATA), &size) != JXL_DEC_SUCCESS)
        return true;
    if (!metadata_count(&self->metadata_bytes, size, error) || !bytes_reserve(profile, size, error))
        return false;
    if (jxl.JxlDecoderGetColorAsICCProfile(COLOUR_OF(self->decoder, DATA), profile->bytes, size) ==
        JXL_DEC_SUCCESS)
        profile->size = size;
    return true;
}

static bool look_for_more_frames(Reader *reader, Error *error)
{
    JxlFrameHeader frame;
    if (!reach(reader, JXL_DEC_FRAME, error))
        return false;
    if (jxl.JxlDecoderGetFrameHeader(((JxlReader *)reader->state)->decoder, &frame) !=
            JXL_DEC_SUCCESS ||
        !frame.is_last)
        reader_warn_of_more_images(reader);
    return true;
}

/* Leaves in `status` the event that follows the box. */
static bool read_box(JxlReader *self, Buffer *box, JxlDecoderStatus *status, Error *error)
{
    const size_t room = 64 * KIB;
    do {
        if (!bytes_reserve(box, room, error))
            return false;
        jxl.JxlDecoderSetBoxBuffer(self->decoder, box->bytes + box->size, room);
        *status = jxl.JxlDecoderProcessInput(self->decoder);
        size_t size = room - jxl.JxlDecoderReleaseBoxBuffer(self->decoder);
        box->size += size;
        if (!metadata_count(&self->metadata_bytes, size, error))
            return false;
    } while (*status == JXL_DEC_BOX_NEED_MORE_OUTPUT);
    return true;
}

/* Damage here costs no pixels, and just ends the search. */
static bool read_descriptions(Reader *reader, Error *error)
{
    JxlReader *self = reader->state;
    Buffer *xmp = &reader->metadata.xmp;
    if (!begin(reader, JXL_DEC_BOX, error))
        return false;
    jxl.JxlDecoderSetDecompressBoxes(self->decoder, JXL_TRUE);
    Buffer exif = {0};
    bool ok = true;
    JxlDecoderStatus status = jxl.JxlDecoderProcessInput(self->decoder);
    while (ok && status == JXL_DEC_BOX) {
        JxlBoxType type = {0};
        jxl.JxlDecoderGetBoxType(self->decoder, type, JXL_TRUE);
        Buffer *box = memcmp(type, "Exif", 4) == 0   ? &exif
                      : memcmp(type, "xml ", 4) == 0 ? xmp
                                                     : NULL;
        if (box && box->size == 0)
            ok = read_box(self, box, &status, error);
        else
            status = jxl.JxlDecoderProcessInput(self->decoder);
    }
    ok = ok && heif_set_exif(&reader->metadata, exif.bytes, exif.size, error);
    buffer_free(&exif);
    return ok;
}

static bool open_jxl(Reader *reader, Error *error)
{
    JxlReader *self = reader->state;
    self->decoder = jxl.JxlDecoderCreate(NULL);
    if (!self->decoder)
        return FAIL_MEMORY(error);
    JxlBasicInfo info;
    if (!begin(reader, JXL_DEC_BASIC_INFO | JXL_DEC_COLOR_ENCODING | JXL_DEC_FRAME, error) ||
        !read_shape(reader, &info, error) || !read_colour(reader, &info, error) ||
        (info.have_animation && !look_for_more_frames(reader, error)) ||
        (info.have_container && !read_descriptions(reader, error)))
        return false;
    reader->metadata.orientation = (int)info.orientation;
    reader->metadata.is_lossless = info.uses_original_profile;
    return true;
}

static bool start_jxl(Reader *reader, Error *error)
{
    JxlReader *self = reader->state;
    const Shape *shape = &reader->header.shape;
    JxlPixelFormat format = jxl_pixel_format(shape);
    JxlColorEncoding srgb;
    jxl_from_code_points(&(ColourTag){0}, shape->channels, &srgb);
    if (!begin(reader, JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE, error) ||
        !reach(reader, JXL_DEC_COLOR_ENCODING, error))
        return false;
    if (self->asks_for_srgb &&
        jxl.JxlDecoderSetPreferredColorProfile(self->decoder, &srgb) != JXL_DEC_SUCCESS)
        return FAIL(error, "damaged JPEG XL: bad colour space");
    if (!reach(reader, JXL_DEC_NEED_IMAGE_OUT_BUFFER, error) ||
        !image_allocate(&self->image, shape, error))
        return false;
    if (jxl.JxlDecoderSetImageOutBuffer(self->decoder, &format, self->image.data,
                                        shape_bytes(shape)) != JXL_DEC_SUCCESS)
        return FAIL(error, "damaged JPEG XL: its image is not what its header says");
    return reach(reader, JXL_DEC_FULL_IMAGE, error);
}

static bool read_jxl_row(Reader *reader, uint8_t *row, Error *error)
{
    const Image *image = &((JxlReader *)reader->state)->image;
    memcpy(row, image_row(image, reader->next_row), image->stride);
    return true;
}

static void close_jxl(Reader *reader)
{
    JxlReader *self = reader->state;
    if (self->decoder)
        jxl.JxlDecoderDestroy(self->decoder);
    image_free(&self->image);
}

const Decoder jxl_decoder = {
    .name = "libjxl",
    .state_size = sizeof(JxlReader),
    .load = load_jxl,
    .open = open_jxl,
    .start = start_jxl,
    .read_row = read_jxl_row,
    .close = close_jxl,
};
