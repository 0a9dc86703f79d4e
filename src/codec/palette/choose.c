/* Splits a histogram where that removes the most error, then refines the result by k-means. */
#include "codec/palette/choose.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BIN_BITS = 16, MOST_SAMPLES = 1 << 20, REFINEMENTS = 6 };

/* Pixels whose colours differ only in their low bits. */
typedef struct ColourBin {
    ColourPoint mean;
    float pixels;
    uint32_t colour; /* one of them */
    int cluster;
} ColourBin;

typedef struct ColourHistogram {
    ColourBin *bins;
    size_t count;
    uint32_t *slots; /* a hash table of positions in `bins`, from 1, that is at most half full */
    int bin_bits;
    uint32_t mask; /* of the bits that tell bins apart */
} ColourHistogram;

static uint32_t bin_key(const ColourHistogram *self, uint32_t colour)
{
    uint32_t key = colour & self->mask;
    /* Bit 24 is the lowest of alpha, which a coarser mask leaves free. */
    return colour_is_opaque(colour) ? key | 1U << 24 : key;
}

static void add_to_bin(ColourHistogram *self, ColourBin added)
{
    uint32_t key = bin_key(self, added.colour);
    size_t last = ((size_t)2 << self->bin_bits) - 1;
    size_t slot = colour_hash(key, self->bin_bits + 1);
    for (; self->slots[slot]; slot = (slot + 1) & last) {
        ColourBin *bin = &self->bins[self->slots[slot] - 1];
        if (bin_key(self, bin->colour) == key) {
            bin->pixels += added.pixels;
            bin->mean += (added.mean - bin->mean) * (added.pixels / bin->pixels);
            return;
        }
    }
    ASSERT(self->count < (size_t)1 << self->bin_bits);
    self->bins[self->count++] = added;
    self->slots[slot] = (uint32_t)self->count;
}

static void coarsen(ColourHistogram *self)
{
    size_t count = self->count;
    self->mask &= self->mask << 1 & 0xfefefefeU;
    self->count = 0;
    memset(self->slots, 0, sizeof *self->slots << (self->bin_bits + 1));
    for (size_t i = 0; i < count; i++)
        add_to_bin(self, self->bins[i]);
}

/* A large image is sampled, with each row's first column scattered so that no pattern hides. */
static void count_pixels(ColourHistogram *self, const Image *image, size_t step)
{
    int channels = image->shape.channels;
    for (size_t y = 0; y < image->shape.height; y++) {
        const uint8_t *row = image_row(image, y);
        for (size_t x = colour_hash((uint32_t)y, 16) * step >> 16; x < image->shape.width;
             x += step) {
            uint32_t colour = packed_colour(row + x * (size_t)channels, channels);
            if (colour == 0)
                continue;
            while (self->count == (size_t)1 << self->bin_bits)
                coarsen(self);
            add_to_bin(self, (ColourBin){colour_point(colour), 1, colour, 0});
        }
    }
}

/* ---- Splitting ---- */

typedef struct ColourCluster {
    ColourBin *bins;
    size_t count;
    ColourPoint mean;
    ColourPoint axis; /* about that of its greatest spread */
    float error;      /* 0 if it cannot be split */
} ColourCluster;

static float dot(ColourPoint a, ColourPoint b)
{
    ColourPoint products = a * b;
    return products[0] + products[1] + products[2] + products[3];
}

static ColourCluster make_cluster(ColourBin *bins, size_t count)
{
    enum { POWER_STEPS = 3 };
    ColourCluster cluster = {.bins = bins, .count = count};
    ColourPoint sum = {0};
    float pixels = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (bins[i].mean - bins[0].mean) * bins[i].pixels;
        pixels += bins[i].pixels;
    }
    cluster.mean = bins[0].mean + sum / pixels;
    ColourPoint covariance[4] = {{0}};
    for (size_t i = 0; i < count; i++) {
        ColourPoint offset = bins[i].mean - cluster.mean;
        for (int c = 0; c < 4; c++)
            covariance[c] += offset * (offset[c] * bins[i].pixels);
    }
    int widest = 0;
    for (int c = 0; c < 4; c++) {
        cluster.error += covariance[c][c];
        widest = covariance[c][c] > covariance[widest][widest] ? c : widest;
    }
    cluster.axis[widest] = 1;
    for (int step = 0; step < POWER_STEPS && cluster.error > 0; step++) {
        ColourPoint axis = cluster.axis / cluster.error;
        cluster.axis = (ColourPoint){dot(covariance[0], axis), dot(covariance[1], axis),
                                     dot(covariance[2], axis), dot(covariance[3], axis)};
    }
    return cluster;
}

