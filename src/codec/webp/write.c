/* Writes WebP. libwebp encodes it whole. */
#include "codec/webp/write.h"

#include <webp/encode.h>
#include <webp/mux.h>

#include "codec/library.h"

#define WEBP_FUNCTIONS(X, api)                                                                     \
    X(api, WebPConfigInitInternal)                                                                 \
    X(api, WebPPictureInitInternal)                                                                \
    X(api, WebPPictureImportRGB)                                                                   \
    X(api, WebPPictureImportRGBA)                                                                  \
    X(api, WebPPictureFree)                                                                        \
    X(api, WebPEncode)                                                                             \
    X(api, WebPMuxCreateInternal)                                                                  \
    X(api, WebPMuxSetChunk)                                                                        \
    X(api, WebPMuxAssemble)                                                                        \
    X(api, WebPMuxDelete)                                                                          \
    X(api, WebPFree)
DEFINE_LIBRARY(webp, "libwebpmux.so.3", WEBP_FUNCTIONS);

static size_t webp_memory(const WriteRequest *request)
{
    enum { LOSSY_BYTES = 12, LOSSLESS_BYTES = 36 };
    const Shape *shape = &request->shape;
    bool may_be_lossless = request->settings->lossless || channels_have_alpha(shape->channels);
    return shape->width * shape->height * (may_be_lossless ? LOSSLESS_BYTES : LOSSY_BYTES);
}

bool webp_load_encoder(Writer *writer, Error *error)
{
    return library_load(&webp_library, error);
}

static int gather(const uint8_t *bytes, size_t size, const WebPPicture *picture)
{
    return buffer_append(picture->custom_ptr, bytes, size);
}

bool webp_encode(const WriteRequest *request, const Image *image, bool keeps_hidden, Buffer *coded,
                 Error *error)
{
    enum { LOSSLESS_EFFORT = 75 };
    bool lossless = request->settings->lossless;
    float quality = lossless ? LOSSLESS_EFFORT : (float)request->settings->quality;
    WebPConfig config;
    WebPPicture picture;
    if (!webp.WebPConfigInitInternal(&config, WEBP_PRESET_DEFAULT, quality,
                                     WEBP_ENCODER_ABI_VERSION) ||
        !webp.WebPPictureInitInternal(&picture, WEBP_ENCODER_ABI_VERSION))
        return FAIL(error, "the installed libwebp is not the one that this was built for");
    config.lossless = picture.use_argb = lossless;
    config.exact = lossless && keeps_hidden;
    picture.width = (int)image->shape.width;
    picture.height = (int)image->shape.height;
    picture.writer = gather;
    picture.custom_ptr = coded;
    bool ok = (image->shape.channels == 4 ? webp.WebPPictureImportRGBA : webp.WebPPictureImportRGB)(
        &picture, image->data, (int)image->stride);
    ok = ok && webp.WebPEncode(&config, &picture);
    WebPEncodingError cause = picture.error_code;
    webp.WebPPictureFree(&picture);
    if (cause == VP8_ENC_ERROR_PARTITION0_OVERFLOW || cause == VP8_ENC_ERROR_PARTITION_OVERFLOW ||
        cause == VP8_ENC_ERROR_FILE_TOO_BIG)
        return FAIL(error, "the image has too much detail for WebP at this size and quality");
    return ok || FAIL_MEMORY(error);
}

static bool set_chunk(WebPMux *mux, const char *name, const Buffer *chunk)
{
    WebPData data = {chunk->bytes, chunk->size};
    return chunk->size == 0 || webp.WebPMuxSetChunk(mux, name, &data, false) == WEBP_MUX_OK;
}

static bool put_with_metadata(Writer *writer, const Buffer *coded, Error *error)
{
    const Metadata *metadata = &writer->metadata;
    WebPData image = {coded->bytes, coded->size};
    WebPData file = {0};
    WebPMux *mux = webp.WebPMuxCreateInternal(&image, false, WEBP_MUX_ABI_VERSION);
    bool ok = mux && set_chunk(mux, "ICCP", &metadata->profile) &&
              set_chunk(mux, "EXIF", &metadata->exif) && set_chunk(mux, "XMP ", &metadata->xmp) &&
              webp.WebPMuxAssemble(mux, &file) == WEBP_MUX_OK;
    ok = ok ? writer_put(writer, file.bytes, file.size, error) : FAIL_MEMORY(error);
    webp.WebPFree((void *)file.bytes);
    webp.WebPMuxDelete(mux);
    return ok;
}

static bool finish_webp(Writer *writer, Error *error)
{
    Buffer coded = {0};
    bool ok = webp_encode(&writer->request, &writer->image, true, &coded, error) &&
              put_with_metadata(writer, &coded, error);
    buffer_free(&coded);
    return ok;
}

const Encoder webp_encoder = {
    .memory = webp_memory, .start = webp_load_encoder, .finish = finish_webp};
