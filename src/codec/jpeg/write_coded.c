#include "codec/jpeg/write_coded.h"

#include "codec/jpeg/markers.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/turbo.h"
#include "codec/metadata/output.h"

/* All that decides the header which libjpeg-turbo writes, but for the image's size. */
typedef struct ModelKey {
    int channels, quality;
    Subsampling subsampling;
    JpegTables tables;
} ModelKey;

/* That header, found by letting it encode one pixel. A thread keeps the last, for the next file. */
static bool model_header(const WriteRequest *request, JpegHeader *header, Error *error)
{
    static const uint8_t pixel[3];
    static _Thread_local ModelKey last_key;
    static _Thread_local JpegHeader last;
    ModelKey key = {request->shape.channels, request->settings->quality,
                    compressor_subsampling(&request->shape, request->settings),
                    request->settings->tables};
    if (memcmp(&key, &last_key, sizeof key) == 0) {
        *header = last;
        return true;
    }
    Buffer file = {0};
    Compressor *compressor =
        compressor_open(&(Shape){1, 1, key.channels, SAMPLE_U8}, request->settings, &file, error);
    bool made = compressor && compressor_write(compressor, pixel, error);
    compressor_close(compressor);
    Cursor cursor = cursor_over(file.bytes, file.size);
    made = made && jpeg_parse_header(&cursor, header, NULL, error);
    buffer_free(&file);
    if (made) {
        last_key = key;
        last = *header;
    }
    return made;
}

bool jpeg_choose_coding(const WriteRequest *request, Coding *coding)
{
    JpegHeader header;
    Error unused;
    if (!compressor_is_plain(request->settings) || !model_header(request, &header, &unused) ||
        !header.is_plain)
        return false;
    *coding = jpeg_coding(&header);
    return true;
}

static bool write_headers(const WriteRequest *request, Error *error)
{
    JpegHeader header;
    if (!model_header(request, &header, error))
        return false;
    store_be16(header.essentials + header.height_offset + 2, (uint32_t)request->shape.width);
    Metadata metadata;
    Buffer start = {0};
    Buffer essentials = {0};
    ByteSink *sink = request->bytes;
    bool ok = metadata_for_output(&metadata, request, error) &&
              jpeg_append_start(&start, request, &metadata, error) &&
              jpeg_append_essentials(&essentials, &header, request->shape.height, error) &&
              sink->write(sink, start.bytes, start.size, error) &&
              sink->write(sink, essentials.bytes + START_MARKER_SIZE,
                          essentials.size - START_MARKER_SIZE, error);
    buffer_free(&start);
    buffer_free(&essentials);
    metadata_free(&metadata);
    return ok;
}

bool jpeg_write_coded(const WriteRequest *request, const CodedPiece *piece, Error *error)
{
    static const uint8_t stuffing[] = {0};
    static const uint8_t end_marker[] = {0xff, MARKER_EOI};
    ByteSink *sink = request->bytes;
    if (piece->is_first && !write_headers(request, error))
        return false;
    for (size_t at = 0; at < piece->size;) {
        const uint8_t *full = memchr(piece->bytes + at, 0xff, piece->size - at);
        size_t end = full ? (size_t)(full - piece->bytes) + 1 : piece->size;
        if (!sink->write(sink, piece->bytes + at, end - at, error) ||
            (full && !sink->write(sink, stuffing, sizeof stuffing, error)))
            return false;
        at = end;
    }
    return !piece->is_last || sink->write(sink, end_marker, sizeof end_marker, error);
}
