#include "cuda/fragments.h"

#include <string.h>

/*
 * Where in a fragment the weight of `input` (within a step) for `output` (within a tile) lies. Each
 * follows from mma()'s layout and from the order in which its kernel holds the samples.
 */
typedef int Placing(int output, int input);

static int place(int group, int thread, int word, int byte)
{
    return (group * 4 + thread) * 16 + word * 4 + byte;
}

static int place_along_x(int output, int input)
{
    return place(output / 4 * 2 + output % 2, input / 8, output % 4 / 2 + input % 8 / 4 * 2,
                 input % 4);
}

static int place_along_y(int output, int input)
{
    return place(output % 8, input % 8 / 2, output / 8 + input / 16 * 2,
                 input % 2 + input % 16 / 8 * 2);
}

static int place_dense(int output, int input)
{
    return place(output / 4 * 2 + output % 2, input % 16 / 4, output % 4 / 2 * 2 + input / 16,
                 input % 4);
}

/* The limbs are the weight's bytes in two's complement. */
static inline void put_weight(uint8_t *fragments, int limbs, Placing *placing, int output,
                              int input, int32_t weight)
{
    uint8_t *at = fragments + (size_t)(input / TENSOR_STEP * limbs) * FRAGMENT_BYTES +
                  placing(output, input % TENSOR_STEP);
    for (int limb = 0; limb < limbs; limb++)
        at[limb * FRAGMENT_BYTES] = (uint8_t)((uint32_t)weight >> 8 * limb);
}

static uint8_t *take_fragments(GpuWorkspace *workspace, size_t bytes)
{
    return memset(take_table(workspace, bytes), 0, bytes);
}

/* One axis of a resize or a blur, as both kinds look from here. */
typedef struct FragmentAxis {
    const ResampleAxis *resample; /* NULL for a blur */
    const BlurAxis *blur;
    bool is_x;
    int outputs, taps, limbs;
} FragmentAxis;

static FragmentAxis axis_of(const Pass *pass, bool is_x)
{
    FragmentAxis axis = {.is_x = is_x, .outputs = (int)(is_x ? pass->out.width : pass->out.height)};
    if (pass->kind == PASS_BLUR) {
        axis.blur = is_x ? &pass->blur.x : &pass->blur.y;
        axis.taps = axis.blur->taps;
        axis.limbs = BLUR_LIMBS;
    } else {
        axis.resample = is_x ? &pass->resample.x : &pass->resample.y;
        axis.taps = (int)axis.resample->taps;
        axis.limbs = RESAMPLE_LIMBS;
    }
    return axis;
}

/* Along y a blur counts from its origin, so that tiles and bands start together. */
static int first_input(const FragmentAxis *axis, int output)
{
    if (axis->resample)
        return axis->resample->first[output];
    return output + (axis->is_x ? axis->blur->origin : 0);
}

static int tile_first(const FragmentAxis *axis, int tile)
{
    return first_input(axis, tile * TENSOR_TILE) & (axis->is_x ? -8 : -TENSOR_TILE);
}

static int tile_outputs(const FragmentAxis *axis, int tile)
{
    int left = axis->outputs - tile * TENSOR_TILE;
    return left < TENSOR_TILE ? left : TENSOR_TILE;
}

static TensorAxis describe_axis(const FragmentAxis *axis, int strip_tiles)
{
    TensorAxis described = {.tiles = (int)size_divide_up((size_t)axis->outputs, TENSOR_TILE)};
    if (axis->blur) {
        described.shift = axis->blur->shift;
        described.origin = axis->is_x ? 0 : axis->blur->origin;
    }
    for (int tile = 0; tile < described.tiles; tile++) {
        int last = tile * TENSOR_TILE + tile_outputs(axis, tile) - 1;
        int inputs = first_input(axis, last) + axis->taps - tile_first(axis, tile);
        int bands = (int)size_divide_up((size_t)inputs, TENSOR_TILE);
        int strip_input = tile_first(axis, tile) - tile_first(axis, tile - tile % strip_tiles);
        if (bands > described.bands)
            described.bands = bands;
        if (strip_input > described.most_strip_input)
            described.most_strip_input = strip_input;
    }
    described.steps = (described.bands + 1) / 2;
    return described;
}

