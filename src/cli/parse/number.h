/* Numbers as people type them: decimal, with no blanks, hexadecimal, NaN or infinity. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define DIGITS "0123456789"

/* These two move `*text` past a number at its start. One too large for size_t reads as SIZE_MAX. */
bool scan_whole(const char **text, size_t *value);
/* Refuses what a float cannot hold, as the filters work in float. */
bool scan_real(const char **text, double *value);

/* These two take all of the text. */
bool parse_whole(const char *text, size_t least, size_t most, size_t *value);
bool parse_real(const char *text, double *value);
