/* Writes TIFF in strips. The file is made in memory, because its header points to its end. */
#include <stdlib.h>

#include "codec/encoder.h"
#include "codec/tiff/metadata.h"
#include "codec/tiff/stack.h"
#include "codec/tiff/strips.h"
#include "codec/tiff/write_layout.h"

/* Leaves room under 4 GiB for metadata and for data that does not shrink. */
#define BIG_TIFF_BYTES (3900 * MIB)

typedef struct TiffWriter {
    TiffFile file;
    StripWriter *strips; /* or else: */
    uint8_t *row;        /* libtiff's predictor may write into the row that it is given */
} TiffWriter;

static size_t tiff_memory(const WriteRequest *request)
{
    return shape_bytes(&request->shape) +
           strip_writer_bytes(&request->shape, tiff_strip_rows(request));
}

/* All pages of a file must agree, so they go by the first. */
static bool needs_big_tiff(const WriteRequest *request)
{
    const WriteRequest *first = request->whole ? request->whole : request;
    size_t pages = first->frames ? first->frames->count : 1;
    return shape_bytes(&first->shape) / (first->is_bilevel ? 8 : 1) > BIG_TIFF_BYTES / pages;
}

static bool start_tiff(Writer *writer, Error *error)
{
    TiffWriter *self = writer->state;
    const Shape *shape = &writer->request.shape;
    if (tiff_deflates_samples(&writer->request))
        self->strips = strip_writer_open(&self->file, shape, tiff_strip_rows(&writer->request),
                                         writer->request.pool, error);
    else
        self->row = malloc(shape_row_bytes(shape));
    if (!self->row && !self->strips)
        return FAIL_MEMORY(error);
    if (!tiff_open_output(&self->file, needs_big_tiff(&writer->request), error))
        return false;
    return tiff_write_layout(&self->file, &writer->request, error) &&
           tiff_write_stack(writer, &self->file, error) &&
           tiff_start_metadata(&self->file, &writer->metadata, error);
}

static bool write_tiff_row(Writer *writer, const uint8_t *row, Error *error)
{
    TiffWriter *self = writer->state;
    const TiffFile *file = &self->file;
    const WriteRequest *request = &writer->request;
    if (self->strips)
        return strip_writer_add_row(self->strips, row, error);
    if (request->is_bilevel)
        store_bilevel(self->row, row, request->shape.width, false);
    else if (request->palette)
        store_packed(self->row, row, request->shape.width, tiff_sample_bits(request));
    else
        memcpy(self->row, row, shape_row_bytes(&request->shape));
    tiff_clear_complaints();
    return file->api->TIFFWriteScanline(file->handle, self->row, (uint32_t)writer->next_row, 0) >
               0 ||
           tiff_fail(file, error);
}

static bool finish_tiff(Writer *writer, Error *error)
{
    TiffFile *file = &((TiffWriter *)writer->state)->file;
    if (!file->api->TIFFFlush(file->handle))
        return tiff_fail(file, error);
    return tiff_finish_metadata(file, &writer->metadata, error) &&
           writer_put(writer, file->written.bytes, file->written.size, error);
}

static void close_tiff(Writer *writer)
{
    TiffWriter *self = writer->state;
    strip_writer_close(self->strips);
    tiff_close(&self->file);
    free(self->row);
}

const Encoder tiff_encoder = {
    .state_size = sizeof(TiffWriter),
    .memory = tiff_memory,
    .start = start_tiff,
    .write_row = write_tiff_row,
    .finish = finish_tiff,
    .close = close_tiff,
};
