/* Draws cases until one holds its family's pass and is cheap enough for the reference. */
#include "check/case.h"

#include "core/pass_kinds.h"

enum { MAX_ATTEMPTS = 2000, TIMED_WIDTH = 640, TIMED_HEIGHT = 480 };

/* In taps, of which the reference does about 200 million a second. */
#define USUAL_BUDGET 3e6
#define RARE_BUDGET 3e7

static size_t draw_side(Random *random)
{
    switch (random_int(random, 0, 7)) {
    case 0:
        return random_size(random, 1, 5);
    case 1:
    case 2:
        return random_size(random, 1, 70);
    case 3: /* at the ends of vectors and tiles, or beside them */
        return ((size_t)16 << random_size(random, 0, 4)) + random_size(random, 0, 2) - 1;
    case 4:
        return 16 * random_size(random, 1, 24);
    default:
        return random_size(random, 40, 420);
    }
}

static Shape draw_shape(Pixels pixels, Random *random)
{
    Shape shape = {.width = draw_side(random)};
    shape.height = draw_side(random);
    if (one_in(random, 6))
        *(one_in(random, 4) ? &shape.height : &shape.width) = random_size(random, 1000, 2600);
    shape.channels = random_int(random, 1, 4);
    if (pixels == PIXELS_8)
        shape.channels = one_in(random, 3) ? 1 : 3;
    if (pixels == PIXELS_ALPHA)
        shape.channels = one_in(random, 3) ? 2 : 4;
    if (pixels == PIXELS_16)
        shape.type = SAMPLE_U16;
    if (pixels == PIXELS_FLOAT || pixels == PIXELS_SPECIAL)
        shape.type = SAMPLE_F32;
    if (pixels == PIXELS_ANY && one_in(random, 2))
        shape.type = (SampleType)random_int(random, SAMPLE_U16, SAMPLE_F32);
    return shape;
}

static void draw_settings(Case *drawn, const Shape *shape, Random *random)
{
    Recipe *recipe = &drawn->recipe;
    *recipe = (Recipe){.max_pixels = 2 * MIB};
    recipe->interp = (Interp)random_int(random, INTERP_BOX, INTERP_LANCZOS);
    recipe->border = (Border)random_int(random, BORDER_REPLICATE, BORDER_ZERO);
    recipe->gravity.x = (Align)random_int(random, ALIGN_CENTRE, ALIGN_END);
    recipe->gravity.y = (Align)random_int(random, ALIGN_CENTRE, ALIGN_END);
    recipe->has_background = one_in(random, 2);
    for (size_t i = 0; i < COUNT_OF(recipe->background); i++)
        recipe->background[i] = (uint8_t)random_bits(random);
    drawn->request = (PlanRequest){
        .stored = *shape,
        .orientation = TURN_NONE,
        .decode_shrink = 1,
        .out_type = shape->type,
        .out_channels = shape->channels,
    };
}

static bool remap_fills(const Pass *pass)
{
    return interval_length(pass->remap.shown_x) < pass->out.width ||
           interval_length(pass->remap.shown_y) < pass->out.height;
}

static unsigned traits_of(const Pass *pass)
{
    PassKind kind = pass->kind;
    Neighbourhood around = pass_neighbourhood(pass);
    return (pass->fixed_point ? TRAIT_FIXED : TRAIT_FLOAT) |
           (pass->alpha == ALPHA_WEIGHTED ? TRAIT_WEIGHTED : 0) |
           (pass->alpha == ALPHA_KEPT ? TRAIT_KEPT : 0) |
           (around.width > FLOAT_RUN || around.height > FLOAT_RUN ? TRAIT_LONG : 0) |
           (kind == PASS_RESAMPLE && pass->resample.y_first ? TRAIT_Y_FIRST : 0) |
           (kind == PASS_BLUR && pass->blur.sharpens ? TRAIT_SHARPENS : 0) |
           (kind == PASS_DENSE && pass->dense.second ? TRAIT_TWO_KERNELS : 0) |
           (kind == PASS_DENSE && pass->dense.precise ? TRAIT_PRECISE : 0) |
           (kind == PASS_DENSE && dense_suits_fourier(pass) ? TRAIT_FOURIER : 0) |
           (kind == PASS_DEPTH && pass->depth.curve.table ? TRAIT_CURVE : 0) |
           (kind == PASS_REMAP && pass->remap.transposed ? TRAIT_TRANSPOSED : 0) |
           (kind == PASS_REMAP && remap_fills(pass) ? TRAIT_FILLS : 0) |
           (kind == PASS_CHANNELS && pass->channels.flattens ? TRAIT_FLATTENS : 0);
}

