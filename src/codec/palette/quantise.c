#include "codec/palette/quantise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/palette/choose.h"

enum { EXACT_SLOT_BITS = 10, GUESS_BITS = 15 };

/* The share of its neighbours' error that a pixel takes in a smooth area. */
#define SMOOTH_SHARE 0.72F
/* Squared distances: from the last pixel, at which that share halves; and the largest error. */
#define BUSY_DISTANCE 1000.0F
#define LARGE_ERROR 1000.0F

static void add_entry(Palette *palette, uint32_t colour)
{
    ASSERT(palette->count < MAX_COLOURS);
    for (int c = 0; c < 4; c++)
        palette->colours[palette->count][c] = (uint8_t)(colour >> 8 * c);
    palette->count++;
}

/* False if the image has too many colours. */
static bool index_exactly(const Image *image, int most_colours, Palette *palette, uint8_t *indices)
{
    uint32_t colours[1 << EXACT_SLOT_BITS];
    uint16_t entries[COUNT_OF(colours)] = {0}; /* from 1 */
    int channels = image->shape.channels;
    for (size_t y = 0; y < image->shape.height; y++) {
        const uint8_t *pixel = image_row(image, y);
        for (size_t x = 0; x < image->shape.width; x++, pixel += channels) {
            uint32_t colour = packed_colour(pixel, channels);
            size_t slot = colour_hash(colour, EXACT_SLOT_BITS);
            while (entries[slot] && colours[slot] != colour)
                slot = (slot + 1) % COUNT_OF(colours);
            if (!entries[slot]) {
                if (palette->count == most_colours)
                    return false;
                add_entry(palette, colour);
                colours[slot] = colour;
                entries[slot] = (uint16_t)palette->count;
            }
            *indices++ = (uint8_t)(entries[slot] - 1);
        }
    }
    return true;
}

static bool has_invisible_pixel(const Image *image)
{
    size_t channels = (size_t)image->shape.channels;
    for (size_t y = 0; channels_have_alpha(image->shape.channels) && y < image->shape.height; y++)
        for (size_t x = 1; x <= image->shape.width; x++)
            if (image_row(image, y)[x * channels - 1] == 0)
                return true;
    return false;
}

static uint32_t round_sample(float value, float least, float most)
{
    return (uint32_t)(fminf(fmaxf(value, least), most) + 0.5F);
}

/* The visible colour that is nearest to a point. */
static uint32_t colour_at(ColourPoint point)
{
    bool is_opaque = point[3] > OPAQUE_GAP / 2;
    uint32_t alpha = is_opaque ? UINT8_MAX : round_sample(point[3] / ALPHA_SCALE, 1, UINT8_MAX - 1);
    uint32_t colour = alpha << 24;
    for (int c = 0; c < 3; c++)
        colour |= round_sample((point[c] / (float)alpha + 0.5F) * UINT8_MAX, 0, UINT8_MAX) << 8 * c;
    return colour;
}

/* ---- Mapping pixels ---- */

typedef struct Quantiser {
    ColourSearch search;              /* of the visible entries, which the invisible one follows */
    uint8_t guesses[1 << GUESS_BITS]; /* the last entry of a similar colour */
    ColourPoint errors[];             /* two rows, each with a spare column at either end */
} Quantiser;

static int nearest_entry(Quantiser *self, uint32_t colour, ColourPoint point)
{
    uint8_t *guess = &self->guesses[colour_hash(colour & 0xfff8f8f8U, GUESS_BITS)];
    return *guess = (uint8_t)colour_search_nearest(&self->search, point, *guess);
}

static void map_row(Quantiser *self, const Image *image, size_t y, uint8_t *indices)
{
    int channels = image->shape.channels;
    const uint8_t *pixel = image_row(image, y);
    for (size_t x = 0; x < image->shape.width; x++, pixel += channels) {
        uint32_t colour = packed_colour(pixel, channels);
        indices[x] = (uint8_t)(colour == 0 ? self->search.count
                                           : nearest_entry(self, colour, colour_point(colour)));
    }
}

/*
 * Floyd and Steinberg's method, in alternating directions. Only smooth areas show bands, so less
 * of the error is passed on where the image is busy: that keeps the file small.
 */
