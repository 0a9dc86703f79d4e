#include "codec/jpeg/read_bands.h"

#include <stdlib.h>

#include "codec/decoder.h"
#include "codec/jpeg/entropy.h"
#include "codec/jpeg/turbo.h"
#include "codec/ring.h"

#define BAND_BYTES (768 * KIB)
#define MAX_FILE_BYTES (32 * MIB) /* it is held whole */
#define MAX_HELD_BYTES (64 * MIB) /* of pixels, unless MIN_BANDS are more */
/* A band grows, within this factor, until it ends at a row where the scan can be cut. */
enum { MAX_GROWTH = 6, MIN_BANDS = 3 };

typedef struct DecodedBand {
    Work work;
    const BandReader *owner;
    size_t mcu_row;    /* where its data starts */
    size_t start, end; /* of its data: bytes if there are restart markers, else bits */
    bool ends_interval;
    McuPatch patch;
    size_t skipped_rows, rows;
    Buffer file, pixels;
    bool ok;
} DecodedBand;

struct BandReader {
    const JpegHeader *header;
    Shape shape; /* of the result */
    int shrink;
    Buffer data; /* the scan; unstuffed unless it has restart markers */
    EntropyCode code;
    McuStart *places;    /* for each row of MCUs, and the end; see `start` for the unit */
    size_t known_places; /* the others are yet to be skimmed to */
    size_t next_mcu_row;
    McuPatch next_patch;
    WorkRing ring;
    DecodedBand bands[RING_SLOTS];
    const DecodedBand *current;
    size_t used_rows; /* of `current` */
};

static size_t mcu_height(const JpegHeader *header)
{
    return 8 * (size_t)header->subsampling.y;
}

/* Chroma that is halved in height is interpolated across rows of MCUs, so bands share one. */
static size_t overlap(const JpegHeader *header)
{
    return header->subsampling.y == 2;
}

static size_t mcu_row_bytes(const JpegHeader *header)
{
    return header->width * (size_t)header->component_count * mcu_height(header);
}

static size_t mcu_rows_per_band(const JpegHeader *header)
{
    return size_max(size_divide_up(BAND_BYTES, mcu_row_bytes(header)), overlap(header) ? 10 : 1);
}

static size_t most_bands_held(const JpegHeader *header)
{
    size_t band_bytes = mcu_rows_per_band(header) * mcu_row_bytes(header);
    return size_min(size_max(MAX_HELD_BYTES / band_bytes, MIN_BANDS), RING_SLOTS);
}

size_t band_reader_bytes(const JpegHeader *header, size_t file_size)
{
    if (!header->is_plain || file_size > MAX_FILE_BYTES ||
        header->mcu_rows < MIN_BANDS * mcu_rows_per_band(header))
        return 0;
    size_t held_rows =
        size_min(header->mcu_rows, most_bands_held(header) * mcu_rows_per_band(header));
    return 2 * file_size + held_rows * mcu_row_bytes(header);
}

/* ---- A band, on any thread ---- */

static void renumber_restarts(Buffer *file, size_t scan_offset)
{
    Cursor cursor = cursor_over(file->bytes, file->size);
    cursor.offset = scan_offset;
    Segment segment;
    for (size_t i = 0; jpeg_next_segment(&cursor, &segment); i++)
        file->bytes[segment.start + 1] = (uint8_t)(MARKER_RST0 + i % 8);
}

/* The band's file states the height down to the image's bottom, but only its own rows are read. */
static bool make_file(DecodedBand *band, size_t height, Error *error)
{
    const BandReader *owner = band->owner;
    const JpegHeader *header = owner->header;
    BitSink sink = {.out = &band->file};
    band->file.size = 0;
    if (!jpeg_append_essentials(&band->file, header, height, error))
        return false;
    if (!header->restart_interval)
        return entropy_copy(&sink, &owner->data, &band->patch, band->end, error) &&
               entropy_finish(&sink, error);
    if (!bytes_append(&band->file, owner->data.bytes + band->start, band->end - band->start, error))
        return false;
    renumber_restarts(&band->file, header->essentials_size);
    return entropy_finish(&sink, error);
}

static void decode_band(Work *work)
{
    DecodedBand *band = (DecodedBand *)work;
    const BandReader *owner = band->owner;
    size_t height = owner->header->height - band->mcu_row * mcu_height(owner->header);
    size_t row_bytes = shape_row_bytes(&owner->shape);
    size_t rows = band->skipped_rows + band->rows;
    Error error;
    band->ok = make_file(band, height, &error) && buffer_reserve(&band->pixels, rows * row_bytes);
    if (!band->ok)
        return;
    DecompressSettings settings = {.shape = owner->shape, .shrink = owner->shrink};
    settings.shape.height = size_divide_up(height, (size_t)owner->shrink);
    Cursor cursor = cursor_over(band->file.bytes, band->file.size);
    Decompressor *decompressor = decompressor_open(&cursor, &settings, &error);
    band->ok = decompressor != NULL;
    for (size_t y = 0; band->ok && y < rows; y++)
        band->ok = decompressor_read(decompressor, band->pixels.bytes + y * row_bytes, &error);
    if (band->ok && owner->header->restart_interval)
        band->ok = !decompressor_has_leftovers(decompressor, band->ends_interval);
    decompressor_close(decompressor);
}

/* ---- Cutting ---- */

static bool starts_interval(const JpegHeader *header, size_t mcu_row)
{
    return mcu_row * header->mcu_columns % header->restart_interval == 0;
}