static bool holds_pass(const Plan *plan, const Family *family)
{
    for (size_t i = 0; i < plan->pass_count; i++)
        if (plan->passes[i].kind == family->kind &&
            (traits_of(&plan->passes[i]) & family->traits) == family->traits)
            return true;
    return false;
}

static double reference_cost(const Pass *pass)
{
    Neighbourhood around = pass_neighbourhood(pass);
    double row = (double)pass->out.width * pass->out.channels;
    double samples = row * (double)pass->out.height;
    bool is_disk = pass->kind == PASS_MORPHOLOGY && pass->morphology.disk;
    if (pass->kind == PASS_MEASURE)
        return 2 * (double)(pass->in.width * pass->in.height) * pass->in.channels;
    if (pass->kind == PASS_RESAMPLE || pass->kind == PASS_BLUR || pass->kind == PASS_BOX ||
        (pass->kind == PASS_MORPHOLOGY && !is_disk))
        return row * (double)pass->in.height * around.width + samples * (around.height + 2);
    return samples * ((double)around.width * around.height + 2);
}

static double cost_of(const Plan *plan)
{
    double cost = 0;
    for (size_t i = 0; i < plan->pass_count; i++)
        cost += reference_cost(&plan->passes[i]);
    return cost;
}

/* A recipe that the planner refuses, as a crop beside the image, is just drawn again. */
static bool plan_outputs(Case *drawn, const Family *family, double budget)
{
    drawn->output_count = recipe_output_count(&drawn->recipe);
    for (size_t i = 0; i < drawn->output_count; i++) {
        Error ignored;
        drawn->request.size_index = i;
        const Plan *plan = drawn->plans[i] = plan_create(&drawn->recipe, &drawn->request, &ignored);
        if (!plan || !holds_pass(plan, family) || cost_of(plan) > budget)
            return false;
    }
    return true;
}

bool case_draw(Case *drawn, const Family *family, bool large, Random *random, Error *error)
{
    double budget = large || one_in(random, 8) ? RARE_BUDGET : USUAL_BUDGET;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        case_clear(drawn);
        Shape shape = draw_shape(family->pixels, random);
        if (large) {
            shape.width = TIMED_WIDTH;
            shape.height = TIMED_HEIGHT;
            budget *= 1.01; /* until the costliest families fit */
        }
        draw_settings(drawn, &shape, random);
        family->draw(drawn, random);
        if (plan_outputs(drawn, family, budget)) {
            if (!image_allocate(&drawn->input, &drawn->plans[0]->in, error))
                return false;
            fill_pixels(&drawn->input, family->pixels == PIXELS_SPECIAL, random);
            return true;
        }
    }
    return FAIL(error, "no plan holds the pass that the family is named for");
}

void case_clear(Case *drawn)
{
    for (size_t i = 0; i < CASE_MAX_OUTPUTS; i++) {
        plan_free(drawn->plans[i]);
        drawn->plans[i] = NULL;
    }
    image_free(&drawn->input);
}

static void append_shape(Error *text, const Shape *shape)
{
    static const char *const TYPES[] = {"u8", "u16", "f32"};
    error_set(text, "%s%zux%zux%d %s", text->text, shape->width, shape->height, shape->channels,
              TYPES[shape->type]);
}

void case_describe(const Plan *plan, Error *text)
{
    static const char *const BORDERS[] = {" replicate", " reflect", " mirror", " wrap", " zero"};
    static const char *const ALPHAS[] = {"", " weighted", " alpha kept"};
    *text = (Error){.text = ""};
    append_shape(text, &plan->in);
    for (size_t i = 0; i < plan->pass_count; i++) {
        const Pass *pass = &plan->passes[i];
        Neighbourhood around = pass_neighbourhood(pass);
        error_set(text, "%s, %s", text->text, pass->name);
        if (around.width > 1 || around.height > 1)
            error_set(text, "%s (%dx%d taps, %s%s%s%s)", text->text, around.width, around.height,
                      pass->fixed_point ? "fixed" : "float", ALPHAS[pass->alpha],
                      around.origin_x || around.origin_y ? BORDERS[around.border] : "",
                      traits_of(pass) & TRAIT_Y_FIRST ? " y first" : "");
        error_set(text, "%s to ", text->text);
        append_shape(text, &pass->out);
    }
}
