/* Finds the nearest of up to 256 colours, by walking outwards from a guess (Orchard's method). */
#pragma once

#include "codec/palette/space.h"

typedef struct NearbyColour {
    uint16_t reach; /* at most a quarter of its squared distance */
    uint8_t index;
} NearbyColour;

typedef struct ColourSearch {
    int count;
    ColourPoint points[MAX_COLOURS];
    NearbyColour nearby[MAX_COLOURS][MAX_COLOURS]; /* the others of each, nearest first */
} ColourSearch;

/* After `count` and `points` are set. */
void colour_search_prepare(ColourSearch *search);

/* A colour over twice as far from the guess as the point is cannot be nearer than the guess. */
static inline int colour_search_nearest(const ColourSearch *search, ColourPoint point, int guess)
{
    float least = colour_distance(point, search->points[guess]);
    int radius = (int)least;
    int best = guess;
    const NearbyColour *nearby = search->nearby[guess];
    for (int i = 0; i < search->count - 1 && nearby[i].reach <= radius; i++) {
        float distance = colour_distance(point, search->points[nearby[i].index]);
        best = distance < least ? nearby[i].index : best;
        least = distance < least ? distance : least;
    }
    return best;
}
