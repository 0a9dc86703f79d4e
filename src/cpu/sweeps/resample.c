/* Resizes: one sweep across the rows and one down them. */
#include "core/pixel_math.h"
#include "cpu/sweeps/sweep.h"
#include "cpu/sweeps/taps.h"

enum {
    TILE_INPUTS = 128, /* so that a tile's columns stay in the first-level cache */
    TILE_WINDOWS = 8,  /* filter widths in a tile, so that few inputs are transposed twice */
    TILE_STEP = 16,    /* outputs; only the last tile may end within a vector */
};

/* The weights of one output, after `lead` zeros, and followed by as many as fill the quads. */
static void spread_weights(const ResampleAxis *axis, size_t index, size_t lead, Quad *quads,
                           size_t quad_count)
{
    memset(quads, 0, quad_count * sizeof *quads);
    memcpy((int32_t *)quads + lead, axis->fixed + index * axis->taps, axis->taps * sizeof(int32_t));
}

/* ---- Across ---- */

static Interval inputs_of(const Sweep *sweep, size_t first_output, size_t outputs)
{
    const int32_t *first = sweep->pass->resample.x.first + first_output;
    if (sweep->pass->fixed_point)
        return (Interval){(size_t)(first[0] & ~3),
                          (size_t)(first[outputs - 1] & ~3) + 4 * sweep->across.taps};
    return (Interval){(size_t)first[0], (size_t)first[outputs - 1] + sweep->across.taps};
}

static void prepare_across(Sweep *sweep)
{
    const ResampleAxis *axis = &sweep->pass->resample.x;
    size_t width = sweep->pass->out.width;
    size_t each = sweep->across.taps;
    Quad *quads = (Quad *)sweep->table;
    for (size_t x = 0; x < width; x++)
        spread_weights(axis, x, (size_t)axis->first[x] % 4, quads + x * each, each);
    sweep->kernels->pack_quads(quads, width * each);
}

static size_t vectors_bytes(const Sweep *sweep, size_t pixels)
{
    return (pixels * (size_t)sweep->pass->in.channels + TILE_STEP) * VECTOR_BYTES;
}

static size_t columns_bytes(const Sweep *sweep)
{
    return vectors_bytes(sweep, sweep->across.inputs / (sweep->pass->fixed_point ? 4 : 1));
}

static size_t loaded_bytes(const Sweep *sweep)
{
    const Pass *pass = sweep->pass;
    return pass->fixed_point ? 0 : sweep->across.inputs * (size_t)pass->in.channels * sizeof(float);
}

/* Lanes beyond the band repeat its last row. */
static void run_tile(const Sweep *sweep, const SweepBand *band, size_t top, size_t x)
{
    const Pass *pass = sweep->pass;
    uint8_t *scratch = band->scratch;
    size_t outputs = size_min(sweep->across.outputs, pass->out.width - x);
    Interval inputs = inputs_of(sweep, x, outputs);
    AcrossTile tile = {
        .channels = pass->in.channels,
        .origin = inputs.begin,
        .inputs = inputs.end - inputs.begin,
        .outputs = outputs,
        .first = pass->resample.x.first + x,
        .taps = sweep->across.taps,
    };
    tile.columns = carve(&scratch, columns_bytes(sweep));
    tile.sums = carve(&scratch, vectors_bytes(sweep, sweep->across.outputs));
    bool loads =
        !pass->fixed_point && (pass->in.type != SAMPLE_F32 || pass->alpha == ALPHA_WEIGHTED);
    for (size_t lane = 0; lane < sweep->kernels->lanes; lane++) {
        size_t y = size_min(top + lane, band->rows.end - 1);
        tile.in[lane] = ring_row(band->in, y) + inputs.begin * shape_pixel_bytes(&pass->in);
        tile.out[lane] = ring_row(band->out, y) + x * (sweep->row_bytes / pass->out.width);
        if (loads) {
            void *loaded = carve(&scratch, loaded_bytes(sweep));
            load_filtered(sweep, tile.in[lane], loaded, tile.inputs * (size_t)tile.channels);
            tile.in[lane] = loaded;
        }
    }
    if (pass->fixed_point) {
        tile.quads = (const Quad *)sweep->table + x * tile.taps;
        sweep->kernels->across_u8(&tile);
    } else {
        tile.real = pass->resample.x.real + x * tile.taps;
        sweep->kernels->across_f32(&tile);
    }
}

