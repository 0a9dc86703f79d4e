#include <string.h>

#include "plan/builder.h"
#include "plan/measure.h"

bool plan_request_equal(const PlanRequest *a, const PlanRequest *b)
{
    return shape_equal(&a->stored, &b->stored) && a->orientation == b->orientation &&
           a->decode_shrink == b->decode_shrink && a->size_index == b->size_index &&
           a->out_type == b->out_type && a->out_channels == b->out_channels &&
           a->keeps_units == b->keeps_units && a->omits_weights == b->omits_weights &&
           a->findings.count == b->findings.count &&
           memcmp(a->findings.all, b->findings.all, a->findings.count * sizeof(Finding)) == 0;
}

static bool add_step(Builder *builder, const Step *step)
{
    switch (step->kind) {
    case STEP_RESIZE: {
        size_t index = step->resize.count > 1 ? builder->request->size_index : 0;
        return add_resize(builder, &step->resize.sizes[index], step == builder->recipe->steps);
    }
    case STEP_CROP:
        return add_crop(builder, &step->crop);
    case STEP_GAUSSIAN:
        return add_gaussian(builder, step->sigma);
    case STEP_BOX:
        return add_box(builder, step->side);
    case STEP_SHARPEN:
        return add_sharpen(builder, step->sigma, step->amount);
    case STEP_KERNEL:
        return add_kernel(builder, &step->kernel);
    case STEP_MEDIAN:
        return add_median(builder, step->side);
    case STEP_ERODE:
    case STEP_DILATE:
        return add_morphology(builder, step->element, step->kind == STEP_DILATE);
    case STEP_BILATERAL:
        return add_bilateral(builder, step->sigma, step->range);
    case STEP_LEVELS:
        return add_levels(builder, &step->levels);
    case STEP_NORMALIZE:
        return add_normalize(builder, step->percent);
    case STEP_THRESHOLD:
        return add_threshold(builder, step->quantity);
    case STEP_INVERT:
        return add_invert(builder);
    case STEP_OVERLAY:
        return add_overlay(builder, &step->overlay);
    case STEP_ASPECT:
        return add_aspect_crop(builder, step->aspect);
    case STEP_TRIM:
        return add_trim(builder, step->percent);
    case STEP_MARGIN:
        return add_margin(builder, step->quantity);
    case STEP_ROTATE:
    case STEP_STRAIGHTEN:
        return add_rotation(builder, step->degrees, step->kind == STEP_STRAIGHTEN);
    case STEP_TURN:
        add_turn(builder, step->turn);
        break;
    }
    return true;
}

/* About how many inputs a filter reads for one output; 0 for other steps. */
static double filter_taps(const Step *step)
{
    if (step->kind == STEP_GAUSSIAN || step->kind == STEP_SHARPEN)
        return 16 * step->sigma;
    if (step->kind == STEP_BILATERAL)
        return 100 * step->sigma * step->sigma;
    if (step->kind == STEP_BOX || step->kind == STEP_MEDIAN)
        return (step->kind == STEP_BOX ? 2 : step->side) * step->side;
    if (step->kind == STEP_ERODE || step->kind == STEP_DILATE)
        return step->element.width + step->element.height;
    return step->kind == STEP_KERNEL ? step->kernel.width * step->kernel.height : 0;
}

/* The backends' vectors lie along a row, so an image of a few columns is filtered on its side. */
static bool is_better_transposed(const Builder *builder, const Step *step)
{
    enum { NARROW_SAMPLES = 32, TALL_ROWS = 4096, MANY_TAPS = 200 };
    return view_width(&builder->view) * (size_t)builder->shape.channels < NARROW_SAMPLES &&
           view_height(&builder->view) >= TALL_ROWS && filter_taps(step) >= MANY_TAPS;
}

static bool add_transposed_step(Builder *builder, Step step)
{
    if (step.kind == STEP_ERODE || step.kind == STEP_DILATE)
        step.element = (Element){step.element.height, step.element.width, step.element.disk};
    if (step.kind == STEP_KERNEL) {
        const Kernel from = step.kernel;
        Kernel *to = &step.kernel;
        to->width = from.height;
        to->height = from.width;
        if (!(to->weights =
                  builder_table(builder, (size_t)to->height, (size_t)to->width * sizeof(double))))
            return false;
        for (int i = 0; i < from.width * from.height; i++)
            to->weights[i % from.width * to->width + i / from.width] = from.weights[i];
    }
    view_turn(&builder->view, TURN_TRANSPOSE);
    bool added = add_step(builder, &step);
    view_turn(&builder->view, TURN_TRANSPOSE);
    return added;
}

static bool add_steps(Builder *builder)
{
    const Recipe *recipe = builder->recipe;
    int channels = builder->shape.channels;
    if (recipe->compat == COMPAT_TORCHVISION && channels_have_alpha(channels) &&
        !add_channels(builder, channels - 1, false))
        return false;
    add_turn(builder, builder->request->orientation);
    for (size_t i = 0; i < recipe->step_count && !plan_measures(builder->plan); i++) {
        const Step *step = &recipe->steps[i];
        if (!(is_better_transposed(builder, step) ? add_transposed_step(builder, *step)
                                                  : add_step(builder, step)))
            return false;
    }
    return plan_measures(builder->plan) || (settle_view(builder) && add_output_conversion(builder));
}

Plan *plan_create(const Recipe *recipe, const PlanRequest *request, Error *error)
{
    Shape in = request->stored;
    in.width = size_divide_up(in.width, (size_t)request->decode_shrink);
    in.height = size_divide_up(in.height, (size_t)request->decode_shrink);
    Builder builder = {
        .recipe = recipe,
        .request = request,
        .plan = plan_allocate(&(PlanOrigin){recipe, *request}, &in, error),
        .error = error,
        .shape = in,
        .white = sample_white(in.type),
        .view = view_of_shape(&in),
    };
    if (!builder.plan || !add_steps(&builder)) {
        plan_free(builder.plan);
        return NULL;
    }
    builder.plan->out = builder.shape;
    return builder.plan;
}

int plan_decode_shrink(const Recipe *recipe, const Shape *stored, Turn orientation)
{
    /* The hard edge of a box moves by whole inputs, and so by too much once they have shrunk. */
    if (recipe->step_count == 0 || recipe->steps[0].kind != STEP_RESIZE ||
        recipe->interp <= INTERP_BOX || recipe->linear || recipe->compat != COMPAT_NONE)
        return 1;
    const Resize *resize = &recipe->steps[0].resize;
    Extent from = upright_extent(stored, orientation);
    size_t shrink = 8;
    for (size_t i = 0; i < resize->count; i++) {
        Extent to = resized_extent(recipe, &resize->sizes[i], from);
        while (shrink > 1 &&
               (from.width / shrink < 2 * to.width || from.height / shrink < 2 * to.height))
            shrink /= 2;
    }
    return (int)shrink;
}
