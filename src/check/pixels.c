/* What the images of the cases show. */
#include <float.h>

#include "check/case.h"

typedef enum Pattern {
    PATTERN_NOISE,
    PATTERN_EXTREMES, /* black and white, which ring the most */
    PATTERN_PATCHES,  /* of black and of white, amid noise */
    PATTERN_FAINT,
    PATTERN_WHITE, /* the largest sums */
} Pattern;

static double level_of(Pattern pattern, size_t x, size_t y, Random *random)
{
    size_t patch = (x / 13 + y / 11) % 3;
    if (pattern == PATTERN_WHITE)
        return 1;
    if (pattern == PATTERN_EXTREMES)
        return one_in(random, 2);
    if (pattern == PATTERN_PATCHES && patch < 2)
        return (double)patch;
    return random_real(random, 0, pattern == PATTERN_FAINT ? 0.02 : 1);
}

static void put_level(const Image *image, size_t y, size_t index, double level)
{
    void *row = image_row(image, y);
    if (image->shape.type == SAMPLE_U8)
        ((uint8_t *)row)[index] = (uint8_t)lrint(level * 255);
    else if (image->shape.type == SAMPLE_U16)
        ((uint16_t *)row)[index] = (uint16_t)lrint(level * 65535);
    else
        ((float *)row)[index] = (float)level;
}

/* Few, as one NaN hides all else that its kernel covers. */
static void scatter_specials(const Image *image, Random *random)
{
    static const float SPECIALS[] = {
        NAN,   INFINITY,     -INFINITY, FLT_MAX, -FLT_MAX,      FLT_MIN,
        -0.0F, FLT_TRUE_MIN, -1e6F,     7e4F,    -FLT_TRUE_MIN, -NAN,
    };
    const Shape *shape = &image->shape;
    for (size_t left = random_size(random, 1, 12); left > 0; left--) {
        float *row = (float *)image_row(image, random_size(random, 0, shape->height - 1));
        size_t index = random_size(random, 0, shape->width * (size_t)shape->channels - 1);
        /* No -NaN with alpha: pass.h does not say whether a copied alpha keeps that sign. */
        size_t last = COUNT_OF(SPECIALS) - 1 - channels_have_alpha(shape->channels);
        row[index] = SPECIALS[random_size(random, 0, last)];
    }
}

static Pattern draw_pattern(Random *random)
{
    if (one_in(random, 12))
        return PATTERN_WHITE;
    return one_in(random, 3) ? PATTERN_NOISE : (Pattern)random_int(random, 0, PATTERN_FAINT);
}

void fill_pixels(const Image *image, bool special, Random *random)
{
    const Shape *shape = &image->shape;
    size_t channels = (size_t)shape->channels;
    Pattern colour = draw_pattern(random);
    Pattern alpha = channels_have_alpha(shape->channels) ? draw_pattern(random) : colour;
    double scale = special && one_in(random, 4) ? 4 * FLT_MIN : 1;
    double offset = shape->type == SAMPLE_F32 && one_in(random, 3) ? random_real(random, -1, 1) : 0;
    for (size_t y = 0; y < shape->height; y++) {
        for (size_t i = 0; i < shape->width * channels; i++) {
            Pattern pattern = i % channels == channels - 1 ? alpha : colour;
            put_level(image, y, i, (level_of(pattern, i / channels, y, random) + offset) * scale);
        }
    }
    if (special)
        scatter_specials(image, random);
}
