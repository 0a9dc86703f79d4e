/* Writes TIFF in deflated strips. The file is made in memory, because its header points to its end.
 */
#include <stdlib.h>

#include "codec/encoder.h"
#include "codec/tiff/metadata.h"

#define STRIP_BYTES (256 * KIB)
/* Leaves room under 4 GiB for metadata and for data that does not shrink. */
#define BIG_TIFF_BYTES (3900 * MIB)
enum { DEFLATE_LEVEL = 2 };

typedef struct TiffWriter {
    TiffFile file;
    uint8_t *row; /* libtiff's predictor may write into the row that it is given */
} TiffWriter;

static size_t tiff_memory(const WriteRequest *request)
{
    return shape_bytes(&request->shape);
}

#define SET(file, ...) (file)->api->TIFFSetField((file)->handle, __VA_ARGS__)

static bool set_layout(const TiffFile *file, const Shape *shape)
{
    static const uint16_t straight_alpha[] = {EXTRASAMPLE_UNASSALPHA};
    bool is_float = shape->type == SAMPLE_F32;
    size_t strip_rows =
        size_min(size_divide_up(STRIP_BYTES, shape_row_bytes(shape)), shape->height);
    return SET(file, TIFFTAG_IMAGEWIDTH, (uint32_t)shape->width) &&
           SET(file, TIFFTAG_IMAGELENGTH, (uint32_t)shape->height) &&
           SET(file, TIFFTAG_SAMPLESPERPIXEL, shape->channels) &&
           SET(file, TIFFTAG_BITSPERSAMPLE, 8 * (int)sample_bytes(shape->type)) &&
           SET(file, TIFFTAG_SAMPLEFORMAT, is_float ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT) &&
           SET(file, TIFFTAG_PHOTOMETRIC,
               channels_have_colour(shape->channels) ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK) &&
           (!channels_have_alpha(shape->channels) ||
            SET(file, TIFFTAG_EXTRASAMPLES, 1, straight_alpha)) &&
           SET(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           SET(file, TIFFTAG_ROWSPERSTRIP, (uint32_t)strip_rows) &&
           SET(file, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE) &&
           SET(file, TIFFTAG_ZIPQUALITY, DEFLATE_LEVEL) &&
           SET(file, TIFFTAG_PREDICTOR, is_float ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL);
}

static bool start_tiff(Writer *writer, Error *error)
{
    TiffWriter *self = writer->state;
    const Shape *shape = &writer->request.shape;
    self->row = malloc(shape_row_bytes(shape));
    if (!self->row)
        return FAIL_MEMORY(error);
    if (!tiff_open_output(&self->file, shape_bytes(shape) > BIG_TIFF_BYTES, error))
        return false;
    return (set_layout(&self->file, shape) || tiff_fail(&self->file, error)) &&
           tiff_start_metadata(&self->file, &writer->metadata, error);
}

static bool write_tiff_row(Writer *writer, const uint8_t *row, Error *error)
{
    TiffWriter *self = writer->state;
    const TiffFile *file = &self->file;
    memcpy(self->row, row, shape_row_bytes(&writer->request.shape));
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
