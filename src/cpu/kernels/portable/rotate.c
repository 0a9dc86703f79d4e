/* Rotation in C. */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

SPECIALISED void rotate_bytes(int channels, const RotatePass *rotate, SlantedRun run,
                              uint8_t *restrict out)
{
    int taps = rotate->taps;
    for (size_t i = 0; i < run.pixels; i++, run.x += rotate->x.per_x, run.y += rotate->y.per_x) {
        const int16_t *across = rotate->fixed + (size_t)rotate_phase(run.x) * ROTATE_MAX_TAPS;
        const int16_t *down = rotate->fixed + (size_t)rotate_phase(run.y) * ROTATE_MAX_TAPS;
        int32_t totals[4] = {0};
        for (int row = 0; row < taps; row++) {
            const uint8_t *in = run.lines[rotate_first(run.y, taps) + row] +
                                (ptrdiff_t)rotate_first(run.x, taps) * channels;
            for (int c = 0; c < channels; c++) {
                int32_t sum = 0; /* The weights past the last tap are 0. */
                for (int column = 0; column < ROTATE_MAX_TAPS; column++)
                    sum += across[column] * in[column * channels + c];
                totals[c] += down[row] * rotate_round_x(sum);
            }
        }
        for (int c = 0; c < channels; c++)
            *out++ = rotate_round_y(totals[c]);
    }
}

static void rotate_u8(const Pass *pass, SlantedRun run, uint8_t *out)
{
    WITH_CONSTANT_CHANNELS(pass->in.channels, rotate_bytes, &pass->rotate, run, out);
}

SPECIALISED void rotate_floats(SampleType type, const Pass *pass, SlantedRun run,
                               float *restrict out)
{
    const RotatePass *rotate = &pass->rotate;
    int taps = rotate->taps;
    size_t channels = (size_t)pass->in.channels;
    for (size_t i = 0; i < run.pixels; i++, run.x += rotate->x.per_x, run.y += rotate->y.per_x) {
        float across[ROTATE_MAX_TAPS];
        float down[ROTATE_MAX_TAPS];
        rotate_weights(run.x, taps, across);
        rotate_weights(run.y, taps, down);
        for (size_t c = 0; c < channels; c++) {
            bool weighted = pass->alpha == ALPHA_WEIGHTED && c != channels - 1;
            float total = 0;
            for (int row = 0; row < taps; row++) {
                const uint8_t *in = run.lines[rotate_first(run.y, taps) + row];
                size_t at = (size_t)rotate_first(run.x, taps) * channels;
                float sum = 0;
                for (int column = 0; column < taps; column++, at += channels) {
                    float value = sample_at(in, type, at + c);
                    sum = fmaf(across[column],
                               weighted ? value * sample_at(in, type, at + channels - 1) : value,
                               sum);
                }
                total = fmaf(down[row], sum, total);
            }
            *out++ = total;
        }
    }
}

static void rotate_f32(const Pass *pass, SlantedRun run, float *out)
{
    WITH_CONSTANT_TYPE(pass->in.type, rotate_floats, pass, run, out);
}

void enter_rotate_portable(Kernels *kernels)
{
    kernels->rotate_u8 = rotate_u8;
    kernels->rotate_f32 = rotate_f32;
}
