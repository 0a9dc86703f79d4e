/* The bilateral filter, as loops over pixels that the compiler vectorises. */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

typedef struct BilateralSums {
    float total[BILATERAL_PIXELS];
    float colours[3][BILATERAL_PIXELS];
} BilateralSums;

/* In stages, as one loop would be too long a chain of dependent steps to overlap well. */
SPECIALISED void weigh_pixels(size_t colours, const float *restrict tap,
                              const float *restrict centre, size_t plane, float range_scale,
                              float *restrict weights)
{
    for (size_t i = 0; i < BILATERAL_PIXELS; i++) {
        float distance = 0;
        UNROLLED
        for (size_t c = 0; c < colours; c++) {
            float difference = fabsf(tap[c * plane + i] - centre[c * BILATERAL_PIXELS + i]);
            distance = c ? distance + difference : difference;
        }
        weights[i] = range_square(distance, range_scale);
    }
    for (size_t i = 0; i < BILATERAL_PIXELS; i++)
        weights[i] = range_falloff(weights[i]);
}

SPECIALISED void add_tap(size_t colours, bool is_float, bool weighted, const float *restrict tap,
                         const float *restrict centre, size_t plane, float space, float range_scale,
                         BilateralSums *restrict sums)
{
    float weights[BILATERAL_PIXELS];
    weigh_pixels(colours, tap, centre, plane, range_scale, weights);
    for (size_t i = 0; i < BILATERAL_PIXELS; i++) {
        float weight = space * weights[i];
        if (weighted)
            weight *= tap[colours * plane + i];
        /* An integer is finite, and its weight is never below 0. */
        uint32_t counts = !is_float || weight > 0 ? UINT32_MAX : 0;
        weight = float_of_bits(float_bits(weight) & counts);
        sums->total[i] += weight;
        UNROLLED
        for (size_t c = 0; c < colours; c++) {
            float value = float_of_bits(float_bits(tap[c * plane + i]) & counts);
            sums->colours[c][i] = fmaf(weight, value, sums->colours[c][i]);
        }
    }
}

SPECIALISED void average(int channels, bool is_float, const Pass *pass, Lines lines, size_t plane,
                         size_t x, float *restrict out)
{
    const BilateralPass *bilateral = &pass->bilateral;
    size_t colours = channels_have_colour(channels) ? 3 : 1;
    int side = bilateral->around.width;
    int radius = side / 2;
    /* Every tap reads it, so an aligned copy pays. */
    _Alignas(VECTOR_BYTES) float centre[4 * BILATERAL_PIXELS];
    const float *middle = (const float *)lines[radius] + x + radius;
    for (size_t c = 0; c < (size_t)channels; c++)
        for (size_t i = 0; i < BILATERAL_PIXELS; i++)
            centre[c * BILATERAL_PIXELS + i] = middle[c * plane + i];
    BilateralSums sums = {0};
    for (int row = 0; row < side; row++) {
        int reach = disk_reach(radius, row - radius);
        for (int column = radius - reach; column <= radius + reach; column++) {
            const float *tap = (const float *)lines[row] + x + column;
            float space = bilateral->space[row * side + column];
            if (channels_have_alpha(channels) && pass->alpha == ALPHA_WEIGHTED)
                add_tap(colours, is_float, true, tap, centre, plane, space, bilateral->range_scale,
                        &sums);
            else
                add_tap(colours, is_float, false, tap, centre, plane, space, bilateral->range_scale,
                        &sums);
        }
    }
    for (size_t i = 0; i < BILATERAL_PIXELS; i++) {
        UNROLLED
        for (size_t c = 0; c < (size_t)channels; c++) {
            float own = centre[c * BILATERAL_PIXELS + i];
            float mean = c < colours ? sums.colours[c][i] / sums.total[i] : own;
            out[i * (size_t)channels + c] = sums.total[i] > 0 ? mean : own;
        }
    }
}

static void bilateral(const Pass *pass, Lines lines, size_t plane, size_t x, float *out)
{
    if (pass->in.type == SAMPLE_F32)
        WITH_CONSTANT_CHANNELS(pass->in.channels, average, true, pass, lines, plane, x, out);
    else
        WITH_CONSTANT_CHANNELS(pass->in.channels, average, false, pass, lines, plane, x, out);
}

SPECIALISED void part_channels(size_t channels, const float *restrict pixels, size_t plane,
                               float *restrict planes)
{
    for (size_t x = 0; x < plane; x++) {
        UNROLLED
        for (size_t c = 0; c < channels; c++)
            planes[c * plane + x] = pixels[x * channels + c];
    }
}

static void to_planes(const float *pixels, int channels, size_t plane, float *planes)
{
    WITH_CONSTANT_CHANNELS(channels, part_channels, pixels, plane, planes);
}

void FOR_THIS_SET(enter_bilateral)(Kernels *kernels)
{
    kernels->bilateral = bilateral;
    kernels->to_planes = to_planes;
}
