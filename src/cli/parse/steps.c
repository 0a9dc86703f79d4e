#include "cli/parse/steps.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "batch/overlays.h"
#include "cli/parse/kernel.h"
#include "cli/parse/kernel_file.h"
#include "cli/parse/number.h"
#include "cli/parse/values.h"

static Step *add_step(Draft *draft, StepKind kind, Error *error)
{
    Recipe *recipe = &draft->command.batch.recipe;
    if (recipe->step_count == MAX_STEPS) {
        error_set(error, "over the limit of %d steps", MAX_STEPS);
        return NULL;
    }
    Step *step = &recipe->steps[recipe->step_count++];
    memset(step, 0, sizeof *step);
    step->kind = kind;
    return step;
}

/* The last kernel so far, else what the first will start from. */
static Kernel *latest_kernel(Draft *draft)
{
    Recipe *recipe = &draft->command.batch.recipe;
    for (size_t i = recipe->step_count; i-- > 0;) {
        if (recipe->steps[i].kind == STEP_KERNEL)
            return &recipe->steps[i].kernel;
    }
    return &draft->first_kernel;
}

static Kernel *add_empty_kernel(Draft *draft, Error *error)
{
    Step *step = add_step(draft, STEP_KERNEL, error);
    if (!step)
        return NULL;
    step->kernel = draft->first_kernel;
    draft->first_kernel = (Kernel){0};
    return &step->kernel;
}

bool take_resize(Draft *draft, const Argument *argument, Error *error)
{
    if (strchr(argument->text, ',') && recipe_output_count(&draft->command.batch.recipe) > 1)
        return FAIL(error, "expected one size, as only one -r may list several");
    Step *step = add_step(draft, STEP_RESIZE, error);
    return step && parse_sizes(argument->text, &step->resize, error);
}

bool take_crop(Draft *draft, const Argument *argument, Error *error)
{
    bool is_aspect = strchr(argument->text, ':') != NULL;
    Step *step = add_step(draft, is_aspect ? STEP_ASPECT : STEP_CROP, error);
    return step && (is_aspect ? parse_aspect(argument->text, &step->aspect, error)
                              : parse_crop(argument->text, &step->crop, error));
}

static bool scan_sigma(const char **text, double *sigma)
{
    return scan_real(text, sigma) && *sigma >= 0 && *sigma <= MAX_SIGMA;
}

bool take_gaussian(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_GAUSSIAN, error);
    const char *rest = argument->text;
    return step && ((scan_sigma(&rest, &step->sigma) && *rest == '\0') ||
                    FAIL(error, "expected a number from 0 to %d", MAX_SIGMA));
}

bool take_box(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_BOX, error);
    size_t side = 0;
    if (!step)
        return false;
    if (!parse_whole(argument->text, 1, MAX_BOX, &side))
        return FAIL(error, "expected a whole number from 1 to %d", MAX_BOX);
    step->side = (int)side;
    return true;
}

bool take_sharpen(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_SHARPEN, error);
    if (!step)
        return false;
    step->amount = 1;
    const char *rest = argument->text;
    return (scan_sigma(&rest, &step->sigma) &&
            (*rest == '\0' || (*rest == ',' && parse_real(rest + 1, &step->amount)))) ||
           FAIL(error, "expected SIGMA or SIGMA,AMOUNT: numbers, with SIGMA from 0 to %d",
                MAX_SIGMA);
}

bool take_kernel(Draft *draft, const Argument *argument, Error *error)
{
    Kernel *kernel = add_empty_kernel(draft, error);
    return kernel && parse_kernel(argument->text, kernel, error);
}

bool take_kernel_file(Draft *draft, const Argument *argument, Error *error)
{
    draft->kernel_is_stdin |= strcmp(argument->text, "-") == 0;
    Kernel *kernel = add_empty_kernel(draft, error);
    if (kernel)
        inputs_note_side_file(&draft->command.batch.inputs, argument->text);
    return kernel && read_kernel_file(argument->text, kernel, error);
}

bool take_turn(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_TURN, error);
    if (step)
        step->turn = (Turn)argument->value;
    return step != NULL;
}

bool take_divisor(Draft *draft, const Argument *argument, Error *error)
{
    Kernel *kernel = latest_kernel(draft);
    return (parse_real(argument->text, &kernel->divisor) && (float)kernel->divisor != 0) ||
           FAIL(error, "expected a number other than 0");
}

bool take_bias(Draft *draft, const Argument *argument, Error *error)
{
    return parse_real(argument->text, &latest_kernel(draft)->bias) ||
           FAIL(error, "expected a number");
}

bool take_absolute(Draft *draft, const Argument *argument, Error *error)
{
    latest_kernel(draft)->absolute = true;
    return true;
}

bool take_rotation(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, (StepKind)argument->value, error);
    double degrees = 0;
    if (!step)
        return false;
    if (!parse_real(argument->text, &degrees))
        return FAIL(error, "expected a number of degrees, clockwise");
    if (fmod(degrees, 90) != 0) {
        step->degrees = degrees;
        return true;
    }
    static const Turn QUARTERS[] = {TURN_NONE, TURN_90, TURN_180, TURN_270};
    step->kind = STEP_TURN;
    step->turn = QUARTERS[(int)(fmod(degrees, 360) / 90 + 4) % 4];
    return true;
}

