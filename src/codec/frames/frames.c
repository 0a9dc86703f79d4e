#include <stdlib.h>

#include "codec/frames/decoder.h"

static bool list_frames(FrameReader *reader, Error *error)
{
    const Header *header = reader_header(reader->file);
    reader->list = (FrameList){.kind = header->frames, .count = 1};
    if (header->frames == FRAMES_NONE)
        return true;
    reader->list.count = 0;
    reader->decoder = header->format->frame_decoder;
    reader->state = calloc(1, reader->decoder->state_size);
    if (!reader->state)
        return FAIL_MEMORY(error);
    if (!reader->decoder->open(reader, error))
        return false;
    if (reader->list.count == 0)
        return FAIL(error, "the animation has no frames");
    return reader->list.count <= MAX_FRAMES ||
           FAIL(error, "the file has more frames than the limit of %zu", MAX_FRAMES);
}

FrameReader *frames_open(const FileBytes *input, const ReadSettings *settings, Error *error)
{
    FrameReader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    reader->file = reader_open(input, settings, error);
    if (reader->file && list_frames(reader, error))
        return reader;
    frames_close(reader);
    return NULL;
}

const Header *frames_header(const FrameReader *reader)
{
    return &reader->file->header;
}

const FrameList *frames_list(const FrameReader *reader)
{
    return &reader->list;
}

/* With --tolerant, a frame is what could be drawn of it. */
static bool draw_up_to(FrameReader *reader, Frame *frame, Error *error)
{
    const Image *canvas = &reader->canvas.image;
    ASSERT(frame->number > reader->drawn);
    if (!canvas->data && !canvas_allocate(&reader->canvas, error))
        return false;
    for (; reader->drawn < frame->number; reader->drawn++)
        if (!reader->decoder->draw(reader, frame, error) && !reader_tolerates(reader->file, error))
            return false;
    if (!image_allocate(&frame->pixels, &canvas->shape, error))
        return false;
    memcpy(frame->pixels.data, canvas->data, shape_bytes(&canvas->shape));
    return true;
}

void frames_find(const FrameReader *reader, size_t number, Frame *frame)
{
    ASSERT(number >= 1 && number <= reader->list.count);
    *frame = (Frame){.file = reader->file,
                     .number = number,
                     .delay = {1, 10},
                     .pixels.shape = reader->canvas.image.shape};
    if (reader->list.kind == FRAMES_PAGED)
        frame->offset = ((const uint64_t *)reader->offsets.bytes)[number - 1];
}

bool frames_read(FrameReader *reader, size_t number, Frame *frame, Error *error)
{
    frames_find(reader, number, frame);
    if (reader->list.kind == FRAMES_ANIMATED && !draw_up_to(reader, frame, error))
        return false;
    if (reader->file->found_damage)
        frame->damage = reader->file->warning;
    return true;
}

void frames_close(FrameReader *reader)
{
    if (!reader)
        return;
    if (reader->state && reader->decoder->close)
        reader->decoder->close(reader);
    free(reader->state);
    canvas_free(&reader->canvas);
    buffer_free(&reader->offsets);
    reader_close(reader->file);
    free(reader);
}

void frame_free(Frame *frame)
{
    image_free(&frame->pixels);
}

static bool open_drawn(Reader *reader, Error *error)
{
    const Frame *frame = reader->input.frame;
    reader->header.decoder = frame->file->header.decoder;
    reader->header.reader_bytes = shape_bytes(&frame->pixels.shape);
    reader->file_channels = frame->pixels.shape.channels;
    reader->file_bits = frame->file->file_bits;
    reader->losses = frame->file->losses & ~(unsigned)LOSS_PAGES;
    return reader_set_shape(reader, frame->pixels.shape, error) &&
           metadata_copy(&reader->metadata, &frame->file->metadata, error);
}

static bool start_drawn(Reader *reader, Error *error)
{
    ASSERT(reader->input.frame->pixels.data);
    return true;
}

static bool read_drawn_row(Reader *reader, uint8_t *row, Error *error)
{
    const Image *pixels = &reader->input.frame->pixels;
    memcpy(row, image_row(pixels, reader->next_row), pixels->stride);
    return true;
}

const Decoder *decoder_for_frame(const Format *format, const Frame *frame)
{
    static const Decoder drawn = {
        .state_size = 1, .open = open_drawn, .start = start_drawn, .read_row = read_drawn_row};
    return frame && frame->file->header.frames == FRAMES_ANIMATED ? &drawn : format->decoder;
}

void reader_take_frame_facts(Reader *reader)
{
    const Frame *frame = reader->input.frame;
    reader->header.frames = frame->file->header.frames;
    if (frame->damage.text[0])
        reader_add_outcome(reader, LOSS_DAMAGE, frame->damage.text);
    if (reader->header.frames != FRAMES_NONE)
        reader_warn_of_more_images(reader);
}

void reader_add_outcome(Reader *reader, unsigned losses, const char *warning)
{
    reader->losses |= losses;
    reader_warn(reader, warning);
}
