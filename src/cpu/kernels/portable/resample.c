/* Resizes in C, whose inner loops have a fixed length for the compiler to vectorise. */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

static void pack_quads(Quad *quads, size_t count)
{
    /* The weights are multiplied as they are. */
}

static void across_u8(const AcrossTile *tile)
{
    size_t channels = (size_t)tile->channels;
    uint8_t(*columns)[MAX_LANES] = tile->columns;
    for (size_t lane = 0; lane < MAX_LANES; lane++) {
        const uint8_t *in = tile->in[lane];
        for (size_t i = 0, count = tile->inputs * channels; i < count; i++)
            columns[i][lane] = in[i];
    }
    for (size_t x = 0; x < tile->outputs; x++) {
        const Quad *quads = tile->quads + x * tile->taps;
        size_t first = (size_t)(tile->first[x] & ~3) - tile->origin;
        for (size_t c = 0; c < channels; c++) {
            int32_t sums[MAX_LANES] = {0};
            for (size_t tap = 0; tap < 4 * tile->taps; tap++) {
                const uint8_t *column = columns[(first + tap) * channels + c];
#pragma GCC unroll 1
                for (size_t lane = 0; lane < MAX_LANES; lane++)
                    sums[lane] += quads[tap / 4].parts[tap % 4] * column[lane];
            }
            for (size_t lane = 0; lane < MAX_LANES; lane++)
                tile->out[lane][x * channels + c] = resample_round(sums[lane]);
        }
    }
}

static void add_run(const float *columns, size_t step, const float *weights, size_t count,
                    float *restrict totals)
{
    float sums[MAX_LANES] = {0};
    for (size_t tap = 0; tap < count; tap++)
#pragma GCC unroll 1
        for (size_t lane = 0; lane < MAX_LANES; lane++)
            sums[lane] = fmaf(weights[tap], columns[tap * step + lane], sums[lane]);
    for (size_t lane = 0; lane < MAX_LANES; lane++)
        totals[lane] += sums[lane];
}

static void across_f32(const AcrossTile *tile)
{
    size_t channels = (size_t)tile->channels;
    float *columns = tile->columns;
    for (size_t lane = 0; lane < MAX_LANES; lane++)
        for (size_t i = 0; i < tile->inputs * channels; i++)
            columns[i * MAX_LANES + lane] = ((const float *)tile->in[lane])[i];
    size_t step = channels * MAX_LANES;
    for (size_t x = 0; x < tile->outputs; x++) {
        const float *pixel = columns + ((size_t)tile->first[x] - tile->origin) * step;
        for (size_t c = 0; c < channels; c++) {
            float totals[MAX_LANES];
            for (size_t lane = 0; lane < MAX_LANES; lane++)
                totals[lane] = -0.0F;
            for (size_t tap = 0; tap < tile->taps; tap += FLOAT_RUN)
                add_run(pixel + tap * step + c * MAX_LANES, step, tile->real + x * tile->taps + tap,
                        size_min(tile->taps - tap, FLOAT_RUN), totals);
            for (size_t lane = 0; lane < MAX_LANES; lane++)
                ((float *)tile->out[lane])[x * channels + c] = totals[lane];
        }
    }
}

static void down_u8(Lines lines, const Quad *quads, size_t quad_count, uint8_t *out, size_t count)
{
    for (size_t x = 0; x < count; x += BLOCK) {
        int32_t sums[BLOCK] = {0};
        for (size_t quad = 0; quad < quad_count; quad++) {
            const int32_t *weights = quads[quad].parts;
            Lines four = lines + 4 * quad;
            for (size_t i = 0; i < BLOCK; i++)
                sums[i] += weights[0] * four[0][x + i] + weights[1] * four[1][x + i] +
                           weights[2] * four[2][x + i] + weights[3] * four[3][x + i];
        }
        for (size_t i = 0; i < BLOCK; i++)
            out[x + i] = resample_round(sums[i]);
    }
}

SPECIALISED void lerp_pixels(size_t channels, const uint8_t *in, const LerpTap *taps,
                             int32_t *restrict out, size_t pixels)
{
    for (size_t x = 0; x < pixels; x++) {
        const uint8_t *left = in + (size_t)taps[x].index[0] * channels;
        const uint8_t *right = in + (size_t)taps[x].index[1] * channels;
        for (size_t c = 0; c < channels; c++)
            out[x * channels + c] = taps[x].weight[0] * left[c] + taps[x].weight[1] * right[c];
    }
}

static void lerp_across(const uint8_t *in, int channels, const LerpTap *taps, int32_t *out,
                        size_t pixels)
{
    WITH_CONSTANT_CHANNELS(channels, lerp_pixels, in, taps, out, pixels);
}

void enter_resample_portable(Kernels *kernels)
{
    kernels->lanes = MAX_LANES;
    kernels->pack_quads = pack_quads;
    kernels->across_u8 = across_u8;
    kernels->across_f32 = across_f32;
    kernels->down_u8 = down_u8;
    kernels->lerp_across = lerp_across;
}
