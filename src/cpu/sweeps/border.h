/* Borders, for the passes that have a rule for them. A pass is whole here, never a slice. */
#pragma once

#include "cpu/sweeps/sweep.h"

/* The pixels of an input row and its border. */
static inline size_t bordered_width(const Pass *pass)
{
    return pass->in.width + (size_t)pass_neighbourhood(pass).width - 1;
}

/* Fills both ends of a row of bordered_width(), whose own pixels are in place. */
void add_border(const Pass *pass, uint8_t *row, size_t pixel_bytes);

/* The input rows of a band, from the first tap of its first row on. The list goes in `scratch`. */
Lines bordered_lines(const Sweep *sweep, const SweepBand *band, const uint8_t *zero_row,
                     void *scratch);
size_t bordered_lines_bytes(const Pass *pass);
