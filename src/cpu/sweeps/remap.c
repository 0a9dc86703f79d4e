/* Crops, padding, turns and nearest-neighbour resizes. */
#include <string.h>

#include "cpu/sweeps/sweep.h"

enum {
    VECTOR_PIXEL_BYTES = 4, /* the largest pixel that the kernels move */
    TURN_ROWS = 64,         /* so that a turn uses each line of the cache that it fetches */
    TURN_COLUMNS = 32,      /* so that those lines stay there for as long */
};

static Shown shown_of(const int32_t *table, size_t count)
{
    Span span = {0, count};
    while (span.begin < span.end && table[span.begin] < 0)
        span.begin++;
    while (span.begin < span.end && table[span.end - 1] < 0)
        span.end--;
    bool up = true;
    bool down = true;
    bool ascends = true;
    for (size_t i = span.begin + 1; i < span.end; i++) {
        int32_t step = table[i] - table[i - 1];
        up = up && step == 1;
        down = down && step == -1;
        ascends = ascends && step >= 0;
    }
    return (Shown){span, up ? 1 : down ? -1 : 0, ascends};
}

/* Pixel x comes from `offset` bytes into lines[x], or else from place indices[x] of `row`. */
typedef struct Picks {
    Lines lines;
    size_t offset;
    const uint8_t *row;
    const int32_t *indices;
} Picks;

/* A pixel is copied as the next power of two: one move, whose excess the next overwrites. */
static inline void pick_sized(size_t size, size_t move, Picks picks, Span columns, uint8_t *out)
{
    if (picks.lines)
        for (size_t x = columns.begin; x < columns.end; x++)
            memcpy(out + x * size, picks.lines[x] + picks.offset, move);
    else
        for (size_t x = columns.begin; x < columns.end; x++)
            memcpy(out + x * size, picks.row + (size_t)picks.indices[x] * size, move);
}

static void pick_pixels(size_t size, Picks picks, Span columns, uint8_t *out)
{
    if (size <= 4)
        pick_sized(size, 4, picks, columns, out);
    else if (size <= 8)
        pick_sized(size, 8, picks, columns, out);
    else
        pick_sized(size, 16, picks, columns, out);
}

static void prepare_fill(Sweep *sweep)
{
    size_t size = shape_pixel_bytes(&sweep->pass->out);
    for (size_t at = 0; at < sweep->row_bytes; at += size)
        memcpy(sweep->table + at, sweep->pass->remap.fill, size);
}

/* Comes after the copying, which may run over the end of what is shown. */
static void fill_margins(const Sweep *sweep, const Band *band)
{
    size_t size = shape_pixel_bytes(&sweep->pass->out);
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        Span shown = sweep->pass->remap.for_y[y] < 0 ? (Span){0, 0} : sweep->remap.x.span;
        uint8_t *out = ring_row(band->out, y);
        memcpy(out, sweep->table, shown.begin * size);
        memcpy(out + shown.end * size, sweep->table, sweep->row_bytes - shown.end * size);
    }
}

static void copy_row(const Sweep *sweep, const uint8_t *in, uint8_t *out)
{
    const int32_t *for_x = sweep->pass->remap.for_x;
    size_t size = shape_pixel_bytes(&sweep->pass->out);
    Span columns = sweep->remap.x.span;
    size_t count = columns.end - columns.begin;
    const uint8_t *first = in + (size_t)for_x[columns.begin] * size;
    if (sweep->remap.x.step == 1) {
        memcpy(out + columns.begin * size, first, count * size);
        return;
    }
    if (sweep->remap.x.step == -1 && size <= VECTOR_PIXEL_BYTES && sweep->kernels->reverse) {
        count -= count % MAX_LANES;
        sweep->kernels->reverse(first + size, size, out + columns.begin * size, count);
        columns.begin += count;
    }
    pick_pixels(size, (Picks){.row = in, .indices = for_x}, columns, out);
}

static void copy_rows(const Sweep *sweep, const Band *band, Span rows)
{
    const int32_t *for_y = sweep->pass->remap.for_y;
    for (size_t y = rows.begin; y < rows.end; y++) {
        uint8_t *out = ring_row(band->out, y);
        if (y > rows.begin && for_y[y] == for_y[y - 1])
            memcpy(out, ring_row(band->out, y - 1), sweep->row_bytes);
        else
            copy_row(sweep, ring_row(band->in, (size_t)for_y[y]), out);
    }
}