static void run_across(const Sweep *sweep, const SweepBand *band)
{
    for (size_t top = band->rows.begin; top < band->rows.end; top += sweep->kernels->lanes)
        for (size_t x = 0; x < sweep->pass->out.width; x += sweep->across.outputs)
            run_tile(sweep, band, top, x);
}

static void size_tiles(Sweep *sweep)
{
    size_t width = sweep->pass->out.width;
    Interval all = inputs_of(sweep, 0, width);
    size_t wanted = size_max(TILE_INPUTS, TILE_WINDOWS * sweep->pass->resample.x.taps);
    size_t outputs = size_min(size_divide_up(wanted * width, all.end - all.begin), TILE_INPUTS);
    sweep->across.outputs = outputs = size_round_up(outputs, TILE_STEP);
    for (size_t x = 0; x < width; x += outputs) {
        Interval inputs = inputs_of(sweep, x, size_min(outputs, width - x));
        sweep->across.inputs = size_max(sweep->across.inputs, inputs.end - inputs.begin);
    }
}

static void set_up_across(Sweep *sweep, size_t height)
{
    const Pass *pass = sweep->pass;
    const ResampleAxis *axis = &pass->resample.x;
    sweep->across.taps = axis->taps;
    if (pass->fixed_point) {
        size_t lead = 0;
        for (size_t x = 0; x < pass->out.width; x++)
            lead = size_max(lead, (size_t)axis->first[x] % 4);
        sweep->across.taps = size_divide_up(lead + axis->taps, 4);
        sweep->table_bytes = pass->out.width * sweep->across.taps * sizeof(Quad);
        sweep->prepare = prepare_across;
    } else {
        sweep->row_bytes = row_samples(&pass->out) * sizeof(float);
    }
    size_tiles(sweep);
    sweep->scratch_bytes = padded(columns_bytes(sweep)) +
                           padded(vectors_bytes(sweep, sweep->across.outputs)) +
                           MAX_LANES * padded(loaded_bytes(sweep));
    sweep->height = height;
    sweep->row_cost = row_samples(&pass->out) * (axis->taps + 4);
    sweep->least_rows = sweep->kernels->lanes;
    sweep->run = run_across;
}

/* ---- Down ---- */

/* Lines beyond the window, which have no weight, repeat its last. */
static Lines find_lines(const Sweep *sweep, const SweepBand *band, size_t y, uint8_t **scratch)
{
    Interval window = pass_input_rows(sweep->pass, y);
    size_t count = size_round_up(window.end - window.begin, 4);
    const uint8_t **lines = carve(scratch, count * sizeof *lines);
    for (size_t i = 0; i < count; i++)
        lines[i] = ring_row(band->in, size_min(window.begin + i, window.end - 1));
    return lines;
}

static void run_down_fixed(const Sweep *sweep, const SweepBand *band)
{
    const ResampleAxis *axis = &sweep->pass->resample.y;
    size_t quad_count = size_divide_up(axis->taps, 4);
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        uint8_t *scratch = band->scratch;
        Lines lines = find_lines(sweep, band, y, &scratch);
        Quad *quads = (Quad *)scratch;
        spread_weights(axis, y, 0, quads, quad_count);
        sweep->kernels->pack_quads(quads, quad_count);
        sweep->kernels->down_u8(lines, quads, quad_count, ring_row(band->out, y), sweep->row_bytes);
    }
}

static Footprint down_footprint(const Pass *pass)
{
    return (Footprint){.width = 1, .height = pass->resample.y.taps};
}

