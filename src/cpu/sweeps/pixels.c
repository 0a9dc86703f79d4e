/* Passes that treat each pixel alone: depth, channels, tone and overlays. */
#include "core/pixel_math.h"
#include "cpu/sweeps/sweep.h"

/* The results of every 8-bit value, as colour and as alpha. */
typedef float Levels[2][256];

static void prepare_levels(Sweep *sweep)
{
    Levels *levels = (Levels *)sweep->table;
    for (int is_alpha = 0; is_alpha < 2; is_alpha++)
        for (int level = 0; level < 256; level++)
            (*levels)[is_alpha][level] =
                store_f32(depth_convert(&sweep->pass->depth, (float)level, is_alpha));
}

static void look_up_levels(const Sweep *sweep, const SweepBand *band)
{
    const Shape *shape = &sweep->pass->in;
    Levels *levels = (Levels *)sweep->table;
    const float *colour = (*levels)[0];
    const float *second = (*levels)[shape->channels == 2];
    const float *fourth = (*levels)[channels_have_alpha(shape->channels)];
    size_t samples = row_samples(shape);
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        const uint8_t *in = ring_row(band->in, y);
        float *out = (float *)ring_row(band->out, y);
        for (size_t i = 0; i < samples; i += 4) {
            out[i] = colour[in[i]];
            out[i + 1] = second[in[i + 1]];
            out[i + 2] = colour[in[i + 2]];
            out[i + 3] = fourth[in[i + 3]];
        }
    }
}

static void convert_depth(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    const Kernels *kernels = sweep->kernels;
    float *values = (float *)band->scratch;
    size_t samples = row_samples(&pass->in);
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        const uint8_t *in = ring_row(band->in, y);
        uint8_t *out = ring_row(band->out, y);
        for (size_t x = 0; x < samples; x += STRIP) {
            size_t count = size_min(STRIP, samples - x);
            kernels->load(in + x * sample_bytes(pass->in.type), pass->in.type, values, count);
            kernels->convert_depth(values, &pass->depth, pass->in.channels, count);
            kernels->store(values, pass->out.type, out + x * sample_bytes(pass->out.type), count);
        }
    }
}

size_t sweeps_of_depth(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    if (pass->depth.curve.table && pass->in.type == SAMPLE_U8 && pass->out.type == SAMPLE_F32) {
        sweeps->table_bytes = sizeof(Levels);
        sweeps->prepare = prepare_levels;
        sweeps->run = look_up_levels;
    } else {
        sweeps->scratch_bytes = padded(STRIP * sizeof(float));
        sweeps->run = convert_depth;
    }
    sweeps->row_cost = 8 * row_samples(&pass->in);
    return 1;
}

static void convert_channels(const Sweep *sweep, const SweepBand *band)
{
    const Kernels *kernels = sweep->kernels;
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        if (sweep->pass->in.type == SAMPLE_U8 && kernels->convert_channels_u8)
            kernels->convert_channels_u8(ring_row(band->in, y), sweep->pass,
                                         ring_row(band->out, y));
        else
            kernels->convert_channels(ring_row(band->in, y), sweep->pass, ring_row(band->out, y));
    }
}

size_t sweeps_of_channels(Sweep *sweeps)
{
    sweeps->run = convert_channels;
    sweeps->row_cost = 4 * row_samples(&sweeps->pass->in);
    return 1;
}

static void change_tone(const Sweep *sweep, const SweepBand *band)
{
    const Kernels *kernels = sweep->kernels;
    for (size_t y = band->rows.begin; y < band->rows.end; y++)
        kernels->tone(sweep->pass, ring_row(band->in, y), ring_row(band->out, y));
}

size_t sweeps_of_tone(Sweep *sweeps)
{
    sweeps->run = change_tone;
    sweeps->row_cost = 8 * sweeps->row_bytes;
    return 1;
}

static void lay_over(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    const OverlayPass *overlay = &pass->overlay;
    Shape upper = overlay_shape(pass);
    size_t left = overlay->left * shape_pixel_bytes(&pass->in);
    ASSERT(overlay->left + overlay->width <= pass->in.width);
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        const uint8_t *in = ring_row(band->in, y);
        uint8_t *out = memcpy(ring_row(band->out, y), in, sweep->row_bytes);
        if (y >= overlay->top && y - overlay->top < overlay->height)
            sweep->kernels->overlay(pass,
                                    overlay->pixels + (y - overlay->top) * shape_row_bytes(&upper),
                                    in + left, out + left);
    }
}

size_t sweeps_of_overlay(Sweep *sweeps)
{
    sweeps->run = lay_over;
    sweeps->row_cost = 4 * sweeps->row_bytes;
    return 1;
}
