/* Checks a recipe or a request that did not come through the command line's parser. */
#include <float.h>

#include "plan/plan.h"

/* False for NaN. */
static bool within(double value, double least, double most)
{
    return value >= least && value <= most;
}

static bool fits_float(double value)
{
    return within(value, -FLT_MAX, FLT_MAX);
}

static bool sides_are_valid(size_t width, size_t height, size_t least)
{
    return size_min(width, height) >= least && size_max(width, height) <= MAX_SIDE;
}

static bool gravity_is_valid(Gravity gravity)
{
    return within(gravity.x, 0, ALIGN_END) && within(gravity.y, 0, ALIGN_END);
}

static bool resize_is_valid(const Recipe *recipe, const Resize *resize)
{
    if (resize->count == 0 || resize->count > MAX_SIZES ||
        (resize->count > 1 && resize != recipe_size_list(recipe)))
        return false;
    for (const Size *size = resize->sizes; size < resize->sizes + resize->count; size++)
        if (!sides_are_valid(size->width, size->height, 0) ||
            !within(size->percent, 0, 100 * (double)MAX_SIDE) ||
            (size->percent > 0) == (size->width || size->height))
            return false;
    return true;
}

static bool kernel_is_valid(const Kernel *kernel)
{
    bool valid = within(kernel->width, 1, MAX_KERNEL_SIDE) &&
                 within(kernel->height, 1, MAX_KERNEL_SIDE) &&
                 (!kernel->with_transpose || kernel->width == kernel->height) &&
                 fits_float(kernel->divisor) && fits_float(kernel->bias);
    for (int i = 0; valid && i < kernel->width * kernel->height; i++)
        valid = fits_float(kernel->weights[i]);
    return valid;
}

static bool step_is_valid(const Recipe *recipe, const Step *step)
{
    switch (step->kind) {
    case STEP_RESIZE:
        return resize_is_valid(recipe, &step->resize);
    case STEP_CROP:
        return sides_are_valid(step->crop.width, step->crop.height, 1) &&
               sides_are_valid(step->crop.x, step->crop.y, 0);
    case STEP_GAUSSIAN:
    case STEP_SHARPEN:
        return within(step->sigma, 0, MAX_SIGMA) && fits_float(step->amount);
    case STEP_BOX:
        return within(step->box, 1, MAX_BOX);
    case STEP_KERNEL:
        return kernel_is_valid(&step->kernel);
    case STEP_TURN:
        return within(step->turn, TURN_NONE, TURN_270);
    }
    return false;
}

bool recipe_is_valid(const Recipe *recipe)
{
    bool valid = recipe->step_count <= MAX_STEPS && within(recipe->mode, 0, MODE_PAD) &&
                 within(recipe->interp, 0, INTERP_LANCZOS) && gravity_is_valid(recipe->gravity) &&
                 within(recipe->border, 0, BORDER_ZERO) &&
                 within(recipe->compat, 0, COMPAT_TORCHVISION) && recipe->max_pixels > 0;
    for (size_t i = 0; valid && i < recipe->step_count; i++)
        valid = step_is_valid(recipe, &recipe->steps[i]);
    return valid;
}

static bool samples_are_valid(int channels, SampleType type)
{
    return within(channels, 1, 4) && within(type, 0, SAMPLE_F32);
}

bool plan_request_is_valid(const Recipe *recipe, const PlanRequest *request)
{
    const Shape *stored = &request->stored;
    Error ignored;
    return samples_are_valid(stored->channels, stored->type) &&
           shape_check(stored, recipe->max_pixels, &ignored) &&
           samples_are_valid(request->out_channels, request->out_type) &&
           within(request->orientation, TURN_NONE, TURN_270) && request->decode_shrink >= 1 &&
           request->decode_shrink <= plan_decode_shrink(recipe, stored, request->orientation) &&
           request->size_index < recipe_output_count(recipe);
}
