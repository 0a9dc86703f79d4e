/*
 * Median, erosion and dilation of 3x3, where copying the rows to give them borders would take as
 * long as the filter. Only the ends of each row are copied.
 */
#include "core/pixel_math.h"
#include "cpu/sweeps/border.h"

/* The three pixels around the first of a row, then those around its last. */
enum { END_PIXELS = 6, ENDS_BYTES = END_PIXELS * 4 * 4 + ROW_SLACK };

static void filter_ends(const Sweep *sweep, Lines lines, uint8_t *const out[2])
{
    const Pass *pass = sweep->pass;
    size_t size = shape_pixel_bytes(&pass->in);
    int width = (int)pass->in.width;
    Border border = pass_neighbourhood(pass).border;
    _Alignas(VECTOR_BYTES) uint8_t ends[4][ENDS_BYTES] = {0};
    _Alignas(VECTOR_BYTES) uint8_t results[2][ENDS_BYTES];
    for (int i = 0; i < END_PIXELS; i++) {
        int x = border_index((i < 3 ? 0 : width - 1) + i % 3 - 1, width, border);
        for (size_t line = 0; x >= 0 && line < 4; line++)
            memcpy(ends[line] + (size_t)i * size, lines[line] + (size_t)x * size, size);
    }
    sweep->kernels->order_3x3(pass, (const uint8_t *[]){ends[0], ends[1], ends[2], ends[3]},
                              END_PIXELS - 2, results[0], results[1]);
    for (size_t row = 0; row < 2; row++) {
        memcpy(out[row], results[row], size);
        memcpy(out[row] + sweep->row_bytes - size, results[row] + 3 * size, size);
    }
}

static void filter_band(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    size_t size = shape_pixel_bytes(&pass->in);
    Lines lines = bordered_lines(sweep, band, sweep->table, band->scratch);
    uint8_t *spare_row = band->scratch + bordered_lines_bytes(pass);
    for (size_t y = band->rows.begin; y < band->rows.end; y += 2, lines += 2) {
        bool is_pair = y + 1 < band->rows.end;
        const uint8_t *in[] = {lines[0], lines[1], lines[2], lines[is_pair ? 3 : 2]};
        uint8_t *out[] = {ring_row(band->out, y), is_pair ? ring_row(band->out, y + 1) : spare_row};
        if (pass->in.width > 2)
            sweep->kernels->order_3x3(pass, in, pass->in.width - 2, out[0] + size, out[1] + size);
        filter_ends(sweep, in, out);
    }
}

size_t sweeps_of_order_3x3(Sweep *sweeps)
{
    sweeps->run = filter_band;
    sweeps->window = pass_input_rows;
    sweeps->least_rows = 2;
    sweeps->row_cost = 4 * sweeps->row_bytes;
    sweeps->scratch_bytes = bordered_lines_bytes(sweeps->pass) + padded(sweeps->row_bytes);
    if (pass_neighbourhood(sweeps->pass).border == BORDER_ZERO) {
        sweeps->table_bytes = sweeps->row_bytes;
        sweeps->prepare = clear_table;
    }
    return 1;
}