bool take_margin(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_MARGIN, error);
    if (!step)
        return false;
    const char *rest = argument->text;
    Quantity *margin = &step->quantity;
    return (scan_quantity(&rest, margin) && *rest == '\0' && margin->value >= 0 &&
            margin->value <= (double)MAX_SIDE &&
            (margin->is_percent || margin->value == floor(margin->value))) ||
           FAIL(error, "expected a whole number of pixels, or N%%, from 0 to %zu", MAX_SIDE);
}

bool take_median(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_MEDIAN, error);
    size_t side = 0;
    if (!step)
        return false;
    if (!parse_whole(argument->text, 1, MAX_MEDIAN, &side) || side % 2 == 0)
        return FAIL(error, "expected an odd number from 1 to %d", MAX_MEDIAN);
    step->side = (int)side;
    return true;
}

bool take_morphology(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, (StepKind)argument->value, error);
    return step && parse_element(argument->text, &step->element, error);
}

bool take_bilateral(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_BILATERAL, error);
    const char *rest = argument->text;
    return step &&
           ((scan_sigma(&rest, &step->sigma) && step->sigma <= MAX_BILATERAL_SIGMA &&
             *rest == ',' && parse_real(rest + 1, &step->range) && step->range >= 0) ||
            FAIL(error, "expected SIGMA,RANGE as in 2,25: SIGMA from 0 to %d, RANGE 0 or more",
                 MAX_BILATERAL_SIGMA));
}

bool take_levels(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_LEVELS, error);
    return step && parse_levels(argument->text, &step->levels, error);
}

bool take_threshold(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_THRESHOLD, error);
    const char *rest = argument->text;
    return step && ((scan_quantity(&rest, &step->quantity) && *rest == '\0') ||
                    FAIL(error, "expected a level in sample units, or N%%"));
}

bool take_invert(Draft *draft, const Argument *argument, Error *error)
{
    return add_step(draft, STEP_INVERT, error) != NULL;
}

static Step *add_measuring_step(Draft *draft, StepKind kind, Error *error)
{
    if (recipe_measuring_steps(&draft->command.batch.recipe) < MAX_MEASURING_STEPS)
        return add_step(draft, kind, error);
    error_set(error, "over the limit of %d uses of --trim and --normalize", MAX_MEASURING_STEPS);
    return NULL;
}

bool take_trim(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_measuring_step(draft, STEP_TRIM, error);
    return step && (parse_percent(argument->text ? argument->text : "4%", &step->percent) ||
                    FAIL(error, "expected a percentage from 0%% to 100%%"));
}

bool take_normalize(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_measuring_step(draft, STEP_NORMALIZE, error);
    return step && (!argument->text ||
                    (parse_percent(argument->text, &step->percent) && step->percent < 50) ||
                    FAIL(error, "expected a percentage from 0%% to under 50%%"));
}

/* The last overlay so far, else what the first will start from. */
static Overlay *latest_overlay(Draft *draft)
{
    Recipe *recipe = &draft->command.batch.recipe;
    for (size_t i = recipe->step_count; i-- > 0;) {
        if (recipe->steps[i].kind == STEP_OVERLAY)
            return &recipe->steps[i].overlay;
    }
    return &draft->first_overlay;
}

bool take_overlay(Draft *draft, const Argument *argument, Error *error)
{
    Step *step = add_step(draft, STEP_OVERLAY, error);
    if (!step)
        return false;
    step->overlay = draft->first_overlay;
    draft->first_overlay = DEFAULT_OVERLAY;
    inputs_note_side_file(&draft->command.batch.inputs, argument->text);
    return overlay_load(&step->overlay, argument->text, error);
}

bool take_overlay_place(Draft *draft, const Argument *argument, Error *error)
{
    Overlay *overlay = latest_overlay(draft);
    const char *rest = argument->text + strcspn(argument->text, "+");
    char name[16];
    int place = 0;
    snprintf(name, sizeof name, "%.*s", (int)size_min((size_t)(rest - argument->text), sizeof name),
             argument->text);
    if (!find_choice(GRAVITIES, name, &place, error))
        return FAIL(error, "%s, which +X+Y may follow", error->text);
    overlay->gravity = (Gravity){(Align)PAIR_X(place), (Align)PAIR_Y(place)};
    overlay->x = overlay->y = 0;
    if (*rest++ == '\0')
        return true;
    return (scan_whole(&rest, &overlay->x) && overlay->x <= MAX_SIDE && *rest == '+' &&
            parse_whole(rest + 1, 0, MAX_SIDE, &overlay->y)) ||
           FAIL(error, "expected PLACE+X+Y, with distances from 0 to %zu", MAX_SIDE);
}

bool take_overlay_width(Draft *draft, const Argument *argument, Error *error)
{
    double *percent = &latest_overlay(draft)->width_percent;
    return (parse_percent(argument->text, percent) && *percent > 0) ||
           FAIL(error, "expected a percentage above 0%% and up to 100%%");
}

bool take_opacity(Draft *draft, const Argument *argument, Error *error)
{
    double percent = 0;
    if (!parse_percent(argument->text, &percent))
        return FAIL(error, "expected a percentage from 0%% to 100%%");
    latest_overlay(draft)->opacity = percent / 100;
    return true;
}
