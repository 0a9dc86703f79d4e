/* Writes JPEG. */
#include "codec/encoder.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/turbo.h"
#include "codec/jpeg/write_bands.h"
#include "codec/jpeg/write_coded.h"

/* Encoding in bands is a fifth more work, which pays only if a thread would otherwise be idle. */
enum { THREADS_FOR_BANDS = 3 };

typedef struct JpegWriter {
    BandWriter *bands; /* or else: */
    Compressor *compressor;
    Buffer coded;
    size_t skip; /* of `coded`: its start marker is written before the metadata */
} JpegWriter;

static size_t jpeg_memory(const WriteRequest *request)
{
    const Shape *shape = &request->shape;
    if (needs_two_passes(request->settings))
        return 3 * shape_bytes(shape);
    return 64 * shape_row_bytes(shape) + band_writer_bytes(shape);
}

static bool start_jpeg(Writer *writer, Error *error)
{
    JpegWriter *self = writer->state;
    if (!jpeg_append_start(&writer->pending, &writer->request, &writer->metadata, error))
        return false;
    self->skip = START_MARKER_SIZE;
    const WriteRequest *request = &writer->request;
    if (pool_threads(request->pool) >= THREADS_FOR_BANDS &&
        compressor_is_plain(request->settings) && band_writer_bytes(&request->shape) > 0)
        self->bands = band_writer_open(request, &self->coded, error);
    else
        self->compressor = compressor_open(&request->shape, request->settings, &self->coded, error);
    return self->bands || self->compressor;
}

static bool write_jpeg_row(Writer *writer, const uint8_t *row, Error *error)
{
    JpegWriter *self = writer->state;
    if (self->bands ? !band_writer_write(self->bands, row, error)
                    : !compressor_write(self->compressor, row, error))
        return false;
    if (self->coded.size == 0)
        return true;
    bool ok =
        writer_put(writer, self->coded.bytes + self->skip, self->coded.size - self->skip, error);
    self->coded.size = self->skip = 0;
    return ok;
}

static void close_jpeg(Writer *writer)
{
    JpegWriter *self = writer->state;
    band_writer_close(self->bands);
    compressor_close(self->compressor);
    buffer_free(&self->coded);
}

const Encoder jpeg_encoder = {
    .state_size = sizeof(JpegWriter),
    .memory = jpeg_memory,
    .start = start_jpeg,
    .write_row = write_jpeg_row,
    .close = close_jpeg,
    .choose_coding = jpeg_choose_coding,
    .write_coded = jpeg_write_coded,
};