bool describe_tensor_separable(const Pass *pass, TensorSeparable *job)
{
    bool blurs = pass->kind == PASS_BLUR;
    if ((!blurs && pass->kind != PASS_RESAMPLE) || !pass->fixed_point ||
        channels_have_alpha(pass->in.channels))
        return false;
    FragmentAxis x = axis_of(pass, true);
    FragmentAxis y = axis_of(pass, false);
    *job = (TensorSeparable){
        .in.shape = pass->in,
        .out.shape = pass->out,
        .blurs = blurs,
        .border = blurs ? pass->blur.border : BORDER_REPLICATE,
        .reach = blurs ? x.taps / 2 : 0,
        .x = describe_axis(&x, tensor_strip_tiles(pass->in.channels)),
        .y = describe_axis(&y, 1),
    };
    return true;
}

static size_t tile_bytes(const FragmentAxis *axis, const TensorAxis *described)
{
    return (size_t)described->steps * (size_t)axis->limbs * FRAGMENT_BYTES;
}

static int distinct_tiles(const FragmentAxis *axis, const TensorAxis *described)
{
    return axis->blur ? 1 : described->tiles;
}

static size_t axis_bytes(const FragmentAxis *axis, const TensorAxis *described)
{
    return table_bytes((size_t)described->tiles * sizeof(int32_t)) +
           (size_t)distinct_tiles(axis, described) * tile_bytes(axis, described);
}

static void fill_tile(const FragmentAxis *axis, int tile, uint8_t *fragments)
{
    Placing *placing = axis->is_x ? place_along_x : place_along_y;
    for (int i = 0; i < tile_outputs(axis, tile); i++) {
        int output = tile * TENSOR_TILE + i;
        int start = first_input(axis, output) - tile_first(axis, tile);
        size_t row = (size_t)output * (size_t)axis->taps;
        for (int k = 0; k < axis->taps; k++)
            put_weight(fragments, axis->limbs, placing, i, start + k,
                       axis->blur ? axis->blur->fixed[k] : axis->resample->fixed[row + (size_t)k]);
    }
}

static void stage_axis(GpuWorkspace *workspace, const FragmentAxis *axis, TensorAxis *described)
{
    int32_t *first = take_table(workspace, (size_t)described->tiles * sizeof *first);
    for (int tile = 0; tile < described->tiles; tile++)
        first[tile] = tile_first(axis, tile);
    int tiles = distinct_tiles(axis, described);
    size_t bytes = tile_bytes(axis, described);
    uint8_t *fragments = take_fragments(workspace, (size_t)tiles * bytes);
    for (int tile = 0; tile < tiles; tile++)
        fill_tile(axis, tile, fragments + (size_t)tile * bytes);
    described->first = table_on_device(workspace, first);
    described->fragments = table_on_device(workspace, fragments);
}

bool stage_separable_fragments(GpuWorkspace *workspace, const Pass *pass, TensorSeparable *job)
{
    FragmentAxis x = axis_of(pass, true);
    FragmentAxis y = axis_of(pass, false);
    if (!reserve_tables(workspace, axis_bytes(&x, &job->x) + axis_bytes(&y, &job->y)))
        return false;
    stage_axis(workspace, &x, &job->x);
    stage_axis(workspace, &y, &job->y);
    return true;
}

bool describe_tensor_dense(const Queue *queue, const Pass *pass, TensorDense *job)
{
    if (pass->kind != PASS_DENSE || !pass->fixed_point)
        return false;
    const DensePass *dense = &pass->dense;
    int channels = pass->in.channels;
    *job = (TensorDense){.dense = *dense, .limbs = 1, .first = dense->origin_x * channels & -4};
    int end = (dense->origin_x + dense->width - 1) * channels + TENSOR_TILE;
    job->steps = (int)size_divide_up((size_t)(end - job->first), TENSOR_STEP);
    for (int i = 0; i < dense->width * dense->height; i++)
        if (dense->fixed[i] < INT8_MIN || dense->fixed[i] > INT8_MAX)
            job->limbs = 2;
    return tensor_dense_fits(queue, job);
}

bool stage_dense_fragments(GpuWorkspace *workspace, const Pass *pass, TensorDense *job)
{
    const DensePass *dense = &pass->dense;
    size_t row_bytes = (size_t)job->steps * (size_t)job->limbs * FRAGMENT_BYTES;
    if (!reserve_tables(workspace, (size_t)dense->height * row_bytes))
        return false;
    uint8_t *fragments = take_fragments(workspace, (size_t)dense->height * row_bytes);
    for (int i = 0; i < dense->width * dense->height; i++) {
        int start = (dense->origin_x + i % dense->width) * pass->in.channels - job->first;
        for (int output = 0; output < TENSOR_TILE; output++)
            put_weight(fragments + (size_t)(i / dense->width) * row_bytes, job->limbs, place_dense,
                       output, start + output, dense->fixed[i]);
    }
    job->fragments = table_on_device(workspace, fragments);
    return true;
}
