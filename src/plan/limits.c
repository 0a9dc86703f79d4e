/* Checks a recipe or a request that did not come through the command line's parser. */
#include <float.h>
#include <string.h>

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

static bool is_bool(const bool *value)
{
    uint8_t byte = 0;
    memcpy(&byte, value, sizeof byte);
    return byte <= 1;
}

static bool quantity_within(const Quantity *quantity, double least, double most)
{
    return is_bool(&quantity->is_percent) && within(quantity->value, least, most);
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
                 within(kernel->height, 1, MAX_KERNEL_SIDE) && is_bool(&kernel->absolute) &&
                 is_bool(&kernel->with_transpose) &&
                 (!kernel->with_transpose || kernel->width == kernel->height) &&
                 fits_float(kernel->divisor) && fits_float(kernel->bias);
    for (int i = 0; valid && i < kernel->width * kernel->height; i++)
        valid = fits_float(kernel->weights[i]);
    return valid;
}

static bool odd_within(int side, int most)
{
    return within(side, 1, most) && side % 2 == 1;
}

static bool element_is_valid(const Element *element)
{
    if (!is_bool(&element->disk))
        return false;
    int most = element->disk ? 2 * MAX_DISK_RADIUS + 1 : MAX_BOX;
    return odd_within(element->width, most) && odd_within(element->height, most) &&
           (!element->disk || element->width == element->height);
}

static bool samples_are_valid(int channels, SampleType type)
{
    return within(channels, 1, 4) && within(type, 0, SAMPLE_F32);
}

static bool overlay_is_valid(const Overlay *overlay)
{
    const Shape *shape = &overlay->shape;
    return sides_are_valid(shape->width, shape->height, 1) &&
           samples_are_valid(shape->channels, shape->type) && gravity_is_valid(overlay->gravity) &&
           sides_are_valid(overlay->x, overlay->y, 0) && within(overlay->width_percent, 0, 100) &&
           within(overlay->opacity, 0, 1);
}

static bool step_is_valid(const Recipe *recipe, const Step *step)
{
    switch (step->kind) {
    case STEP_RESIZE:
        return resize_is_valid(recipe, &step->resize);
    case STEP_CROP:
        return is_bool(&step->crop.has_offsets) &&
               sides_are_valid(step->crop.width, step->crop.height, 1) &&
               sides_are_valid(step->crop.x, step->crop.y, 0);
    case STEP_GAUSSIAN:
    case STEP_SHARPEN:
        return within(step->sigma, 0, MAX_SIGMA) && fits_float(step->amount);
    case STEP_BOX:
        return within(step->side, 1, MAX_BOX);
    case STEP_KERNEL:
        return kernel_is_valid(&step->kernel);
    case STEP_TURN:
        return within(step->turn, TURN_NONE, TURN_270);
    case STEP_ASPECT:
        return within(step->aspect.width, FLT_MIN, FLT_MAX) &&
               within(step->aspect.height, FLT_MIN, FLT_MAX);
    case STEP_TRIM:
        return within(step->percent, 0, 100);
    case STEP_NORMALIZE:
        return step->percent >= 0 && step->percent < 50;
    case STEP_MARGIN:
        return quantity_within(&step->quantity, 0, (double)MAX_SIDE);
    case STEP_ROTATE:
    case STEP_STRAIGHTEN:
        return fits_float(step->degrees);
    case STEP_MEDIAN:
        return odd_within(step->side, MAX_MEDIAN);
    case STEP_ERODE:
    case STEP_DILATE:
        return element_is_valid(&step->element);
    case STEP_BILATERAL:
        return within(step->sigma, 0, MAX_BILATERAL_SIGMA) && within(step->range, 0, FLT_MAX);
    case STEP_LEVELS:
        return quantity_within(&step->levels.black, -FLT_MAX, FLT_MAX) &&
               quantity_within(&step->levels.white, -FLT_MAX, FLT_MAX) &&
               within(step->levels.gamma, FLT_MIN, FLT_MAX);
    case STEP_THRESHOLD:
        return quantity_within(&step->quantity, -FLT_MAX, FLT_MAX);
    case STEP_INVERT:
        return true;
    case STEP_OVERLAY:
        return overlay_is_valid(&step->overlay);
    }
    return false;
}

bool recipe_is_valid(const Recipe *recipe)
{
    bool valid = recipe->step_count <= MAX_STEPS && within(recipe->mode, 0, MODE_PAD) &&
                 within(recipe->interp, 0, INTERP_LANCZOS) && gravity_is_valid(recipe->gravity) &&
                 within(recipe->border, 0, BORDER_ZERO) &&
                 within(recipe->compat, 0, COMPAT_TORCHVISION) && recipe->max_pixels > 0 &&
                 is_bool(&recipe->no_upscale) && is_bool(&recipe->has_background) &&
                 is_bool(&recipe->linear);
    for (size_t i = 0; valid && i < recipe->step_count; i++)
        valid = step_is_valid(recipe, &recipe->steps[i]);
    return valid && recipe_measuring_steps(recipe) <= MAX_MEASURING_STEPS;
}

bool plan_request_is_valid(const Recipe *recipe, const PlanRequest *request)
{
    const Shape *stored = &request->stored;
    Error ignored;
    return is_bool(&request->keeps_units) && is_bool(&request->omits_weights) &&
           samples_are_valid(stored->channels, stored->type) &&
           shape_check(stored, recipe->max_pixels, &ignored) &&
           samples_are_valid(request->out_channels, request->out_type) &&
           within(request->orientation, TURN_NONE, TURN_270) && request->decode_shrink >= 1 &&
           request->decode_shrink <= plan_decode_shrink(recipe, stored, request->orientation) &&
           request->size_index < recipe_output_count(recipe) &&
           request->findings.count <= COUNT_OF(request->findings.all);
}
