/* JPEG files whose coded data comes from a device. */
#include <pthread.h>
#include <stdlib.h>

#include "codec/jpeg/markers.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/turbo.h"
#include "codec/writer.h"

bool jpeg_request_for(const WriteJob *job, JpegRequest *request)
{
    const Shape *shape = &job->shape;
    Error unused;
    *request = (JpegRequest){job->settings->quality, compressor_subsampling(shape, job->settings)};
    return job->format == FORMAT_JPEG && !needs_two_passes(job->settings) &&
           shape->type == SAMPLE_U8 && !channels_have_alpha(shape->channels) &&
           format_check_size(FORMAT_JPEG, shape, &unused);
}

/* The start marker and the metadata, followed by these bytes. */
static bool write_start(const WriteJob *job, const uint8_t *bytes, size_t size, Error *error)
{
    Metadata metadata;
    Buffer start = {0};
    ByteSink *sink = job->bytes;
    bool ok =
        metadata_for_output(&metadata, job, error) && jpeg_append_start(&start, &metadata, error) &&
        sink->write(sink, start.bytes, start.size, error) && sink->write(sink, bytes, size, error);
    buffer_free(&start);
    metadata_free(&metadata);
    return ok;
}

bool jpeg_write_encoded(const WriteJob *job, const uint8_t *bytes, size_t size, Error *error)
{
    Cursor cursor = cursor_over(bytes, size);
    Segment first;
    do {
        if (!jpeg_next_segment(&cursor, &first))
            return FAIL(error, "the device's encoder gave no JPEG");
    } while (first.marker == MARKER_SOI || first.marker == MARKER_APP0);
    return write_start(job, bytes + first.start, size - first.start, error);
}

/* What libjpeg-turbo wrote for a single pixel. The tables and headers serve for any size. */
typedef struct Model {
    struct Model *next;
    JpegRequest request;
    int channels;
    JpegHeader header;
    JpegCoding coding;
} Model;

static bool fill_model(Model *model, const WriteJob *job)
{
    static const uint8_t pixel[3];
    Buffer file = {0};
    Error error;
    Compressor *compressor =
        compressor_open(&(Shape){1, 1, model->channels, SAMPLE_U8}, job->settings, &file, &error);
    bool made = compressor && compressor_write(compressor, pixel, &error);
    compressor_close(compressor);
    Cursor cursor = cursor_over(file.bytes, file.size);
    made =
        made && jpeg_parse_header(&cursor, &model->header, NULL, &error) && model->header.is_plain;
    buffer_free(&file);
    model->coding.subsampling = model->header.subsampling;
    if (made)
        jpeg_list_tables(&model->header, model->coding.components);
    return made;
}

/* A run has one for grey and one for colour. */
static const Model *model_for(const WriteJob *job)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Model *models;
    JpegRequest request;
    if (!jpeg_request_for(job, &request))
        return NULL;
    pthread_mutex_lock(&lock);
    Model *model = models;
    while (model && (model->channels != job->shape.channels ||
                     memcmp(&model->request, &request, sizeof request) != 0))
        model = model->next;
    if (!model && (model = malloc(sizeof *model))) {
        *model = (Model){.next = models, .request = request, .channels = job->shape.channels};
        if (fill_model(model, job)) {
            models = model;
        } else {
            free(model);
            model = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return model;
}

const JpegCoding *jpeg_coding_for(const WriteJob *job)
{
    const Model *model = model_for(job);
    return model ? &model->coding : NULL;
}

static bool write_headers(const WriteJob *job, Error *error)
{
    const Model *model = model_for(job);
    if (!model)
        return FAIL(error, "a device cannot code this JPEG");
    const JpegHeader *header = &model->header;
    uint8_t bytes[sizeof header->essentials];
    memcpy(bytes, header->essentials, header->essentials_size);
    store_be16(bytes + header->height_offset, (uint32_t)job->shape.height);
    store_be16(bytes + header->height_offset + 2, (uint32_t)job->shape.width);
    return write_start(job, bytes + START_MARKER_SIZE, header->essentials_size - START_MARKER_SIZE,
                       error);
}

bool jpeg_write_scan(const WriteJob *job, const ScanPiece *piece, Error *error)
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
