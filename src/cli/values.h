/* The text of sizes, crops and colours. An error says what was expected, not what was given. */
#pragma once

#include "plan/recipe.h"

/* SIZE[,SIZE]... The caller frees `resize->sizes`, which holds the texts too. */
bool parse_sizes(const char *text, Resize *resize, Error *error);

/* WxH[+X+Y] */
bool parse_crop(const char *text, Crop *crop, Error *error);

bool parse_colour(const char *text, uint8_t rgba[4], Error *error);
