/* Reads GIF: its first frame, or all of them in turn. */
#include "codec/frames/decoder.h"
#include "codec/gif/stream.h"

typedef struct GifReader {
    GifSummary summary;
    GifStream stream;
    Canvas canvas;
} GifReader;

static bool open_gif(Reader *reader, Error *error)
{
    GifSummary *summary = &((GifReader *)reader->state)->summary;
    if (!gif_summarise(&reader->cursor, summary, &reader->metadata, error) ||
        !reader_set_shape(reader, summary->shape, error))
        return false;
    if (summary->count > 1 || summary->damage.text[0])
        reader->header.frames = FRAMES_ANIMATED;
    if (summary->count > 1)
        reader_warn_of_more_images(reader);
    reader->header.palette = summary->palette;
    reader->file_channels = summary->shape.channels;
    reader->file_bits = 8;
    reader->header.reader_bytes = 2 * shape_bytes(&summary->shape);
    return true;
}

static bool start_gif(Reader *reader, Error *error)
{
    GifReader *self = reader->state;
    self->canvas.image.shape = reader->decoded;
    return canvas_allocate(&self->canvas, error) &&
           gif_stream_open(&self->stream, &reader->cursor, error) &&
           (gif_stream_draw(&self->stream, &self->canvas, error) ||
            reader_tolerates(reader, error));
}

static bool read_gif_row(Reader *reader, uint8_t *row, Error *error)
{
    const Image *image = &((GifReader *)reader->state)->canvas.image;
    memcpy(row, image_row(image, reader->next_row), image->stride);
    return true;
}

static void close_gif(Reader *reader)
{
    GifReader *self = reader->state;
    gif_stream_close(&self->stream);
    canvas_free(&self->canvas);
}

const Decoder gif_decoder = {
    .name = "giflib",
    .state_size = sizeof(GifReader),
    .load = gif_load,
    .open = open_gif,
    .start = start_gif,
    .read_row = read_gif_row,
    .close = close_gif,
};

static bool open_frames(FrameReader *reader, Error *error)
{
    const GifSummary *summary = &((GifReader *)reader->file->state)->summary;
    reader->list.count = summary->count;
    reader->list.plays = summary->plays;
    reader->canvas.image.shape = summary->shape;
    *error = summary->damage;
    return (!error->text[0] || reader_tolerates(reader->file, error)) &&
           gif_stream_open(reader->state, &reader->file->cursor, error);
}

static bool draw_frame(FrameReader *reader, Frame *frame, Error *error)
{
    GifStream *stream = reader->state;
    bool ok = gif_stream_draw(stream, &reader->canvas, error);
    frame->delay = (Delay){(uint32_t)stream->control.DelayTime, 100};
    return ok;
}

static void close_frames(FrameReader *reader)
{
    gif_stream_close(reader->state);
}

const FrameDecoder gif_frame_decoder = {
    .state_size = sizeof(GifStream),
    .open = open_frames,
    .draw = draw_frame,
    .close = close_frames,
};
