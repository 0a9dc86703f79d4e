/* Chooses the colours of a palette. */
#pragma once

#include "codec/palette/nearest.h"

#define CHOOSE_COLOURS_BYTES (8 * MIB)

/* Sets `search->points` to at most `most_colours` that suit the visible pixels. */
bool choose_colours(const Image *image, int most_colours, ColourSearch *search, Error *error);
