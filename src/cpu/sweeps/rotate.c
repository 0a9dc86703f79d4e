/* Rotation. The kernels take runs that lie inside the image; the edges go pixel by pixel. */
#include <stdlib.h>

#include "core/pixel_math.h"
#include "cpu/sweeps/sweep.h"

enum {
    RUN_PIXELS = 128, /* with TILE_ROWS, a tile whose inputs stay in the first-level cache */
    TILE_ROWS = 16,
    MOST_PIXEL_BYTES = 16,
};

typedef struct RotatedBand {
    const Sweep *sweep;
    const Pass *pass;
    size_t pixel_bytes;
    Lines lines; /* of the input, from row `top` on */
    int top;
    float *sums;
} RotatedBand;

/* A pixel is copied with what follows it, which the next one overwrites. */
static inline void copy_nearest(size_t size, size_t move, const RotatedBand *band, SlantedRun run,
                                uint8_t *out)
{
    int64_t step_x = band->pass->rotate.x.per_x;
    int64_t step_y = band->pass->rotate.y.per_x;
    for (size_t i = 0; i < run.pixels; i++, run.x += step_x, run.y += step_y)
        memcpy(out + i * size, run.lines[run.y >> 32] + (size_t)(run.x >> 32) * size, move);
}

static void make_inner_run(const RotatedBand *band, SlantedRun run, uint8_t *out)
{
    const Pass *pass = band->pass;
    const Kernels *kernels = band->sweep->kernels;
    size_t count = run.pixels * (size_t)pass->in.channels;
    if (pass->fixed_point) {
        kernels->rotate_u8(pass, run, out);
    } else if (pass->rotate.taps > 1) {
        kernels->rotate_f32(pass, run, band->sums);
        if (pass->alpha == ALPHA_WEIGHTED)
            kernels->unweigh_colour(band->sums, pass->in.channels, count);
        kernels->store(band->sums, pass->out.type, out, count);
    } else if (band->pixel_bytes == 1) {
        copy_nearest(1, 1, band, run, out);
    } else if (band->pixel_bytes <= 4) {
        copy_nearest(band->pixel_bytes, 4, band, run, out);
    } else {
        copy_nearest(band->pixel_bytes, MOST_PIXEL_BYTES, band, run, out);
    }
}

/* Copies the inputs of one pixel into a small image, inside which they then lie. */
static void make_edge_pixel(const RotatedBand *band, int64_t x, int64_t y, uint8_t *out)
{
    const Pass *pass = band->pass;
    int taps = pass->rotate.taps;
    Border border = pass->rotate.clamps ? BORDER_REPLICATE : BORDER_ZERO;
    _Alignas(float) uint8_t patch[ROTATE_MAX_TAPS][(ROTATE_MAX_TAPS + 1) * MOST_PIXEL_BYTES] = {0};
    for (int i = 0; i < taps; i++) {
        int row = border_index(rotate_first(y, taps) + i, (int)pass->in.height, border);
        for (int k = 0; k < taps; k++) {
            int column = border_index(rotate_first(x, taps) + k, (int)pass->in.width, border);
            const uint8_t *pixel = pass->rotate.fill;
            if (row >= 0 && column >= 0)
                pixel = band->lines[row - band->top] + (size_t)column * band->pixel_bytes;
            memcpy(patch[i] + (size_t)k * band->pixel_bytes, pixel, MOST_PIXEL_BYTES);
        }
    }
    const uint8_t *lines[] = {patch[0], patch[1], patch[2], patch[3]};
    int64_t corner = (int64_t)-rotate_first(0, taps) << 32;
    make_inner_run(band, (SlantedRun){lines, corner + (uint32_t)x, corner + (uint32_t)y, 1}, out);
}

typedef enum Coverage { COVERAGE_NONE, COVERAGE_PART, COVERAGE_ALL } Coverage;

