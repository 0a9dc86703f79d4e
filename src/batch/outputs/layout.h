/* Outputs that hold palette indices or single bits in place of colours. */
#pragma once

#include "batch/outputs/storage.h"

/* Refuses, as a usage error, steps that would mix the indices of --keep-palette. */
bool recipe_keeps_indices(const Recipe *recipe, Error *error);
/* Whether each pixel of the result is a pixel of the input, chosen by its position alone. */
bool recipe_only_moves_pixels(const Recipe *recipe);

/* Makes a palette or 1-bit input stay one, if the format can hold that. */
void storage_keep_layout(const Reader *reader, Storage *storage);

/* The input's palette, made long enough for the index that --keep-palette pads with. */
void palette_for_output(Palette *palette, const Reader *reader, const BatchSettings *settings);
