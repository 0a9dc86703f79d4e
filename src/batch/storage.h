/* How an input's outputs are stored: their format, depth, channels and colour space. */
#pragma once

#include "batch/settings.h"

typedef struct Storage {
    const Format *format;
    SampleType type;
    int channels;
    bool to_srgb;
} Storage;

/* Refuses, as usage errors, what no input could satisfy. */
bool storage_check(const BatchSettings *settings, const Naming *naming, Error *error);

/* `name` is that of an output; only its extension counts. */
bool storage_choose(const BatchSettings *settings, const Reader *reader, const char *name,
                    Storage *storage, Error *error);
