/* Writes PNG. libpng writes the header; the rows are deflated in parallel, in pieces. */
#include <stdlib.h>
#include <zlib.h>

#include "codec/deflate/deflate.h"
#include "codec/encoder.h"
#include "codec/palette/quantise.h"
#include "codec/png/chunks.h"
#include "codec/png/coded.h"
#include "codec/png/piece.h"
#include "codec/png/write_header.h"
#include "codec/ring.h"
#include "core/png_rows.h"

typedef struct PngWriter {
    /* An image that is to be quantised is gathered first. */
    Image gathered;
    Palette palette;

    WriteRequest stored; /* the writer's, or what quantising has made of it */
    size_t rows_stored;
    WorkRing ring;
    PngPiece pieces[RING_SLOTS];
    PngWindow *windows; /* one more than the ring has slots */
    PngPiece *open;     /* being filled */
    const uint8_t *last_row;
    size_t piece_rows;
    uint32_t adler;
} PngWriter;

static bool quantises(const WriteRequest *request)
{
    return request->settings->colours > 0 && !request->palette && !request->is_bilevel;
}

static size_t stored_row_bytes(const WriteRequest *request)
{
    size_t samples = request->shape.width * (size_t)request->shape.channels;
    return size_divide_up(samples * (size_t)png_sample_bits(request), 8);
}

static size_t rows_per_piece(const WriteRequest *request)
{
    return png_piece_rows(stored_row_bytes(request), request->shape.height);
}

static size_t png_memory(const WriteRequest *request)
{
    const Shape *shape = &request->shape;
    size_t rows = size_min(shape->height, RING_SLOTS * rows_per_piece(request));
    size_t bytes = 3 * rows * stored_row_bytes(request) + 256 * KIB;
    if (quantises(request))
        bytes += shape_bytes(shape) + shape->width * shape->height + quantise_bytes(shape);
    return bytes;
}

static bool store_header(Writer *writer, Error *error)
{
    PngWriter *self = writer->state;
    self->piece_rows = rows_per_piece(&self->stored);
    self->ring = ring_on(self->piece_rows < self->stored.shape.height ? self->stored.pool : NULL);
    self->adler = 1;
    if (!(self->windows = malloc((self->ring.slots + 1) * sizeof(PngWindow))))
        return FAIL_MEMORY(error);
    return png_append_header(&writer->pending, &self->stored, &writer->metadata, error);
}

static bool start_png(Writer *writer, Error *error)
{
    PngWriter *self = writer->state;
    self->stored = writer->request;
    return quantises(&writer->request) ? image_allocate(&self->gathered, &self->stored.shape, error)
                                       : store_header(writer, error);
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
    piece->row_bytes = stored_row_bytes(&self->stored);
    piece->pixel_bytes = shape_pixel_bytes(&self->stored.shape);
    piece->is_packed = self->stored.palette || self->stored.is_bilevel;
    piece->hints = run_hints(&self->stored.shape);
    piece->level = writer->settings.compression;
    size_t number = self->ring.submitted;
    piece->window_before =
        number > 0 ? &self->windows[(number - 1) % (self->ring.slots + 1)] : NULL;
    piece->window_after = &self->windows[number % (self->ring.slots + 1)];
    if (number <= self->ring.slots) {
        piece->window_after->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        piece->window_after->filled = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    }
    piece->window_after->size = 0;
    piece->rows = 0;
    if (!piece->pixels && !png_piece_allocate(piece, self->piece_rows, error))
        return false;
    if (self->last_row)
        memcpy(png_piece_row(piece, 0), self->last_row, piece->row_bytes);
    self->open = piece;
    return true;
}

static bool store_row(Writer *writer, const uint8_t *row, Error *error)
{
    PngWriter *self = writer->state;
    if (!self->open && !open_piece(writer, error))
        return false;
    PngPiece *piece = self->open;
    ASSERT(piece->rows < self->piece_rows);
    uint8_t *stored = png_piece_row(piece, ++piece->rows);
    const WriteRequest *request = &self->stored;
    if (request->palette)
        store_packed(stored, row, request->shape.width, png_sample_bits(request));
    else if (request->is_bilevel)
        store_bilevel(stored, row, request->shape.width, true);
    else if (request->shape.type == SAMPLE_U16)
        copy_be16(stored, row, piece->row_bytes / 2);
    else
        memcpy(stored, row, piece->row_bytes);
    self->last_row = stored;
    if (++self->rows_stored == request->shape.height || piece->rows == self->piece_rows) {
        ring_submit(&self->ring, &piece->work);
        self->open = NULL;
    }
    return true;
}

static bool write_png_row(Writer *writer, const uint8_t *row, Error *error)
{
    const Image *gathered = &((PngWriter *)writer->state)->gathered;
    if (!gathered->data)
        return store_row(writer, row, error);
    memcpy(image_row(gathered, writer->next_row), row, gathered->stride);
    return true;
}

static bool store_quantised(Writer *writer, Error *error)
{
    PngWriter *self = writer->state;
    self->stored.palette = &self->palette;
    self->stored.shape.channels = 1;
    Image indices = {0};
    bool ok = image_allocate(&indices, &self->stored.shape, error) &&
              quantise(&self->gathered, writer->settings.colours, !writer->settings.no_dither,
                       &self->palette, indices.data, error) &&
              store_header(writer, error);
    for (size_t y = 0; ok && y < indices.shape.height; y++)
        ok = store_row(writer, image_row(&indices, y), error);
    image_free(&indices);
    return ok;
}

static bool finish_png(Writer *writer, Error *error)
{
    PngWriter *self = writer->state;
    if (self->gathered.data && !store_quantised(writer, error))
        return false;
    while (ring_pending(&self->ring) > 0)
        if (!put_oldest(writer, error))
            return false;
    Buffer *chunk = &self->pieces[0].chunk;
    return chunk_begin(chunk, "IDAT", error) && deflate_end(chunk, self->adler, error) &&
           chunk_end(chunk, error) && writer_put(writer, chunk->bytes, chunk->size, error) &&
           chunk_begin(chunk, "IEND", error) && chunk_end(chunk, error) &&
           writer_put(writer, chunk->bytes, chunk->size, error);
}

static void close_png(Writer *writer)
{
    PngWriter *self = writer->state;
    ring_abandon(&self->ring);
    image_free(&self->gathered);
    free(self->windows);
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
    .choose_coding = png_choose_coding,
    .write_coded = png_write_coded,
};
