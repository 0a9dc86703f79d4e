/* Writes PNG. libpng writes the header; the rows are deflated in parallel, in pieces. */
#include <stdlib.h>
#include <zlib.h>

#include "codec/encoder.h"
#include "codec/png/chunks.h"
#include "codec/png/piece.h"
#include "codec/png/write_header.h"
#include "codec/ring.h"

#define PIECE_BYTES (512 * KIB)

typedef struct PngWriter {
    WorkRing ring;
    PngPiece pieces[RING_SLOTS];
    PngPiece *open; /* being filled */
    const uint8_t *last_row;
    size_t piece_rows;
    uint32_t adler;
} PngWriter;

static size_t rows_per_piece(const Shape *shape)
{
    return size_divide_up(shape->height, size_divide_up(shape_bytes(shape), PIECE_BYTES));
}

static size_t png_memory(const WriteRequest *request)
{
    const Shape *shape = &request->shape;
    size_t rows = size_min(shape->height, RING_SLOTS * rows_per_piece(shape));
    return 3 * rows * shape_row_bytes(shape) + 256 * KIB;
}

static bool start_png(Writer *writer, Error *error)
{
    PngWriter *self = writer->state;
    const Shape *shape = &writer->request.shape;
    self->piece_rows = rows_per_piece(shape);
    self->ring = ring_on(self->piece_rows < shape->height ? writer->request.pool : NULL);
    self->adler = 1;
    return png_append_header(&writer->pending, shape, &writer->metadata, error);
}

static bool put_oldest(Writer *writer, Error *error)
{
    PngWriter *self = writer->state;
    const PngPiece *piece = (PngPiece *)ring_take(&self->ring);
    if (!piece->ok) {
        *error = piece->error;
        return false;
    }
    self->adler =
        (uint32_t)adler32_combine(self->adler, piece->adler, (z_off_t)piece->filtered.size);
    return writer_put(writer, piece->chunk.bytes, piece->chunk.size, error);
}

static bool open_piece(Writer *writer, Error *error)
{
    PngWriter *self = writer->state;
    if (ring_is_full(&self->ring) && !put_oldest(writer, error))
        return false;
    PngPiece *piece = &self->pieces[ring_next_slot(&self->ring)];
    piece->row_bytes = shape_row_bytes(&writer->request.shape);
    piece->pixel_bytes = shape_pixel_bytes(&writer->request.shape);
    piece->level = writer->settings.compression;
    piece->is_first = writer->next_row == 0;
    piece->rows = 0;
    if (!piece->pixels && !png_piece_allocate(piece, self->piece_rows, error))
        return false;
    if (self->last_row)
        memcpy(png_piece_row(piece, 0), self->last_row, piece->row_bytes);
    self->open = piece;
    return true;
}

static bool write_png_row(Writer *writer, const uint8_t *row, Error *error)
{
    PngWriter *self = writer->state;
    if (!self->open && !open_piece(writer, error))
        return false;
    PngPiece *piece = self->open;
    ASSERT(piece->rows < self->piece_rows);
    uint8_t *stored = png_piece_row(piece, ++piece->rows);
    if (writer->request.shape.type == SAMPLE_U16)
        copy_be16(stored, row, piece->row_bytes / 2);
    else
        memcpy(stored, row, piece->row_bytes);
    self->last_row = stored;
    if (piece->rows == self->piece_rows || writer->next_row + 1 == writer->request.shape.height) {
        ring_submit(&self->ring, &piece->work);
        self->open = NULL;
    }
    return true;
}

static bool finish_png(Writer *writer, Error *error)
{
    PngWriter *self = writer->state;
    while (ring_pending(&self->ring) > 0)
        if (!put_oldest(writer, error))
            return false;
    uint8_t empty_final_block_and_checksum[6] = {3, 0};
    store_be32(empty_final_block_and_checksum + 2, self->adler);
    Buffer *chunk = &self->pieces[0].chunk;
    return chunk_begin(chunk, "IDAT", error) &&
           bytes_append(chunk, empty_final_block_and_checksum, 6, error) &&
           chunk_end(chunk, error) && writer_put(writer, chunk->bytes, chunk->size, error) &&
           chunk_begin(chunk, "IEND", error) && chunk_end(chunk, error) &&
           writer_put(writer, chunk->bytes, chunk->size, error);
}

static void close_png(Writer *writer)
{
    PngWriter *self = writer->state;
    ring_abandon(&self->ring);
    for (size_t i = 0; i < RING_SLOTS; i++)
        png_piece_free(&self->pieces[i]);
}

const Encoder png_encoder = {
    .state_size = sizeof(PngWriter),
    .memory = png_memory,
    .start = start_png,
    .write_row = write_png_row,
    .finish = finish_png,
    .close = close_png,
};
