#include "plan/recipe.h"

#include <math.h>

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
        } else if (step->kind == STEP_OVERLAY) {
            Overlay *overlay = &step->overlay;
            const Shape *shape = &overlay->shape;
            if (size_max(shape->width, shape->height) > MAX_SIDE || (size_t)shape->channels > 4 ||
                (size_t)shape->type > SAMPLE_F32)
                return false;
            overlay->pixels = visit(context, overlay->pixels, shape_bytes(shape));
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

bool recipe_has(const Recipe *recipe, StepKind kind)
{
    for (size_t i = 0; i < recipe->step_count; i++)
        if (recipe->steps[i].kind == kind)
            return true;
    return false;
}

size_t recipe_measuring_steps(const Recipe *recipe)
{
    size_t count = 0;
    for (size_t i = 0; i < recipe->step_count; i++)
        count += recipe->steps[i].kind == STEP_TRIM || recipe->steps[i].kind == STEP_NORMALIZE;
    return count;
}

static bool pads(const Recipe *recipe, const Step *step)
{
    if (step->kind == STEP_RESIZE && recipe->mode == MODE_PAD)
        for (size_t i = 0; i < step->resize.count; i++)
            if (step->resize.sizes[i].width && step->resize.sizes[i].height)
                return true;
    return (step->kind == STEP_MARGIN && step->quantity.value > 0) ||
           (step->kind == STEP_ROTATE && fmod(step->degrees, 90) != 0);
}

int recipe_output_channels(const Recipe *recipe, int input_channels, bool holds_alpha)
{
    bool torchvision = recipe->compat == COMPAT_TORCHVISION;
    bool colour = torchvision || channels_have_colour(input_channels);
    bool alpha = !torchvision && channels_have_alpha(input_channels);
    const uint8_t *rgba = recipe->background;
    bool tinted = recipe->has_background && (rgba[0] != rgba[1] || rgba[1] != rgba[2]);
    bool flattens_to_colour = tinted && alpha && !holds_alpha;
    for (const Step *step = recipe->steps; step < recipe->steps + recipe->step_count; step++) {
        if (step->kind == STEP_THRESHOLD) {
            colour = false;
        } else if (step->kind == STEP_OVERLAY) {
            colour = colour || channels_have_colour(step->overlay.shape.channels);
        } else if (recipe->has_background && pads(recipe, step)) {
            colour = colour || tinted;
            alpha = alpha || rgba[3] != 255;
        }
    }
    return (colour || flattens_to_colour ? 3 : 1) + (alpha && holds_alpha);
}
