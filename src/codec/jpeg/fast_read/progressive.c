/*
 * Decodes all the scans of a progressive JPEG side by side, a band of rows at a time, so the
 * image's coefficients are never held whole. In each round a scan does the band that the scans
 * which it builds on did in the round before, and the band that all have done is transformed.
 */
#include <stdlib.h>

#include "codec/jpeg/fast_read/scans.h"
#include "codec/jpeg/progression.h"
#include "core/pages.h"

enum { BAND_MCUS = 1024 };

typedef struct Progressive Progressive;

/* A scan, or the transform of a component. */
typedef struct BandStage {
    Work work;
    Progressive *owner;
    size_t delay; /* in rounds */
    size_t band;
    bool is_running, is_sound;
    int component;
    const CodedScan *scan;
    uint8_t *room;
    ScanDecoder decoder;
} BandStage;

struct Progressive {
    PlaneSource source;
    PlaneRequest request;
    Progression progression;
    size_t band_mcu_rows, band_count, held_bands;
    uint8_t *memory;
    BlockBand blocks[3]; /* of all the bands that are held */
    size_t started_rounds, ended_rounds;
    size_t stage_count;
    BandStage stages[];
};

static size_t band_blocks(const Progressive *self, int component)
{
    const JpegHeader *header = self->request.header;
    return band_stride(header, component) * (size_t)header->components[component].down *
           self->band_mcu_rows;
}

static BlockBand band_of(const Progressive *self, int component, size_t band)
{
    const BlockBand *all = &self->blocks[component];
    size_t first = band % self->held_bands * band_blocks(self, component);
    return (BlockBand){all->dc + first, all->known + first, all->ac + first};
}

static size_t end_mcu_row(const Progressive *self, size_t band)
{
    return size_min((band + 1) * self->band_mcu_rows, self->request.header->mcu_rows);
}

static void decode_band(Work *work)
{
    BandStage *stage = (BandStage *)work;
    const Progressive *self = stage->owner;
    if (stage->band == 0)
        scan_decoder_init(&stage->decoder, &self->request, stage->scan, stage->room);
    BlockBand bands[3] = {0};
    for (int c = 0; c < self->request.header->component_count; c++)
        bands[c] = band_of(self, c, stage->band);
    stage->is_sound = scan_decode(&stage->decoder, bands, stage->band * self->band_mcu_rows,
                                  end_mcu_row(self, stage->band));
}

/* Leaves the blocks empty, for a later band. */
static void move_to_lanes(BlockBand band, size_t first, size_t count, BlockLanes *lanes)
{
    for (size_t lane = 0, i = first; lane < count; lane++, i++) {
        lanes->at[0][lane] = band.dc[i];
        for (uint64_t known = band.known[i]; known; known &= known - 1)
            lanes->at[__builtin_ctzll(known)][lane] = band.ac[i][__builtin_ctzll(known)];
        band.dc[i] = 0;
        band.known[i] = 0;
    }
}

static void transform_band(Work *work)
{
    BandStage *stage = (BandStage *)work;
    const Progressive *self = stage->owner;
    const Plane *plane = &self->request.planes[stage->component];
    size_t stride = band_stride(self->request.header, stage->component);
    size_t top = stage->band * self->band_mcu_rows * (size_t)plane->blocks.y;
    size_t blocks = (end_mcu_row(self, stage->band) * (size_t)plane->blocks.y - top) * stride;
    BlockBand band = band_of(self, stage->component, stage->band);
    BlockLanes lanes = {0};
    stage->is_sound = true;
    for (size_t first = 0; first < blocks; first += LANES) {
        size_t count = size_min(LANES, blocks - first);
        uint8_t *corners[LANES];
        find_corners(plane, (BlockGrid){stride, {1, 1}, 0, 0}, top * stride + first, count,
                     corners);
        move_to_lanes(band, first, count, &lanes);
        stage->is_sound &= inverse_blocks(&lanes, plane, corners, count);
    }
}

/* The later scans are the longer ones, so they start first. A lone thread goes in order. */
static void start_round(Progressive *self)
{
    size_t round = self->started_rounds++;
    for (size_t i = 0; i < self->stage_count; i++) {
        BandStage *stage = &self->stages[self->request.pool ? self->stage_count - 1 - i : i];
        stage->band = round - stage->delay;
        stage->is_running = round >= stage->delay && stage->band < self->band_count;
        if (stage->is_running)
            pool_submit(self->request.pool, &stage->work);
    }
}

