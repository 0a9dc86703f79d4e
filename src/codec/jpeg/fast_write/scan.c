#include "codec/jpeg/fast_write/scan.h"

#include <stdlib.h>
#include <string.h>

#include "codec/jpeg/fast_write/progressive.h"
#include "codec/ring.h"
#include "core/pages.h"

#define BAND_BYTES (96 * KIB)

/* Some stripes for one thread, which has them as rows, or else takes the held coefficients. */
typedef struct ScanBand {
    Work work;
    const FastScan *owner;
    size_t first, count, step; /* stripes */
    bool transforms, encodes, is_done;
    SymbolTally tally;
    uint8_t *memory; /* scratch, rows, and unless they are held, coefficients */
    ScanBits bits;
    size_t first_mcu_bits;
    Buffer tokens[MOST_WRITTEN_SCANS];
} ScanBand;

/* One scan of a progressive file, for one thread. */
typedef struct ScanWork {
    Work work;
    ScanPart part;
    Buffer tokens, head;
    ScanBits bits;
    bool is_done;
} ScanWork;

struct FastScan {
    StripeLayout layout;
    size_t band_stripes, next_row;
    BlockLanes *held;
    BlockCode codes[3];
    SymbolTally *tally; /* while it is set, bands are counted and not written */
    ScanBits seam; /* a band's first MCU, which follows from the DC values of the band before */
    BitJoiner joiner;
    JpegScript script; /* without scans, unless it is progressive */
    ScanWork scans[MOST_WRITTEN_SCANS];
    WorkRing ring;
    ScanBand bands[RING_SLOTS];
};

static size_t band_row_bytes(const FastScan *self)
{
    return size_round_up(self->band_stripes * STRIPE_ROWS * shape_row_bytes(&self->layout.shape),
                         sizeof(BlockLanes));
}

static uint8_t *band_rows(const ScanBand *band)
{
    return band->memory + stripe_scratch_bytes(&band->owner->layout);
}

static BlockLanes *band_blocks(const ScanBand *band, size_t index)
{
    const FastScan *self = band->owner;
    size_t each = self->layout.starts[3];
    if (self->held)
        return self->held + (band->first + index * band->step) * each;
    return (BlockLanes *)(band_rows(band) + band_row_bytes(self)) + index * each;
}

static void empty_bits(ScanBits *bits)
{
    bits->whole_bytes.size = bits->rest_count = 0;
}

static void make_band(Work *work)
{
    ScanBand *band = (ScanBand *)work;
    const StripeLayout *layout = &band->owner->layout;
    const BlockCode *codes = band->owner->codes;
    const JpegScript *script = &band->owner->script;
    SymbolTally *tally = band->owner->tally ? memset(&band->tally, 0, sizeof band->tally) : NULL;
    empty_bits(&band->bits);
    memset(band->bits.last_dc, 0, sizeof band->bits.last_dc);
    band->is_done = true;
    for (size_t i = 0; band->is_done && i < band->count; i++) {
        size_t stripe = band->first + i * band->step;
        BlockLanes *blocks = band_blocks(band, i);
        if (band->transforms)
            stripe_transform(layout, stripe,
                             band_rows(band) + i * STRIPE_ROWS * shape_row_bytes(&layout->shape),
                             band->memory, blocks);
        if (!band->encodes)
            continue;
        if (script->count > 0) {
            band->is_done = stripe_tokenise(layout, stripe, blocks, codes, script, band->tokens);
            continue;
        }
        Interval mcus = {i == 0, stripe_mcus(layout, stripe)};
        if (i == 0) {
            band->is_done =
                stripe_encode(layout, stripe, blocks, (Interval){0, 1}, codes, &band->bits, NULL);
            band->first_mcu_bits = scan_bits_count(&band->bits);
        }
        band->is_done &= stripe_encode(layout, stripe, blocks, mcus, codes, &band->bits, tally);
    }
}

/* ---- Joining ---- */

static bool join_tokens(FastScan *self, ScanBand *band)
{
    for (size_t i = 0; i < self->script.count; i++) {
        if (!buffer_append(&self->scans[i].tokens, band->tokens[i].bytes, band->tokens[i].size))
            return false;
        band->tokens[i].size = 0;
    }
    return true;
}

