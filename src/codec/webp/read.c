/* Reads WebP: a still image, or an animation's first frame. libwebp decodes it whole. */
#include <stdlib.h>

#include <webp/decode.h>
#include <webp/demux.h>

#include "codec/decoder.h"
#include "codec/library.h"

#define WEBP_FUNCTIONS(X, api)                                                                     \
    X(api, WebPDemuxInternal)                                                                      \
    X(api, WebPDemuxDelete)                                                                        \
    X(api, WebPDemuxGetI)                                                                          \
    X(api, WebPDemuxGetFrame)                                                                      \
    X(api, WebPDemuxReleaseIterator)                                                               \
    X(api, WebPDemuxGetChunk)                                                                      \
    X(api, WebPDemuxReleaseChunkIterator)                                                          \
    X(api, WebPGetFeaturesInternal)                                                                \
    X(api, WebPINewRGB)                                                                            \
    X(api, WebPIUpdate)                                                                            \
    X(api, WebPIDecGetRGB)                                                                         \
    X(api, WebPIDelete)
DEFINE_LIBRARY(webp, "libwebpdemux.so.2", WEBP_FUNCTIONS);

typedef struct WebpReader {
    WebPDemuxer *demuxer;
    WebPIterator frame;
    Image canvas;
    size_t good_rows;
    Error damage; /* why the rows after those are missing */
} WebpReader;

static bool take_chunk(Reader *reader, const char *name, size_t *total, Buffer *out, Error *error)
{
    const WebpReader *self = reader->state;
    WebPChunkIterator found;
    if (!webp.WebPDemuxGetChunk(self->demuxer, name, 1, &found))
        return true;
    WebPData data = found.chunk;
    webp.WebPDemuxReleaseChunkIterator(&found);
    if (!metadata_count(total, data.size, error))
        return false;
    if (out == &reader->metadata.exif)
        return metadata_set_exif(&reader->metadata, data.bytes, data.size, error);
    return bytes_append(out, data.bytes, data.size, error);
}

static bool find_first_frame(Reader *reader, WebPBitstreamFeatures *features, Error *error)
{
    WebpReader *self = reader->state;
    WebPData data = {reader_whole_file(reader, error), reader->input.size};
    if (!data.bytes)
        return false;
    WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
    self->demuxer = webp.WebPDemuxInternal(&data, true, &state, WEBP_DEMUX_ABI_VERSION);
    const WebPData *coded = &self->frame.fragment;
    if (self->demuxer && webp.WebPDemuxGetFrame(self->demuxer, 1, &self->frame) &&
        webp.WebPGetFeaturesInternal(coded->bytes, coded->size, features,
                                     WEBP_DECODER_ABI_VERSION) == VP8_STATUS_OK)
        return true;
    if (state == WEBP_DEMUX_PARSING_HEADER || state == WEBP_DEMUX_PARSED_HEADER)
        return cursor_fail(&reader->cursor, error);
    return FAIL(error, "damaged WebP: bad header");
}

static bool open_webp(Reader *reader, Error *error)
{
    enum { FORMAT_LOSSLESS = 2 };
    WebpReader *self = reader->state;
    WebPBitstreamFeatures features = {0};
    if (!library_load(&webp_library, error) || !find_first_frame(reader, &features, error))
        return false;
    Shape shape = {.width = webp.WebPDemuxGetI(self->demuxer, WEBP_FF_CANVAS_WIDTH),
                   .height = webp.WebPDemuxGetI(self->demuxer, WEBP_FF_CANVAS_HEIGHT)};
    size_t width = (size_t)features.width;
    size_t height = (size_t)features.height;
    if ((size_t)self->frame.x_offset + width > shape.width ||
        (size_t)self->frame.y_offset + height > shape.height)
        return FAIL(error, "damaged WebP: a frame lies outside the image");
    shape.channels = features.has_alpha || width < shape.width || height < shape.height ? 4 : 3;
    if (!reader_set_shape(reader, shape, error))
        return false;
    if (self->frame.num_frames > 1) {
        reader->header.frames = FRAMES_ANIMATED;
        reader_warn_of_more_images(reader);
    }
    reader->metadata.is_lossless = features.format == FORMAT_LOSSLESS;
    reader->file_channels = shape.channels;
    reader->file_bits = 8;
    reader->header.reader_bytes = reader->whole.size + shape_bytes(&shape) + 4 * width * height;
    Metadata *metadata = &reader->metadata;
    size_t total = 0;
    return take_chunk(reader, "ICCP", &total, &metadata->profile, error) &&
           take_chunk(reader, "EXIF", &total, &metadata->exif, error) &&
           take_chunk(reader, "XMP ", &total, &metadata->xmp, error);
}

/* The incremental decoder is the one that tells how far it came. */
static bool start_webp(Reader *reader, Error *error)
{
    WebpReader *self = reader->state;
    const Shape *shape = &reader->header.shape;
    Image *canvas = &self->canvas;
    *canvas = (Image){*shape, shape_row_bytes(shape), calloc(shape_bytes(shape), 1)};
    if (!canvas->data)
        return FAIL_MEMORY(error);
    size_t top = (size_t)self->frame.y_offset;
    size_t start = top * canvas->stride + (size_t)self->frame.x_offset * shape_pixel_bytes(shape);
    WebPIDecoder *decoder =
        webp.WebPINewRGB(shape->channels == 4 ? MODE_RGBA : MODE_RGB, canvas->data + start,
                         shape_bytes(shape) - start, (int)canvas->stride);
    if (!decoder)
        return FAIL_MEMORY(error);
    VP8StatusCode status =
        webp.WebPIUpdate(decoder, self->frame.fragment.bytes, self->frame.fragment.size);
    int rows = 0;
    webp.WebPIDecGetRGB(decoder, &rows, NULL, NULL, NULL);
    webp.WebPIDelete(decoder);
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return FAIL_MEMORY(error);
    self->good_rows =
        status == VP8_STATUS_OK ? shape->height : size_min(top + (size_t)rows, shape->height - 1);
    if (status == VP8_STATUS_SUSPENDED && !self->frame.complete)
        cursor_fail(&reader->cursor, &self->damage);
    else
        error_set(&self->damage, "damaged WebP: bad image data");
    return true;
}

static bool read_webp_row(Reader *reader, uint8_t *row, Error *error)
{
    const WebpReader *self = reader->state;
    if (reader->next_row >= self->good_rows) {
        *error = self->damage;
        return false;
    }
    memcpy(row, image_row(&self->canvas, reader->next_row), self->canvas.stride);
    return true;
}

static void close_webp(Reader *reader)
{
    WebpReader *self = reader->state;
    if (self->demuxer) {
        webp.WebPDemuxReleaseIterator(&self->frame);
        webp.WebPDemuxDelete(self->demuxer);
    }
    image_free(&self->canvas);
}

const Decoder webp_decoder = {
    .name = "libwebp",
    .state_size = sizeof(WebpReader),
    .open = open_webp,
    .start = start_webp,
    .read_row = read_webp_row,
    .close = close_webp,
};
