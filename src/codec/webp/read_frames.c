/* Reads the frames of an animated WebP, which libwebp draws. */
#include <webp/demux.h>

#include "codec/frames/decoder.h"
#include "codec/library.h"

#define WEBP_FUNCTIONS(X, api)                                                                     \
    X(api, WebPAnimDecoderNewInternal)                                                             \
    X(api, WebPAnimDecoderGetInfo)                                                                 \
    X(api, WebPAnimDecoderGetDemuxer)                                                              \
    X(api, WebPAnimDecoderGetNext)                                                                 \
    X(api, WebPAnimDecoderDelete)                                                                  \
    X(api, WebPDemuxGetI)
DEFINE_LIBRARY(webp, "libwebpdemux.so.2", WEBP_FUNCTIONS);

typedef struct WebpFrames {
    WebPAnimDecoder *decoder;
    uint32_t elapsed_ms;
} WebpFrames;

/* The bytes of the chunks that are whole. */
static size_t whole_chunks(const uint8_t *file, size_t size)
{
    size_t end = 12;
    while (end + 8 <= size && size_round_up(load_le32(file + end + 4), 2) <= size - end - 8)
        end += 8 + size_round_up(load_le32(file + end + 4), 2);
    return end;
}

/* libwebp takes no animation that is cut short, so its length is corrected, in a copy. */
static bool drop_cut_frame(Reader *file, WebPData *data, Error *error)
{
    cursor_fail(&file->cursor, error);
    if (!reader_tolerates(file, error) ||
        (file->whole.size == 0 && !bytes_append(&file->whole, data->bytes, data->size, error)))
        return false;
    *data = (WebPData){file->whole.bytes, whole_chunks(data->bytes, data->size)};
    store_le32(file->whole.bytes + 4, (uint32_t)(data->size - 8));
    return true;
}

static bool open_frames(FrameReader *reader, Error *error)
{
    WebpFrames *self = reader->state;
    WebPData data = {reader_whole_file(reader->file, error), reader->file->input.size};
    if (!data.bytes || !library_load(&webp_library, error) ||
        (load_le32(data.bytes + 4) > data.size - 8 && !drop_cut_frame(reader->file, &data, error)))
        return false;
    WebPAnimInfo info;
    self->decoder = webp.WebPAnimDecoderNewInternal(&data, NULL, WEBP_DEMUX_ABI_VERSION);
    if (!self->decoder || !webp.WebPAnimDecoderGetInfo(self->decoder, &info))
        return FAIL(error, "damaged WebP: bad animation");
    reader->list.count = info.frame_count;
    reader->list.plays = info.loop_count;
    Shape *shape = &reader->canvas.image.shape;
    *shape = reader->file->header.shape;
    const WebPDemuxer *demuxer = webp.WebPAnimDecoderGetDemuxer(self->decoder);
    if (webp.WebPDemuxGetI(demuxer, WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG)
        shape->channels = 4;
    return (info.canvas_width == shape->width && info.canvas_height == shape->height) ||
           FAIL(error, "damaged WebP: bad header");
}

static bool draw_frame(FrameReader *reader, Frame *frame, Error *error)
{
    WebpFrames *self = reader->state;
    uint8_t *rgba = NULL;
    int end_ms = 0;
    if (!webp.WebPAnimDecoderGetNext(self->decoder, &rgba, &end_ms))
        return FAIL(error, "damaged WebP: bad image data");
    frame->delay = (Delay){(uint32_t)end_ms - self->elapsed_ms, 1000};
    self->elapsed_ms = (uint32_t)end_ms;
    const Image *canvas = &reader->canvas.image;
    if (canvas->shape.channels == 4)
        memcpy(canvas->data, rgba, shape_bytes(&canvas->shape));
    else
        for (size_t i = 0; i < canvas->shape.width * canvas->shape.height; i++)
            memcpy(canvas->data + 3 * i, rgba + 4 * i, 3);
    return true;
}

static void close_frames(FrameReader *reader)
{
    const WebpFrames *self = reader->state;
    if (self->decoder)
        webp.WebPAnimDecoderDelete(self->decoder);
}

const FrameDecoder webp_frame_decoder = {
    .state_size = sizeof(WebpFrames),
    .open = open_frames,
    .draw = draw_frame,
    .close = close_frames,
};
