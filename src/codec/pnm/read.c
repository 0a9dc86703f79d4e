/* Reads PBM, PGM, PPM (text or binary), PAM and PFM. */
#include <stdlib.h>

#include "codec/pnm/comments.h"
#include "codec/pnm/header.h"

typedef struct PnmReader {
    PnmHeader header;
    size_t first_row_offset;
    uint8_t *packed; /* a row of a binary bitmap */
} PnmReader;

static bool open_pnm(Reader *reader, Error *error)
{
    PnmReader *self = reader->state;
    const PnmHeader *header = &self->header;
    if (!pnm_read_header(&reader->cursor, &self->header, error) ||
        !reader_set_shape(reader, header->shape, error) || !pnm_read_comments(reader, error))
        return false;
    self->first_row_offset = reader->cursor.offset;
    reader->file_channels = header->shape.channels;
    reader->file_bits = header->is_bitmap ? 1 : 8 * (int)sample_bytes(header->shape.type);
    return true;
}

static bool start_pnm(Reader *reader, Error *error)
{
    PnmReader *self = reader->state;
    const PnmHeader *header = &self->header;
    size_t present = reader->input.size - size_min(self->first_row_offset, reader->input.size);
    if (!header->is_text && present / pnm_row_bytes(header) < header->shape.height) {
        cursor_fail(&reader->cursor, error);
        if (present < pnm_row_bytes(header) || !reader_tolerates(reader, error))
            return false;
    }
    if (header->is_bitmap && !(self->packed = malloc(pnm_row_bytes(header))))
        return FAIL_MEMORY(error);
    return true;
}

static bool store_sample(const PnmHeader *header, uint8_t *row, size_t index, size_t value,
                         Error *error)
{
    uint32_t max = header->max_value;
    if (value > max)
        return FAIL(error, "damaged PNM: a sample is over the maximum value");
    uint32_t level = header->is_bitmap ? !value : (uint32_t)value;
    if (header->shape.type == SAMPLE_U8) {
        row[index] = (uint8_t)((level * UINT8_MAX + max / 2) / max);
    } else {
        uint16_t sample = (uint16_t)((level * UINT16_MAX + max / 2) / max);
        memcpy(row + 2 * index, &sample, 2);
    }
    return true;
}

/* PFM runs from the bottom up, so it is the first rows that a truncated file lacks. */
static bool read_float_row(Reader *reader, uint8_t *row, Error *error)
{
    const PnmReader *self = reader->state;
    const Shape *shape = &self->header.shape;
    size_t size = shape_row_bytes(shape);
    reader->cursor.offset = self->first_row_offset + (shape->height - 1 - reader->next_row) * size;
    if (cursor_read(&reader->cursor, row, size) < size) {
        memset(row, 0, size);
        return cursor_fail(&reader->cursor, error) || reader_tolerates(reader, error);
    }
    if (self->header.is_big_endian != HOST_IS_BIG_ENDIAN) {
        for (size_t i = 0; i < size; i += 4) {
            uint32_t bits = 0;
            memcpy(&bits, row + i, 4);
            bits = __builtin_bswap32(bits);
            memcpy(row + i, &bits, 4);
        }
    }
    for (size_t i = 0; self->header.white != 1 && i < size; i += 4) {
        float sample = 0;
        memcpy(&sample, row + i, 4);
        sample = (float)(sample / self->header.white);
        memcpy(row + i, &sample, 4);
    }
    return true;
}

static bool read_binary_row(Reader *reader, uint8_t *row, size_t samples, Error *error)
{
    const PnmReader *self = reader->state;
    const PnmHeader *header = &self->header;
    size_t size = pnm_row_bytes(header);
    if (cursor_read(&reader->cursor, header->is_bitmap ? self->packed : row, size) < size)
        return cursor_fail(&reader->cursor, error);
    if (header->max_value == UINT16_MAX) {
        copy_be16(row, row, samples);
    } else if (header->max_value != UINT8_MAX) {
        for (size_t i = 0; i < samples; i++) {
            size_t value = header->is_bitmap                 ? load_packed(self->packed, i, 1)
                           : header->shape.type == SAMPLE_U8 ? row[i]
                                                             : load_be16(row + 2 * i);
            if (!store_sample(header, row, i, value, error))
                return false;
        }
    }
    return true;
}

static bool read_pnm_row(Reader *reader, uint8_t *row, Error *error)
{
    const PnmHeader *header = &((const PnmReader *)reader->state)->header;
    size_t samples = header->shape.width * (size_t)header->shape.channels;
    if (header->shape.type == SAMPLE_F32)
        return read_float_row(reader, row, error);
    if (!header->is_text)
        return read_binary_row(reader, row, samples, error);
    for (size_t i = 0; i < samples; i++) {
        size_t value = 0;
        if (!pnm_read_text_sample(&reader->cursor, header, &value, error) ||
            !store_sample(header, row, i, value, error))
            return false;
    }
    return true;
}

static void close_pnm(Reader *reader)
{
    free(((PnmReader *)reader->state)->packed);
}

const Decoder pnm_decoder = {
    .name = "pnm",
    .state_size = sizeof(PnmReader),
    .open = open_pnm,
    .start = start_pnm,
    .read_row = read_pnm_row,
    .close = close_pnm,
};
