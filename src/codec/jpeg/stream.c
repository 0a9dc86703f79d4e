/* Decides which JPEGs a device may decode. */
#include "codec/jpeg/read.h"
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
    if (!end)
        return false;
    *stream = (JpegStream){
        .bytes = reader->input.bytes,
        .size = end + 2,
        .subsampling = header->subsampling,
        .scan_offset = header->scan_offset,
        .restart_interval = header->restart_interval,
    };
    jpeg_list_tables(header, stream->components);
    return true;
}
