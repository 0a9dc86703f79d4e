#include "codec/jpeg/fast_read/reader.h"

#include <stdlib.h>

#include "codec/decoder.h"
#include "codec/jpeg/fast_read/planes.h"
#include "core/pages.h"

#define MAX_FILE_BYTES (32 * MIB) /* it is held whole */
/* Of coefficients and samples on their way, however many threads there are. */
#define WORKING_BYTES (32 * MIB)

struct FastJpeg {
    const JpegHeader *header;
    Plane planes[3];
    PlaneSource *source;
    uint8_t *memory; /* scratch, then the planes */
    PageWarming warming;
    size_t next_row, filled_mcu_rows;
    size_t deferred_mcu_rows; /* that stay in the planes after they are read */
};

size_t fast_jpeg_bytes(const JpegHeader *header, size_t file_size)
{
    bool is_plain = header->is_plain || (header->is_plain_progressive && !header->restart_interval);
    if (!is_plain || file_size > MAX_FILE_BYTES)
        return 0;
    return 2 * file_size + size_min(WORKING_BYTES, 16 * header->width * header->height);
}

/* Where an image is shrunk, the library shrinks halved chroma less, and so need not upsample it. */
static void describe_planes(FastJpeg *self, size_t shrink)
{
    ASSERT(shrink >= 1 && shrink <= 8 && self->header->component_count > 0);
    const JpegHeader *header = self->header;
    Subsampling luma = header->subsampling;
    for (int c = 0; c < header->component_count; c++) {
        Plane *plane = &self->planes[c];
        bool is_doubled = c > 0 && shrink > 1 && luma.x == 2 && luma.y == 2;
        plane->blocks = c == 0 ? luma : (Subsampling){1, 1};
        plane->block_side = (is_doubled ? 16 : 8) / shrink;
        plane->width = size_divide_up(header->width * (size_t)plane->blocks.x * plane->block_side,
                                      8 * (size_t)luma.x);
        plane->height = size_divide_up(header->height * (size_t)plane->blocks.y * plane->block_side,
                                       8 * (size_t)luma.y);
        plane->quantiser = header->quantisers[header->components[c].quantiser];
        /* An odd number of cache lines, so that a block's rows do not compete for one set. */
        plane->stride =
            size_round_up(header->mcu_columns * (size_t)plane->blocks.x * plane->block_side, 64) |
            64;
    }
}

static size_t mcu_height(const FastJpeg *self)
{
    return (size_t)self->planes->blocks.y * self->planes->block_side;
}

static bool allocate_planes(FastJpeg *self, Pool *pool)
{
    size_t mcu_rows =
        size_min(self->source->held_mcu_rows + self->deferred_mcu_rows, self->header->mcu_rows);
    size_t starts[4] = {colour_scratch_bytes(self->planes)};
    for (size_t c = 0; c < 3; c++) {
        Plane *plane = &self->planes[c];
        plane->held_rows = mcu_rows * (size_t)plane->blocks.y * plane->block_side;
        starts[c + 1] = starts[c] + plane->held_rows * plane->stride;
    }
    self->memory = allocate_pages(starts[3]);
    if (!self->memory)
        return false;
    for (size_t c = 0; c < 3; c++)
        self->planes[c].data = self->memory + starts[c];
    warming_begin(&self->warming, pool, self->memory, starts[3]);
    return true;
}

FastJpeg *fast_jpeg_open(Reader *reader, const JpegHeader *header)
{
    /* What the library makes of a damaged progressive file differs from its first row on. */
    if (fast_jpeg_bytes(header, reader->input.size) == 0 ||
        (!header->is_plain && reader->settings.tolerant))
        return NULL;
    Error error;
    const uint8_t *file = reader_whole_file(reader, &error);
    FastJpeg *self = file ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->header = header;
    describe_planes(self, (size_t)reader->decode.shrink);
    if (reader->source.defers)
        self->deferred_mcu_rows = size_divide_up(MOST_DEFERRED_ROWS, mcu_height(self));
    PlaneRequest request = {header, file, reader->input.size, self->planes, reader->decode.pool};
    self->source = (header->is_plain ? baseline_planes_open : progressive_planes_open)(&request);
    if (self->source && allocate_planes(self, reader->decode.pool))
        return self;
    fast_jpeg_close(self);
    return NULL;
}

bool fast_jpeg_read(FastJpeg *self, uint8_t *row)
{
    size_t y = self->next_row++;
    /* Chroma may be interpolated from the MCUs above and below. */
    size_t mcu_row = y / mcu_height(self);
    size_t end = size_min(mcu_row + 2, self->header->mcu_rows);
    if (end > self->filled_mcu_rows &&
        !self->source->fill(self->source, mcu_row - (mcu_row > 0), end))
        return false;
    self->filled_mcu_rows = end;
    if (row)
        fast_jpeg_make_row(self, y, row, self->memory);
    return true;
}

void fast_jpeg_make_row(const FastJpeg *self, size_t y, uint8_t *row, uint8_t *scratch)
{
    const Plane *luma = self->planes;
    if (self->header->component_count == 1)
        memcpy(row, plane_row(luma, y), luma->width);
    else
        colour_row(self->planes, luma->block_side > 1, y, scratch, row);
}

void fast_jpeg_close(FastJpeg *self)
{
    if (!self)
        return;
    if (self->source)
        self->source->close(self->source);
    warming_end(&self->warming);
    free(self->memory);
    free(self);
}
