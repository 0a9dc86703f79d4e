/*
 * A box by running sums. The first sweep slides the sums of the columns down the image, so its
 * bands come one after the other. The second slides along each row of those, and divides.
 */
#include <string.h>

#include "cpu/sweeps/border.h"

static size_t sum_pixel_bytes(const Pass *pass)
{
    return (size_t)pass->in.channels * (pass->fixed_point ? sizeof(uint32_t) : sizeof(uint64_t));
}

static size_t sum_row_bytes(const Pass *pass)
{
    return pass->in.width * sum_pixel_bytes(pass);
}

/* The table holds a row of zeros, and the sums of all but the last of the next output's rows. */
typedef struct BoxTable {
    bool *has_started;
    const uint8_t *zeros;
    void *held;
} BoxTable;

static BoxTable table_of(const Sweep *sweep)
{
    uint8_t *memory = sweep->table;
    BoxTable table = {.has_started = carve(&memory, sizeof(bool))};
    table.zeros = carve(&memory, shape_row_bytes(&sweep->pass->in));
    table.held = memory;
    return table;
}

static void sum_columns(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    BoxTable table = table_of(sweep);
    Lines lines = bordered_lines(sweep, band, table.zeros, band->scratch);
    size_t last = (size_t)pass->box.around.height - 1;
    for (size_t i = 0; i < last && !*table.has_started; i++)
        sweep->kernels->box_down(pass, lines[i], table.zeros, table.held,
                                 ring_row(band->out, band->rows.begin));
    *table.has_started = true;
    size_t margin = (size_t)-pass->box.around.origin_x * sum_pixel_bytes(pass);
    for (size_t y = band->rows.begin; y < band->rows.end; y++, lines++)
        sweep->kernels->box_down(pass, lines[last], lines[0], table.held,
                                 ring_row(band->out, y) + margin);
}

/* As the only reader of its input, it may add the border there. */
static void sum_rows(const Sweep *sweep, const SweepBand *band)
{
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        uint8_t *columns = ring_row(band->in, y);
        add_border(sweep->pass, columns, sum_pixel_bytes(sweep->pass));
        sweep->kernels->box_across(sweep->pass, columns, band->scratch, ring_row(band->out, y));
    }
}

size_t sweeps_of_box(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    Sweep *first = &sweeps[0];
    first->row_bytes = bordered_width(pass) * sum_pixel_bytes(pass);
    first->row_cost = 2 * sum_row_bytes(pass);
    first->scratch_bytes = bordered_lines_bytes(pass);
    first->table_bytes =
        padded(sizeof(bool)) + padded(shape_row_bytes(&pass->in)) + sum_row_bytes(pass);
    first->is_serial = true;
    first->prepare = clear_table;
    first->window = pass_input_rows;
    first->run = sum_columns;

    Sweep *second = &sweeps[1];
    second->row_cost = 4 * first->row_bytes;
    second->scratch_bytes = padded(sum_row_bytes(pass));
    second->run = sum_rows;
    return 2;
}