/* Moves the bins on one side to the front, and counts them. */
static size_t partition(const ColourCluster *cluster, ColourPoint origin, ColourPoint axis)
{
    size_t front = 0;
    for (size_t i = 0; i < cluster->count; i++) {
        ColourBin bin = cluster->bins[i];
        if (dot(bin.mean - origin, axis) < 0) {
            cluster->bins[i] = cluster->bins[front];
            cluster->bins[front++] = bin;
        }
    }
    return front;
}

/* False if one side is empty. */
static bool split(ColourCluster *cluster, ColourCluster *rest, ColourPoint origin, ColourPoint axis)
{
    size_t front = partition(cluster, origin, axis);
    if (front == 0 || front == cluster->count)
        return false;
    *rest = make_cluster(cluster->bins + front, cluster->count - front);
    *cluster = make_cluster(cluster->bins, front);
    return true;
}

static void split_all(const ColourHistogram *histogram, int most_colours, ColourSearch *search)
{
    ColourCluster clusters[MAX_COLOURS] = {make_cluster(histogram->bins, histogram->count)};
    int count = 1;
    if (most_colours > 1)
        count += split(&clusters[0], &clusters[1], (ColourPoint){0, 0, 0, OPAQUE_GAP},
                       (ColourPoint){0, 0, 0, 1});
    while (count < most_colours) {
        ColourCluster *worst = clusters;
        for (int i = 1; i < count; i++)
            worst = clusters[i].error > worst->error ? &clusters[i] : worst;
        if (worst->error <= 0)
            break;
        if (split(worst, &clusters[count], worst->mean, worst->axis))
            count++;
        else
            worst->error = 0;
    }
    search->count = count;
    for (int i = 0; i < count; i++) {
        search->points[i] = clusters[i].mean;
        for (size_t k = 0; k < clusters[i].count; k++)
            clusters[i].bins[k].cluster = i;
    }
}

/* ---- Refining ---- */

static void refine(const ColourHistogram *histogram, ColourSearch *search)
{
    ColourPoint offsets[MAX_COLOURS] = {{0}};
    float pixels[MAX_COLOURS] = {0};
    colour_search_prepare(search);
    for (ColourBin *bin = histogram->bins; bin < histogram->bins + histogram->count; bin++) {
        int nearest = bin->cluster = colour_search_nearest(search, bin->mean, bin->cluster);
        offsets[nearest] += (bin->mean - search->points[nearest]) * bin->pixels;
        pixels[nearest] += bin->pixels;
    }
    for (int i = 0; i < search->count; i++)
        if (pixels[i] > 0)
            search->points[i] += offsets[i] / pixels[i];
}

bool choose_colours(const Image *image, int most_colours, ColourSearch *search, Error *error)
{
    size_t pixels = image->shape.width * image->shape.height;
    ColourHistogram histogram = {.bin_bits = 1, .mask = UINT32_MAX};
    while (histogram.bin_bits < MOST_BIN_BITS && (size_t)1 << histogram.bin_bits < pixels)
        histogram.bin_bits++;
    histogram.bins = malloc(sizeof(ColourBin) << histogram.bin_bits);
    histogram.slots = calloc((size_t)2 << histogram.bin_bits, sizeof *histogram.slots);
    bool ok = (histogram.bins && histogram.slots) || FAIL_MEMORY(error);
    if (ok) {
        size_t step = size_divide_up(pixels, MOST_SAMPLES);
        count_pixels(&histogram, image, step);
        /* A mostly invisible image has too little in a sample. */
        if (step > 1 && histogram.count < MAX_COLOURS)
            count_pixels(&histogram, image, 1);
        ASSERT(histogram.count > 0);
        split_all(&histogram, most_colours, search);
        for (int i = 0; i < REFINEMENTS; i++)
            refine(&histogram, search);
    }
    free(histogram.bins);
    free(histogram.slots);
    return ok;
}
