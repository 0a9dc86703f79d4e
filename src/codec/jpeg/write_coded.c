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

static WriteSettings one_pass(const WriteSettings *settings)
{
    WriteSettings plain = *settings;
    plain.progressive = plain.optimize = false;
    return plain;
}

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
    WriteSettings plain = one_pass(request->settings);
    Compressor *compressor =
        compressor_open(&(Shape){1, 1, key.channels, SAMPLE_U8}, &plain, &file, error);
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
    const WriteSettings *settings = request->settings;
    WriteSettings plain = one_pass(settings);
    if (!compressor_is_plain(&plain) || !model_header(request, &header, &unused) ||
        !header.is_plain)
        return false;
    *coding = jpeg_coding(&header);
    if (needs_two_passes(settings))
        coding->format = settings->progressive ? CODED_PROGRESSIVE_JPEG : CODED_OPTIMIZED_JPEG;
    return true;
}

bool jpeg_append_frame(Buffer *out, const WriteRequest *request, Error *error)
{
    JpegHeader header;
    if (!model_header(request, &header, error))
        return false;
    store_be16(header.essentials + header.height_offset + 2, (uint32_t)request->shape.width);
    /* The tables that are fitted to a scan come with it, after the frame's segment. */
    size_t frame = header.height_offset - 5;
    if (needs_two_passes(request->settings))
        header.essentials_size = frame + 2 + load_be16(header.essentials + frame + 2);
    if (request->settings->progressive)
        header.essentials[frame + 1] = MARKER_SOF2;
    store_be16(header.essentials + header.height_offset, (uint32_t)request->shape.height);
    return bytes_append(out, header.essentials + START_MARKER_SIZE,
                        header.essentials_size - START_MARKER_SIZE, error);
}

static bool write_headers(const WriteRequest *request, Error *error)
{
    Metadata metadata;
    Buffer headers = {0};
    bool ok = metadata_for_output(&metadata, request, error) &&
              jpeg_append_start(&headers, request, &metadata, error) &&
              jpeg_append_frame(&headers, request, error) &&
              request->bytes->write(request->bytes, headers.bytes, headers.size, error);
    buffer_free(&headers);
    metadata_free(&metadata);
    return ok;
}

bool jpeg_write_coded(const WriteRequest *request, const CodedPiece *piece, Error *error)
{
    ByteSink *sink = request->bytes;
    return (!piece->is_first || write_headers(request, error)) &&
           sink->write(sink, piece->bytes, piece->size, error) &&
           (!piece->is_last || sink->write(sink, END_MARKER, sizeof END_MARKER, error));
}
