#include "codec/jpeg/write_bands.h"

#include <stdlib.h>

#include "codec/jpeg/entropy.h"
#include "codec/jpeg/turbo.h"
#include "codec/ring.h"

#define BAND_BYTES (384 * KIB)
enum { TALLEST_MCU = 16, MIN_BANDS = 3 };

typedef struct EncodedBand {
    Work work;
    const WriteSettings *settings;
    Shape shape;
    Buffer pixels, file, data;
    JpegHeader header;
    EntropyCode code;
    McuStart end;
    bool ok;
    Error error;
} EncodedBand;

struct BandWriter {
    const WriteRequest *request;
    size_t next_row;
    BitSink sink;
    int last_dc[3];
    WorkRing ring;
    EncodedBand *bands; /* one for each slot of the ring */
};

static size_t rows_per_band(const Shape *shape)
{
    return size_round_up(size_divide_up(BAND_BYTES, shape_row_bytes(shape)), TALLEST_MCU);
}

size_t band_writer_bytes(const Shape *shape)
{
    size_t rows = rows_per_band(shape);
    if (shape->height < MIN_BANDS * rows)
        return 0;
    return 2 * size_min(shape->height, RING_SLOTS * rows) * shape_row_bytes(shape);
}

static bool compress_band(EncodedBand *band)
{
    size_t row_bytes = shape_row_bytes(&band->shape);
    band->file.size = 0;
    Compressor *compressor =
        compressor_open(&band->shape, band->settings, &band->file, &band->error);
    bool ok = compressor != NULL;
    for (size_t y = 0; ok && y < band->shape.height; y++)
        ok = compressor_write(compressor, band->pixels.bytes + y * row_bytes, &band->error);
    compressor_close(compressor);
    return ok;
}

/* Finds the scan's last bit and its last DC values. */
static bool measure_band(EncodedBand *band)
{
    const Buffer *file = &band->file;
    JpegHeader *header = &band->header;
    Cursor cursor = cursor_over(file->bytes, file->size - 2);
    if (!jpeg_parse_header(&cursor, header, NULL, &band->error) ||
        !entropy_unstuff(&band->data, file->bytes + cursor.offset, cursor_available(&cursor),
                         &band->error))
        return false;
    band->end = (McuStart){0};
    if (header->is_plain) {
        /* The tables are the same for every band. */
        if (band->code.block_count == 0)
            entropy_code_init(&band->code, header);
        if (entropy_skim(&band->code, &band->data, &band->end,
                         header->mcu_columns * header->mcu_rows))
            return true;
    }
    return FAIL(&band->error, "cannot write JPEG: the library's output is not baseline");
}

static void encode_band(Work *work)
{
    EncodedBand *band = (EncodedBand *)work;
    band->ok = compress_band(band) && measure_band(band);
}

static bool join_oldest(BandWriter *self, Error *error)
{
    bool is_first = self->ring.taken == 0;
    const EncodedBand *band = (EncodedBand *)ring_take(&self->ring);
    if (!band->ok) {
        *error = band->error;
        return false;
    }
    if (is_first &&
        !jpeg_append_essentials(self->sink.out, &band->header, self->request->shape.height, error))
        return false;
    /* Its first DC values are relative to zero, and must become relative to the band above. */
    McuStart start = {.dc = {-self->last_dc[0], -self->last_dc[1], -self->last_dc[2]}};
    memcpy(self->last_dc, band->end.dc, sizeof self->last_dc);
    McuPatch patch;
    if (!entropy_patch(&band->code, &band->data, &start, &patch))
        return FAIL(error, "cannot write JPEG: the library's tables are not the standard ones");
    return entropy_copy(&self->sink, &band->data, &patch, band->end.bit, error);
}

BandWriter *band_writer_open(const WriteRequest *request, Buffer *out, Error *error)
{
    BandWriter *self = malloc(sizeof *self);
    WorkRing ring = ring_on(request->pool);
    EncodedBand *bands = calloc(ring.slots, sizeof *bands);
    if (!self || !bands) {
        free(self);
        free(bands);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *self = (BandWriter){.request = request, .sink.out = out, .ring = ring, .bands = bands};
    return self;
}

bool band_writer_write(BandWriter *self, const uint8_t *row, Error *error)
{
    const Shape *shape = &self->request->shape;
    size_t row_bytes = shape_row_bytes(shape);
    if (ring_is_full(&self->ring) && !join_oldest(self, error))
        return false;
    EncodedBand *band = &self->bands[ring_next_slot(&self->ring)];
    if (self->next_row % rows_per_band(shape) == 0) {
        band->work.run = encode_band;
        band->settings = self->request->settings;
        band->shape = *shape;
        band->shape.height = size_min(rows_per_band(shape), shape->height - self->next_row);
        band->pixels.size = 0;
        if (!bytes_reserve(&band->pixels, shape_bytes(&band->shape), error))
            return false;
    }
    if (!bytes_append(&band->pixels, row, row_bytes, error))
        return false;
    if (band->pixels.size == shape_bytes(&band->shape))
        ring_submit(&self->ring, &band->work);
    if (++self->next_row < shape->height)
        return true;
    while (ring_pending(&self->ring) > 0)
        if (!join_oldest(self, error))
            return false;
    return entropy_finish(&self->sink, error);
}

void band_writer_close(BandWriter *self)
{
    if (!self)
        return;
    ring_abandon(&self->ring);
    for (size_t i = 0; i < self->ring.slots; i++) {
        buffer_free(&self->bands[i].pixels);
        buffer_free(&self->bands[i].file);
        buffer_free(&self->bands[i].data);
    }
    free(self->bands);
    free(self);
}