static bool join_oldest(FastScan *self, Buffer *out)
{
    ScanBand *band = (ScanBand *)ring_take(&self->ring);
    if (!band->is_done || !band->encodes)
        return band->is_done;
    if (self->script.count > 0)
        return join_tokens(self, band);
    empty_bits(&self->seam);
    if (!stripe_encode(&self->layout, band->first, band_blocks(band, 0), (Interval){0, 1},
                       self->codes, &self->seam, self->tally))
        return false;
    memcpy(self->seam.last_dc, band->bits.last_dc, sizeof self->seam.last_dc);
    if (!self->tally)
        return join_bits(&self->joiner, &self->seam, 0, out) &&
               join_bits(&self->joiner, &band->bits, band->first_mcu_bits, out);
    for (size_t is_chroma = 0; is_chroma < 2; is_chroma++)
        for (size_t i = 0; i < BLOCK_SYMBOLS; i++)
            self->tally->counts[is_chroma][i] += band->tally.counts[is_chroma][i];
    return true;
}

static void write_scan(Work *work)
{
    ScanWork *scan = (ScanWork *)work;
    empty_bits(&scan->bits);
    scan->head.size = 0;
    scan->is_done = tokens_write(scan->part, &scan->tokens, &scan->head, &scan->bits);
}

static bool join_scans(FastScan *self, Buffer *out)
{
    ScanWork *end = self->scans + self->script.count;
    for (ScanWork *scan = self->scans; scan < end; scan++) {
        scan->work.run = write_scan;
        scan->part = self->script.parts[scan - self->scans];
        pool_submit(self->ring.pool, &scan->work);
    }
    bool ok = true;
    for (ScanWork *scan = self->scans; scan < end; scan++) {
        pool_wait(self->ring.pool, &scan->work);
        ok = ok && scan->is_done && buffer_append(out, scan->head.bytes, scan->head.size) &&
             join_bits(&self->joiner, &scan->bits, 0, out) && join_end(&self->joiner, out);
    }
    return ok;
}

static bool join_bands(FastScan *self, Buffer *out)
{
    while (ring_pending(&self->ring) > 0)
        if (!join_oldest(self, out))
            return false;
    return true;
}

static bool join_rest(FastScan *self, Buffer *out)
{
    if (!join_bands(self, out))
        return false;
    return self->script.count > 0 ? join_scans(self, out) : join_end(&self->joiner, out);
}

/* ---- Bands ---- */

static void take_coding(FastScan *self, const Coding *coding)
{
    if (coding->format == CODED_PROGRESSIVE_JPEG)
        self->script = jpeg_script(coding->format, self->layout.shape.channels);
    for (int c = 0; c < self->layout.shape.channels; c++)
        block_code_init(&self->codes[c], &coding->jpeg.components[c]);
}

/* NULL if the one that had its slot could not be joined. */
static ScanBand *next_band(FastScan *self, Buffer *out)
{
    if (ring_is_full(&self->ring) && !join_oldest(self, out))
        return NULL;
    ScanBand *band = &self->bands[ring_next_slot(&self->ring)];
    band->work.run = make_band;
    band->owner = self;
    return band;
}

static size_t stripe_count(const Shape *shape)
{
    return size_divide_up(shape->height, STRIPE_ROWS);
}

static size_t stripes_per_band(const Shape *shape)
{
    return size_min(size_divide_up(BAND_BYTES, STRIPE_ROWS * shape_row_bytes(shape)),
                    stripe_count(shape));
}

size_t fast_scan_bytes(const Shape *shape, bool holds)
{
    size_t stripe_bytes = stripe_layout(shape, (Subsampling){1, 1}).starts[3] * sizeof(BlockLanes);
    size_t in_bands = size_min(RING_SLOTS * stripes_per_band(shape), stripe_count(shape));
    return (3 * in_bands + (holds ? 2 * stripe_count(shape) : 0)) * stripe_bytes;
}

FastScan *fast_scan_open(const Shape *shape, const Coding *coding, bool holds, Pool *pool)
{
    FastScan *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->layout = stripe_layout(shape, coding->jpeg.subsampling);
    self->band_stripes = stripes_per_band(shape);
    self->ring = ring_on(stripe_count(shape) > 2 * self->band_stripes ? pool : NULL);
    take_coding(self, coding);
    size_t held_bytes = stripe_count(shape) * self->layout.starts[3] * sizeof(BlockLanes);
    if (!holds || (self->held = (BlockLanes *)allocate_pages(held_bytes)))
        return self;
    free(self);
    return NULL;
}

