/* The shape of plans: what the backends rely on, and the work that a plan must not ask for. */
#include <stdlib.h>
#include <string.h>

#include "check/case.h"
#include "cpu/reference.h"
#include "unit.h"

static const Shape PHOTO = {4000, 3000, 3, SAMPLE_U8};

static Plan *plan_of(Recipe recipe, Shape stored, Turn orientation)
{
    Error error;
    recipe.max_pixels = DEFAULT_MAX_PIXELS;
    PlanRequest request = {stored, orientation, 1, 0, stored.type, .out_channels = stored.channels};
    return plan_create(&recipe, &request, &error);
}

static Recipe resizing(Size *size, Mode mode)
{
    return (Recipe){.steps = {{STEP_RESIZE, .resize = {size, 1}}},
                    .step_count = 1,
                    .mode = mode,
                    .interp = INTERP_LANCZOS};
}

static Plan *plan_of_step(Step step)
{
    return plan_of((Recipe){.steps = {step}, .step_count = 1}, PHOTO, TURN_NONE);
}

static void turns_that_cancel_move_nothing(void)
{
    Step quarter = {STEP_TURN, .turn = TURN_90};
    Recipe recipe = {.steps = {quarter, quarter, quarter}, .step_count = 3};
    Plan *plan = plan_of(recipe, PHOTO, TURN_90);
    EXPECT(plan && plan->pass_count == 0);
    plan_free(plan);
}

static void an_image_is_turned_after_it_has_shrunk(void)
{
    Plan *plan = plan_of(resizing(&(Size){.width = 300}, MODE_EXACT), PHOTO, TURN_90);
    if (EXPECT(plan && plan->pass_count == 2)) {
        EXPECT(plan->passes[0].kind == PASS_RESAMPLE && plan->passes[0].resample.y_first);
        EXPECT(plan->passes[1].in.width == 400 && plan->out.height == 400);
    }
    plan_free(plan);
}

static void cover_computes_only_what_it_keeps(void)
{
    Plan *plan =
        plan_of(resizing(&(Size){.width = 300, .height = 300}, MODE_COVER), PHOTO, TURN_NONE);
    /* Output 50 of 400 has its centre at 505 and reaches 30 to either side. */
    EXPECT(plan && plan->pass_count == 1 && plan->passes[0].resample.x.first[0] == 475);
    plan_free(plan);
}

static bool axis_is_sound(const ResampleAxis *axis, size_t in, size_t out)
{
    for (size_t i = 0; i < out; i++) {
        long sum = 0;
        for (size_t k = 0; k < axis->taps; k++) {
            if (abs(axis->fixed[i * axis->taps + k]) >= 1 << 23)
                return false;
            sum += axis->fixed[i * axis->taps + k];
        }
        if (axis->first[i] < (i ? axis->first[i - 1] : 0) ||
            (size_t)axis->first[i] + axis->taps > in ||
            labs(sum - (1 << RESAMPLE_SHIFT)) > (long)axis->taps)
            return false;
    }
    return true;
}

static void windows_stay_inside_and_in_order(void)
{
    for (size_t in = 1; in < 40; in++) {
        for (size_t out = 1; out < 90; out++) {
            Recipe recipe = resizing(&(Size){.width = out, .height = 2}, MODE_EXACT);
            recipe.interp = (Interp)(INTERP_BOX + (in + out) % 4);
            Plan *plan =
                plan_of(recipe, (Shape){in, 1, 1, SAMPLE_U8}, out % 3 ? TURN_NONE : TURN_180);
            bool sound = plan && axis_is_sound(&plan->passes[0].resample.x, in, out);
            plan_free(plan);
            REQUIRE(sound);
        }
    }
}

static double true_lanczos(double t)
{
    double angle = t * M_PI;
    return t == 0 ? 1 : fabs(t) < 3 ? 3 * sin(angle) * sin(angle / 3) / (angle * angle) : 0;
}

