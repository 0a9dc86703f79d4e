#include "plan/recipe.h"

bool recipe_visit_tables(Recipe *recipe, TableVisitor *visit, void *context)
{
    if (recipe->step_count > MAX_STEPS)
        return false;
    for (Step *step = recipe->steps; step < recipe->steps + recipe->step_count; step++) {
        if (step->kind == STEP_RESIZE) {
            Resize *resize = &step->resize;
            if (resize->count > MAX_SIZES)
                return false;
            resize->sizes = visit(context, resize->sizes, resize->count * sizeof(Size));
        } else if (step->kind == STEP_KERNEL) {
            Kernel *kernel = &step->kernel;
            size_t width = (size_t)kernel->width;
            size_t height = (size_t)kernel->height;
            if (width > MAX_KERNEL_SIDE || height > MAX_KERNEL_SIDE)
                return false;
            kernel->weights = visit(context, kernel->weights, width * height * sizeof(double));
        }
    }
    return true;
}

const Resize *recipe_size_list(const Recipe *recipe)
{
    const Resize *found = NULL;
    for (size_t i = 0; i < recipe->step_count; i++)
        if (recipe->steps[i].kind == STEP_RESIZE && !(found && found->count > 1))
            found = &recipe->steps[i].resize;
    return found;
}

size_t recipe_output_count(const Recipe *recipe)
{
    const Resize *list = recipe_size_list(recipe);
    return list ? list->count : 1;
}

static bool pads(const Recipe *recipe)
{
    for (size_t i = 0; recipe->mode == MODE_PAD && i < recipe->step_count; i++) {
        const Step *step = &recipe->steps[i];
        for (size_t k = 0; step->kind == STEP_RESIZE && k < step->resize.count; k++)
            if (step->resize.sizes[k].width && step->resize.sizes[k].height)
                return true;
    }
    return false;
}

int recipe_output_channels(const Recipe *recipe, int input_channels, bool holds_alpha)
{
    bool torchvision = recipe->compat == COMPAT_TORCHVISION;
    bool colour = torchvision || channels_have_colour(input_channels);
    bool alpha = !torchvision && channels_have_alpha(input_channels);
    if (recipe->has_background) {
        const uint8_t *rgba = recipe->background;
        bool padded = pads(recipe);
        if (padded || (alpha && !holds_alpha))
            colour = colour || rgba[0] != rgba[1] || rgba[1] != rgba[2];
        alpha = alpha || (padded && rgba[3] != 255);
    }
    return (colour ? 3 : 1) + (alpha && holds_alpha);
}
