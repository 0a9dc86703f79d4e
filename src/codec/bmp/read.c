/* Reads BMP, a band of rows at a time unless it is run-length coded. */
#include <stdlib.h>

#include "codec/bmp/header.h"
#include "codec/decoder.h"

#define BAND_BYTES (256 * KIB)

typedef struct BmpReader {
    BmpHeader header;
    int band_bits; /* of a pixel in the band */
    size_t stride, band_rows;
    uint8_t *band;    /* rows in the file's order */
    size_t first_row; /* of the band, in that order */
} BmpReader;

static bool is_run_coded(const BmpHeader *header)
{
    return header->coding == BMP_RLE8 || header->coding == BMP_RLE4;
}

static bool open_bmp(Reader *reader, Error *error)
{
    BmpReader *self = reader->state;
    const BmpHeader *header = &self->header;
    const Shape *shape = &header->shape;
    if (!bmp_read_header(&reader->cursor, &self->header, &reader->metadata, error) ||
        !reader_set_shape(reader, *shape, error))
        return false;
    self->band_bits = is_run_coded(header) ? 8 : header->bits;
    self->stride = bmp_stride(shape->width, self->band_bits);
    self->band_rows = is_run_coded(header)
                          ? shape->height
                          : size_min(size_divide_up(BAND_BYTES, self->stride), shape->height);
    uint32_t most = header->fields[0].most | header->fields[1].most | header->fields[2].most;
    reader->file_channels = shape->channels;
    reader->file_bits = header->bits <= 8 ? header->bits : __builtin_popcount(most);
    reader->header.palette = header->palette;
    reader->header.reader_bytes = self->stride * self->band_rows;
    return true;
}

/* Runs may reach into a row's padding. Pixels that no run covers keep index 0. */
static void put_run(const BmpReader *self, size_t x, size_t y, const uint8_t *bytes, size_t count,
                    bool repeats)
{
    int bits = self->header.bits;
    for (size_t i = 0; i < count && x + i < self->header.shape.width; i++)
        self->band[y * self->stride + x + i] =
            (uint8_t)load_packed(bytes, repeats ? i % (size_t)(8 / bits) : i, bits);
}

static bool expand_runs(const BmpReader *self, Cursor *cursor, Error *error)
{
    enum { END_OF_ROW, END_OF_IMAGE, JUMP };
    const Shape *shape = &self->header.shape;
    cursor->offset = self->header.data_offset;
    for (size_t x = 0, y = 0; y < shape->height && (y + 1 < shape->height || x < shape->width);) {
        const uint8_t *bytes = cursor_take(cursor, 2);
        if (!bytes)
            return cursor_fail(cursor, error);
        size_t code = bytes[1];
        if (bytes[0] > 0) {
            put_run(self, x, y, bytes + 1, bytes[0], true);
            x += bytes[0];
        } else if (code == END_OF_ROW) {
            x = 0;
            y++;
        } else if (code == END_OF_IMAGE) {
            break;
        } else {
            size_t words = code == JUMP ? 1 : size_divide_up(code * (size_t)self->header.bits, 16);
            bytes = cursor_take(cursor, 2 * words);
            if (!bytes)
                return cursor_fail(cursor, error);
            if (code != JUMP)
                put_run(self, x, y, bytes, code, false);
            x += code == JUMP ? bytes[0] : code;
            y += code == JUMP ? bytes[1] : 0;
        }
    }
    return true;
}

static uint32_t load_pixel(const uint8_t *bytes, int bits)
{
    return bits == 32 ? load_le32(bytes) : load_le16(bytes) | (bits == 24 ? bytes[2] << 16 : 0);
}

/* Some programs declare alpha and leave it all zero. Browsers show such a file as opaque. */
static bool uses_alpha(const BmpReader *self, Cursor *cursor)
{
    const BmpHeader *header = &self->header;
    BmpField alpha = header->fields[3];
    for (size_t y = 0; y < header->shape.height; y++) {
        cursor->offset = header->data_offset + y * self->stride;
        for (size_t x = 0; x < header->shape.width; x++) {
            const uint8_t *pixel = cursor_take(cursor, (size_t)header->bits / 8);
            if (!pixel || (load_pixel(pixel, header->bits) >> alpha.shift & alpha.most))
                return true;
        }
    }
    return false;
}

