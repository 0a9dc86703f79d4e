/* Writes JPEG. */
#include "codec/encoder.h"
#include "codec/fit.h"
#include "codec/jpeg/fast_write/scan.h"
#include "codec/jpeg/markers.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/turbo.h"
#include "codec/jpeg/write_coded.h"

typedef struct JpegWriter {
    Coding coding;
    FastScan *scan; /* or else: */
    Compressor *compressor;
    Buffer coded;
    size_t skip; /* of `coded`: its start marker is written before the metadata */
} JpegWriter;

/* One set of coefficients serves all qualities, unless they differ in their subsampling. */
static bool fits_itself(const WriteRequest *request)
{
    WriteSettings lowest = *request->settings;
    lowest.quality = LEAST_FIT_QUALITY;
    Coding coding;
    return jpeg_choose_coding(request, &coding) &&
           coding.jpeg.subsampling.x == compressor_subsampling(&request->shape, &lowest).x;
}

static bool holds_coefficients(const WriteRequest *request)
{
    const WriteSettings *settings = request->settings;
    return (settings->optimize && !settings->progressive) || fit_is_searched(request);
}

static size_t jpeg_memory(const WriteRequest *request)
{
    const Shape *shape = &request->shape;
    /* For noise at quality 100. A photo takes a tenth of it. */
    size_t token_bytes = request->settings->progressive ? 7 * shape_bytes(shape) : 0;
    return 64 * shape_row_bytes(shape) + token_bytes +
           fast_scan_bytes(shape, holds_coefficients(request));
}

static bool start_jpeg(Writer *writer, Error *error)
{
    JpegWriter *self = writer->state;
    const WriteRequest *request = &writer->request;
    if (!jpeg_append_start(&writer->pending, request, &writer->metadata, error))
        return false;
    bool fits = fit_is_searched(request);
    /* With one thread and one pass the library is as fast. */
    bool pays = (request->pool || needs_two_passes(request->settings)) &&
                shape_bytes(&request->shape) >= MIB;
    if (!(fits || pays) || !jpeg_choose_coding(request, &self->coding)) {
        self->skip = START_MARKER_SIZE;
        self->compressor = compressor_open(&request->shape, request->settings, &self->coded, error);
        return self->compressor;
    }
    self->scan =
        fast_scan_open(&request->shape, &self->coding, holds_coefficients(request), request->pool);
    return self->scan ? fits || jpeg_append_frame(&writer->pending, request, error)
                      : FAIL_MEMORY(error);
}

static bool write_jpeg_row(Writer *writer, const uint8_t *row, Error *error)
{
    JpegWriter *self = writer->state;
    if (self->scan && !fast_scan_write(self->scan, row, &self->coded))
        return FAIL_MEMORY(error);
    if (!self->scan && !compressor_write(self->compressor, row, error))
        return false;
    if (self->coded.size == 0)
        return true;
    bool ok =
        writer_put(writer, self->coded.bytes + self->skip, self->coded.size - self->skip, error);
    self->coded.size = self->skip = 0;
    return ok;
}

/* Leaves in `coded` the scan of the quality that is found. */
static bool search_quality(JpegWriter *self, CodedFit *fit, const WriteRequest *request,
                           Error *error)
{
    Coding coding;
    coded_fit_begin(fit, request, &coding);
    Buffer trial = {0};
    bool ok = coding.format != CODED_NONE;
    for (bool goes_on = ok; goes_on;) {
        trial.size = 0;
        ok = fast_scan_encode(self->scan, &coding, &trial);
        size_t size = trial.size;
        fit_keep_best(&fit->search, &trial, fit->frame_bytes[0], &self->coded);
        goes_on = ok && coded_fit_note(fit, request, size, &coding);
    }
    buffer_free(&trial);
    return ok ? coding.format != CODED_NONE || fit_fail(&fit->search, error) : FAIL_MEMORY(error);
}

static bool finish_fitted(Writer *writer, Error *error)
{
    CodedFit fit;
    if (!search_quality(writer->state, &fit, &writer->request, error))
        return false;
    WriteRequest fitted = coded_fit_request(&fit, &writer->request);
    return jpeg_append_frame(&writer->pending, &fitted, error);
}

static bool finish_jpeg(Writer *writer, Error *error)
{
    JpegWriter *self = writer->state;
    if (!self->scan)
        return true;
    if (fit_is_searched(&writer->request)) {
        if (!finish_fitted(writer, error))
            return false;
    } else if (holds_coefficients(&writer->request) &&
               !fast_scan_encode(self->scan, &self->coding, &self->coded)) {
        return FAIL_MEMORY(error);
    }
    return bytes_append(&self->coded, END_MARKER, sizeof END_MARKER, error) &&
           writer_put(writer, self->coded.bytes, self->coded.size, error);
}

static void close_jpeg(Writer *writer)
{
    JpegWriter *self = writer->state;
    fast_scan_close(self->scan);
    compressor_close(self->compressor);
    buffer_free(&self->coded);
}

const Encoder jpeg_encoder = {
    .state_size = sizeof(JpegWriter),
    .memory = jpeg_memory,
    .start = start_jpeg,
    .write_row = write_jpeg_row,
    .finish = finish_jpeg,
    .close = close_jpeg,
    .fits_itself = fits_itself,
    .choose_coding = jpeg_choose_coding,
    .write_coded = jpeg_write_coded,
};
