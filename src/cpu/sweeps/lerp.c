/* OpenCV's bilinear resize. It is one sweep, so that a shrink never looks at the rows it skips. */
#include "cpu/sweeps/sweep.h"

static size_t sums_bytes(const Pass *pass)
{
    return padded(row_samples(&pass->out) * sizeof(int32_t));
}

static void lerp(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    /* The sums along x of the latest even input row, and of the latest odd one. */
    int32_t *sums[2] = {(int32_t *)band->scratch, (int32_t *)(band->scratch + sums_bytes(pass))};
    int32_t held[2] = {-1, -1};
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        const LerpTap *tap = &pass->lerp.y[y];
        for (size_t k = 0; k < 2; k++) {
            int32_t row = tap->index[k];
            if (held[row & 1] != row)
                sweep->kernels->lerp_across(ring_row(band->in, (size_t)row), pass->in.channels,
                                            pass->lerp.x, sums[row & 1], pass->out.width);
            held[row & 1] = row;
        }
        sweep->kernels->lerp_down(sums[tap->index[0] & 1], sums[tap->index[1] & 1], tap,
                                  ring_row(band->out, y), sweep->row_bytes);
    }
}

size_t sweeps_of_lerp(Sweep *sweeps)
{
    sweeps->scratch_bytes = 2 * sums_bytes(sweeps->pass);
    sweeps->row_cost = 16 * sweeps->row_bytes;
    sweeps->window = pass_input_rows;
    sweeps->run = lerp;
    return 1;
}
