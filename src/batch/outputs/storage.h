/* How an output is stored: its format, depth, channels and colour space. */
#pragma once

#include "batch/settings.h"

typedef struct Storage {
    const Format *format;
    SampleType type;
    int channels;
    bool to_srgb;
    bool as_indices, is_bilevel; /* either has one channel of 8 bits */
    WriteSettings write;
} Storage;

/* Refuses, as usage errors, what no input could satisfy. */
bool storage_check(const BatchSettings *settings, const Naming *naming, Error *error);

/* `asked` is its format from -F, or NULL. Of its `name`, only the extension counts. */
bool storage_choose(const BatchSettings *settings, const Reader *reader, const Format *asked,
                    const char *name, Storage *storage, Error *error);