static void prepare_down_float(Sweep *sweep)
{
    sweep->floats = list_float_taps(down_footprint(sweep->pass), NULL, sweep->table);
}

static void run_down_float(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    const Kernels *kernels = sweep->kernels;
    size_t samples = row_samples(&pass->out);
    FloatSum sum = sweep->floats;
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        uint8_t *scratch = band->scratch;
        Lines lines = find_lines(sweep, band, y, &scratch);
        float *sums = (float *)scratch;
        uint8_t *out = ring_row(band->out, y);
        sum.weights = pass->resample.y.real + y * sum.count;
        for (size_t x = 0; x < samples; x += STRIP) {
            size_t count = size_min(STRIP, samples - x);
            kernels->sum_f32(&sum, lines, (Interval){x, x + count}, sums);
            if (pass->alpha == ALPHA_WEIGHTED)
                kernels->unweigh_colour(sums, pass->out.channels, count);
            kernels->store(sums, pass->out.type, out + x * sample_bytes(pass->out.type), count);
        }
    }
}

/*
 * ---- Down, where a window is too tall to be held ----
 *
 * One sweep adds each chunk of input rows to running sums in its table, and makes no rows of its
 * own. The next rounds the sums whose chunks have all passed.
 */

enum { MOST_HELD_TAPS = 4096, CHUNK_ROWS = 256 };

static size_t down_samples(const Pass *pass)
{
    return row_samples(pass->resample.y_first ? &pass->in : &pass->out);
}

static size_t sums_stride(const Pass *pass)
{
    return padded(down_samples(pass) * sizeof(float));
}

/* A run of FLOAT_RUN taps is added with the chunk that holds its last row. */
static Interval chunk_rows(const Pass *pass, size_t chunk)
{
    size_t begin = chunk * CHUNK_ROWS;
    return (Interval){begin - size_min(begin, FLOAT_RUN),
                      size_min(begin + CHUNK_ROWS, pass->in.height)};
}

static Interval chunks_of_row(const Pass *pass, size_t y)
{
    Interval rows = pass_input_rows(pass, y);
    return (Interval){rows.begin / CHUNK_ROWS, size_divide_up(rows.end, CHUNK_ROWS)};
}

static void clear_sums(Sweep *sweep)
{
    /* Adding to -0 changes nothing, not even a -0. */
    float zero = sweep->pass->fixed_point ? 0.0F : -0.0F;
    for (size_t i = 0; i < sweep->table_bytes; i += sizeof zero)
        memcpy(sweep->table + i, &zero, sizeof zero);
}

static void add_run(const Sweep *sweep, const SweepBand *band, size_t y, Interval taps)
{
    const Pass *pass = sweep->pass;
    const ResampleAxis *axis = &pass->resample.y;
    size_t samples = down_samples(pass);
    void *sums = sweep->table + y * sums_stride(pass);
    const uint8_t *lines[FLOAT_RUN];
    Tap places[FLOAT_RUN];
    size_t count = interval_length(taps);
    size_t first = y * axis->taps + taps.begin;
    for (size_t k = 0; k < count; k++) {
        lines[k] = ring_row(band->in, (size_t)axis->first[y] + taps.begin + k);
        places[k] = (Tap){(uint32_t)k, 0};
        int32_t weight = axis->fixed ? axis->fixed[first + k] : 0;
        int32_t *restrict totals = sums;
        for (size_t i = 0; weight != 0 && i < samples; i++)
            totals[i] += weight * lines[k][i];
    }
    if (pass->fixed_point)
        return;
    float *run = (float *)band->scratch;
    FloatSum sum = {places, axis->real + first, count, FLOAT_RUN, -0.0F};
    sweep->kernels->sum_f32(&sum, lines, (Interval){0, samples}, run);
    for (size_t i = 0; i < samples; i++)
        ((float *)sums)[i] += run[i];
}