bool fast_scan_write(FastScan *self, const uint8_t *row, Buffer *out)
{
    const Shape *shape = &self->layout.shape;
    ScanBand *band = next_band(self, out);
    size_t block_bytes =
        self->held ? 0 : self->band_stripes * self->layout.starts[3] * sizeof(BlockLanes);
    if (!band ||
        (!band->memory && !(band->memory = aligned_alloc(_Alignof(BlockLanes),
                                                         stripe_scratch_bytes(&self->layout) +
                                                             band_row_bytes(self) + block_bytes))))
        return false;
    size_t y = self->next_row++;
    size_t index = y % (self->band_stripes * STRIPE_ROWS);
    memcpy(band_rows(band) + index * shape_row_bytes(shape), row, shape_row_bytes(shape));
    bool is_last = self->next_row == shape->height;
    if (!is_last && index + 1 < self->band_stripes * STRIPE_ROWS)
        return true;
    band->first = (y - index) / STRIPE_ROWS;
    band->count = index / STRIPE_ROWS + 1;
    band->step = 1;
    band->transforms = true;
    band->encodes = !self->held;
    ring_submit(&self->ring, &band->work);
    return !is_last || (self->held ? join_bands(self, out) : join_rest(self, out));
}

static bool encode_held(FastScan *self, bool is_sample, Buffer *out)
{
    const Shape *shape = &self->layout.shape;
    memset(self->seam.last_dc, 0, sizeof self->seam.last_dc);
    size_t count = is_sample ? sample_height(shape->height) / STRIPE_ROWS : stripe_count(shape);
    for (size_t done = 0; done < count; done += self->band_stripes) {
        ScanBand *band = next_band(self, out);
        if (!band)
            return false;
        band->first = is_sample ? sample_row(done * STRIPE_ROWS) / STRIPE_ROWS : done;
        band->count = size_min(self->band_stripes, count - done);
        band->step = is_sample ? SAMPLE_STEP : 1;
        band->transforms = false;
        band->encodes = true;
        ring_submit(&self->ring, &band->work);
    }
    return join_rest(self, out);
}

/* Counts the symbols, takes the codes that suit them best, and appends their segments. */
static bool fit_tables(FastScan *self, bool is_sample, Buffer *out)
{
    SymbolTally tally = {0};
    self->tally = &tally;
    bool ok = encode_held(self, is_sample, out);
    ring_abandon(&self->ring);
    self->tally = NULL;
    if (!ok)
        return false;
    uint32_t tables[2][2][JPEG_SYMBOLS] = {0};
    for (size_t is_chroma = 0; is_chroma < 2; is_chroma++) {
        const uint32_t *counts = tally.counts[is_chroma];
        memcpy(tables[is_chroma][0], counts, AC_SYMBOLS * sizeof *counts);
        memcpy(tables[is_chroma][1], counts + AC_SYMBOLS, JPEG_SYMBOLS * sizeof *counts);
    }
    int channels = self->layout.shape.channels;
    ScanPart all = {channels == 1 ? PART_LUMA : PART_ALL, .last = BLOCK_SIZE - 1};
    uint8_t head[MOST_SCAN_HEAD_BYTES];
    uint64_t bits = 0;
    uint8_t *end = jpeg_put_scan_head(head, all, (uint32_t *)tables, &bits);
    for (int c = 0; c < channels; c++)
        block_code_replace(&self->codes[c], tables[c > 0][0], tables[c > 0][1]);
    return buffer_append(out, head, (size_t)(end - head));
}

bool fast_scan_encode(FastScan *self, const Coding *coding, Buffer *out)
{
    ASSERT(self->held && self->next_row == self->layout.shape.height);
    bool is_sample = coding->jpeg.is_sample;
    take_coding(self, coding);
    return (coding->format != CODED_OPTIMIZED_JPEG || fit_tables(self, is_sample, out)) &&
           encode_held(self, is_sample, out);
}

void fast_scan_close(FastScan *self)
{
    if (!self)
        return;
    ring_abandon(&self->ring);
    for (size_t i = 0; i < self->ring.slots; i++) {
        free(self->bands[i].memory);
        buffer_free(&self->bands[i].bits.whole_bytes);
        for (size_t k = 0; k < self->script.count; k++)
            buffer_free(&self->bands[i].tokens[k]);
    }
    for (ScanWork *scan = self->scans; scan < self->scans + self->script.count; scan++) {
        buffer_free(&scan->tokens);
        buffer_free(&scan->head);
        buffer_free(&scan->bits.whole_bytes);
    }
    buffer_free(&self->seam.whole_bytes);
    free(self->held);
    free(self);
}
