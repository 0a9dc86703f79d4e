/* JPEG files whose coded data comes from a device. */
#include "codec/jpeg/markers.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/turbo.h"
#include "codec/writer.h"

/* The header that libjpeg-turbo writes for the job, found by letting it encode one pixel. */
static bool model_header(const WriteJob *job, JpegHeader *header, Error *error)
{
    static const uint8_t pixel[3];
    Buffer file = {0};
    Compressor *compressor = compressor_open(&(Shape){1, 1, job->shape.channels, SAMPLE_U8},
                                             job->settings, &file, error);
    bool made = compressor && compressor_write(compressor, pixel, error);
    compressor_close(compressor);
    Cursor cursor = cursor_over(file.bytes, file.size);
    made = made && jpeg_parse_header(&cursor, header, NULL, error);
    buffer_free(&file);
    return made;
}

bool writer_coding(const WriteJob *job, unsigned formats, Coding *coding)
{
    const Shape *shape = &job->shape;
    JpegHeader header;
    Error unused;
    bool is_possible = (formats & CODED_JPEG) && job->format == FORMAT_JPEG &&
                       !needs_two_passes(job->settings) && shape->type == SAMPLE_U8 &&
                       !channels_have_alpha(shape->channels) &&
                       format_check_size(FORMAT_JPEG, shape, &unused) &&
                       model_header(job, &header, &unused) && header.is_plain;
    *coding = is_possible ? jpeg_coding(&header) : (Coding){CODED_NONE};
    return is_possible;
}

static bool write_headers(const WriteJob *job, Error *error)
{
    JpegHeader header;
    if (!model_header(job, &header, error))
        return false;
    store_be16(header.essentials + header.height_offset + 2, (uint32_t)job->shape.width);
    Metadata metadata;
    Buffer start = {0};
    Buffer essentials = {0};
    ByteSink *sink = job->bytes;
    bool ok = metadata_for_output(&metadata, job, error) &&
              jpeg_append_start(&start, &metadata, error) &&
              jpeg_append_essentials(&essentials, &header, job->shape.height, error) &&
              sink->write(sink, start.bytes, start.size, error) &&
              sink->write(sink, essentials.bytes + START_MARKER_SIZE,
                          essentials.size - START_MARKER_SIZE, error);
    buffer_free(&start);
    buffer_free(&essentials);
    metadata_free(&metadata);
    return ok;
}

bool write_coded(const WriteJob *job, const CodedPiece *piece, Error *error)
{
    static const uint8_t stuffing[] = {0};
    static const uint8_t end_marker[] = {0xff, MARKER_EOI};
    ByteSink *sink = job->bytes;
    if (piece->is_first && !write_headers(job, error))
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
