/* Feeds rows to a format's encoder, and gathers its bytes. */
#include <stdlib.h>

#include "codec/encoder.h"
#include "codec/fit.h"
#include "codec/metadata/output.h"

#define GATHER_BYTES (64 * KIB)

static bool give(Writer *writer, const void *bytes, size_t size, Error *error)
{
    const WriteRequest *request = &writer->request;
    size_t limit = request->whole ? 0 : writer->settings.max_bytes;
    writer->bytes_given += size;
    if (request->outcome)
        request->outcome->bytes = writer->bytes_given;
    if (limit > 0 && writer->bytes_given > limit)
        return FAIL(error,
                    "it is over --max-bytes %zu, and has no quality to lower; make it smaller with "
                    "-r, or write JPEG or WebP",
                    limit);
    return request->bytes->write(request->bytes, bytes, size, error);
}

static bool flush(Writer *writer, Error *error)
{
    size_t size = writer->pending.size;
    writer->pending.size = 0;
    return size == 0 || give(writer, writer->pending.bytes, size, error);
}

uint8_t *writer_claim(Writer *writer, size_t size, Error *error)
{
    Buffer *pending = &writer->pending;
    if (pending->size >= GATHER_BYTES && !flush(writer, error))
        return NULL;
    if (!bytes_reserve(pending, size, error))
        return NULL;
    pending->size += size;
    return pending->bytes + pending->size - size;
}

bool writer_put(Writer *writer, const void *bytes, size_t size, Error *error)
{
    if (size >= GATHER_BYTES)
        return flush(writer, error) && give(writer, bytes, size, error);
    if (size == 0)
        return true;
    uint8_t *room = writer_claim(writer, size, error);
    if (room)
        memcpy(room, bytes, size);
    return room != NULL;
}

bool writer_put_row(Writer *writer, const uint8_t *row, Error *error)
{
    return writer_put(writer, row, shape_row_bytes(&writer->request.shape), error);
}

static bool start(Writer *writer, Error *error)
{
    const Encoder *encoder = writer->encoder;
    return (!encoder->start || encoder->start(writer, error)) &&
           (encoder->write_row || encoder->add_frame ||
            image_allocate(&writer->image, &writer->request.shape, error));
}

static bool finish(Writer *writer, Error *error)
{
    const Encoder *encoder = writer->encoder;
    return (!encoder->finish || encoder->finish(writer, error)) && flush(writer, error);
}

static bool gather_row(Writer *writer, const uint8_t *row, Error *error)
{
    memcpy(image_row(&writer->image, writer->next_row), row, writer->image.stride);
    return true;
}

static bool write_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                       Error *error)
{
    Writer *writer = (Writer *)sink;
    const Encoder *encoder = writer->encoder;
    if (count > writer->request.shape.height - writer->next_row)
        return FAIL(error, "more rows than the image has");
    if (count == 0)
        return true;
    if (writer->next_row == 0 && !start(writer, error))
        return false;
    for (size_t y = 0; y < count; y++, writer->next_row++)
        if (!(encoder->write_row ? encoder->write_row : gather_row)(writer, rows + y * stride,
                                                                    error))
            return false;
    return writer->next_row < writer->request.shape.height || finish(writer, error);
}

bool writer_add_frame(Writer *writer, FramePart *part, Error *error)
{
    const FrameList *frames = writer->request.frames;
    ASSERT(writer->frames_added < frames->count);
    if (writer->request.format->keeps_frames == FRAMES_ANIMATED &&
        !shape_equal(&part->shape, &writer->request.shape))
        return FAIL(error, "the frames of an animation must be alike in size and channels");
    if ((writer->frames_added == 0 && !start(writer, error)) ||
        !writer->encoder->add_frame(writer, part, error))
        return false;
    return ++writer->frames_added < frames->count || finish(writer, error);
}

static const Encoder *encoder_for(const WriteRequest *request)
{
    static const Encoder bare_pixels = {.write_row = writer_put_row};
    const Format *format = request->format;
    const Encoder *own = format->encoder;
    if (fit_is_searched(request) && !(own && own->fits_itself && own->fits_itself(request)))
        return request->frames ? &fitting_frame_encoder : &fitting_encoder;
    if (request->frames)
        return format->frame_encoder;
    return request->whole && format->frame_encoder->takes_pixels ? &bare_pixels : own;
}

size_t writer_bytes(const WriteRequest *request)
{
    const Encoder *encoder = encoder_for(request);
    size_t own = encoder && encoder->memory ? encoder->memory(request) : 0;
    return own + 2 * GATHER_BYTES + shape_row_bytes(&request->shape);
}

static bool check_request(const WriteRequest *request, Error *error)
{
    const Format *format = request->format;
    const Shape *shape = &request->shape;
    if (!format_check_writable(format, error) || !format_check_size(format, shape, error))
        return false;
    if (request->palette)
        return format->holds_indices || FAIL(error, "%s cannot hold indices", format->name);
    if (format_nearest_type(format, shape->type) != shape->type ||
        format_nearest_channels(format, shape->channels) != shape->channels)
        return FAIL(error, "%s cannot hold %d channels of %zu bits", format->name, shape->channels,
                    8 * sample_bytes(shape->type));
    return true;
}

static bool prepare(Writer *writer, const WriteRequest *request, Error *error)
{
    writer->sink.write = write_rows;
    writer->settings = *request->settings;
    writer->request = *request;
    writer->request.settings = &writer->settings;
    writer->encoder = encoder_for(request);
    writer->state = calloc(1, size_max(writer->encoder->state_size, 1));
    if (!writer->state)
        return FAIL_MEMORY(error);
    /* Bare pixels carry no metadata, and pages bring their own. */
    if ((request->whole && request->format->frame_encoder->takes_pixels) ||
        (request->frames && request->format->keeps_frames == FRAMES_PAGED))
        return true;
    /* A palette is in colour, whatever the rows are. */
    WriteRequest shown = *request;
    if (request->palette || (request->format->quantises && request->settings->colours > 0))
        shown.shape.channels = 3;
    return metadata_for_output(&writer->metadata, &shown, error);
}

Writer *writer_open(const WriteRequest *request, Error *error)
{
    if (!check_request(request, error))
        return NULL;
    Writer *writer = calloc(1, sizeof *writer);
    if (writer ? prepare(writer, request, error) : FAIL_MEMORY(error))
        return writer;
    writer_close(writer);
    return NULL;
}

RowSink *writer_rows(Writer *writer)
{
    return &writer->sink;
}

void writer_close(Writer *writer)
{
    if (!writer)
        return;
    if (writer->state && writer->encoder->close)
        writer->encoder->close(writer);
    free(writer->state);
    metadata_free(&writer->metadata);
    image_free(&writer->image);
    buffer_free(&writer->pending);
    free(writer);
}

bool writer_coding(const WriteRequest *request, unsigned formats, Coding *coding)
{
    Error unused;
    *coding = (Coding){.format = CODED_NONE};
    return (formats & request->format->coded) && !request->frames &&
           !(request->whole && request->format->frame_encoder->takes_pixels) &&
           check_request(request, &unused) &&
           request->format->encoder->choose_coding(request, coding);
}

bool write_coded(const WriteRequest *request, const CodedPiece *piece, Error *error)
{
    return request->format->encoder->write_coded(request, piece, error);
}
