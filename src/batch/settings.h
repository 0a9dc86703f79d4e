/* What a run is asked to do. */
#pragma once

#include "batch/pages.h"
#include "codec/codec.h"
#include "files/inputs/find.h"
#include "plan/recipe.h"

typedef struct FormatQuality {
    const Format *format;
    int quality;
} FormatQuality;

typedef struct BatchSettings {
    Recipe recipe;
    ReadSettings read;
    PageChoice pages;
    WriteSettings write;
    FormatQuality qualities[MAX_FORMATS]; /* in place of the one in `write`; the rest are zeros */
    bool has_type, is_bilevel, keeps_palette;
    SampleType type;
    int channels; /* 0 for the default */
    bool to_srgb, no_orient, fast;
    bool keeps_tables; /* a JPEG's, in a JPEG */
    bool rewrites;     /* an option asks for a new file even if the pixels stay as they are */

    size_t least_width, least_height; /* smaller inputs are skipped */
    InputSettings inputs;
    OutputSettings outputs;
    bool dry_run, fail_fast, timed;
} BatchSettings;

/* Each size has this many outputs, which follow one another. */
static inline size_t batch_format_count(const BatchSettings *settings)
{
    return size_max(settings->outputs.format_count, 1);
}

/* For each input. */
static inline size_t batch_output_count(const BatchSettings *settings)
{
    return recipe_output_count(&settings->recipe) * batch_format_count(settings);
}