static void turn_rows(const Sweep *sweep, const Band *band, Span rows)
{
    const RemapPass *map = &sweep->pass->remap;
    size_t size = shape_pixel_bytes(&sweep->pass->out);
    Span columns = sweep->remap.x.span;
    size_t width = columns.end - columns.begin;
    size_t height = rows.end - rows.begin;
    uint8_t *scratch = band->scratch;
    uint8_t *spare_row = carve(&scratch, sweep->row_bytes);
    const uint8_t **lines = (const uint8_t **)scratch;

    /* Both lists start at the leftmost of the band's input columns. */
    bool backwards = map->for_y[rows.begin] > map->for_y[rows.end - 1];
    int32_t leftmost = map->for_y[backwards ? rows.end - 1 : rows.begin];
    for (size_t i = 0; i < size_round_up(width, MAX_LANES); i++) {
        size_t x = columns.begin + size_min(i, width - 1);
        lines[i] = ring_row(band->in, (size_t)map->for_x[x]) + (size_t)leftmost * size;
    }
    uint8_t *out[MAX_BAND_ROWS];
    for (size_t k = 0; k < MAX_BAND_ROWS; k++) {
        size_t y = backwards ? rows.end - 1 - k : rows.begin + k;
        out[k] = k < height ? ring_row(band->out, y) + columns.begin * size : spare_row;
    }

    if (sweep->remap.y.step != 0 && size <= VECTOR_PIXEL_BYTES && sweep->kernels->transpose) {
        sweep->kernels->transpose(lines, width, size, out, height);
        return;
    }
    for (size_t x = 0; x < width; x += TURN_COLUMNS) {
        for (size_t k = 0; k < height; k++) {
            int32_t column = map->for_y[backwards ? rows.end - 1 - k : rows.begin + k];
            Picks picks = {.lines = lines, .offset = (size_t)(column - leftmost) * size};
            pick_pixels(size, picks, (Span){x, size_min(x + TURN_COLUMNS, width)}, out[k]);
        }
    }
}

static void remap(const Sweep *sweep, const Band *band)
{
    Span rows = {size_max(band->rows.begin, sweep->remap.y.span.begin),
                 size_min(band->rows.end, sweep->remap.y.span.end)};
    if (rows.begin < rows.end && sweep->remap.x.span.begin < sweep->remap.x.span.end)
        (sweep->pass->remap.transposed ? turn_rows : copy_rows)(sweep, band, rows);
    if (sweep->table_bytes)
        fill_margins(sweep, band);
}

static Span remap_window(const Sweep *sweep, size_t y)
{
    const RemapPass *map = &sweep->pass->remap;
    const Shown *shown = map->transposed ? &sweep->remap.x : &sweep->remap.y;
    const int32_t *rows = map->transposed ? map->for_x : map->for_y;
    if (shown->span.begin == shown->span.end)
        return (Span){0, 1};
    size_t first = shown->span.begin;
    size_t last = shown->span.end - 1;
    if (!shown->ascends)
        return (Span){(size_t)rows[last], (size_t)rows[first] + 1};
    if (!map->transposed)
        first = last = size_min(size_max(y, first), last);
    return (Span){(size_t)rows[first], (size_t)rows[last] + 1};
}

size_t sweeps_of_remap(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    Shown x = sweeps->remap.x = shown_of(pass->remap.for_x, pass->out.width);
    Shown y = sweeps->remap.y = shown_of(pass->remap.for_y, pass->out.height);
    if (x.span.end - x.span.begin < pass->out.width ||
        y.span.end - y.span.begin < pass->out.height) {
        sweeps->table_bytes = sweeps->row_bytes;
        sweeps->prepare = prepare_fill;
    }
    if (pass->remap.transposed) {
        sweeps->least_rows = TURN_ROWS;
        sweeps->scratch_bytes = padded(sweeps->row_bytes) + padded(pass->out.width * sizeof(Lines));
    }
    sweeps->row_cost = 4 * sweeps->row_bytes;
    sweeps->window = remap_window;
    sweeps->run = remap;
    return 1;
}
