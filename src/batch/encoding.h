/* How an input's outputs are stored: their format, depth, channels and colour space. */
#pragma once

#include "files/naming.h"

typedef struct Encoding {
    Format format;
    SampleType type;
    int channels;
    bool to_srgb;
} Encoding;

/* Refuses, as usage errors, what no input could satisfy. */
bool encoding_check(const Naming *naming, Error *error);

/* `name` is that of an output; only its extension counts. */
bool encoding_choose(const BatchSettings *settings, const Reader *reader, const char *name,
                     Encoding *encoding, Error *error);