static bool end_round(Progressive *self)
{
    bool is_sound = true;
    for (BandStage *stage = self->stages; stage < self->stages + self->stage_count; stage++) {
        if (stage->is_running) {
            pool_wait(self->request.pool, &stage->work);
            is_sound &= stage->is_sound;
        }
        stage->is_running = false;
    }
    self->ended_rounds = self->started_rounds;
    return is_sound;
}

static bool fill_planes(PlaneSource *source, size_t kept, size_t end)
{
    Progressive *self = (Progressive *)source;
    size_t rounds = size_divide_up(end, self->band_mcu_rows) + self->held_bands - 1;
    while (self->ended_rounds < rounds) {
        if (self->started_rounds == self->ended_rounds)
            start_round(self);
        if (!end_round(self))
            return false;
    }
    if (self->request.pool && self->started_rounds == rounds)
        start_round(self);
    return true;
}

static void close_progressive(PlaneSource *source)
{
    Progressive *self = (Progressive *)source;
    end_round(self);
    free(self->memory);
    free(self);
}

/* A component's AC scans follow one another, and so do its DC scans. */
static void plan_stages(Progressive *self)
{
    size_t next_delays[2][3] = {0};
    size_t last_delay = 0;
    size_t scans = self->progression.scan_count;
    for (size_t i = 0; i < scans; i++) {
        const CodedScan *scan = &self->progression.scans[i];
        size_t *next = next_delays[scan->part.first > 0];
        BandStage *stage = &self->stages[i];
        stage->work.run = decode_band;
        stage->scan = scan;
        for (size_t c = 0; c < 3; c++)
            stage->delay =
                scan->part.components >> c & 1 ? size_max(stage->delay, next[c]) : stage->delay;
        for (size_t c = 0; c < 3 && self->request.pool; c++)
            next[c] = scan->part.components >> c & 1 ? stage->delay + 1 : next[c];
        last_delay = size_max(last_delay, stage->delay + (self->request.pool != NULL));
    }
    for (size_t i = 0; i < self->stage_count; i++) {
        self->stages[i].owner = self;
        if (i >= scans) {
            self->stages[i].work.run = transform_band;
            self->stages[i].component = (int)(i - scans);
            self->stages[i].delay = last_delay;
        }
    }
    self->held_bands = last_delay + 1;
}

/* Without `memory`, only counts. */
static size_t divide_memory(Progressive *self, uint8_t *memory)
{
    size_t used = 0;
    for (int c = 0; c < self->request.header->component_count; c++) {
        size_t blocks =
            size_round_up(band_blocks(self, c) * size_min(self->held_bands, self->band_count), 32);
        BlockBand *band = &self->blocks[c];
        size_t cleared = blocks * (sizeof *band->known + sizeof *band->dc);
        if (memory) {
            band->known = memset(memory + used, 0, cleared);
            band->dc = (int16_t *)(band->known + blocks);
            band->ac = (int16_t(*)[BLOCK_SIZE])(band->dc + blocks);
        }
        used += cleared + blocks * sizeof *band->ac;
    }
    for (size_t i = 0; i < self->progression.scan_count; i++) {
        self->stages[i].room = memory ? memory + used : NULL;
        used += self->progression.scans[i].size + CODED_PADDING;
    }
    return used;
}

PlaneSource *progressive_planes_open(const PlaneRequest *request)
{
    const JpegHeader *header = request->header;
    Progression progression;
    if (!jpeg_find_progression(request->file, request->size, header, &progression))
        return NULL;
    size_t stage_count = progression.scan_count + (size_t)header->component_count;
    Progressive *self = calloc(1, sizeof *self + stage_count * sizeof(BandStage));
    if (!self)
        return NULL;
    self->request = *request;
    self->progression = progression;
    self->stage_count = stage_count;
    self->band_mcu_rows =
        size_min(size_divide_up(BAND_MCUS, header->mcu_columns), header->mcu_rows);
    self->band_count = size_divide_up(header->mcu_rows, self->band_mcu_rows);
    self->source = (PlaneSource){2 + 2 * self->band_mcu_rows, fill_planes, close_progressive};
    plan_stages(self);
    if (!(self->memory = allocate_pages(divide_memory(self, NULL)))) {
        free(self);
        return NULL;
    }
    divide_memory(self, self->memory);
    return &self->source;
}