/* How far the worst weight of an output is from the true one, in units of the last place. */
static double worst_error(const ResampleAxis *axis, size_t in, size_t out, size_t i)
{
    double step = (double)in / (double)out;
    double offset = axis->first[i] + 0.5 - ((double)i + 0.5) * step;
    double sum = 0;
    for (size_t k = 0; k < axis->taps; k++)
        sum += true_lanczos((offset + (double)k) / fmax(step, 1));
    double worst = 0;
    for (size_t k = 0; k < axis->taps; k++) {
        double weight = true_lanczos((offset + (double)k) / fmax(step, 1)) / sum;
        worst = fmax(worst, fabs(axis->fixed[i * axis->taps + k] - weight * (1 << RESAMPLE_SHIFT)));
    }
    return worst;
}

/* A weight that is off by one would hardly ever show in the pixels. */
static void lanczos_weights_are_rounded_correctly(void)
{
    for (size_t in = 1; in < 70000; in += 1 + in / 2) {
        for (size_t out = 2; out < 3000; out *= 7) {
            Plan *plan = plan_of(resizing(&(Size){.width = out, .height = 2}, MODE_EXACT),
                                 (Shape){in, 1, 1, SAMPLE_U8}, TURN_NONE);
            if (!EXPECT(plan && plan->pass_count == 1))
                return;
            double worst = 0;
            for (size_t i = 0; i < out; i += 1 + out / 20)
                worst = fmax(worst, worst_error(&plan->passes[0].resample.x, in, out, i));
            EXPECT(worst < 0.500001);
            plan_free(plan);
        }
    }
}

static void blur_weights_add_up_or_go_to_float(void)
{
    const double sigmas[] = {0.13, 0.5, 1, 9.9, 50, 1000};
    for (size_t i = 0; i < COUNT_OF(sigmas); i++) {
        Plan *plan = plan_of_step((Step){STEP_GAUSSIAN, .sigma = sigmas[i]});
        REQUIRE(plan);
        const BlurAxis *axis = &plan->passes[0].blur.x;
        long sum = 0;
        for (int k = 0; axis->fixed && k < axis->taps; k++)
            sum += axis->fixed[k];
        EXPECT(sigmas[i] > 100 ? !plan->passes[0].fixed_point : sum == 1L << axis->shift);
        plan_free(plan);
    }
}

static void a_product_of_two_rows_is_separated(void)
{
    double weights[7 * 9];
    for (int y = 0; y < 7; y++)
        for (int x = 0; x < 9; x++)
            weights[y * 9 + x] = (1 + x) * (3 + y);
    Step step = {STEP_KERNEL, .kernel = {.width = 9, .height = 7, .weights = weights}};
    Plan *plan = plan_of_step(step);
    EXPECT(plan && plan->passes[0].kind == PASS_BLUR && plan->passes[0].blur.x.taps == 9);
    plan_free(plan);
    weights[20] += 1;
    plan = plan_of_step(step);
    EXPECT(plan && plan->passes[0].kind == PASS_DENSE);
    plan_free(plan);
}

static void fast_decoding_leaves_twice_the_size(void)
{
    const size_t widths[] = {250, 251, 500, 1000, 1001};
    const int shrinks[] = {8, 4, 4, 2, 1};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        Size size = {.width = widths[i], .height = 10};
        Recipe recipe = resizing(&size, MODE_EXACT);
        EXPECT(plan_decode_shrink(&recipe, &PHOTO, TURN_NONE) == shrinks[i]);
    }
}

static bool slice_matches(const Pass *pass, const Image *in, const Image *whole, Area area)
{
    Error error;
    void *table = calloc(area.height, SLICE_ROW_BYTES);
    if (!table)
        return false;
    PassSlice slice = pass_slice(pass, in, area, table);
    Image part = {0};
    Image made = {0};
    bool same =
        image_allocate(&part, &slice.pass.in, &error) &&
        image_allocate(&made, &slice.pass.out, &error) &&
        slice.source.read(&slice.source, part.data, part.stride, part.shape.height, &error) &&
        reference_pass(&slice.pass, &part, &made, &error);
    Image expected = image_area(whole, area);
    for (size_t y = 0; same && y < area.height; y++)
        same = !memcmp(image_row(&made, y), image_row(&expected, y), shape_row_bytes(&made.shape));
    image_free(&part);
    image_free(&made);
    free(table);
    return same;
}