static void add_chunks(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    Interval passing = {band->rows.begin * CHUNK_ROWS, band->rows.end * CHUNK_ROWS};
    for (size_t y = 0; y < pass->out.height; y++) {
        Interval window = pass_input_rows(pass, y);
        size_t taps = interval_length(window);
        size_t passed = passing.begin - size_min(passing.begin, window.begin);
        for (size_t tap = passed - passed % FLOAT_RUN; passed < taps && tap < taps;
             tap += FLOAT_RUN) {
            Interval run = {tap, size_min(tap + FLOAT_RUN, taps)};
            if (window.begin + run.end > passing.end)
                break;
            add_run(sweep, band, y, run);
        }
    }
}

static void round_sums(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    size_t samples = down_samples(pass);
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        uint8_t *out = ring_row(band->out, y);
        void *sums =
            memcpy(band->scratch, band->in_table + y * sums_stride(pass), samples * sizeof(float));
        for (size_t i = 0; pass->fixed_point && i < samples; i++)
            out[i] = resample_round(((const int32_t *)sums)[i]);
        if (pass->alpha == ALPHA_WEIGHTED)
            sweep->kernels->unweigh_colour(sums, pass->out.channels, samples);
        if (!pass->fixed_point)
            sweep->kernels->store(sums, pass->out.type, out, samples);
    }
}

static size_t set_up_running_sums(Sweep *sweeps, const Shape *across)
{
    const Pass *pass = sweeps->pass;
    sweeps[0].height = size_divide_up(pass->in.height, CHUNK_ROWS);
    sweeps[0].row_bytes = 1;
    sweeps[0].table_bytes = pass->out.height * sums_stride(pass);
    sweeps[0].is_serial = true;
    sweeps[0].prepare = clear_sums;
    sweeps[0].window = chunk_rows;
    sweeps[0].run = add_chunks;
    sweeps[1].row_bytes = shape_row_bytes(across);
    sweeps[1].window = chunks_of_row;
    sweeps[1].run = round_sums;
    sweeps[0].scratch_bytes = sweeps[1].scratch_bytes = sums_stride(pass);
    return 2;
}

static size_t set_up_down(Sweep *sweep, const Shape *across)
{
    const Pass *pass = sweep->pass;
    size_t taps = size_round_up(pass->resample.y.taps, 4);
    if (taps > MOST_HELD_TAPS)
        return set_up_running_sums(sweep, across);
    sweep->row_bytes = shape_row_bytes(across);
    sweep->row_cost = row_samples(across) * taps;
    sweep->scratch_bytes = padded(taps * sizeof(Lines)) + padded(size_max(taps, STRIP) * 4);
    sweep->window = pass_input_rows;
    sweep->run = pass->fixed_point ? run_down_fixed : run_down_float;
    if (!pass->fixed_point) {
        sweep->table_bytes = taps_bytes(down_footprint(pass));
        sweep->prepare = prepare_down_float;
    }
    return 1;
}

/* Only integers may skip such an axis: a float sum turns -0 into 0. */
static bool changes_nothing(const ResampleAxis *axis, size_t in, size_t out)
{
    if (!axis->fixed || axis->taps != 1 || in != out)
        return false;
    for (size_t i = 0; i < out; i++)
        if ((size_t)axis->first[i] != i || axis->fixed[i] != 1 << RESAMPLE_SHIFT)
            return false;
    return true;
}

size_t sweeps_of_resample(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    const ResamplePass *resample = &pass->resample;
    bool across = !changes_nothing(&resample->x, pass->in.width, pass->out.width);
    bool down = !changes_nothing(&resample->y, pass->in.height, pass->out.height);
    size_t count = 0;
    if (down && resample->y_first)
        count += set_up_down(&sweeps[count], &pass->in);
    if (across)
        set_up_across(&sweeps[count++], resample->y_first ? pass->out.height : pass->in.height);
    if (down && !resample->y_first)
        count += set_up_down(&sweeps[count], &pass->out);
    return count;
}
