#include "codec/png/data.h"

#include <stdlib.h>

#include "codec/png/chunks.h"
#include "codec/png/inflate.h"

#define BLOCK_BYTES (256 * KIB)

/* One block is inflated while the other is read. Until it is waited for, the work owns all above
 * `current`. */
struct PngData {
    Work work;
    Cursor cursor;
    Inflater *inflater;
    InflateStep step;
    size_t chunk_left, bytes_left;
    uint32_t crc;
    bool in_chunk, stream_ended, tolerant;
    bool damaged, stopped; /* a wrong checksum stops nothing if `tolerant` */
    Error damage;
    Buffer next;

    Buffer current;
    size_t used;
    bool pending;
    Pool *pool;
};

static bool note_damage(PngData *data, const char *cause)
{
    if (data->damaged)
        return false;
    data->damaged = true;
    return cause ? FAIL(&data->damage, "damaged PNG: %s", cause)
                 : cursor_fail(&data->cursor, &data->damage);
}

static bool take_input(PngData *data)
{
    InflateStep *step = &data->step;
    step->in =
        cursor_take_some(&data->cursor, size_min(data->chunk_left, CURSOR_WINDOW), &step->in_size);
    if (!step->in)
        return note_damage(data, NULL);
    data->chunk_left -= step->in_size;
    data->crc = inflater_crc(data->inflater, data->crc, step->in, step->in_size);
    return true;
}

static bool leave_chunk(PngData *data)
{
    if (!data->in_chunk)
        return true;
    while (data->chunk_left > 0)
        if (!take_input(data))
            return false;
    data->in_chunk = false;
    const uint8_t *tail = cursor_take(&data->cursor, CHUNK_TAIL);
    if (!tail)
        return note_damage(data, NULL);
    return load_be32(tail) == data->crc || note_damage(data, "IDAT: CRC error") || data->tolerant;
}

static bool enter_chunk(PngData *data)
{
    Chunk chunk;
    size_t start = data->cursor.offset;
    if (!chunk_next(&data->cursor, &chunk) || !chunk_is(&chunk, "IDAT")) {
        data->cursor.offset = start;
        return false;
    }
    data->cursor.offset = chunk.offset;
    data->chunk_left = chunk.size;
    data->crc = inflater_crc(data->inflater, 0, (const uint8_t *)chunk.type, sizeof chunk.type);
    data->in_chunk = true;
    return true;
}

/* Stops early, with no damage noted, where the stream or its chunks end. */
static void inflate_into(PngData *data, uint8_t *out, size_t size)
{
    InflateStep *step = &data->step;
    step->out = out;
    step->out_size = size;
    while (!data->stream_ended) {
        InflateResult result = inflater_run(data->inflater, step);
        if (result == INFLATE_DAMAGED)
            note_damage(data, "bad compressed data");
        data->stream_ended = result != INFLATE_MORE;
        if (data->stream_ended || step->out_size == 0)
            return;
        if (step->in_size > 0)
            continue;
        while (data->chunk_left == 0)
            if (!leave_chunk(data) || !enter_chunk(data))
                return;
        if (!take_input(data))
            return;
    }
}

static void inflate_block(Work *work)
{
    PngData *data = (PngData *)work;
    size_t size = size_min(data->bytes_left, BLOCK_BYTES);
    inflate_into(data, data->next.bytes, size);
    data->next.size = size - data->step.out_size;
    data->bytes_left -= data->next.size;
    data->stopped = data->next.size < size || data->bytes_left == 0;
    if (data->next.size < size) {
        bool file_goes_on = cursor_peek(&data->cursor, CHUNK_HEAD) || data->stream_ended;
        note_damage(data, file_goes_on ? "not enough image data" : NULL);
    } else if (data->bytes_left == 0) {
        /* Asking for more reaches the stream's checksum. Surplus data loses nothing. */
        uint8_t surplus = 0;
        inflate_into(data, &surplus, 1);
        leave_chunk(data);
    }
}

static void submit(PngData *data)
{
    data->pending = !data->stopped;
    if (data->pending)
        pool_submit(data->pool, &data->work);
}

PngData *png_data_open(const Input *input, size_t offset, size_t size, bool tolerant, Pool *pool,
                       Error *error)
{
    PngData *data = calloc(1, sizeof *data);
    if (!data) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    data->work.run = inflate_block;
    data->bytes_left = size;
    data->tolerant = tolerant;
    data->pool = size > BLOCK_BYTES ? pool : NULL;
    if (!cursor_open(&data->cursor, input, error) ||
        !(data->inflater = inflater_create(input->size, error)) ||
        !bytes_reserve(&data->next, size_min(size, BLOCK_BYTES), error) ||
        !bytes_reserve(&data->current, size > BLOCK_BYTES ? BLOCK_BYTES : 0, error)) {
        png_data_close(data);
        return NULL;
    }
    data->cursor.offset = offset;
    data->step.in = data->cursor.window;
    submit(data);
    return data;
}

static bool take_block(PngData *data)
{
    if (!data->pending)
        return false;
    pool_wait(data->pool, &data->work);
    Buffer spent = data->current;
    data->current = data->next;
    data->next = spent;
    data->used = 0;
    submit(data);
    return true;
}

bool png_data_read(PngData *data, uint8_t *bytes, size_t count, Error *error)
{
    while (count > 0) {
        if (data->used == data->current.size && !take_block(data)) {
            *error = data->damage;
            return false;
        }
        size_t some = size_min(count, data->current.size - data->used);
        memcpy(bytes, data->current.bytes + data->used, some);
        data->used += some;
        bytes += some;
        count -= some;
    }
    return true;
}

bool png_data_check(const PngData *data, Error *error)
{
    if (data->damaged)
        *error = data->damage;
    return !data->damaged;
}

void png_data_close(PngData *data)
{
    if (!data)
        return;
    if (data->pending)
        pool_wait(data->pool, &data->work);
    inflater_destroy(data->inflater);
    buffer_free(&data->next);
    buffer_free(&data->current);
    cursor_close(&data->cursor);
    free(data);
}
