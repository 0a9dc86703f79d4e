#include "batch/outputs/layout.h"

static bool moves_pixels(const Recipe *recipe, const Step *step)
{
    if (step->kind == STEP_RESIZE || step->kind == STEP_ROTATE || step->kind == STEP_STRAIGHTEN)
        return recipe->interp == INTERP_NEAREST;
    return step->kind == STEP_CROP || step->kind == STEP_ASPECT || step->kind == STEP_TURN ||
           step->kind == STEP_MARGIN || (step->kind == STEP_TRIM && step->percent == 0);
}

bool recipe_keeps_indices(const Recipe *recipe, Error *error)
{
    for (size_t i = 0; i < recipe->step_count; i++)
        if (!moves_pixels(recipe, &recipe->steps[i]))
            return FAIL(
                error,
                "--keep-palette: step %zu would mix the indices; expected crops, --trim=0%%, "
                "padding, turns, or a resize or rotation with -i nearest",
                i + 1);
    const uint8_t *rgba = recipe->background;
    return (rgba[0] == rgba[1] && rgba[1] == rgba[2] && rgba[3] == UINT8_MAX) ||
           FAIL(error, "--keep-palette: expected a grey --background, whose level is the index to "
                       "pad with, as #070707 for 7");
}

bool recipe_only_moves_pixels(const Recipe *recipe)
{
    for (size_t i = 0; i < recipe->step_count; i++)
        if (!moves_pixels(recipe, &recipe->steps[i]))
            return false;
    /* Padding needs a colour of its own, and trimming compares colours. */
    return recipe->mode != MODE_PAD && recipe->compat != COMPAT_TORCHVISION &&
           !recipe_has(recipe, STEP_MARGIN) && !recipe_has(recipe, STEP_ROTATE) &&
           !recipe_has(recipe, STEP_TRIM);
}

void storage_keep_layout(const Reader *reader, Storage *storage)
{
    const Header *header = reader_header(reader);
    FileFacts facts;
    reader_facts(reader, &facts);
    if (storage->format->holds_indices && header->palette.count > 0)
        storage->as_indices = true;
    else if (storage->format->holds_bilevel && facts.bits == 1 && header->shape.channels == 1)
        storage->is_bilevel = true;
    else
        return;
    storage->channels = 1;
    storage->type = SAMPLE_U8;
}

void palette_for_output(Palette *palette, const Reader *reader, const BatchSettings *settings)
{
    *palette = reader_header(reader)->palette;
    const uint8_t *padding = settings->recipe.background;
    for (; settings->keeps_palette && palette->count <= padding[0]; palette->count++)
        memcpy(palette->colours[palette->count], padding, 4);
}