/* How many of the taps of a run lie inside the image, along one axis. */
static Coverage coverage_of(int64_t position, int64_t step, size_t pixels, int taps, size_t size)
{
    int64_t last = position + step * (int64_t)(pixels - 1);
    int begin = rotate_first(step < 0 ? last : position, taps);
    int end = rotate_first(step < 0 ? position : last, taps) + taps;
    if (end <= 0 || begin >= (int)size)
        return COVERAGE_NONE;
    return begin >= 0 && end <= (int)size ? COVERAGE_ALL : COVERAGE_PART;
}

/* Makes as many of the pixels as are of one sort, from (x, y) on, and returns their number. */
static size_t make_run(const RotatedBand *band, size_t x, size_t y, size_t pixels, uint8_t *out)
{
    const Pass *pass = band->pass;
    const RotatePass *rotate = &pass->rotate;
    int64_t in_x = rotate_position(&rotate->x, (int64_t)x, (int64_t)y);
    int64_t in_y = rotate_position(&rotate->y, (int64_t)x, (int64_t)y);
    for (; pixels > 0; pixels /= 2) {
        Coverage across = coverage_of(in_x, rotate->x.per_x, pixels, rotate->taps, pass->in.width);
        Coverage down = coverage_of(in_y, rotate->y.per_x, pixels, rotate->taps, pass->in.height);
        if (across == COVERAGE_ALL && down == COVERAGE_ALL) {
            in_y -= (int64_t)band->top << 32;
            make_inner_run(band, (SlantedRun){band->lines, in_x, in_y, pixels}, out);
            return pixels;
        }
        if (!rotate->clamps && (across == COVERAGE_NONE || down == COVERAGE_NONE)) {
            memcpy(out, band->sweep->table, pixels * band->pixel_bytes);
            return pixels;
        }
    }
    make_edge_pixel(band, in_x, in_y, out);
    return 1;
}

/* The most input rows that a band needs. */
static size_t most_lines(const Pass *pass)
{
    size_t rise = pass->out.width * (size_t)llabs(pass->rotate.y.per_x) >> 32;
    return size_min(rise + MAX_BAND_ROWS + 2 * (size_t)ROTATE_MAX_TAPS, pass->in.height);
}

static void rotate_band(const Sweep *sweep, const SweepBand *rows)
{
    const Pass *pass = sweep->pass;
    uint8_t *scratch = rows->scratch;
    RotatedBand band = {sweep, pass, shape_pixel_bytes(&pass->in),
                        .sums = carve(&scratch, sizeof(float[RUN_PIXELS][4]))};
    Interval window = {pass_input_rows(pass, rows->rows.begin).begin,
                       pass_input_rows(pass, rows->rows.end - 1).end};
    ASSERT(interval_length(window) <= most_lines(pass));
    const uint8_t **lines = (const uint8_t **)scratch;
    for (size_t y = window.begin; y < window.end; y++)
        lines[y - window.begin] = ring_row(rows->in, y);
    band.lines = lines;
    band.top = (int)window.begin;
    for (size_t left = 0; left < pass->out.width; left += RUN_PIXELS) {
        size_t right = size_min(left + RUN_PIXELS, pass->out.width);
        for (size_t y = rows->rows.begin; y < rows->rows.end; y++) {
            uint8_t *out = ring_row(rows->out, y);
            for (size_t x = left; x < right;)
                x += make_run(&band, x, y, right - x, out + x * band.pixel_bytes);
        }
    }
}

static void prepare_fill(Sweep *sweep)
{
    size_t size = shape_pixel_bytes(&sweep->pass->out);
    for (size_t i = 0; i < RUN_PIXELS; i++)
        memcpy(sweep->table + i * size, sweep->pass->rotate.fill, size);
}

size_t sweeps_of_rotate(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    sweeps->scratch_bytes =
        padded(sizeof(float[RUN_PIXELS][4])) + padded(most_lines(pass) * sizeof(Lines));
    sweeps->table_bytes = (size_t)RUN_PIXELS * MOST_PIXEL_BYTES;
    sweeps->prepare = prepare_fill;
    sweeps->row_cost = pass->out.width * 50 * (size_t)pass->rotate.taps;
    sweeps->least_rows = TILE_ROWS;
    sweeps->window = pass_input_rows;
    sweeps->run = rotate_band;
    return 1;
}
