/* The weights of a resize: Pillow's, or OpenCV's. */
#include <math.h>
#include <stdlib.h>

#include "plan/builder.h"

/* How many times --max-pixels an image may have between the two axes of a resize. */
enum { HALFWAY_ALLOWANCE = 4 };

typedef struct Filter {
    const char *name;
    double radius;
    double (*weight)(double distance);
} Filter;

static double box(double t)
{
    return t > -0.5 && t <= 0.5;
}

static double triangle(double t)
{
    return fmax(1 - fabs(t), 0);
}

/* Keys' cubic with a = -0.5. The order of the operations shows in the last bit. */
static double cubic(double t)
{
    t = fabs(t);
    if (t < 1)
        return (1.5 * t - 2.5) * t * t + 1;
    return t < 2 ? (((t - 5) * t + 8) * t - 4) * -0.5 : 0;
}

static double sinc(double t)
{
    return t == 0 ? 1 : sin(t * M_PI) / (t * M_PI);
}

static double lanczos(double t)
{
    return t >= -3 && t < 3 ? sinc(t) * sinc(t / 3) : 0;
}

static const Filter FILTERS[] = {
    [INTERP_BOX] = {"resize box", 0.5, box},
    [INTERP_BILINEAR] = {"resize bilinear", 1, triangle},
    [INTERP_BICUBIC] = {"resize bicubic", 2, cubic},
    [INTERP_LANCZOS] = {"resize lanczos", 3, lanczos},
};

/* How the outputs of one axis lie over its inputs. */
typedef struct Scaling {
    const Filter *filter;
    Range in;
    size_t out;
    double origin;  /* where the picture starts in the range */
    double step;    /* inputs for each output */
    double stretch; /* of the filter */
    double reach;   /* of the filter, in inputs */
    /* From one tap to the next: the angle of Lanczos's slower sine, with its cosine and sine. */
    double turn, turn_x, turn_y;
} Scaling;

static double centre_of(const Scaling *scaling, size_t i)
{
    return scaling->origin + ((double)i + 0.5) * scaling->step;
}

static Range window_of(const Scaling *scaling, size_t i)
{
    double centre = centre_of(scaling, i);
    size_t start = (size_t)fmax(centre - scaling->reach + 0.5, 0);
    size_t end = size_min((size_t)(centre + scaling->reach + 0.5), scaling->in.length);
    return (Range){.start = start, .length = end - start};
}

static void normalise(double *weights, size_t count)
{
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += weights[k];
    for (size_t k = 0; sum != 0 && k < count; k++)
        weights[k] /= sum;
}

static void weigh_window(const Scaling *scaling, size_t i, Range window, double *weights)
{
    double centre = centre_of(scaling, i);
    double narrowing = 1 / scaling->stretch;
    for (size_t k = 0; k < window.length; k++) {
        double distance = (double)(window.start + k) - centre + 0.5;
        weights[k] = scaling->filter->weight(distance * narrowing);
    }
    normalise(weights, window.length);
}

/*
 * Two sines for each tap would be a tenth of the work on a small photo, so this turns a vector from
 * tap to tap. Its weights are off by under 2^-36. False if that could show in fixed point.
 */
static bool estimate_lanczos(const Scaling *scaling, size_t i, Range window, double *weights)
{
    double first = ((double)window.start - centre_of(scaling, i) + 0.5) * scaling->turn;
    double x = cos(first);
    double y = sin(first);
    for (size_t k = 0; k < window.length; k++) {
        double angle = first + (double)k * scaling->turn;
        bool is_regular = fabs(angle) > 0.01 && fabs(angle) < M_PI;
        weights[k] = is_regular ? (3 - 4 * y * y) * y * y / (3 * angle * angle)
                                : lanczos(angle * (3 / M_PI));
        double next_x = x * scaling->turn_x - y * scaling->turn_y;
        y = x * scaling->turn_y + y * scaling->turn_x;
        x = next_x;
    }
    normalise(weights, window.length);
    bool is_clear = true;
    for (size_t k = 0; k < window.length; k++) {
        double scaled = fabs(weights[k]) * (1 << RESAMPLE_SHIFT);
        is_clear &= fabs(scaled - (int32_t)scaled - 0.5) > 0x1p-36 * (1 << RESAMPLE_SHIFT);
    }
    return is_clear;
}

