#include "codec/decoder.h"

#include "codec/frames/frames.h"
#include "core/pages.h"

bool reader_set_shape(Reader *reader, Shape shape, Error *error)
{
    reader->header.shape = shape;
    return shape_check(&shape, reader->settings.max_pixels, error);
}

void reader_warn(Reader *reader, const char *text)
{
    if (!reader->warning.text[0])
        error_set(&reader->warning, "%s", text);
}

void reader_warn_of_more_images(Reader *reader)
{
    const Frame *frame = reader->input.frame;
    if (!frame || frame->others_are_lost)
        reader->losses |= LOSS_PAGES;
    if (!frame || frame->warns_of_others)
        reader_warn(reader, "the file holds several images; only the first was read");
}

void reader_warn_of_more_bands(Reader *reader)
{
    reader->losses |= LOSS_BANDS;
    reader_warn(reader, "the file has bands besides colour and alpha, which were left out");
}

void reader_suspect_damage(Reader *reader, const char *text)
{
    reader->losses |= LOSS_DAMAGE;
    if (!reader->found_damage)
        error_set(&reader->warning, "%s", text);
}

bool reader_tolerates(Reader *reader, const Error *error)
{
    if (!reader->settings.tolerant || reader->cursor.failure)
        return false;
    if (!reader->found_damage)
        error_set(&reader->warning, "%s; kept what could be read", error->text);
    reader->found_damage = true;
    return true;
}

bool reader_load(Reader *reader, size_t offset, Buffer *buffer, Error *error)
{
    size_t size = reader->input.size - size_min(offset, reader->input.size);
    if (!bytes_reserve(buffer, size, error))
        return false;
    reader->cursor.offset = offset;
    buffer->size +=
        cursor_read_on(reader->decode.pool, &reader->cursor, buffer->bytes + buffer->size, size);
    return !reader->cursor.failure || cursor_fail(&reader->cursor, error);
}

const uint8_t *reader_whole_file(Reader *reader, Error *error)
{
    if (reader->input.fd < 0)
        return reader->input.bytes;
    if (!reader->whole.bytes && (reader->whole.bytes = allocate_pages(reader->input.size)))
        reader->whole.capacity = reader->input.size;
    if (reader->whole.size == 0 && !reader_load(reader, 0, &reader->whole, error))
        return NULL;
    reader->cursor.offset = 0;
    return reader->whole.size == reader->input.size || cursor_fail(&reader->cursor, error)
               ? reader->whole.bytes
               : NULL;
}
