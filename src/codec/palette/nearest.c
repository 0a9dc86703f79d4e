#include "codec/palette/nearest.h"

#include <math.h>

/* A counting sort by half the distance, rounded down. */
static void list_nearby(ColourSearch *search, int from)
{
    uint8_t halves[MAX_COLOURS];
    uint16_t starts[UINT8_MAX + 2] = {0};
    for (int i = 0; i < search->count; i++) {
        float half = sqrtf(colour_distance(search->points[from], search->points[i])) / 2;
        halves[i] = half < UINT8_MAX ? (uint8_t)half : UINT8_MAX;
        starts[halves[i] + 1] += i != from;
    }
    for (int half = 0; half < UINT8_MAX; half++)
        starts[half + 1] += starts[half];
    for (int i = 0; i < search->count; i++)
        if (i != from)
            search->nearby[from][starts[halves[i]]++] =
                (NearbyColour){(uint16_t)(halves[i] * halves[i]), (uint8_t)i};
}

void colour_search_prepare(ColourSearch *search)
{
    for (int i = 0; i < search->count; i++)
        list_nearby(search, i);
}
