/* What a run is asked to do. */
#pragma once

#include "codec/codec.h"
#include "files/find.h"
#include "plan/recipe.h"

typedef struct BatchSettings {
    Recipe recipe;
    ReadSettings read;
    WriteSettings write;
    bool has_type;
    SampleType type;
    int channels; /* 0 for the default */
    bool to_srgb, no_orient, fast;

    InputSettings inputs;
    OutputSettings outputs;
    bool dry_run, fail_fast, timed;
} BatchSettings;
