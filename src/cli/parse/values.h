/* The text of the values of steps, and of colours. An error says what was expected, not what was
 * given. */
#pragma once

#include "plan/recipe.h"

/* SIZE[,SIZE]... The caller frees `resize->sizes`, which holds the texts too. */
bool parse_sizes(const char *text, Resize *resize, Error *error);

/* WxH[+X+Y] */
bool parse_crop(const char *text, Crop *crop, Error *error);

/* W:H */
bool parse_aspect(const char *text, Aspect *aspect, Error *error);

/* N, WxH or disk:R */
bool parse_element(const char *text, Element *element, Error *error);

/* BLACK,WHITE[,GAMMA] */
bool parse_levels(const char *text, Levels *levels, Error *error);

/* Moves `*text` past N or N%. */
bool scan_quantity(const char **text, Quantity *quantity);

/* N%, from 0 to 100. */
bool parse_percent(const char *text, double *percent);

/* Whether the text is that word, in any letter case, and with "grey" for "gray". */
bool is_word(const char *text, const char *word);

bool parse_colour(const char *text, uint8_t rgba[4], Error *error);