/* Windows are padded with zeros to one length, and mirrored if the range is. */
static void store_window(ResampleAxis *axis, const Scaling *scaling, size_t i, Range window,
                         const double *weights)
{
    const Range *in = &scaling->in;
    size_t first = size_min(window.start, in->length - axis->taps);
    size_t row = in->reversed ? scaling->out - 1 - i : i;
    axis->first[row] =
        (int32_t)(in->start + (in->reversed ? in->length - first - axis->taps : first));
    for (size_t k = 0; k < window.length; k++) {
        size_t tap = window.start - first + k;
        size_t at = row * axis->taps + (in->reversed ? axis->taps - 1 - tap : tap);
        if (axis->fixed)
            axis->fixed[at] =
                (int32_t)(weights[k] * (1 << RESAMPLE_SHIFT) + (weights[k] < 0 ? -0.5 : 0.5));
        else
            axis->real[at] = (float)weights[k];
    }
}

static bool fill_axis(Builder *builder, const Scaling *scaling, bool fixed_point,
                      ResampleAxis *axis)
{
    *axis = (ResampleAxis){.taps = 1};
    for (size_t i = 0; i < scaling->out; i++)
        axis->taps = size_max(axis->taps, window_of(scaling, i).length);
    axis->first = builder_table(builder, scaling->out, sizeof *axis->first);
    if (fixed_point)
        axis->fixed = builder_table(builder, scaling->out, axis->taps * sizeof *axis->fixed);
    else
        axis->real = builder_table(builder, scaling->out, axis->taps * sizeof *axis->real);
    double *weights = calloc(axis->taps, sizeof *weights);
    bool allocated = axis->first && (axis->fixed || axis->real) && weights;
    bool estimates = fixed_point && scaling->filter == &FILTERS[INTERP_LANCZOS];
    for (size_t i = 0; allocated && i < scaling->out; i++) {
        Range window = window_of(scaling, i);
        if (!builder->request->omits_weights &&
            !(estimates && estimate_lanczos(scaling, i, window, weights)))
            weigh_window(scaling, i, window, weights);
        store_window(axis, scaling, i, window, weights);
    }
    free(weights);
    return allocated || FAIL_MEMORY(builder->error);
}

/* `spare` is the part of the last stored pixel that a shrinking decoder filled with no picture. */
static Scaling scaling_of(const Recipe *recipe, Range in, size_t out, double spare)
{
    Scaling scaling = {.filter = &FILTERS[recipe->interp], .in = in, .out = out};
    if (in.length == out && spare == 0)
        scaling.filter = &FILTERS[INTERP_BOX];
    scaling.origin = in.reversed ? spare : 0;
    scaling.step = ((double)in.length - spare) / (double)out;
    bool antialiased = recipe->compat != COMPAT_OPENCV || recipe->interp != INTERP_BILINEAR;
    scaling.stretch = antialiased ? fmax(scaling.step, 1) : 1;
    scaling.reach = scaling.filter->radius * scaling.stretch;
    scaling.turn = M_PI / 3 / scaling.stretch;
    scaling.turn_x = cos(scaling.turn);
    scaling.turn_y = sin(scaling.turn);
    return scaling;
}

/* OpenCV moves a tap beyond the side onto the edge, but only clips one beyond top or bottom. */
static LerpTap *lerp_taps(Builder *builder, size_t in, size_t out, bool is_x)
{
    LerpTap *taps = builder_table(builder, out, sizeof *taps);
    double step = 1 / ((double)out / (double)in);
    int32_t last = (int32_t)in - 1;
    for (size_t i = 0; taps && i < out; i++) {
        float position = (float)(((double)i + 0.5) * step - 0.5);
        int32_t before = (int32_t)floorf(position);
        float fraction = is_x && (before < 0 || before >= last) ? 0 : position - (float)before;
        for (int k = 0; k < 2; k++) {
            taps[i].index[k] = before + k < 0 ? 0 : before + k > last ? last : before + k;
            taps[i].weight[k] = (int32_t)lrintf((k ? fraction : 1 - fraction) * 2048);
        }
    }
    return taps;
}