static bool start_bmp(Reader *reader, Error *error)
{
    BmpReader *self = reader->state;
    BmpHeader *header = &self->header;
    const Shape *shape = &header->shape;
    size_t end = header->data_offset + (shape->height - 1) * self->stride +
                 size_divide_up(shape->width * (size_t)header->bits, 8);
    if (!is_run_coded(header) && end > reader->input.size) {
        cursor_fail(&reader->cursor, error);
        if (!reader_tolerates(reader, error))
            return false;
    }
    self->band = calloc(self->band_rows, self->stride);
    if (!self->band)
        return FAIL_MEMORY(error);
    if (is_run_coded(header))
        return expand_runs(self, &reader->cursor, error) || reader_tolerates(reader, error);
    if (header->fields[3].most > 0 && !uses_alpha(self, &reader->cursor))
        header->fields[3].most = 0;
    self->first_row = SIZE_MAX;
    return true;
}

static const uint8_t *stored_row(BmpReader *self, Cursor *cursor, size_t y)
{
    size_t first_row = y - y % self->band_rows;
    if (first_row != self->first_row) {
        size_t size = self->band_rows * self->stride;
        cursor->offset = self->header.data_offset + first_row * self->stride;
        size_t got = cursor_read(cursor, self->band, size);
        memset(self->band + got, 0, size - got);
        self->first_row = first_row;
    }
    return self->band + (y - first_row) * self->stride;
}

static void unpack_fields(const BmpHeader *header, const uint8_t *stored, uint8_t *row)
{
    const Shape *shape = &header->shape;
    uint64_t white = (uint64_t)sample_white(shape->type);
    for (size_t x = 0; x < shape->width; x++, stored += header->bits / 8) {
        uint32_t pixel = load_pixel(stored, header->bits);
        for (int c = 0; c < shape->channels; c++, row += sample_bytes(shape->type)) {
            BmpField field = header->fields[c];
            uint64_t value = pixel >> field.shift & field.most;
            if (field.most == 0)
                value = c == 3 ? white : 0;
            else if (field.most != white)
                value = (value * white + field.most / 2) / field.most;
            if (shape->type == SAMPLE_U8)
                *row = (uint8_t)value;
            else
                memcpy(row, &(uint16_t){(uint16_t)value}, 2);
        }
    }
}

static void unpack_indices(const BmpReader *self, const uint8_t *stored, uint8_t *row,
                           bool as_indices)
{
    const BmpHeader *header = &self->header;
    for (size_t x = 0; x < header->shape.width; x++) {
        uint32_t index = load_packed(stored, x, self->band_bits);
        if (as_indices)
            row[x] = (uint8_t)index;
        else if (header->shape.channels == 1)
            row[x] = header->palette.colours[index][0];
        else
            memcpy(row + 3 * x, header->palette.colours[index], 3);
    }
}

static bool read_bmp_row(Reader *reader, uint8_t *row, Error *error)
{
    BmpReader *self = reader->state;
    const BmpHeader *header = &self->header;
    size_t width = header->shape.width;
    size_t y = header->is_top_down ? reader->next_row : header->shape.height - 1 - reader->next_row;
    const uint8_t *stored = stored_row(self, &reader->cursor, y);
    if (reader->cursor.failure)
        return cursor_fail(&reader->cursor, error);
    if (header->bits <= 8) {
        unpack_indices(self, stored, row, reader->decode.as_indices);
    } else if (header->coding == BMP_PLAIN && header->bits >= 24 && header->shape.channels == 3) {
        size_t step = (size_t)header->bits / 8;
        for (size_t x = 0; x < width; x++, row += 3, stored += step) {
            row[0] = stored[2];
            row[1] = stored[1];
            row[2] = stored[0];
        }
    } else {
        unpack_fields(header, stored, row);
    }
    return true;
}

static void close_bmp(Reader *reader)
{
    free(((BmpReader *)reader->state)->band);
}

const Decoder bmp_decoder = {
    .name = "bmp",
    .state_size = sizeof(BmpReader),
    .open = open_bmp,
    .start = start_bmp,
    .read_row = read_bmp_row,
    .close = close_bmp,
};
