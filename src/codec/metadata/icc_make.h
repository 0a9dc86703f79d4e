/* Makes an ICC profile, of version 4, from primaries and curves. */
#pragma once

#include "codec/bytes.h"

enum { ICC_MAX_TABLE = 1024 };

/* The x and y of white, red, green and blue. */
typedef struct Chromaticities {
    double xy[8];
} Chromaticities;

/* From a sample x to light: (a x + b) ^ gamma from x = d on, and c x + f below. */
typedef struct ToneCurve {
    double gamma, a, b, c, d, f;
} ToneCurve;

typedef struct ColourSpace {
    char name[48];
    Chromaticities chromaticities;
    ToneCurve curve;
    size_t table_size; /* if above 0, the tables for red, green and blue replace the curve */
    uint16_t tables[3][ICC_MAX_TABLE];
} ColourSpace;

/* Whether white lies within the three primaries, as a profile needs. */
bool chromaticities_are_valid(const Chromaticities *chromaticities);
bool icc_make(Buffer *profile, const ColourSpace *space, bool is_grey, Error *error);
