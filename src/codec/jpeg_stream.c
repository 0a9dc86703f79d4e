/* Decides which JPEGs a device may decode. A hardware decoder takes damage without a word. */
#include "codec/jpeg_entropy.h"
#include "codec/jpeg_read.h"
#include "codec/reader.h"

bool reader_jpeg_stream(Reader *reader, JpegStream *stream)
{
    *stream = (JpegStream){0};
    if (reader->header.format != FORMAT_JPEG || reader->input.fd >= 0 || reader->transform ||
        reader->decode.shrink > 1)
        return false;
    const JpegHeader *header = jpeg_reader_header(reader);
    Cursor cursor = cursor_over(reader->input.bytes, reader->input.size);
    cursor.offset = header->scan_offset;
    size_t end = header->is_plain ? jpeg_find_end(&cursor, header) : 0;
    if (end)
        *stream = (JpegStream){reader->input.bytes, end + 2, header->subsampling};
    return end != 0;
}

static bool intervals_are_whole(const Reader *reader, const EntropyCode *code, Buffer *data)
{
    const JpegHeader *header = jpeg_reader_header(reader);
    Cursor cursor = cursor_over(reader->input.bytes, reader->input.size);
    cursor.offset = header->scan_offset;
    for (size_t left = header->mcu_columns * header->mcu_rows; left > 0;) {
        size_t mcus = header->restart_interval ? size_min(header->restart_interval, left) : left;
        size_t start = cursor.offset;
        Segment next;
        Place place = {0};
        Error unused;
        if (!jpeg_next_segment(&cursor, &next) ||
            !entropy_unstuff(data, reader->input.bytes + start, next.start - start, &unused) ||
            !entropy_skim(code, data, &place, mcus))
            return false;
        if (size_divide_up(place.bit, 8) != data->size)
            return false;
        left -= mcus;
    }
    return true;
}

bool reader_jpeg_is_whole(const Reader *reader)
{
    EntropyCode code;
    entropy_code_init(&code, jpeg_reader_header(reader));
    Buffer data = {0};
    bool is_whole = intervals_are_whole(reader, &code, &data);
    buffer_free(&data);
    return is_whole;
}
