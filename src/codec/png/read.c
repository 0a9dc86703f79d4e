/*
 * Reads PNG. The rows do not go through libpng, which inflates them one at a time with zlib and on
 * the thread that unfilters them.
 */
#include <stdlib.h>

#include "codec/png/chunks.h"
#include "codec/png/data.h"
#include "codec/png/filter.h"
#include "codec/png/header.h"
#include "codec/reader.h"

/* The pixels of one pass of an interlaced image. */
typedef struct Grid {
    size_t x, y, step_x, step_y;
} Grid;

static const Grid adam7[] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                             {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};

typedef struct PngReader {
    PngHeader header;
    PngData *data;
    uint8_t *memory;
    uint8_t *filtered, *row, *above; /* within `memory` */
    Image whole;                     /* if interlaced */
} PngReader;

static size_t stored_bytes(const PngHeader *header, size_t width)
{
    return size_divide_up(width * (size_t)(header->stored_channels * header->bits), 8);
}

static size_t grid_count(size_t size, size_t first, size_t step)
{
    return size > first ? size_divide_up(size - first, step) : 0;
}

static size_t data_bytes(const PngHeader *header)
{
    const Shape *shape = &header->shape;
    if (!header->is_interlaced)
        return shape->height * (1 + stored_bytes(header, shape->width));
    size_t total = 0;
    for (const Grid *grid = adam7; grid < adam7 + COUNT_OF(adam7); grid++) {
        size_t width = grid_count(shape->width, grid->x, grid->step_x);
        size_t height = grid_count(shape->height, grid->y, grid->step_y);
        total += width ? height * (1 + stored_bytes(header, width)) : 0;
    }
    return total;
}

static bool open_png(Reader *reader, Error *error)
{
    PngHeader *header = &((PngReader *)reader->state)->header;
    bool is_animated = false;
    if (!png_read_header(&reader->cursor, header, error) ||
        !reader_set_shape(reader, header->shape, error) ||
        !png_read_metadata(&reader->cursor, &reader->metadata, &is_animated, error))
        return false;
    if (is_animated)
        reader_warn_of_more_images(reader);
    reader->file_channels = header->shape.channels;
    reader->file_bits = header->bits;
    size_t whole = shape_bytes(&header->shape);
    reader->header.reader_bytes = size_min(whole, MIB) + 3 * shape_row_bytes(&header->shape) +
                                  (header->is_interlaced ? whole : 0);
    return true;
}

static bool read_pixels(PngReader *self, uint8_t *pixels, size_t count, Error *error)
{
    size_t size = stored_bytes(&self->header, count);
    if (!png_data_read(self->data, self->filtered - 1, size + 1, error))
        return false;
    uint8_t filter = self->filtered[-1];
    if (filter >= FILTER_COUNT)
        return FAIL(error, "damaged PNG: bad row filter");
    uint8_t *row = self->row;
    FilterRow rows = {self->filtered, self->above, row, size, stored_bytes(&self->header, 1)};
    png_filter_undo((PngFilter)filter, &rows);
    png_expand(&self->header, row, pixels, count);
    self->row = self->above;
    self->above = row;
    return true;
}

/* With `blocky` a pixel also stands in for those of later passes, which may be lost. */
static void scatter(const Image *image, const Grid *grid, size_t y, const uint8_t *pixels,
                    bool blocky)
{
    const Shape *shape = &image->shape;
    size_t size = shape_pixel_bytes(shape);
    size_t bottom = size_min(y + (blocky ? grid->step_y - grid->y : 1), shape->height);
    for (size_t x = grid->x; x < shape->width; x += grid->step_x, pixels += size) {
        size_t right = size_min(x + (blocky ? grid->step_x - grid->x : 1), shape->width);
        for (size_t row = y; row < bottom; row++)
            for (size_t column = x; column < right; column++)
                memcpy(image_row(image, row) + column * size, pixels, size);
    }
}

static bool read_interlaced(Reader *reader, uint8_t *pixels, Error *error)
{
    PngReader *self = reader->state;
    const Shape *shape = &self->header.shape;
    self->whole = (Image){*shape, shape_row_bytes(shape), calloc(shape_bytes(shape), 1)};
    if (!self->whole.data)
        return FAIL_MEMORY(error);
    for (const Grid *grid = adam7; grid < adam7 + COUNT_OF(adam7); grid++) {
        size_t count = grid_count(shape->width, grid->x, grid->step_x);
        memset(self->above, 0, stored_bytes(&self->header, count));
        for (size_t y = grid->y; count > 0 && y < shape->height; y += grid->step_y) {
            if (!read_pixels(self, pixels, count, error)) {
                return (grid > adam7 || y > 0) && reader_tolerates(reader, error);
            }
            scatter(&self->whole, grid, y, pixels, reader->settings.tolerant);
        }
    }
    return true;
}

static bool start_png(Reader *reader, Error *error)
{
    PngReader *self = reader->state;
    const PngHeader *header = &self->header;
    size_t room = shape_row_bytes(&header->shape) + 2 * (size_t)FILTER_MARGIN;
    self->memory = calloc(4, room);
    if (!self->memory)
        return FAIL_MEMORY(error);
    self->filtered = self->memory + FILTER_MARGIN;
    self->row = self->filtered + room;
    self->above = self->row + room;
    uint8_t *pass_pixels = self->above + room;
    self->data = png_data_open(&reader->input, header->data_offset, data_bytes(header),
                               reader->settings.tolerant, reader->decode.pool, error);
    return self->data && (!header->is_interlaced || read_interlaced(reader, pass_pixels, error));
}

static bool read_png_row(Reader *reader, uint8_t *row, Error *error)
{
    PngReader *self = reader->state;
    if (!self->header.is_interlaced)
        return read_pixels(self, row, self->header.shape.width, error);
    memcpy(row, image_row(&self->whole, reader->next_row), self->whole.stride);
    return true;
}

static bool finish_png(Reader *reader, Error *error)
{
    return png_data_check(((PngReader *)reader->state)->data, error);
}

static void close_png(Reader *reader)
{
    PngReader *self = reader->state;
    png_data_close(self->data);
    free(self->memory);
    image_free(&self->whole);
}

const Decoder png_decoder = {
    .name = "png",
    .state_size = sizeof(PngReader),
    .open = open_png,
    .start = start_png,
    .read_row = read_png_row,
    .finish = finish_png,
    .close = close_png,
};
