#include "codec/png/read_fast.h"

#include <stdlib.h>

#include "codec/deflate/inflate.h"
#include "codec/png/chunks.h"
#include "codec/png/filter.h"

#define BLOCK_BYTES (256 * KIB)

/* One block is inflated while the other is read. */
struct PngFastReader {
    /* These belong to the work while it is pending. */
    Work work;
    Cursor cursor;
    Inflater *inflater;
    InflateStep step;
    InflateResult result;
    size_t chunk_left, bytes_left;
    uint32_t crc;
    bool in_chunk, stopped, is_sure;
    Buffer next;

    Buffer current;
    size_t used; /* of `current` */
    bool pending;
    Pool *pool;
    Shape shape;
    uint8_t *memory;
    uint8_t *filtered, *row, *above; /* within `memory` */
};

static bool leave_chunk(PngFastReader *self)
{
    const uint8_t *tail = cursor_take(&self->cursor, CHUNK_TAIL);
    return tail && load_be32(tail) == self->crc;
}

static bool take_input(PngFastReader *self)
{
    while (self->chunk_left == 0) {
        Chunk chunk;
        if ((self->in_chunk && !leave_chunk(self)) || !chunk_next(&self->cursor, &chunk) ||
            !chunk_is(&chunk, "IDAT"))
            return false;
        self->cursor.offset = chunk.offset;
        self->chunk_left = chunk.size;
        self->crc = inflater_crc(self->inflater, 0, (const uint8_t *)chunk.type, sizeof chunk.type);
        self->in_chunk = true;
    }
    InflateStep *step = &self->step;
    step->in =
        cursor_take_some(&self->cursor, size_min(self->chunk_left, CURSOR_WINDOW), &step->in_size);
    if (!step->in)
        return false;
    self->chunk_left -= step->in_size;
    self->crc = inflater_crc(self->inflater, self->crc, step->in, step->in_size);
    return true;
}

/* Returns how many bytes there were. */
static size_t inflate_into(PngFastReader *self, uint8_t *out, size_t size)
{
    InflateStep *step = &self->step;
    step->out = out;
    step->out_size = size;
    while (self->result == INFLATE_MORE) {
        self->result = inflater_run(self->inflater, step);
        if (self->result != INFLATE_MORE || step->out_size == 0 ||
            (step->in_size == 0 && !take_input(self)))
            break;
    }
    return size - step->out_size;
}

static void inflate_block(Work *work)
{
    PngFastReader *self = (PngFastReader *)work;
    size_t size = size_min(self->bytes_left, BLOCK_BYTES);
    ASSERT(size <= self->next.capacity);
    self->next.size = inflate_into(self, self->next.bytes, size);
    self->bytes_left -= self->next.size;
    self->stopped = self->next.size < size || self->bytes_left == 0;
    /* Asking for one byte more reaches the stream's checksum. */
    uint8_t surplus = 0;
    self->is_sure = self->bytes_left == 0 && inflate_into(self, &surplus, 1) == 0 &&
                    self->result == INFLATE_END && self->chunk_left == 0 && leave_chunk(self);
}

static void submit(PngFastReader *self)
{
    self->pending = !self->stopped;
    if (self->pending)
        pool_submit(self->pool, &self->work);
}

PngFastReader *png_fast_open(const FileBytes *input, const PngHeader *header, Pool *pool)
{
    PngFastReader *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    size_t size = shape_bytes(&header->shape) + header->shape.height;
    size_t room = shape_row_bytes(&header->shape) + 2 * (size_t)FILTER_MARGIN;
    Error unused;
    if (!cursor_open(&self->cursor, input, &unused) ||
        !(self->inflater = inflater_create(input->size)) || !(self->memory = calloc(3, room)) ||
        !buffer_reserve(&self->next, size_min(size, BLOCK_BYTES)) ||
        !buffer_reserve(&self->current, size > BLOCK_BYTES ? BLOCK_BYTES : 0)) {
        png_fast_close(self);
        return NULL;
    }
    self->work.run = inflate_block;
    self->cursor.offset = header->data_offset;
    self->step.in = self->cursor.window;
    self->bytes_left = size;
    self->pool = size > BLOCK_BYTES ? pool : NULL;
    self->shape = header->shape;
    self->filtered = self->memory + FILTER_MARGIN;
    self->row = self->filtered + room;
    self->above = self->row + room;
    submit(self);
    return self;
}

static bool take_bytes(PngFastReader *self, uint8_t *bytes, size_t count)
{
    while (count > 0) {
        if (self->used == self->current.size) {
            if (!self->pending)
                return false;
            pool_wait(self->pool, &self->work);
            Buffer spent = self->current;
            self->current = self->next;
            self->next = spent;
            self->used = 0;
            submit(self);
        }
        size_t some = size_min(count, self->current.size - self->used);
        memcpy(bytes, self->current.bytes + self->used, some);
        self->used += some;
        bytes += some;
        count -= some;
    }
    return true;
}

bool png_fast_read(PngFastReader *self, uint8_t *row)
{
    size_t size = shape_row_bytes(&self->shape);
    if (!take_bytes(self, self->filtered - 1, size + 1) || self->filtered[-1] >= FILTER_COUNT)
        return false;
    uint8_t *stored = self->row;
    FilterRow rows = {self->filtered, self->above, stored, size, shape_pixel_bytes(&self->shape)};
    png_filter_undo((PngFilter)self->filtered[-1], &rows);
    if (self->shape.type == SAMPLE_U16)
        copy_be16(row, stored, size / 2);
    else
        memcpy(row, stored, size);
    self->row = self->above;
    self->above = stored;
    return true;
}

bool png_fast_is_sure(const PngFastReader *self)
{
    ASSERT(!self->pending);
    return self->is_sure;
}

void png_fast_close(PngFastReader *self)
{
    if (!self)
        return;
    if (self->pending)
        pool_wait(self->pool, &self->work);
    inflater_destroy(self->inflater);
    buffer_free(&self->next);
    buffer_free(&self->current);
    cursor_close(&self->cursor);
    free(self->memory);
    free(self);
}