static void dither_row(Quantiser *self, const Image *image, size_t y, uint8_t *indices)
{
    int channels = image->shape.channels;
    size_t width = image->shape.width;
    ColourPoint *errors = self->errors + y % 2 * (width + 2) + 1;
    ColourPoint *below = self->errors + (y + 1) % 2 * (width + 2) + 1;
    memset(below - 1, 0, (width + 2) * sizeof *below);
    ptrdiff_t step = y % 2 ? -1 : 1;
    ptrdiff_t x = y % 2 ? (ptrdiff_t)width - 1 : 0;
    const uint8_t *row = image_row(image, y);
    ColourPoint previous = colour_point(packed_colour(row + x * channels, channels));
    for (size_t done = 0; done < width; done++, x += step) {
        uint32_t colour = packed_colour(row + x * channels, channels);
        if (colour == 0) {
            indices[x] = (uint8_t)self->search.count;
            continue;
        }
        ColourPoint point = colour_point(colour);
        float share = SMOOTH_SHARE / (1 + colour_distance(point, previous) / BUSY_DISTANCE);
        previous = point;
        point += errors[x] * share;
        int entry = nearest_entry(self, colour, point);
        indices[x] = (uint8_t)entry;
        ColourPoint error = point - self->search.points[entry];
        /* A colour that the palette cannot reach would smear its error far. */
        float size = colour_distance(point, self->search.points[entry]);
        if (size > LARGE_ERROR)
            error *= LARGE_ERROR / size;
        errors[x + step] += error * (7.0F / 16);
        below[x - step] += error * (3.0F / 16);
        below[x] += error * (5.0F / 16);
        below[x + step] += error * (1.0F / 16);
    }
}

static size_t quantiser_size(const Shape *shape)
{
    return sizeof(Quantiser) + 2 * (shape->width + 2) * sizeof(ColourPoint);
}

static bool index_nearly(const Image *image, int most_colours, bool dithers, Palette *palette,
                         uint8_t *indices, Error *error)
{
    Quantiser *self = calloc(1, quantiser_size(&image->shape));
    if (!self)
        return FAIL_MEMORY(error);
    ColourSearch *search = &self->search;
    bool has_invisible = has_invisible_pixel(image);
    bool ok = choose_colours(image, most_colours - has_invisible, search, error);
    *palette = (Palette){0};
    for (int i = 0; i < search->count; i++) {
        uint32_t colour = colour_at(search->points[i]);
        add_entry(palette, colour);
        search->points[i] = colour_point(colour);
    }
    if (has_invisible)
        add_entry(palette, 0);
    colour_search_prepare(search);
    for (size_t y = 0; ok && y < image->shape.height; y++)
        (dithers ? dither_row : map_row)(self, image, y, indices + y * image->shape.width);
    free(self);
    return ok;
}

/* PNG then needs no alpha for the rest. */
static void move_opaque_last(Palette *palette, uint8_t *indices, size_t pixels)
{
    Palette sorted = {0};
    uint8_t moved[MAX_COLOURS] = {0};
    for (int is_opaque = 0; is_opaque < 2; is_opaque++) {
        for (int i = 0; i < palette->count; i++) {
            if ((palette->colours[i][3] == UINT8_MAX) == is_opaque) {
                moved[i] = (uint8_t)sorted.count;
                memcpy(sorted.colours[sorted.count++], palette->colours[i], 4);
            }
        }
    }
    *palette = sorted;
    for (size_t i = 0; i < pixels; i++)
        indices[i] = moved[indices[i]];
}

bool quantise(const Image *image, int most_colours, bool dithers, Palette *palette,
              uint8_t *indices, Error *error)
{
    ASSERT(image->shape.type == SAMPLE_U8 && most_colours >= 2 && most_colours <= MAX_COLOURS);
    *palette = (Palette){0};
    if (!index_exactly(image, most_colours, palette, indices) &&
        !index_nearly(image, most_colours, dithers, palette, indices, error))
        return false;
    if (channels_have_alpha(image->shape.channels))
        move_opaque_last(palette, indices, image->shape.width * image->shape.height);
    return true;
}

size_t quantise_bytes(const Shape *shape)
{
    return quantiser_size(shape) + CHOOSE_COLOURS_BYTES;
}
