/*
 * Cuts a baseline scan into pieces, and decodes each from the guess that an MCU starts there. Codes
 * soon fall into step, so only a bridge of a few MCUs must be decoded from where the piece before
 * truly ends. That places the piece in the image, and its MCUs can then be transformed.
 */
#include <stdlib.h>

#include "codec/jpeg/fast_read/mcus.h"
#include "codec/ring.h"
#include "core/pages.h"

enum {
    PIECE_MCUS = 768, /* on average */
    MOST_SPAN_MCUS = 1024,
    /* A piece holds more than one MCU, and may read this far into the next. */
    LEAST_PIECE_BYTES = 2 * CODED_PADDING,
    MOST_PIECE_BYTES = 32 * KIB,
    MOST_RESTARTING_PIECE_BYTES = 256 * KIB,
};

typedef struct Baseline Baseline;

typedef struct Piece {
    Work work;
    const Baseline *owner;
    Interval bytes;
    size_t restarting_mcus; /* it is that many, in whole intervals; 0 without restart markers */
    Buffer data;
    size_t own_bits;
    McuRun bridge, guessed;
    bool is_sound;
} Piece;

typedef struct Transforming {
    Work work;
    const Baseline *owner;
    McuSpan span;
    bool is_sound;
} Transforming;

struct Baseline {
    PlaneSource source;
    PlaneRequest request;
    McuCode code;
    size_t mcus, piece_bytes;
    Interval uncut;  /* bytes */
    size_t cut_mcus; /* with restart markers */
    McuMark next;    /* where the pieces that are joined end, in the bits of the one after them */
    size_t joined_mcus, filled_mcus;
    McuSpan spans[2]; /* of the last of those, and yet to be transformed */
    WorkRing decoding, transforming;
    Transforming transforms[RING_SLOTS];
    uint8_t *memory; /* that the pieces borrow, if any */
    PageWarming warming;
    size_t piece_count;
    Piece pieces[]; /* enough for both rings, and the one between them */
};

/* ---- A piece, on any thread ---- */

static CodedBits bits_of(const Piece *piece)
{
    return (CodedBits){piece->data.bytes, 8 * piece->data.size};
}

/* Adds bytes up to a marker or `end`. */
static void unstuff(Piece *piece, const uint8_t **at, const uint8_t *end)
{
    Buffer *data = &piece->data;
    data->size += jpeg_unstuff(data->bytes + data->size, (size_t)(end - *at), at, end);
}

static bool decode_intervals(Piece *piece, const uint8_t *at, const uint8_t *end)
{
    McuRun *run = &piece->guessed;
    while (run->count < piece->restarting_mcus) {
        *mcu_run_end(run) =
            (McuMark){(uint32_t)(8 * piece->data.size), mcu_run_end(run)->coefficient, {0}};
        unstuff(piece, &at, end);
        at += at < end ? 2 : 0;
        size_t most = size_min(run->count + piece->owner->request.header->restart_interval,
                               piece->restarting_mcus);
        size_t stop = 0;
        if (!mcu_run_decode(run, &piece->owner->code, bits_of(piece), SIZE_MAX, most, &stop) ||
            bits_of(piece).count - mcu_run_end(run)->bit >= 8)
            return false;
    }
    return true;
}

/* A wrong guess may run into nonsense, and then starts afresh. The scan's last bits are fill. */
static bool guess(Piece *piece)
{
    McuRun *run = &piece->guessed;
    CodedBits bits = bits_of(piece);
    for (size_t stop = 0;
         !mcu_run_decode(run, &piece->owner->code, bits, piece->own_bits, SIZE_MAX, &stop) &&
         mcu_run_end(run)->bit + 8 <= bits.count;)
        if (!mcu_run_begin(run, (McuMark){.bit = (uint32_t)size_min(stop, piece->own_bits)}))
            return false;
    return true;
}

static void decode_piece(Work *work)
{
    Piece *piece = (Piece *)work;
    const Baseline *owner = piece->owner;
    const uint8_t *at = owner->request.file + piece->bytes.begin;
    const uint8_t *end = owner->request.file + piece->bytes.end;
    size_t ahead = size_min(LEAST_PIECE_BYTES, owner->uncut.end - piece->bytes.end);
    size_t size = interval_length(piece->bytes) + ahead + CODED_PADDING;
    piece->data.size = 0;
    piece->is_sound =
        buffer_reserve(&piece->data, size) && mcu_run_begin(&piece->guessed, (McuMark){0});
    if (!piece->is_sound)
        return;
    memset(piece->data.bytes, 0, size);
    if (piece->restarting_mcus) {
        piece->is_sound = decode_intervals(piece, at, end);
        return;
    }
    unstuff(piece, &at, end);
    piece->own_bits = bits_of(piece).count;
    unstuff(piece, &at, end + ahead);
    /* A thread that is alone has no need to guess. */
    piece->is_sound = !owner->request.pool || guess(piece);
}

