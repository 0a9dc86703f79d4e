#include "codec/tiff/strips.h"

#include <stdlib.h>

#include "codec/bytes.h"
#include "codec/deflate/deflate.h"
#include "codec/ring.h"

typedef struct Strip {
    Work work;
    RunHints hints;
    Buffer differences, deflated;
    bool ok;
    Error error;
} Strip;

struct StripWriter {
    const TiffFile *file;
    Shape shape;
    size_t strip_rows, next_row;
    WorkRing ring;
    Strip strips[RING_SLOTS];
};

static void deflate_strip(Work *work)
{
    enum { SEARCH_LEVEL = 4 };
    Strip *strip = (Strip *)work;
    const Buffer *in = &strip->differences;
    Buffer *out = &strip->deflated;
    Error *error = &strip->error;
    bool is_photo = false;
    out->size = 0;
    strip->ok = deflate_begin(out, error) &&
                deflate_runs(out, range_of(in), strip->hints, &is_photo, error);
    if (strip->ok && !is_photo) {
        out->size = 0;
        strip->ok = deflate_begin(out, error) &&
                    deflate_search(out, (ByteRange){0}, range_of(in), SEARCH_LEVEL, error);
    }
    strip->ok = strip->ok && deflate_end(out, deflate_adler(in->bytes, in->size), error);
}

/* Floats are cut into planes of bytes, the most significant first. */
static void predict_floats(const uint8_t *row, uint8_t *out, size_t samples, size_t channels)
{
    for (size_t plane = 0; plane < 4; plane++)
        for (size_t i = 0; i < samples; i++)
            out[plane * samples + i] = row[4 * i + (HOST_IS_BIG_ENDIAN ? plane : 3 - plane)];
    for (size_t i = 4 * samples; i-- > channels;)
        out[i] = (uint8_t)(out[i] - out[i - channels]);
}

static void predict_row(const Shape *shape, const uint8_t *row, uint8_t *restrict out)
{
    size_t size = shape_row_bytes(shape);
    size_t step = shape_pixel_bytes(shape);
    memcpy(out, row, step);
    if (shape->type == SAMPLE_F32) {
        predict_floats(row, out, size / 4, (size_t)shape->channels);
    } else if (shape->type == SAMPLE_U8) {
        for (size_t i = step; i < size; i++)
            out[i] = (uint8_t)(row[i] - row[i - step]);
    } else {
        for (size_t i = step; i < size; i += 2) {
            uint16_t sample = 0;
            uint16_t left = 0;
            memcpy(&sample, row + i, 2);
            memcpy(&left, row + i - step, 2);
            memcpy(out + i, &(uint16_t){(uint16_t)(sample - left)}, 2);
        }
    }
}

size_t strip_writer_bytes(const Shape *shape, size_t strip_rows)
{
    return 2 * size_min(shape->height, RING_SLOTS * strip_rows) * shape_row_bytes(shape);
}

StripWriter *strip_writer_open(const TiffFile *file, const Shape *shape, size_t strip_rows,
                               Pool *pool, Error *error)
{
    StripWriter *self = calloc(1, sizeof *self);
    if (self)
        *self = (StripWriter){.file = file,
                              .shape = *shape,
                              .strip_rows = strip_rows,
                              .ring = ring_on(strip_rows < shape->height ? pool : NULL)};
    else
        (void)FAIL_MEMORY(error);
    return self;
}

static bool put_oldest(StripWriter *self, Error *error)
{
    uint32_t number = (uint32_t)self->ring.taken;
    Strip *strip = (Strip *)ring_take(&self->ring);
    strip->differences.size = 0;
    if (!strip->ok) {
        *error = strip->error;
        return false;
    }
    tiff_clear_complaints();
    return self->file->api->TIFFWriteRawStrip(self->file->handle, number, strip->deflated.bytes,
                                              (tmsize_t)strip->deflated.size) > 0 ||
           tiff_fail(self->file, error);
}

bool strip_writer_add_row(StripWriter *self, const uint8_t *row, Error *error)
{
    if (ring_is_full(&self->ring) && !put_oldest(self, error))
        return false;
    Strip *strip = &self->strips[ring_next_slot(&self->ring)];
    Buffer *differences = &strip->differences;
    if (!buffer_reserve(differences, self->strip_rows * shape_row_bytes(&self->shape)))
        return FAIL_MEMORY(error);
    predict_row(&self->shape, row, differences->bytes + differences->size);
    differences->size += shape_row_bytes(&self->shape);
    bool is_last = ++self->next_row == self->shape.height;
    if (is_last || self->next_row % self->strip_rows == 0) {
        strip->work.run = deflate_strip;
        strip->hints = run_hints(&self->shape);
        ring_submit(&self->ring, &strip->work);
    }
    while (is_last && ring_pending(&self->ring) > 0)
        if (!put_oldest(self, error))
            return false;
    return true;
}

void strip_writer_close(StripWriter *self)
{
    if (!self)
        return;
    ring_abandon(&self->ring);
    for (size_t i = 0; i < RING_SLOTS; i++) {
        buffer_free(&self->strips[i].differences);
        buffer_free(&self->strips[i].deflated);
    }
    free(self);
}
