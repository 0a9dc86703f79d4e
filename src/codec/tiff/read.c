/* Reads one page of a TIFF, a row of tiles or strips at a time. */
#include <stdlib.h>

#include "codec/tiff/checksum.h"
#include "codec/tiff/metadata.h"
#include "codec/tiff/pixels.h"
#include "codec/tiff/samples.h"
#include "codec/tiff/stack.h"

/* A block is a tile, a strip of one plane, or else a single row. */
typedef struct TiffReader {
    TiffFile file;
    TiffLayout layout;
    bool is_tiled, reads_strips;
    TIFFRGBAImage converter; /* if the library converts the colours; a block is then RGBA */
    bool has_converter;
    size_t block_width, block_height, block_row_bytes, block_bytes;
    size_t blocks_across, planes;
    uint8_t *blocks;
} TiffReader;

/* These are TIFF files too, but their first image is a preview. */
static bool is_camera_raw(Reader *reader)
{
    const TiffFile *file = &((TiffReader *)reader->state)->file;
    const uint8_t *start = cursor_peek(&reader->cursor, 11);
    uint32_t kind = 0;
    uint16_t count = 0;
    void *values = NULL;
    file->api->TIFFGetField(file->handle, TIFFTAG_SUBFILETYPE, &kind);
    return (start && memcmp(start + 8, "CR\2", 3) == 0) ||
           file->api->TIFFGetField(file->handle, TIFFTAG_DNGVERSION, &values) ||
           ((kind & FILETYPE_REDUCEDIMAGE) &&
            file->api->TIFFGetField(file->handle, TIFFTAG_SUBIFD, &count, &values));
}

/* libtiff inflates a strip twice as fast in one go, but then gives nothing of a damaged one. */
static bool inflates_whole_strips(const Reader *reader)
{
    const TiffFile *file = &((TiffReader *)reader->state)->file;
    uint16_t method = 0;
    uint32_t rows = 0;
    file->api->TIFFGetField(file->handle, TIFFTAG_COMPRESSION, &method);
    file->api->TIFFGetFieldDefaulted(file->handle, TIFFTAG_ROWSPERSTRIP, &rows);
    const Shape *shape = &reader->header.shape;
    return (method == COMPRESSION_ADOBE_DEFLATE || method == COMPRESSION_DEFLATE) &&
           !reader->settings.tolerant &&
           size_min(rows, shape->height) * shape_row_bytes(shape) <= 16 * MIB;
}

static bool plan_blocks(Reader *reader, size_t *total, Error *error)
{
    TiffReader *self = reader->state;
    const TiffFile *file = &self->file;
    const TiffLayout *layout = &self->layout;
    uint32_t width = (uint32_t)layout->shape.width;
    uint32_t height = 1;
    self->is_tiled = file->api->TIFFIsTiled(file->handle);
    bool is_converted = layout->colours == TIFF_COLOURS_BY_LIBRARY;
    self->reads_strips = layout->is_planar || is_converted || inflates_whole_strips(reader);
    if (self->is_tiled) {
        file->api->TIFFGetField(file->handle, TIFFTAG_TILEWIDTH, &width);
        file->api->TIFFGetField(file->handle, TIFFTAG_TILELENGTH, &height);
    } else if (self->reads_strips) {
        file->api->TIFFGetFieldDefaulted(file->handle, TIFFTAG_ROWSPERSTRIP, &height);
        height = (uint32_t)size_min(height, layout->shape.height);
    }
    size_t pixel_bits = (layout->is_planar ? 1 : layout->stored_samples) * (size_t)layout->bits;
    size_t row_bits = 0;
    if (is_converted) {
        pixel_bits = 32;
        width = (uint32_t)size_max(width, layout->shape.width);
    }
    if (width == 0 || height == 0 || !size_multiply(width, pixel_bits, &row_bits))
        return FAIL(error, "damaged TIFF: bad tile size");
    self->block_width = width;
    self->block_height = height;
    self->block_row_bytes = size_divide_up(row_bits, 8);
    self->blocks_across = size_divide_up(layout->shape.width, width);
    self->planes = layout->is_planar && !is_converted ? layout->used_samples : 1;
    /* Huge tiles would let a small image take any amount of memory. */
    if (!size_multiply(self->block_row_bytes, height, &self->block_bytes) ||
        !size_multiply(self->block_bytes, self->blocks_across * self->planes, total) ||
        *total / 4 > size_max(shape_bytes(&layout->shape), 16 * MIB))
        return FAIL(error, "damaged TIFF: its tiles are far larger than the image");
    if (!self->is_tiled && !is_converted &&
        (size_t)file->api->TIFFScanlineSize(file->handle) != self->block_row_bytes)
        return FAIL(error, "damaged TIFF: its tags disagree on the size of a row");
    return true;
}

