/* The running sums of a box. Plain 8-bit samples are summed in 32 bits, and all others in 64. */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"

/* A pixel's sums, and those that follow them in its row if it has fewer than four. */
typedef uint32_t NarrowPixel __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint64_t WidePixel __attribute__((vector_size(32), aligned(8), may_alias));

/* ---- Along y ---- */

static void slide_narrow(const uint8_t *restrict entering, const uint8_t *restrict leaving,
                         uint32_t *restrict held, uint32_t *restrict out, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        out[i] = held[i] + entering[i];
        held[i] = out[i] - leaving[i];
    }
}

SPECIALISED uint32_t integer_at(SampleType type, const void *row, size_t index)
{
    return type == SAMPLE_U8 ? ((const uint8_t *)row)[index] : ((const uint16_t *)row)[index];
}

/* With one channel, nothing is weighted. */
SPECIALISED void slide_wide(size_t channels, SampleType type, const void *restrict entering,
                            const void *restrict leaving, uint64_t *restrict held,
                            uint64_t *restrict out, size_t count)
{
    for (size_t x = 0; x < count / channels; x++) {
        size_t last = x * channels + channels - 1;
        UNROLLED
        for (size_t c = 0; c < channels; c++) {
            size_t i = x * channels + c;
            bool is_colour = c + 1 < channels;
            uint32_t gained =
                integer_at(type, entering, i) * (is_colour ? integer_at(type, entering, last) : 1);
            uint32_t lost =
                integer_at(type, leaving, i) * (is_colour ? integer_at(type, leaving, last) : 1);
            out[i] = held[i] + gained;
            held[i] = out[i] - lost;
        }
    }
}

static void box_down(const Pass *pass, const uint8_t *entering, const uint8_t *leaving, void *held,
                     void *out)
{
    size_t count = pass->in.width * (size_t)pass->in.channels;
    int channels = pass->alpha == ALPHA_WEIGHTED ? pass->in.channels : 1;
    if (pass->fixed_point)
        slide_narrow(entering, leaving, held, out, count);
    else if (pass->in.type == SAMPLE_U8)
        WITH_CONSTANT_CHANNELS(channels, slide_wide, SAMPLE_U8, entering, leaving, held, out,
                               count);
    else
        WITH_CONSTANT_CHANNELS(channels, slide_wide, SAMPLE_U16, entering, leaving, held, out,
                               count);
}

/* ---- Along x ---- */

/* Each pixel's store overwrites the lanes that the one before had no channels for. */
#define SLIDE_ACROSS(Pixel, pass, from, out)                                                       \
    do {                                                                                           \
        size_t step = (size_t)(pass)->in.channels;                                                 \
        size_t reach = (size_t)(pass)->box.around.width * step;                                    \
        Pixel sum = {0};                                                                           \
        for (size_t i = 0; i < reach; i += step)                                                   \
            sum += *(const Pixel *)((from) + i);                                                   \
        UNROLLED                                                                                   \
        for (size_t i = 0, end = (pass)->in.width * step; i < end; i += step) {                    \
            *(Pixel *)((out) + i) = sum;                                                           \
            sum += *(const Pixel *)((from) + i + reach) - *(const Pixel *)((from) + i);            \
        }                                                                                          \
    } while (0)

/* Both are box_mean() without an integer division: an estimate that is 1 too low at worst. */
static void narrow_means(const uint32_t *restrict sums, uint32_t area, uint8_t *restrict out,
                         size_t count)
{
    float scale = 2.0F / (float)area;
    for (size_t i = 0; i < count; i++) {
        uint32_t low = (uint32_t)(int32_t)((float)(int32_t)(sums[i] / 2) * scale);
        out[i] = (uint8_t)(low + ((int32_t)(sums[i] + area / 2 - low * area) >= (int32_t)area));
    }
}

static inline uint16_t wide_mean(uint64_t sum, uint64_t weight, double scale)
{
    uint64_t low = (uint64_t)(int64_t)((double)(int64_t)sum * scale);
    return (uint16_t)(low + ((int64_t)(sum + weight / 2 - low * weight) >= (int64_t)weight));
}

SPECIALISED void wide_means(size_t channels, SampleType type, const uint64_t *restrict sums,
                            uint64_t area, void *restrict out, size_t count)
{
    double per_area = 1 / (double)area;
    for (size_t x = 0; x < count / channels; x++) {
        /* Without any alpha the sums of colour are 0, and stay so. */
        uint64_t alpha = sums[x * channels + channels - 1];
        alpha += alpha == 0;
        double per_alpha = 1 / (double)(int64_t)alpha;
        UNROLLED
        for (size_t c = 0; c < channels; c++) {
            size_t i = x * channels + c;
            uint16_t mean = c + 1 < channels ? wide_mean(sums[i], alpha, per_alpha)
                                             : wide_mean(sums[i], area, per_area);
            if (type == SAMPLE_U8)
                ((uint8_t *)out)[i] = (uint8_t)mean;
            else
                ((uint16_t *)out)[i] = mean;
        }
    }
}

static void box_across(const Pass *pass, const void *columns, void *sums, void *out)
{
    size_t count = pass->in.width * (size_t)pass->in.channels;
    int channels = pass->alpha == ALPHA_WEIGHTED ? pass->in.channels : 1;
    uint32_t area = box_area(&pass->box);
    if (pass->fixed_point) {
        SLIDE_ACROSS(NarrowPixel, pass, (const uint32_t *)columns, (uint32_t *)sums);
        narrow_means(sums, area, out, count);
        return;
    }
    SLIDE_ACROSS(WidePixel, pass, (const uint64_t *)columns, (uint64_t *)sums);
    if (pass->in.type == SAMPLE_U8)
        WITH_CONSTANT_CHANNELS(channels, wide_means, SAMPLE_U8, sums, area, out, count);
    else
        WITH_CONSTANT_CHANNELS(channels, wide_means, SAMPLE_U16, sums, area, out, count);
}

void FOR_THIS_SET(enter_box)(Kernels *kernels)
{
    kernels->box_down = box_down;
    kernels->box_across = box_across;
}