static void transform_span(Work *work)
{
    Transforming *job = (Transforming *)work;
    const Baseline *owner = job->owner;
    job->is_sound = mcu_span_transform(&job->span, &owner->code, owner->request.planes,
                                       owner->request.header->mcu_columns);
}

/* ---- Cutting and joining ---- */

static bool cut_piece(Baseline *self)
{
    Piece *piece = &self->pieces[self->decoding.submitted % self->piece_count];
    const uint8_t *file = self->request.file;
    size_t interval = self->request.header->restart_interval;
    size_t end = size_min(self->uncut.begin + self->piece_bytes, self->uncut.end);
    if (interval) {
        Cursor cursor = cursor_over(file, self->uncut.end + 2);
        cursor.offset = self->uncut.begin;
        size_t before = self->cut_mcus;
        for (Segment marker; cursor.offset <= end && jpeg_next_segment(&cursor, &marker);)
            self->cut_mcus = size_min(self->cut_mcus + interval, self->mcus);
        piece->restarting_mcus = self->cut_mcus - before;
        end = size_min(cursor.offset, self->uncut.end);
    } else {
        end += file[end - 1] == 0xff;
    }
    piece->work.run = decode_piece;
    piece->owner = self;
    piece->bytes = (Interval){self->uncut.begin, end};
    self->uncut.begin = end;
    if (interval_length(piece->bytes) > MOST_RESTARTING_PIECE_BYTES)
        return false;
    ring_submit(&self->decoding, &piece->work);
    return true;
}

/* Gives the first of the guessed MCUs that is right, or more than there are if none is. */
static bool build_bridge(Baseline *self, Piece *piece, size_t *met)
{
    McuRun *bridge = &piece->bridge;
    const McuRun *guessed = &piece->guessed;
    size_t left = self->mcus - self->joined_mcus;
    if (!mcu_run_begin(bridge, self->next))
        return false;
    for (*met = 0; mcu_run_end(bridge)->bit < piece->own_bits && bridge->count < left;) {
        size_t bit = mcu_run_end(bridge)->bit;
        while (*met < guessed->count && mcu_mark(guessed, *met)->bit < bit)
            ++*met;
        size_t until = *met < guessed->count ? mcu_mark(guessed, *met)->bit : piece->own_bits;
        size_t stop = 0;
        if (until == bit)
            return true;
        if (!mcu_run_decode(bridge, &self->code, bits_of(piece), until, left, &stop))
            return false;
    }
    *met = guessed->count;
    return true;
}

static void add_span(Baseline *self, McuSpan *span, const McuRun *run, size_t first)
{
    size_t count = size_min(run->count - first, self->mcus - self->joined_mcus);
    *span = (McuSpan){run, {first, first + count}, self->joined_mcus, {0}};
    self->joined_mcus += count;
    for (size_t c = 0; count > 0 && c < 3; c++) {
        span->dc_offsets[c] = (uint16_t)(self->next.dc[c] - mcu_mark(run, first)->dc[c]);
        self->next.dc[c] = (uint16_t)(mcu_mark(run, first + count)->dc[c] + span->dc_offsets[c]);
    }
    self->next.bit = count > 0 ? mcu_mark(run, first + count)->bit : self->next.bit;
}

static bool join_piece(Baseline *self)
{
    while (!ring_is_full(&self->decoding) && interval_length(self->uncut) > 0)
        if (!cut_piece(self))
            return false;
    Piece *piece = ring_pending(&self->decoding) > 0 ? (Piece *)ring_take(&self->decoding) : NULL;
    if (!piece || !piece->is_sound)
        return false;
    if (piece->restarting_mcus) {
        self->spans[0] =
            (McuSpan){&piece->guessed, {0, piece->restarting_mcus}, self->joined_mcus, {0}};
        self->joined_mcus += piece->restarting_mcus;
        return true;
    }
    size_t met = 0;
    if (!build_bridge(self, piece, &met))
        return false;
    add_span(self, &self->spans[0], &piece->bridge, 0);
    add_span(self, &self->spans[1], &piece->guessed, met);
    /* Only the bits that fill the last byte may be left. */
    if (self->joined_mcus == self->mcus)
        return bits_of(piece).count - self->next.bit < 8;
    bool has_ended = self->next.bit >= piece->own_bits;
    self->next.bit -= (uint32_t)piece->own_bits;
    return has_ended;
}

/* Starts to transform all that there is room for, up to the MCU `room`. */
static bool start_transforms(Baseline *self, size_t room)
{
    while (!ring_is_full(&self->transforming)) {
        McuSpan *span = &self->spans[interval_length(self->spans[0].mcus) == 0];
        size_t count =
            size_min(interval_length(span->mcus), MOST_SPAN_MCUS - span->mcus.begin % LANES);
        if (count == 0 && self->joined_mcus < self->mcus) {
            if (!join_piece(self))
                return false;
            continue;
        }
        if (count == 0 || span->first_in_image + count > room)
            break;
        Transforming *job = &self->transforms[ring_next_slot(&self->transforming)];
        *job = (Transforming){.work.run = transform_span, .owner = self, .span = *span};
        job->span.mcus.end = span->mcus.begin += count;
        span->first_in_image += count;
        if (count > LANES || span != self->spans || interval_length(self->spans[1].mcus) == 0) {
            ring_submit(&self->transforming, &job->work);
            continue;
        }
        /* A bridge is not worth another thread. Its piece still takes a place in the ring. */
        transform_span(&job->work);
        if (!job->is_sound)
            return false;
    }
    return true;
}

