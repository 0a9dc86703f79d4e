/* The bilateral filter. The first sweep gives each channel a plane of floats, with its border. */
#include "cpu/sweeps/border.h"

static size_t plane_floats(const Pass *pass)
{
    return size_round_up(bordered_width(pass), MAX_LANES);
}

static size_t planes_bytes(const Pass *pass)
{
    return plane_floats(pass) * (size_t)pass->in.channels * sizeof(float);
}

static void make_planes(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    size_t channels = (size_t)pass->in.channels;

    float *pixels = (float *)band->scratch;
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        sweep->kernels->load(ring_row(band->in, y), pass->in.type,
                             pixels + (size_t)-pass->bilateral.around.origin_x * channels,
                             row_samples(&pass->in));
        add_border(pass, band->scratch, channels * sizeof(float));
        sweep->kernels->to_planes(pixels, pass->in.channels, plane_floats(pass),
                                  (float *)ring_row(band->out, y));
    }
}

static void average(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    Lines lines = bordered_lines(sweep, band, sweep->table, band->scratch);
    float *results = (float *)(band->scratch + bordered_lines_bytes(pass));
    for (size_t x = 0; x < pass->out.width; x += BILATERAL_PIXELS) {
        size_t count = size_min(BILATERAL_PIXELS, pass->out.width - x) * (size_t)pass->out.channels;
        for (size_t i = 0; i < interval_length(band->rows); i++) {
            uint8_t *out = ring_row(band->out, band->rows.begin + i);
            sweep->kernels->bilateral(pass, lines + i, plane_floats(pass), x, results);
            sweep->kernels->store(results, pass->out.type, out + x * shape_pixel_bytes(&pass->out),
                                  count);
        }
    }
}

size_t sweeps_of_bilateral(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    Neighbourhood around = pass->bilateral.around;
    sweeps[0].row_bytes = sweeps[0].row_cost = planes_bytes(pass);
    sweeps[0].scratch_bytes = padded(planes_bytes(pass));
    sweeps[0].run = make_planes;
    Sweep *second = &sweeps[1];
    second->row_cost = pass->in.width * (size_t)(16 * around.width * around.height);
    second->scratch_bytes = bordered_lines_bytes(pass) + padded(sizeof(float[BILATERAL_PIXELS][4]));
    second->window = pass_input_rows;
    second->run = average;
    if (around.border == BORDER_ZERO) {
        second->table_bytes = planes_bytes(pass);
        second->prepare = clear_table;
    }
    return 2;
}