static bool add_lerp(Builder *builder, size_t width, size_t height)
{
    if (!settle_view(builder))
        return false;
    Shape out = {width, height, builder->shape.channels, SAMPLE_U8};
    LerpPass lerp = {lerp_taps(builder, builder->shape.width, width, true),
                     lerp_taps(builder, builder->shape.height, height, false)};
    Pass *pass =
        lerp.x && lerp.y ? builder_append(builder, PASS_LERP, "resize opencv", &out) : NULL;
    if (!pass)
        return false;
    pass->fixed_point = true;
    pass->lerp = lerp;
    builder->view = view_of_shape(&out);
    return true;
}

static double spare_of(const Builder *builder, size_t stored, size_t decoded)
{
    return (double)decoded - (double)stored / builder->request->decode_shrink;
}

/*
 * The resize reads through the view. Integer sums may be mirrored and their axes swapped, so a turn
 * waits until the image has its new size; a float sum has its order, so there the turn comes first.
 */
static bool add_filtered(Builder *builder, size_t width, size_t height, bool of_input)
{
    const Recipe *recipe = builder->recipe;
    const Shape *stored = &builder->request->stored;
    View *view = &builder->view;
    AlphaRule alpha = builder_smoothing_rule(builder);
    bool fixed_point = builder->shape.type == SAMPLE_U8 && alpha == ALPHA_PLAIN;
    bool swapped = view->transposed;
    Scaling x = scaling_of(recipe, view->x, swapped ? height : width,
                           of_input ? spare_of(builder, stored->width, view->x.length) : 0);
    Scaling y = scaling_of(recipe, view->y, swapped ? width : height,
                           of_input ? spare_of(builder, stored->height, view->y.length) : 0);
    if (!fixed_point && (swapped || view->x.reversed || view->y.reversed)) {
        if (!settle_view(builder))
            return false;
        Scaling across = swapped ? y : x;
        y = swapped ? x : y;
        x = across;
        x.in = view->x;
        y.in = view->y;
    }

    ResamplePass resample = {.y_first = view->transposed};
    size_t halfway = resample.y_first ? x.in.length * y.out : x.out * y.in.length;
    if (halfway / HALFWAY_ALLOWANCE > recipe->max_pixels)
        return FAIL(
            builder->error,
            "resizing one axis gives %zu pixels, over %d times the limit of %zu (--max-pixels)",
            halfway, HALFWAY_ALLOWANCE, recipe->max_pixels);
    if (!fill_axis(builder, &x, fixed_point, &resample.x) ||
        !fill_axis(builder, &y, fixed_point, &resample.y))
        return false;
    Shape out = {x.out, y.out, builder->shape.channels, builder->shape.type};
    Pass *pass = builder_append(builder, PASS_RESAMPLE, FILTERS[recipe->interp].name, &out);
    if (!pass)
        return false;
    pass->fixed_point = fixed_point;
    pass->alpha = alpha;
    pass->resample = resample;
    view->x = (Range){0, x.out, view->x.reversed};
    view->y = (Range){0, y.out, view->y.reversed};
    return true;
}

bool add_resample(Builder *builder, size_t width, size_t height, bool of_input)
{
    const Recipe *recipe = builder->recipe;
    if (width == view_width(&builder->view) && height == view_height(&builder->view))
        return true;
    if (recipe->interp == INTERP_NEAREST)
        return add_nearest(builder, width, height);
    if (!enter_working_depth(builder))
        return false;
    if (recipe->compat == COMPAT_OPENCV && recipe->interp == INTERP_BILINEAR &&
        builder->shape.type == SAMPLE_U8)
        return add_lerp(builder, width, height);
    return add_filtered(builder, width, height, of_input);
}
