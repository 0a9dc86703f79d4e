/* Reads the frames of an APNG. Each is made into a PNG of its own, for the ordinary reader. */
#include <stdlib.h>
#include <zlib.h>

#include "codec/frames/decoder.h"
#include "codec/png/animation.h"
#include "codec/png/chunks.h"

typedef struct PngFrames {
    Buffer head; /* the signature and the chunks that every frame needs */
    size_t next; /* the offset of the next frame's control chunk, or of a chunk before it */
    Buffer file, chunk;
} PngFrames;

/* Leaves the chunk's data in `data`, and the cursor after the chunk. */
static bool load_chunk(Cursor *cursor, const Chunk *chunk, size_t file_size, Buffer *data,
                       Error *error)
{
    size_t size = chunk->size + CHUNK_TAIL;
    if (chunk->offset + size > file_size)
        return cursor_fail(cursor, error);
    data->size = 0;
    cursor->offset = chunk->offset;
    if (!bytes_reserve(data, size, error))
        return false;
    if (cursor_read(cursor, data->bytes, size) < size)
        return cursor_fail(cursor, error);
    data->size = chunk->size;
    uLong sum = crc32_z(crc32_z(0, (const Bytef *)chunk->type, 4), data->bytes, data->size);
    return sum == load_be32(data->bytes + data->size) ||
           FAIL(error, "damaged PNG: bad checksum in %.4s", chunk->type);
}

static bool append_chunk(Buffer *file, const char *type, ByteRange data, Error *error)
{
    Buffer chunk = {0};
    bool ok = chunk_begin(&chunk, type, error) && range_append(&chunk, data, error) &&
              chunk_end(&chunk, error) && range_append(file, range_of(&chunk), error);
    buffer_free(&chunk);
    return ok;
}

static bool open_frames(FrameReader *reader, Error *error)
{
    PngFrames *self = reader->state;
    Reader *file = reader->file;
    Cursor *cursor = &file->cursor;
    Shape *shape = &reader->canvas.image.shape;
    *shape = file->header.shape;
    size_t stated = 0;
    bool has_pixels = false;
    bool shows_canvas = false;
    if (!bytes_append(&self->head, PNG_SIGNATURE, PNG_SIGNATURE_SIZE, error))
        return false;
    cursor->offset = self->next = PNG_SIGNATURE_SIZE;
    for (Chunk chunk; chunk_next(cursor, &chunk) && !chunk_is(&chunk, "IEND") &&
                      reader->list.count <= MAX_FRAMES;) {
        size_t end = cursor->offset;
        bool is_shared = !has_pixels && (chunk_is(&chunk, "IHDR") || chunk_is(&chunk, "PLTE") ||
                                         chunk_is(&chunk, "tRNS"));
        has_pixels |= chunk_is(&chunk, "IDAT");
        cursor->offset = is_shared ? chunk.offset - CHUNK_HEAD : chunk.offset;
        size_t size = is_shared ? end - cursor->offset : chunk.size;
        const uint8_t *data = size <= CURSOR_WINDOW ? cursor_peek(cursor, size) : NULL;
        if (data && is_shared && !bytes_append(&self->head, data, size, error))
            return false;
        if (data && chunk_is(&chunk, "acTL") && size == ANIMATION_CONTROL_SIZE) {
            stated = load_be32(data);
            reader->list.plays = load_be32(data + 4);
        } else if (data && chunk_is(&chunk, "fcTL") && size == FRAME_CONTROL_SIZE) {
            Disposal disposal = (Disposal)data[CONTROL_AT_DISPOSAL];
            bool fills = load_be32(data + CONTROL_AT_SIZE) == shape->width &&
                         load_be32(data + CONTROL_AT_SIZE + 4) == shape->height;
            bool is_first = reader->list.count++ == 0;
            shows_canvas |= disposal == DISPOSAL_CLEAR ||
                            (is_first && (!fills || disposal == DISPOSAL_RESTORE));
        }
        cursor->offset = end;
    }
    shape->channels += shows_canvas && !channels_have_alpha(shape->channels);
    if (self->head.size < IHDR_END || memcmp(self->head.bytes + IHDR_DATA - 4, "IHDR", 4) != 0)
        return FAIL(error, "damaged PNG: it does not start with its header");
    if (reader->list.count >= stated || reader->list.count > MAX_FRAMES) {
        reader->list.count = size_min(reader->list.count, stated);
        return true;
    }
    error_set(error, "truncated: it has %zu of its %zu frames", reader->list.count, stated);
    return reader_tolerates(file, error);
}

