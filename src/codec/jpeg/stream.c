/* Decides which JPEGs a device may decode. */
#include "codec/jpeg/read.h"
#include "codec/reader.h"

bool reader_coded(Reader *reader, unsigned formats, CodedSource *source)
{
    *source = (CodedSource){0};
    if (!(formats & CODED_JPEG) || reader->header.format != FORMAT_JPEG || reader->input.fd >= 0 ||
        reader->transform || reader->decode.shrink > 1)
        return false;
    const JpegHeader *header = jpeg_reader_header(reader);
    Cursor cursor = cursor_over(reader->input.bytes, reader->input.size);
    cursor.offset = header->scan_offset;
    size_t end = header->is_plain ? jpeg_find_end(&cursor, header) : 0;
    if (!end)
        return false;
    *source = (CodedSource){jpeg_coding(header), reader->input.bytes + header->scan_offset,
                            end - header->scan_offset};
    return true;
}
