/* Crops, padding, turns and nearest-neighbour resizes. */
#include <string.h>

#include "cpu/sweeps/sweep.h"

enum {
    VECTOR_PIXEL_BYTES = 4, /* the largest pixel that the kernels move */
    TURN_ROWS = 64,         /* so that a turn uses all of each cache line that it fetches */
    TURN_COLUMNS = 32,      /* so that those lines stay cached until it has */
};

static int step_of(const int32_t *table, Interval shown)
{
    bool up = true;
    bool down = true;
    for (size_t i = shown.begin + 1; i < shown.end; i++) {
        up = up && table[i] == table[i - 1] + 1;
        down = down && table[i] == table[i - 1] - 1;
    }
    return up ? 1 : down ? -1 : 0;
}

/* Pixel x comes from `offset` bytes into lines[x], or else from place indices[x] of `row`. */
typedef struct Picks {
    Lines lines;
    size_t offset;
    const uint8_t *row;
    const int32_t *indices;
} Picks;

/* A pixel is copied as the next power of two: one move, whose excess the next overwrites. */
static inline void pick_sized(size_t size, size_t move, Picks picks, Interval columns, uint8_t *out)
{
    if (picks.lines)
        for (size_t x = columns.begin; x < columns.end; x++)
            memcpy(out + x * size, picks.lines[x] + picks.offset, move);
    else
        for (size_t x = columns.begin; x < columns.end; x++)
            memcpy(out + x * size, picks.row + (size_t)picks.indices[x] * size, move);
}

static void pick_pixels(size_t size, Picks picks, Interval columns, uint8_t *out)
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
static void fill_margins(const Sweep *sweep, const SweepBand *band)
{
    size_t size = shape_pixel_bytes(&sweep->pass->out);
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        Interval shown =
            sweep->pass->remap.for_y[y] < 0 ? (Interval){0, 0} : sweep->pass->remap.shown_x;
        uint8_t *out = ring_row(band->out, y);
        memcpy(out, sweep->table, shown.begin * size);
        memcpy(out + shown.end * size, sweep->table, sweep->row_bytes - shown.end * size);
    }
}

static void copy_row(const Sweep *sweep, const uint8_t *in, uint8_t *out)
{
    const int32_t *for_x = sweep->pass->remap.for_x;
    size_t size = shape_pixel_bytes(&sweep->pass->out);
    Interval columns = sweep->pass->remap.shown_x;
    size_t count = columns.end - columns.begin;
    const uint8_t *first = in + (size_t)for_x[columns.begin] * size;
    if (sweep->remap.step_x == 1) {
        memcpy(out + columns.begin * size, first, count * size);
        return;
    }
    if (sweep->remap.step_x == -1 && size <= VECTOR_PIXEL_BYTES && sweep->kernels->reverse) {
        count -= count % MAX_LANES;
        sweep->kernels->reverse(first + size, size, out + columns.begin * size, count);
        columns.begin += count;
    }
    pick_pixels(size, (Picks){.row = in, .indices = for_x}, columns, out);
}

static void copy_rows(const Sweep *sweep, const SweepBand *band, Interval rows)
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

static void turn_rows(const Sweep *sweep, const SweepBand *band, Interval rows)
{
    const RemapPass *map = &sweep->pass->remap;
    size_t size = shape_pixel_bytes(&sweep->pass->out);
    Interval columns = sweep->pass->remap.shown_x;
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

    if (sweep->remap.step_y != 0 && size <= VECTOR_PIXEL_BYTES && sweep->kernels->transpose) {
        sweep->kernels->transpose(lines, width, size, out, height);
        return;
    }
    for (size_t x = 0; x < width; x += TURN_COLUMNS) {
        for (size_t k = 0; k < height; k++) {
            int32_t column = map->for_y[backwards ? rows.end - 1 - k : rows.begin + k];
            Picks picks = {.lines = lines, .offset = (size_t)(column - leftmost) * size};
            pick_pixels(size, picks, (Interval){x, size_min(x + TURN_COLUMNS, width)}, out[k]);
        }
    }
}

static void remap(const Sweep *sweep, const SweepBand *band)
{
    const RemapPass *map = &sweep->pass->remap;
    Interval rows = {size_max(band->rows.begin, map->shown_y.begin),
                     size_min(band->rows.end, map->shown_y.end)};
    if (rows.begin < rows.end && interval_length(map->shown_x) > 0)
        (map->transposed ? turn_rows : copy_rows)(sweep, band, rows);
    if (sweep->table_bytes)
        fill_margins(sweep, band);
}

size_t sweeps_of_remap(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    const RemapPass *map = &pass->remap;
    sweeps->remap.step_x = step_of(map->for_x, map->shown_x);
    sweeps->remap.step_y = step_of(map->for_y, map->shown_y);
    if (interval_length(map->shown_x) < pass->out.width ||
        interval_length(map->shown_y) < pass->out.height) {
        sweeps->table_bytes = sweeps->row_bytes;
        sweeps->prepare = prepare_fill;
    }
    if (pass->remap.transposed) {
        sweeps->least_rows = TURN_ROWS;
        sweeps->scratch_bytes = padded(sweeps->row_bytes) + padded(pass->out.width * sizeof(Lines));
    }
    sweeps->row_cost = 4 * sweeps->row_bytes;
    sweeps->window = pass_input_rows;
    sweeps->run = remap;
    return 1;
}