static bool open_tiff(Reader *reader, Error *error)
{
    TiffReader *self = reader->state;
    const TiffFile *file = &self->file;
    if (!tiff_open_input(&self->file, &reader->input, error))
        return false;
    if (is_camera_raw(reader))
        return FAIL(error, "unsupported format: camera raw");
    size_t block_memory = 0;
    if (!tiff_read_layout(file, &self->layout, error) ||
        !reader_set_shape(reader, self->layout.shape, error) ||
        !plan_blocks(reader, &block_memory, error))
        return false;
    if (!file->api->TIFFLastDirectory(file->handle)) {
        reader->header.frames = FRAMES_PAGED;
        reader_warn_of_more_images(reader);
    }
    if (self->layout.used_samples < self->layout.stored_samples)
        reader_warn_of_more_bands(reader);
    bool is_lab =
        self->layout.colours == TIFF_COLOURS_LAB || self->layout.colours == TIFF_COLOURS_ICC_LAB;
    if (is_lab || (self->layout.shape.type == SAMPLE_F32 && !self->layout.has_our_samples))
        reader->losses |= LOSS_SAMPLES;
    tiff_fill_palette(&self->layout, &reader->header.palette);
    reader->is_cmyk = self->layout.is_cmyk;
    reader->file_channels = self->layout.shape.channels + self->layout.is_cmyk;
    reader->file_bits = self->layout.bits;
    /* libtiff holds a compressed strip, which may be the whole page. */
    reader->header.reader_bytes =
        block_memory + size_min(reader->input.size, 2 * shape_bytes(&self->layout.shape));
    if (!tiff_read_metadata(reader, file, error))
        return false;
    if (is_lab)
        buffer_free(&reader->metadata.profile);
    return tiff_read_stack(reader, file, error);
}

static bool start_tiff(Reader *reader, Error *error)
{
    TiffReader *self = reader->state;
    self->blocks = calloc(self->blocks_across * self->planes, self->block_bytes);
    if (!self->blocks)
        return FAIL_MEMORY(error);
    if (self->layout.colours != TIFF_COLOURS_BY_LIBRARY)
        return true;
    char cause[1024] = "";
    self->has_converter =
        self->file.api->TIFFRGBAImageBegin(&self->converter, self->file.handle, true, cause);
    self->converter.req_orientation = self->converter.orientation;
    return self->has_converter || FAIL(error, "unsupported format: TIFF in YCbCr: %s", cause);
}

static bool read_converted_row(TiffReader *self, size_t y, uint8_t *row, Error *error)
{
    const Shape *shape = &self->layout.shape;
    uint32_t *pixels = (uint32_t *)(void *)self->blocks;
    tiff_clear_complaints();
    self->converter.row_offset = (int)y;
    if (y % self->block_height == 0 &&
        !self->file.api->TIFFRGBAImageGet(
            &self->converter, pixels, (uint32_t)shape->width,
            (uint32_t)size_min(self->block_height, shape->height - y)))
        return tiff_fail(&self->file, error);
    pixels += y % self->block_height * shape->width;
    for (size_t i = 0; i < shape->width * 3; i++)
        row[i] = (uint8_t)(pixels[i / 3] >> 8 * (i % 3));
    return true;
}

static bool load_block(const TiffReader *self, uint8_t *block, uint32_t x, uint32_t y,
                       uint16_t plane)
{
    const TiffApi *api = self->file.api;
    TIFF *handle = self->file.handle;
    tmsize_t size = (tmsize_t)self->block_bytes;
    if (self->is_tiled)
        return api->TIFFReadEncodedTile(handle, api->TIFFComputeTile(handle, x, y, 0, plane), block,
                                        size) == size;
    if (self->reads_strips)
        return api->TIFFReadEncodedStrip(handle, api->TIFFComputeStrip(handle, y, plane), block,
                                         size) > 0;
    return api->TIFFReadScanline(handle, block, y, 0) > 0;
}

static bool read_tiff_row(Reader *reader, uint8_t *row, Error *error)
{
    TiffReader *self = reader->state;
    const TiffLayout *layout = &self->layout;
    size_t y = reader->next_row;
    if (self->has_converter)
        return read_converted_row(self, y, row, error);
    size_t within = y % self->block_height;
    uint8_t *block = self->blocks;
    tiff_clear_complaints();
    for (size_t plane = 0; plane < self->planes; plane++) {
        for (size_t x = 0; x < layout->shape.width; x += self->block_width) {
            if (within == 0 && (!load_block(self, block, (uint32_t)x, (uint32_t)y,
                                            (uint16_t)tiff_stored_sample(layout, plane)) ||
                                tiff_has_complaint()))
                return tiff_fail(&self->file, error);
            const uint8_t *stored = block + within * self->block_row_bytes;
            size_t count = size_min(self->block_width, layout->shape.width - x);
            size_t step = layout->is_planar ? 1 : layout->stored_samples;
            if (reader->decode.as_indices)
                for (size_t i = 0; i < count; i++)
                    row[x + i] = (uint8_t)tiff_load_bits(stored, i * step, layout->bits);
            else
                tiff_unpack(layout, stored, plane, row + x * tiff_pixel_bytes(layout), count);
            block += self->block_bytes;
        }
    }
    tiff_finish_row(layout, row);
    return true;
}

static bool finish_tiff(Reader *reader, Error *error)
{
    const TiffReader *self = reader->state;
    uint32_t rows = 1;
    if (!self->is_tiled && !self->reads_strips)
        self->file.api->TIFFGetFieldDefaulted(self->file.handle, TIFFTAG_ROWSPERSTRIP, &rows);
    return tiff_check_sums(reader, &self->file,
                           self->block_bytes * size_min(rows, self->layout.shape.height), error);
}

static void close_tiff(Reader *reader)
{
    TiffReader *self = reader->state;
    if (self->has_converter)
        self->file.api->TIFFRGBAImageEnd(&self->converter);
    tiff_close(&self->file);
    free(self->blocks);
}

const Decoder tiff_decoder = {
    .name = "libtiff",
    .state_size = sizeof(TiffReader),
    .open = open_tiff,
    .start = start_tiff,
    .read_row = read_tiff_row,
    .finish = finish_tiff,
    .close = close_tiff,
};
