/* Reads one page of a TIFF, a row of tiles or strips at a time. */
#include <stdlib.h>

#include "codec/tiff/metadata.h"
#include "codec/tiff/pixels.h"
#include "codec/tiff/stack.h"

/* A block is a tile, a strip of one plane, or else a single row. */
typedef struct TiffReader {
    TiffFile file;
    TiffLayout layout;
    bool is_tiled;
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

static bool plan_blocks(TiffReader *self, size_t *total, Error *error)
{
    const TiffFile *file = &self->file;
    const TiffLayout *layout = &self->layout;
    uint32_t width = (uint32_t)layout->shape.width;
    uint32_t height = 1;
    self->is_tiled = file->api->TIFFIsTiled(file->handle);
    if (self->is_tiled) {
        file->api->TIFFGetField(file->handle, TIFFTAG_TILEWIDTH, &width);
        file->api->TIFFGetField(file->handle, TIFFTAG_TILELENGTH, &height);
    } else if (layout->is_planar) {
        file->api->TIFFGetFieldDefaulted(file->handle, TIFFTAG_ROWSPERSTRIP, &height);
        height = (uint32_t)size_min(height, layout->shape.height);
    }
    size_t pixel_bits = (layout->is_planar ? 1 : layout->stored_samples) * (size_t)layout->bits;
    size_t row_bits = 0;
    if (width == 0 || height == 0 || !size_multiply(width, pixel_bits, &row_bits))
        return FAIL(error, "damaged TIFF: bad tile size");
    self->block_width = width;
    self->block_height = height;
    self->block_row_bytes = size_divide_up(row_bits, 8);
    self->blocks_across = size_divide_up(layout->shape.width, width);
    self->planes = layout->is_planar ? layout->used_samples : 1;
    /* Huge tiles would let a small image take any amount of memory. */
    if (!size_multiply(self->block_row_bytes, height, &self->block_bytes) ||
        !size_multiply(self->block_bytes, self->blocks_across * self->planes, total) ||
        *total / 4 > size_max(shape_bytes(&layout->shape), 16 * MIB))
        return FAIL(error, "damaged TIFF: its tiles are far larger than the image");
    if (!self->is_tiled &&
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
        !plan_blocks(self, &block_memory, error))
        return false;
    if (!file->api->TIFFLastDirectory(file->handle)) {
        reader->header.frames = FRAMES_PAGED;
        reader_warn_of_more_images(reader);
    }
    reader->is_cmyk = self->layout.is_cmyk;
    reader->file_channels = self->layout.shape.channels + self->layout.is_cmyk;
    reader->file_bits = self->layout.bits;
    /* libtiff holds a compressed strip, which may be the whole page. */
    reader->header.reader_bytes =
        block_memory + size_min(reader->input.size, 2 * shape_bytes(&self->layout.shape));
    return tiff_read_metadata(reader, file, error) && tiff_read_stack(reader, file, error);
}

static bool start_tiff(Reader *reader, Error *error)
{
    TiffReader *self = reader->state;
    self->blocks = calloc(self->blocks_across * self->planes, self->block_bytes);
    return self->blocks || FAIL_MEMORY(error);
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
    if (self->layout.is_planar)
        return api->TIFFReadEncodedStrip(handle, api->TIFFComputeStrip(handle, y, plane), block,
                                         size) > 0;
    return api->TIFFReadScanline(handle, block, y, 0) > 0;
}

static bool read_tiff_row(Reader *reader, uint8_t *row, Error *error)
{
    const TiffReader *self = reader->state;
    const TiffLayout *layout = &self->layout;
    size_t y = reader->next_row;
    size_t within = y % self->block_height;
    uint8_t *block = self->blocks;
    tiff_clear_complaints();
    for (size_t plane = 0; plane < self->planes; plane++) {
        for (size_t x = 0; x < layout->shape.width; x += self->block_width) {
            if (within == 0 &&
                (!load_block(self, block, (uint32_t)x, (uint32_t)y, (uint16_t)plane) ||
                 tiff_has_complaint()))
                return tiff_fail(&self->file, error);
            tiff_unpack(layout, block + within * self->block_row_bytes, plane,
                        row + x * tiff_pixel_bytes(layout),
                        size_min(self->block_width, layout->shape.width - x));
            block += self->block_bytes;
        }
    }
    tiff_finish_row(layout, row);
    return true;
}

static void close_tiff(Reader *reader)
{
    TiffReader *self = reader->state;
    tiff_close(&self->file);
    free(self->blocks);
}

const Decoder tiff_decoder = {
    .name = "libtiff",
    .state_size = sizeof(TiffReader),
    .open = open_tiff,
    .start = start_tiff,
    .read_row = read_tiff_row,
    .close = close_tiff,
};
