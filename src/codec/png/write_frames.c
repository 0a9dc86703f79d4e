/* Joins PNG files, one for each frame, into an APNG. */
#include "codec/encoder.h"
#include "codec/frames/frames.h"
#include "codec/png/animation.h"
#include "codec/png/chunks.h"

typedef struct PngJoiner {
    uint8_t header[IHDR_END]; /* of the first frame */
    uint32_t sequence;
    Buffer chunk;
} PngJoiner;

static bool put_chunk(Writer *writer, const char *type, const uint8_t *data, size_t size,
                      Error *error)
{
    PngJoiner *self = writer->state;
    uint8_t number[SEQUENCE_NUMBER_SIZE];
    bool is_numbered = type[0] == 'f';
    store_be32(number, self->sequence);
    self->sequence += is_numbered;
    return chunk_begin(&self->chunk, type, error) &&
           bytes_append(&self->chunk, number, is_numbered ? sizeof number : 0, error) &&
           bytes_append(&self->chunk, data, size, error) && chunk_end(&self->chunk, error) &&
           writer_put(writer, self->chunk.bytes, self->chunk.size, error);
}

static bool put_animation_control(Writer *writer, Error *error)
{
    uint8_t control[ANIMATION_CONTROL_SIZE];
    store_be32(control, (uint32_t)writer->request.frames->count);
    store_be32(control + 4, writer->request.frames->plays);
    return put_chunk(writer, "acTL", control, sizeof control, error);
}

static bool put_frame_control(Writer *writer, const FramePart *part, Error *error)
{
    uint8_t control[FRAME_CONTROL_SIZE] = {0};
    Delay delay = part->delay;
    if (delay.ticks > UINT16_MAX)
        delay = (Delay){delay_in(delay, 1, UINT16_MAX), 1};
    store_be32(control + CONTROL_AT_SIZE, (uint32_t)part->shape.width);
    store_be32(control + CONTROL_AT_SIZE + 4, (uint32_t)part->shape.height);
    store_be16(control + CONTROL_AT_DELAY, delay.ticks);
    store_be16(control + CONTROL_AT_DELAY + 2, delay.per_second);
    return put_chunk(writer, "fcTL", control + SEQUENCE_NUMBER_SIZE,
                     sizeof control - SEQUENCE_NUMBER_SIZE, error);
}

static bool add_png_frame(Writer *writer, FramePart *part, Error *error)
{
    PngJoiner *self = writer->state;
    const uint8_t *file = part->bytes.bytes;
    bool is_first = writer->frames_added == 0;
    if (is_first)
        memcpy(self->header, file, sizeof self->header);
    if (memcmp(self->header, file, sizeof self->header) != 0)
        return FAIL(error, "the frames of an animated PNG must be alike in depth");
    bool has_control = false;
    Cursor cursor = cursor_over(file, part->bytes.size);
    cursor.offset = PNG_SIGNATURE_SIZE;
    for (Chunk chunk; chunk_next(&cursor, &chunk);) {
        if (chunk_is(&chunk, "PLTE"))
            return FAIL(error, "an animated PNG is not written with a palette; GIF is");
        if (!chunk_is(&chunk, "IDAT"))
            continue;
        if (!has_control && is_first &&
            !(writer_put(writer, file, chunk.offset - CHUNK_HEAD, error) &&
              put_animation_control(writer, error)))
            return false;
        if ((!has_control && !put_frame_control(writer, part, error)) ||
            !put_chunk(writer, is_first ? "IDAT" : "fdAT", file + chunk.offset, chunk.size, error))
            return false;
        has_control = true;
    }
    return true;
}

static bool finish_frames(Writer *writer, Error *error)
{
    return put_chunk(writer, "IEND", (const uint8_t *)"", 0, error);
}

static void close_frames(Writer *writer)
{
    buffer_free(&((PngJoiner *)writer->state)->chunk);
}

const Encoder png_frame_encoder = {
    .state_size = sizeof(PngJoiner),
    .add_frame = add_png_frame,
    .finish = finish_frames,
    .close = close_frames,
};