static bool find_control(FrameReader *reader, uint8_t *control, Error *error)
{
    PngFrames *self = reader->state;
    Cursor *cursor = &reader->file->cursor;
    Chunk chunk;
    cursor->offset = self->next;
    do {
        if (!chunk_next(cursor, &chunk))
            return FAIL(error, "damaged PNG: a frame is missing");
    } while (!chunk_is(&chunk, "fcTL") || chunk.size != FRAME_CONTROL_SIZE);
    self->next = cursor->offset;
    if (!load_chunk(cursor, &chunk, reader->file->input.size, &self->chunk, error))
        return false;
    memcpy(control, self->chunk.bytes, FRAME_CONTROL_SIZE);
    return true;
}

static bool make_file(FrameReader *reader, const uint8_t *control, Error *error)
{
    PngFrames *self = reader->state;
    Cursor *cursor = &reader->file->cursor;
    Buffer *file = &self->file;
    file->size = 0;
    if (!bytes_append(file, self->head.bytes, self->head.size, error))
        return false;
    memcpy(file->bytes + IHDR_DATA, control + CONTROL_AT_SIZE, 8);
    store_be32(file->bytes + IHDR_END - CHUNK_TAIL,
               (uint32_t)crc32_z(0, file->bytes + IHDR_DATA - 4, IHDR_END - IHDR_DATA));
    for (Chunk chunk; chunk_next(cursor, &chunk) && !chunk_is(&chunk, "fcTL");) {
        size_t skipped = chunk_is(&chunk, "fdAT") ? SEQUENCE_NUMBER_SIZE : 0;
        if ((skipped == 0 && !chunk_is(&chunk, "IDAT")) || chunk.size < skipped)
            continue;
        if (!load_chunk(cursor, &chunk, reader->file->input.size, &self->chunk, error) ||
            !append_chunk(file, "IDAT", range_after(range_of(&self->chunk), skipped), error))
            return false;
    }
    return append_chunk(file, "IEND", range_of_text(""), error);
}

static bool draw_rows(const Canvas *canvas, Reader *frame, bool blends, Error *error)
{
    const Shape *shape = &reader_header(frame)->shape;
    const Shape *whole = &canvas->image.shape;
    bool lacks_alpha =
        channels_have_alpha(whole->channels) && shape->channels == whole->channels - 1;
    if (shape->type != whole->type || (shape->channels != whole->channels && !lacks_alpha))
        return FAIL(error, "damaged PNG: a frame is not of its image's kind");
    RowSource *rows = reader_rows(frame, &(DecodeSettings){.shrink = 1}, error);
    uint8_t *row = malloc(shape_row_bytes(shape));
    bool ok = rows && (row || FAIL_MEMORY(error));
    for (size_t y = 0; ok && y < shape->height; y++) {
        ok = rows->read(rows, row, shape_row_bytes(shape), 1, error);
        if (ok)
            canvas_draw_row(canvas, y, row, shape->channels, blends);
    }
    free(row);
    return ok;
}

static bool draw_frame(FrameReader *reader, Frame *frame, Error *error)
{
    const PngFrames *self = reader->state;
    const Shape *shape = &reader->canvas.image.shape;
    uint8_t control[FRAME_CONTROL_SIZE];
    if (!find_control(reader, control, error))
        return false;
    uint32_t per_second = load_be16(control + CONTROL_AT_DELAY + 2);
    frame->delay = (Delay){load_be16(control + CONTROL_AT_DELAY), per_second ? per_second : 100};
    Area area = {load_be32(control + CONTROL_AT_PLACE), load_be32(control + CONTROL_AT_PLACE + 4),
                 load_be32(control + CONTROL_AT_SIZE), load_be32(control + CONTROL_AT_SIZE + 4)};
    if (area.x + area.width > shape->width || area.y + area.height > shape->height)
        return FAIL(error, "damaged PNG: a frame lies outside the image");
    if (control[CONTROL_AT_DISPOSAL] > DISPOSAL_RESTORE || control[CONTROL_AT_BLENDING] > 1)
        return FAIL(error, "damaged PNG: bad frame control");
    if (!canvas_begin_frame(&reader->canvas, area, (Disposal)control[CONTROL_AT_DISPOSAL], error) ||
        !make_file(reader, control, error))
        return false;
    FileBytes bytes = {.fd = -1, .bytes = self->file.bytes, .size = self->file.size};
    Reader *png = reader_open(&bytes, &(ReadSettings){.max_pixels = SIZE_MAX}, error);
    bool ok = png && draw_rows(&reader->canvas, png, control[CONTROL_AT_BLENDING], error);
    reader_close(png);
    return ok;
}

static void close_frames(FrameReader *reader)
{
    PngFrames *self = reader->state;
    buffer_free(&self->head);
    buffer_free(&self->file);
    buffer_free(&self->chunk);
}

const FrameDecoder png_frame_decoder = {
    .state_size = sizeof(PngFrames),
    .open = open_frames,
    .draw = draw_frame,
    .close = close_frames,
};
