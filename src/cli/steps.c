#include "cli/steps.h"

#include <string.h>

#include "cli/kernel.h"
#include "cli/kernel_file.h"
#include "cli/number.h"
#include "cli/values.h"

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
    Step *step = add_step(draft, STEP_CROP, error);
    return step && parse_crop(argument->text, &step->crop, error);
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
