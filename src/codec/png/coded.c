#include "codec/png/coded.h"

#include "codec/metadata/output.h"
#include "codec/png/chunks.h"
#include "codec/png/write_header.h"

bool png_is_coded(const PngHeader *header)
{
    bool has_byte_indices =
        header->palette.count > 0 && header->bits == 8 && !header->is_interlaced;
    return (header->is_plain || has_byte_indices) && !header->is_animated;
}

bool png_find_coded(const FileBytes *file, const PngHeader *header, CodedSource *source)
{
    Cursor cursor = cursor_over(file->bytes, file->size);
    size_t end = cursor.offset = header->data_offset;
    size_t count = 0;
    for (Chunk chunk; chunk_next(&cursor, &chunk) && chunk_is(&chunk, "IDAT"); count++)
        end = cursor.offset;
    if (count == 0 || end > file->size)
        return false;
    source->coding.format = CODED_PNG;
    source->bytes = file->bytes + header->data_offset;
    source->size = end - header->data_offset;
    source->png.chunk_count = count;
    source->png.palette_size = (size_t)header->palette.count;
    memcpy(source->png.palette, header->palette.colours, sizeof source->png.palette);
    return true;
}

bool png_choose_coding(const WriteRequest *request, Coding *coding)
{
    const WriteSettings *settings = request->settings;
    if (settings->compression >= 0 || settings->colours > 0 || settings->max_bytes > 0 ||
        request->palette || request->is_bilevel ||
        shape_bytes(&request->shape) > MAX_CODED_PNG_BYTES)
        return false;
    coding->format = CODED_PNG;
    return true;
}

static bool write_header(const WriteRequest *request, Error *error)
{
    Metadata metadata;
    Buffer header = {0};
    bool ok = metadata_for_output(&metadata, request, error) &&
              png_append_header(&header, request, &metadata, error) &&
              request->bytes->write(request->bytes, header.bytes, header.size, error);
    buffer_free(&header);
    metadata_free(&metadata);
    return ok;
}

bool png_write_coded(const WriteRequest *request, const CodedPiece *piece, Error *error)
{
    static const char end[] = "\0\0\0\0IEND\xae\x42\x60\x82";
    ByteSink *sink = request->bytes;
    return (!piece->is_first || write_header(request, error)) &&
           sink->write(sink, piece->bytes, piece->size, error) &&
           (!piece->is_last || sink->write(sink, end, sizeof end - 1, error));
}