/* A row that does not start an interval gets the place of the next row that does. */
static void find_restart_places(BandReader *self)
{
    const JpegHeader *header = self->header;
    Cursor cursor = cursor_over(self->data.bytes, self->data.size);
    Segment segment;
    size_t interval = 0;
    for (size_t row = 1; row < header->mcu_rows; row++) {
        for (; interval < row * header->mcu_columns / header->restart_interval; interval++)
            jpeg_next_segment(&cursor, &segment);
        self->places[row].bit = cursor.offset;
    }
    self->places[header->mcu_rows].bit = self->data.size;
    for (size_t row = header->mcu_rows - 1; row > 0; row--)
        if (!starts_interval(header, row))
            self->places[row] = self->places[row + 1];
    self->known_places = header->mcu_rows + 1;
}

static bool skim_to(BandReader *self, size_t mcu_row)
{
    for (; self->known_places <= mcu_row; self->known_places++) {
        McuStart *place = &self->places[self->known_places];
        *place = place[-1];
        if (!entropy_skim(&self->code, &self->data, place, self->header->mcu_columns))
            return false;
    }
    /* Only the bits that fill the last byte may be left. */
    return mcu_row < self->header->mcu_rows || self->header->restart_interval ||
           8 * self->data.size - self->places[mcu_row].bit < 8;
}

/* The first row, a band or more further down, that can start a file; 0 to give up. */
static size_t find_cut(BandReader *self)
{
    const JpegHeader *header = self->header;
    size_t step = mcu_rows_per_band(header);
    for (size_t row = self->next_mcu_row + step; row <= self->next_mcu_row + MAX_GROWTH * step;
         row++) {
        if (!skim_to(self, size_min(row + 1, header->mcu_rows)))
            return 0;
        if (row + 1 >= header->mcu_rows)
            return header->mcu_rows;
        if (header->restart_interval
                ? starts_interval(header, row)
                : entropy_patch(&self->code, &self->data, &self->places[row], &self->next_patch))
            return row;
    }
    return 0;
}

static bool submit_band(BandReader *self)
{
    const JpegHeader *header = self->header;
    DecodedBand *band = &self->bands[ring_next_slot(&self->ring)];
    band->work.run = decode_band;
    band->owner = self;
    band->mcu_row = self->next_mcu_row;
    band->patch = self->next_patch;
    size_t cut = find_cut(self);
    if (cut == 0)
        return false;
    self->next_mcu_row = cut;
    band->start = self->places[band->mcu_row].bit;
    band->end = self->places[size_min(cut + overlap(header), header->mcu_rows)].bit;
    band->ends_interval = !overlap(header) || cut == header->mcu_rows;

    /* Only the top row of pixels depends on the MCUs above, so the band above supplies it. */
    size_t scaled = mcu_height(header) / (size_t)self->shrink;
    size_t bottom = size_min(cut * scaled + overlap(header), self->shape.height);
    band->skipped_rows = band->mcu_row > 0 ? overlap(header) : 0;
    band->rows = bottom - band->mcu_row * scaled - band->skipped_rows;
    ring_submit(&self->ring, &band->work);
    return true;
}

static bool load_scan(BandReader *self, Reader *reader)
{
    const JpegHeader *header = self->header;
    Buffer *data = &self->data;
    Error error;
    self->places = calloc(header->mcu_rows + 1, sizeof *self->places);
    self->known_places = 1;
    /* With room for the padding, it can be unstuffed where it lies. */
    if (!self->places || !buffer_reserve(data, reader->input.size + ENTROPY_PADDING) ||
        !reader_load(reader, header->scan_offset, data, &error))
        return false;
    Cursor cursor = cursor_over(data->bytes, data->size);
    data->size = jpeg_find_end(&cursor, header);
    if (data->size == 0)
        return false;
    if (header->restart_interval) {
        find_restart_places(self);
        return true;
    }
    entropy_code_init(&self->code, header);
    return entropy_unstuff(data, data->bytes, data->size, &error);
}

BandReader *band_reader_open(Reader *reader, const JpegHeader *header)
{
    if (!reader->decode.pool || band_reader_bytes(header, reader->input.size) == 0)
        return NULL;
    BandReader *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->header = header;
    self->shape = reader->decoded;
    self->shrink = reader->decode.shrink;
    self->ring = ring_on(reader->decode.pool);
    self->ring.slots = size_min(self->ring.slots, most_bands_held(header));
    if (load_scan(self, reader))
        return self;
    band_reader_close(self);
    return NULL;
}

bool band_reader_read(BandReader *self, uint8_t *row)
{
    if (!self->current || self->used_rows == self->current->rows) {
        while (!ring_is_full(&self->ring) && self->next_mcu_row < self->header->mcu_rows)
            if (!submit_band(self))
                return false;
        self->current = (DecodedBand *)ring_take(&self->ring);
        self->used_rows = 0;
    }
    const DecodedBand *band = self->current;
    size_t size = shape_row_bytes(&self->shape);
    if (!band->ok)
        return false;
    ASSERT(self->used_rows < band->rows);
    memcpy(row, band->pixels.bytes + (band->skipped_rows + self->used_rows++) * size, size);
    return true;
}

void band_reader_close(BandReader *self)
{
    if (!self)
        return;
    ring_abandon(&self->ring);
    for (size_t i = 0; i < RING_SLOTS; i++) {
        buffer_free(&self->bands[i].file);
        buffer_free(&self->bands[i].pixels);
    }
    buffer_free(&self->data);
    free(self->places);
    free(self);
}
