/* Writes JPEG XL with libjxl, which encodes it whole. */
#include <jxl/encode.h>

#include "codec/config.h"
#include "codec/encoder.h"
#include "codec/jxl/common.h"
#include "codec/library.h"

#define JXL_FUNCTIONS(X, api)                                                                      \
    X(api, JxlEncoderCreate)                                                                       \
    X(api, JxlEncoderDestroy)                                                                      \
    X(api, JxlEncoderSetParallelRunner)                                                            \
    X(api, JxlEncoderInitBasicInfo)                                                                \
    X(api, JxlEncoderSetBasicInfo)                                                                 \
    X(api, JxlEncoderSetCodestreamLevel)                                                           \
    X(api, JxlEncoderGetRequiredCodestreamLevel)                                                   \
    X(api, JxlEncoderSetColorEncoding)                                                             \
    X(api, JxlEncoderSetICCProfile)                                                                \
    X(api, JxlEncoderUseBoxes)                                                                     \
    X(api, JxlEncoderAddBox)                                                                       \
    X(api, JxlEncoderFrameSettingsCreate)                                                          \
    X(api, JxlEncoderSetFrameLossless)                                                             \
    X(api, JxlEncoderSetFrameDistance)                                                             \
    X(api, JxlEncoderAddImageFrame)                                                                \
    X(api, JxlEncoderCloseInput)                                                                   \
    X(api, JxlEncoderProcessOutput)
DEFINE_LIBRARY(jxl, JXL_LIBRARY_FILE, JXL_FUNCTIONS);

#define CALL(function, ...) (jxl.function(__VA_ARGS__) == JXL_ENC_SUCCESS)

static size_t jxl_memory(const WriteRequest *request)
{
    enum { BYTES_PER_PIXEL = 120 };
    return request->shape.width * request->shape.height * BYTES_PER_PIXEL;
}

static bool start_jxl(Writer *writer, Error *error)
{
    return library_load(&jxl_library, error);
}

static bool set_layout(JxlEncoder *encoder, const Writer *writer)
{
    enum { FLOAT_EXPONENT_BITS = 8, HIGHER_LEVEL = 10 };
    const Shape *shape = &writer->request.shape;
    JxlBasicInfo info;
    jxl.JxlEncoderInitBasicInfo(&info);
    info.xsize = (uint32_t)shape->width;
    info.ysize = (uint32_t)shape->height;
    info.bits_per_sample = 8 * (uint32_t)sample_bytes(shape->type);
    info.exponent_bits_per_sample = shape->type == SAMPLE_F32 ? FLOAT_EXPONENT_BITS : 0;
    info.num_color_channels = channels_have_colour(shape->channels) ? 3 : 1;
    if (channels_have_alpha(shape->channels)) {
        info.num_extra_channels = 1;
        info.alpha_bits = info.bits_per_sample;
        info.alpha_exponent_bits = info.exponent_bits_per_sample;
    }
    info.uses_original_profile = writer->settings.lossless;
    info.orientation = (JxlOrientation)writer->metadata.orientation;
    return CALL(JxlEncoderSetBasicInfo, encoder, &info) &&
           (jxl.JxlEncoderGetRequiredCodestreamLevel(encoder) != HIGHER_LEVEL ||
            CALL(JxlEncoderSetCodestreamLevel, encoder, HIGHER_LEVEL));
}

static bool set_colour(JxlEncoder *encoder, const Writer *writer)
{
    const Buffer *profile = &writer->metadata.profile;
    const ColourTag *points = &writer->metadata.colour[COLOUR_CODE_POINTS];
    JxlColorEncoding encoding;
    if (jxl_from_code_points(points, writer->request.shape.channels, &encoding) &&
        (points->is_set || profile->size == 0))
        return CALL(JxlEncoderSetColorEncoding, encoder, &encoding);
    return profile->size > 0 &&
           CALL(JxlEncoderSetICCProfile, encoder, profile->bytes, profile->size);
}

static bool add_descriptions(JxlEncoder *encoder, const Metadata *metadata)
{
    static const uint8_t header_offset[4];
    const Buffer *xmp = &metadata->xmp;
    if (metadata->exif.size == 0 && xmp->size == 0)
        return true;
    Buffer exif = {0};
    bool ok = CALL(JxlEncoderUseBoxes, encoder) &&
              (metadata->exif.size == 0 ||
               (buffer_append(&exif, header_offset, sizeof header_offset) &&
                buffer_append(&exif, metadata->exif.bytes, metadata->exif.size) &&
                CALL(JxlEncoderAddBox, encoder, "Exif", exif.bytes, exif.size, JXL_FALSE))) &&
              (xmp->size == 0 ||
               CALL(JxlEncoderAddBox, encoder, "xml ", xmp->bytes, xmp->size, JXL_FALSE));
    buffer_free(&exif);
    return ok;
}

/* Like cjxl's scale, on which 90 is a distance of 1. Old releases take no more than 15. */
static float distance_for(int quality)
{
    return 0.1F + (float)(100 - quality) * 0.09F + (quality < 30 ? (float)(30 - quality) / 5 : 0);
}

static bool add_pixels(JxlEncoder *encoder, const Writer *writer)
{
    const Image *image = &writer->image;
    JxlPixelFormat format = jxl_pixel_format(&image->shape);
    JxlEncoderFrameSettings *frame = jxl.JxlEncoderFrameSettingsCreate(encoder, NULL);
    return frame &&
           (writer->settings.lossless ? CALL(JxlEncoderSetFrameLossless, frame, JXL_TRUE)
                                      : CALL(JxlEncoderSetFrameDistance, frame,
                                             distance_for(writer->settings.quality))) &&
           CALL(JxlEncoderAddImageFrame, frame, &format, image->data, shape_bytes(&image->shape));
}

static bool put_file(JxlEncoder *encoder, Writer *writer, Error *error)
{
    jxl.JxlEncoderCloseInput(encoder);
    JxlEncoderStatus status = JXL_ENC_NEED_MORE_OUTPUT;
    while (status == JXL_ENC_NEED_MORE_OUTPUT) {
        size_t room = 64 * KIB;
        uint8_t *next = writer_claim(writer, room, error);
        if (!next)
            return false;
        status = jxl.JxlEncoderProcessOutput(encoder, &next, &room);
        writer->pending.size -= room;
    }
    return status == JXL_ENC_SUCCESS || FAIL(error, "cannot write JPEG XL: libjxl failed");
}

static bool finish_jxl(Writer *writer, Error *error)
{
    JxlEncoder *encoder = jxl.JxlEncoderCreate(NULL);
    if (!encoder)
        return FAIL_MEMORY(error);
    const char *refused = NULL;
    if (!CALL(JxlEncoderSetParallelRunner, encoder, jxl_run_on_pool, writer->request.pool) ||
        !add_descriptions(encoder, &writer->metadata))
        refused = "metadata";
    else if (!set_layout(encoder, writer))
        refused = "size or depth";
    else if (!set_colour(encoder, writer))
        refused = "colour space (try --to-srgb)";
    else if (!add_pixels(encoder, writer))
        refused = "pixels";
    image_free(&writer->image);
    bool ok = refused ? FAIL(error, "cannot write JPEG XL: libjxl refuses its %s", refused)
                      : put_file(encoder, writer, error);
    jxl.JxlEncoderDestroy(encoder);
    return ok;
}

const Encoder jxl_encoder = {.memory = jxl_memory, .start = start_jxl, .finish = finish_jxl};