static bool slices_match(const Pass *pass, const Image *in, const Image *whole, Random *random)
{
    bool same = true;
    for (Area area = {0}; same && area.y < pass->out.height; area.y += area.height) {
        area.height = random_size(random, 1, pass->out.height - area.y);
        for (area.x = 0; same && area.x < pass->out.width; area.x += area.width) {
            size_t rest = pass->out.width - area.x;
            area.width = pass_slices_columns(pass) ? random_size(random, 1, rest) : rest;
            same = slice_matches(pass, in, whole, area);
        }
    }
    return same;
}

static bool plan_can_be_sliced(const Plan *plan, const Image *input, Random *random)
{
    Error error;
    Image made = {0};
    bool same = true;
    for (size_t i = 0; same && i < plan->pass_count; i++) {
        const Image *in = i ? &made : input;
        Image out;
        same = image_allocate(&out, &plan->passes[i].out, &error) &&
               reference_pass(&plan->passes[i], in, &out, &error) &&
               slices_match(&plan->passes[i], in, &out, random);
        image_free(&made);
        made = out;
    }
    image_free(&made);
    return same;
}

/* A GPU that is short of memory relies on this. */
static void slices_add_up_to_the_whole_pass(void)
{
    static Case drawn;
    Random random = {1};
    Error error;
    for (size_t i = 0; i < 4 * FAMILY_COUNT; i++) {
        const Family *family = &FAMILIES[i % FAMILY_COUNT];
        REQUIRE(case_draw(&drawn, family, false, &random, &error));
        unit_expect(plan_can_be_sliced(drawn.plans[0], &drawn.input, &random), family->name,
                    __FILE__, __LINE__);
    }
    case_clear(&drawn);
}

static void *add_bytes(void *total, const void *table, size_t bytes)
{
    *(size_t *)total += bytes;
    return (void *)table;
}

static void a_recipe_lists_its_tables_and_knows_its_limits(void)
{
    double weights[6] = {1, 2, 3, 4, 5, 6};
    Size size = {.width = 300};
    Recipe recipe = resizing(&size, MODE_FIT);
    recipe.max_pixels = DEFAULT_MAX_PIXELS;
    recipe.steps[recipe.step_count++] = (Step){STEP_KERNEL, .kernel = {3, 2, .weights = weights}};
    size_t bytes = 0;
    EXPECT(recipe_visit_tables(&recipe, add_bytes, &bytes) && recipe_is_valid(&recipe));
    EXPECT(bytes == sizeof size + sizeof weights);
    PlanRequest request = {PHOTO, TURN_NONE, 1, 0, SAMPLE_U8, .out_channels = 3};
    EXPECT(plan_request_is_valid(&recipe, &request));
    request.size_index = 1;
    EXPECT(!plan_request_is_valid(&recipe, &request));
    weights[5] = NAN;
    EXPECT(!recipe_is_valid(&recipe));
    recipe.steps[1].kernel.width = -1;
    EXPECT(!recipe_visit_tables(&recipe, add_bytes, &bytes) && !recipe_is_valid(&recipe));
}

int main(void)
{
    RUN(turns_that_cancel_move_nothing);
    RUN(an_image_is_turned_after_it_has_shrunk);
    RUN(cover_computes_only_what_it_keeps);
    RUN(windows_stay_inside_and_in_order);
    RUN(lanczos_weights_are_rounded_correctly);
    RUN(blur_weights_add_up_or_go_to_float);
    RUN(a_product_of_two_rows_is_separated);
    RUN(fast_decoding_leaves_twice_the_size);
    RUN(slices_add_up_to_the_whole_pass);
    RUN(a_recipe_lists_its_tables_and_knows_its_limits);
    return unit_end();
}
