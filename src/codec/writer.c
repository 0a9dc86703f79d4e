#include "codec/writer.h"

#include <stdlib.h>

#define GATHER_BYTES (64 * KIB)

static bool flush(Writer *writer, Error *error)
{
    ByteSink *sink = writer->job.bytes;
    size_t size = writer->pending.size;
    writer->pending.size = 0;
    return size == 0 || sink->write(sink, writer->pending.bytes, size, error);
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
    ByteSink *sink = writer->job.bytes;
    if (size >= GATHER_BYTES)
        return flush(writer, error) && sink->write(sink, bytes, size, error);
    if (size == 0)
        return true;
    uint8_t *room = writer_claim(writer, size, error);
    if (room)
        memcpy(room, bytes, size);
    return room != NULL;
}

bool writer_put_row(Writer *writer, const uint8_t *row, Error *error)
{
    return writer_put(writer, row, shape_row_bytes(&writer->job.shape), error);
}

static bool write_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                       Error *error)
{
    Writer *writer = (Writer *)sink;
    const Encoder *encoder = writer->encoder;
    if (count > writer->job.shape.height - writer->next_row)
        return FAIL(error, "more rows than the image has");
    if (count == 0)
        return true;
    if (writer->next_row == 0 && !encoder->start(writer, error))
        return false;
    for (size_t y = 0; y < count; y++, writer->next_row++)
        if (!encoder->write_row(writer, rows + y * stride, error))
            return false;
    if (writer->next_row < writer->job.shape.height)
        return true;
    return (!encoder->finish || encoder->finish(writer, error)) && flush(writer, error);
}

size_t writer_bytes(Format format, const Shape *shape, const WriteSettings *settings)
{
    const Encoder *encoder = format_info(format)->encoder;
    size_t own = encoder && encoder->memory ? encoder->memory(shape, settings) : 0;
    return own + 2 * GATHER_BYTES + shape_row_bytes(shape);
}

static bool check_job(const WriteJob *job, Error *error)
{
    const Shape *shape = &job->shape;
    if (!format_is_built(job->format, error) || !format_check_size(job->format, shape, error))
        return false;
    if (!format_info(job->format)->encoder ||
        format_nearest_type(job->format, shape->type) != shape->type ||
        format_nearest_channels(job->format, shape->channels) != shape->channels)
        return FAIL(error, "%s cannot hold %d channels of %zu bits", format_name(job->format),
                    shape->channels, 8 * sample_bytes(shape->type));
    return true;
}

static bool prepare(Writer *writer, const WriteJob *job, Error *error)
{
    writer->sink.write = write_rows;
    writer->settings = *job->settings;
    writer->job = *job;
    writer->job.settings = &writer->settings;
    writer->encoder = format_info(job->format)->encoder;
    writer->state = calloc(1, size_max(writer->encoder->state_size, 1));
    if (!writer->state)
        return FAIL_MEMORY(error);
    return metadata_for_output(&writer->metadata, job, error);
}

Writer *writer_open(const WriteJob *job, Error *error)
{
    if (!check_job(job, error))
        return NULL;
    Writer *writer = calloc(1, sizeof *writer);
    if (writer ? prepare(writer, job, error) : FAIL_MEMORY(error))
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
    buffer_free(&writer->pending);
    free(writer);
}