/* All MCUs before this one are in the planes. */
static size_t first_unfilled(const Baseline *self)
{
    const WorkRing *ring = &self->transforming;
    if (ring_pending(ring) > 0)
        return self->transforms[ring->taken % ring->slots].span.first_in_image;
    return self->joined_mcus - interval_length(self->spans[0].mcus) -
           interval_length(self->spans[1].mcus);
}

static bool fill_planes(PlaneSource *source, size_t kept, size_t end)
{
    Baseline *self = (Baseline *)source;
    size_t columns = self->request.header->mcu_columns;
    while (start_transforms(self, (kept + source->held_mcu_rows) * columns)) {
        if (first_unfilled(self) >= end * columns)
            return true;
        if (!((Transforming *)ring_take(&self->transforming))->is_sound)
            break;
    }
    return false;
}

static void close_baseline(PlaneSource *source)
{
    Baseline *self = (Baseline *)source;
    ring_abandon(&self->decoding);
    ring_abandon(&self->transforming);
    for (size_t i = 0; i < self->piece_count; i++) {
        buffer_free(&self->pieces[i].data);
        mcu_run_free(&self->pieces[i].bridge);
        mcu_run_free(&self->pieces[i].guessed);
    }
    warming_end(&self->warming);
    free(self->memory);
    free(self);
}

static size_t lend(Buffer *buffer, uint8_t *memory, size_t offset, size_t bytes)
{
    bytes = size_round_up(bytes, 64);
    if (memory)
        *buffer = (Buffer){.bytes = memory + offset, .capacity = bytes, .is_borrowed = true};
    return bytes;
}

/* What a piece usually needs. Without `memory`, only counts. */
static size_t divide_memory(Baseline *self, uint8_t *memory, size_t pieces)
{
    size_t used = 0;
    for (Piece *piece = self->pieces; piece < self->pieces + pieces; piece++) {
        used += lend(&piece->data, memory, used, self->piece_bytes + 2 * (size_t)LEAST_PIECE_BYTES);
        used += lend(&piece->bridge.marks, memory, used, 256 * sizeof(McuMark));
        used += lend(&piece->bridge.coefficients, memory, used, 16 * KIB);
        used += lend(&piece->guessed.marks, memory, used, 2 * (size_t)PIECE_MCUS * sizeof(McuMark));
        used += lend(&piece->guessed.coefficients, memory, used, 8 * self->piece_bytes);
    }
    return used;
}

/* Many threads that all grow buffers at once spend most of their time waiting in the kernel. */
static void furnish_pieces(Baseline *self)
{
    size_t pieces = size_min(self->piece_count,
                             size_divide_up(interval_length(self->uncut), self->piece_bytes));
    size_t bytes = divide_memory(self, NULL, pieces);
    if (!warming_pays(self->request.pool) || !(self->memory = allocate_pages(bytes)))
        return;
    divide_memory(self, self->memory, pieces);
    warming_begin(&self->warming, self->request.pool, self->memory, bytes);
}

static void end_scan_at(Baseline *self, size_t end)
{
    self->uncut = (Interval){self->request.header->scan_offset, end};
    size_t average = interval_length(self->uncut) * PIECE_MCUS / self->mcus;
    self->piece_bytes = size_max(size_min(average, MOST_PIECE_BYTES), LEAST_PIECE_BYTES);
}

PlaneSource *baseline_planes_open(const PlaneRequest *request)
{
    const JpegHeader *header = request->header;
    WorkRing ring = ring_on(request->pool);
    size_t piece_count = 2 * ring.slots + 1;
    Baseline *self = calloc(1, sizeof *self + piece_count * sizeof(Piece));
    if (!self)
        return NULL;
    self->request = *request;
    self->mcus = header->mcu_columns * header->mcu_rows;
    self->decoding = self->transforming = ring;
    self->piece_count = piece_count;
    self->source =
        (PlaneSource){3 + size_divide_up(ring.slots * MOST_SPAN_MCUS, header->mcu_columns),
                      fill_planes, close_baseline};
    mcu_code_init(&self->code, header);

    /* The helpers make the memory ready while the true end is sought. */
    end_scan_at(self, size_max(request->size, header->scan_offset));
    furnish_pieces(self);
    Cursor cursor = cursor_over(request->file, request->size);
    cursor.offset = header->scan_offset;
    size_t end = jpeg_find_end(&cursor, header);
    if (end == 0) {
        close_baseline(&self->source);
        return NULL;
    }
    end_scan_at(self, end);
    return &self->source;
}
