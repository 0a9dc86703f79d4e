/* The box, whose sums are too large for the floats that the other rules pass on. */
#include <stdlib.h>

#include "cpu/reference/samples.h"

static uint64_t term_at(const Pass *pass, const Image *in, SamplePlace at)
{
    uint64_t value = (uint64_t)get(in, at.x, at.y, at.channel);
    return is_weighted(pass, at.channel)
               ? value * (uint64_t)get(in, at.x, at.y, pass->in.channels - 1)
               : value;
}

static uint64_t sum_of_columns(const Pass *pass, const uint64_t *columns, SamplePlace at)
{
    uint64_t sum = 0;
    for (int column = 0; column < pass->box.around.width; column++) {
        int x = neighbour(pass, pass->box.around, at, column, 0).x;
        sum += x < 0 ? 0 : columns[(size_t)x * (size_t)pass->in.channels + (size_t)at.channel];
    }
    return sum;
}

bool reference_box(const Pass *pass, const Image *in, const Image *out, Error *error)
{
    size_t channels = (size_t)pass->in.channels;
    size_t samples = pass->in.width * channels;
    uint64_t *columns = calloc(samples, sizeof *columns);
    if (!columns)
        return FAIL_MEMORY(error);
    Neighbourhood around = pass->box.around;
    for (int y = 0; y < (int)pass->out.height; y++) {
        memset(columns, 0, samples * sizeof *columns);
        for (int row = 0; row < around.height; row++) {
            int from = neighbour(pass, around, (SamplePlace){0, y, 0}, 0, row).y;
            for (size_t i = 0; i < samples; i++)
                columns[i] += term_at(
                    pass, in, (SamplePlace){(int)(i / channels), from, (int)(i % channels)});
        }
        for (size_t i = 0; i < samples; i++) {
            SamplePlace at = {(int)(i / channels), y, (int)(i % channels)};
            uint64_t weight = is_weighted(pass, at.channel)
                                  ? sum_of_columns(pass, columns, alpha_of(pass, at))
                                  : box_area(&pass->box);
            put(out, at, box_mean(sum_of_columns(pass, columns, at), weight));
        }
    }
    free(columns);
    return true;
}
