#include "cuda/shrink.h"

#include <string.h>

/* The inputs that have a weight in an output. */
static Interval weighted_inputs(const ResampleAxis *axis, size_t output)
{
    const float *weights = axis->real + output * axis->taps;
    Interval taps = {0, axis->taps};
    while (taps.end > 0 && weights[taps.end - 1] == 0)
        taps.end--;
    while (taps.begin < taps.end && weights[taps.begin] == 0)
        taps.begin++;
    size_t first = (size_t)axis->first[output];
    return (Interval){first + taps.begin, first + taps.end};
}

/* At most one output closes at each input, so some stay open a little past their last weight. */
static size_t closing_input(Interval weighted, size_t previous)
{
    return size_max(weighted.end, previous + 1);
}

static bool has_few_open(const ResampleAxis *axis, size_t outputs)
{
    size_t closings[SHRINK_OPEN] = {0};
    size_t closing = 0;
    for (size_t i = 0; i < outputs; i++) {
        Interval weighted = weighted_inputs(axis, i);
        if (weighted.begin < closings[i % SHRINK_OPEN])
            return false;
        closings[i % SHRINK_OPEN] = closing = closing_input(weighted, closing);
    }
    return true;
}

/* The most outputs whose inputs and weights always fit a block. */
static size_t outputs_in_rows(const ResampleAxis *axis, size_t taps, size_t outputs)
{
    size_t most = size_min(SHRINK_Y_WEIGHTS / taps, SHRINK_ROWS);
    for (size_t i = 0; i < outputs; i++)
        while ((size_t)(axis->first[size_min(i + most, outputs) - 1] - axis->first[i]) + taps >
               SHRINK_ROWS)
            most--;
    return most;
}

/* Taps without a weight may be left out only where no sample is infinite or NaN. */
bool describe_shrink(const Queue *queue, const Pass *pass, Shrink *job)
{
    const ResamplePass *resample = &pass->resample;
    if (pass->kind != PASS_RESAMPLE || pass->fixed_point || pass->in.type == SAMPLE_F32 ||
        pass->out.width > pass->in.width || pass->out.height > pass->in.height ||
        size_max(resample->x.taps, resample->y.taps) > FLOAT_RUN ||
        !shrink_fits(queue, &pass->in) || !has_few_open(&resample->x, pass->out.width))
        return false;
    size_t taps = size_round_up(resample->y.taps, 4);
    *job = (Shrink){.alpha = pass->alpha,
                    .y.taps = taps,
                    .tile_height = (int)outputs_in_rows(&resample->y, taps, pass->out.height)};
    return true;
}

static void fill_inputs(const ResampleAxis *axis, size_t outputs, ShrinkInput *inputs, size_t count)
{
    memset(inputs, 0, count * sizeof *inputs);
    size_t closing = 0;
    for (size_t i = 0; i < outputs; i++) {
        Interval weighted = weighted_inputs(axis, i);
        size_t previous = closing;
        closing = closing_input(weighted, previous);
        ASSERT(closing + (size_t)2 * SHRINK_CHUNK <= count);
        for (size_t at = previous; at < closing; at++)
            inputs[at].oldest = (int32_t)i;
        for (size_t at = weighted.begin; at < weighted.end; at++)
            inputs[at].weights[i - (size_t)inputs[at].oldest] =
                axis->real[i * axis->taps + at - (size_t)axis->first[i]];
    }
    inputs[closing].oldest = (int32_t)outputs;
}

bool stage_shrink_tables(GpuWorkspace *workspace, const Pass *pass, Shrink *job)
{
    const ResamplePass *resample = &pass->resample;
    /* The kernel fetches a chunk ahead. */
    size_t count = pass->in.width + SHRINK_OPEN + (size_t)2 * SHRINK_CHUNK;
    size_t x_bytes = pass->out.width * sizeof(int32_t);
    size_t y_bytes = pass->out.height * sizeof(int32_t);
    size_t weight_bytes = pass->out.height * job->y.taps * sizeof(float);
    if (!reserve_tables(workspace, table_bytes(count * sizeof(ShrinkInput)) + table_bytes(x_bytes) +
                                       table_bytes(y_bytes) + table_bytes(weight_bytes)))
        return false;
    ShrinkInput *inputs = take_table(workspace, count * sizeof *inputs);
    fill_inputs(&resample->x, pass->out.width, inputs, count);
    job->inputs = table_on_device(workspace, inputs);
    job->first_input = copy_table(workspace, resample->x.first, x_bytes);
    job->y.first = copy_table(workspace, resample->y.first, y_bytes);
    float *weights = memset(take_table(workspace, weight_bytes), 0, weight_bytes);
    for (size_t y = 0; y < pass->out.height; y++)
        memcpy(weights + y * job->y.taps, resample->y.real + y * resample->y.taps,
               resample->y.taps * sizeof *weights);
    job->y.real = table_on_device(workspace, weights);
    return true;
}
