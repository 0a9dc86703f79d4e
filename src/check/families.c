/* The families, and the recipes that each draws. */
#include "check/case.h"
#include "core/pixel_math.h"

static Step *add_step(Case *drawn, StepKind kind)
{
    Step *step = &drawn->recipe.steps[drawn->recipe.step_count++];
    step->kind = kind;
    return step;
}

/* Alpha is then filtered like any other channel, and in fixed point if it has 8 bits. */
static void sometimes_unweighted(Case *drawn, Random *random)
{
    if (channels_have_alpha(drawn->request.stored.channels) && one_in(random, 6))
        drawn->recipe.compat = COMPAT_OPENCV;
}

static void draw_unweighted(Case *drawn, Random *random)
{
    drawn->recipe.compat = COMPAT_OPENCV;
}

/* ---- Resizes ---- */

static double draw_ratio(Random *random)
{
    static const double ROUND[] = {0.125, 0.25, 1 / 3.0, 0.5, 1, 2, 3, 4};
    switch (random_int(random, 0, 5)) {
    case 0:
    case 1:
        return ROUND[random_size(random, 0, COUNT_OF(ROUND) - 1)];
    case 2:
        return random_scale(random, 0.002, 0.2);
    case 3:
        return random_scale(random, 1, 30);
    default:
        return random_scale(random, 0.1, 1.5);
    }
}

static size_t scaled(size_t side, double ratio)
{
    return size_max((size_t)lrint((double)side * ratio), 1);
}

static void add_sizes(Case *drawn, size_t count, Random *random)
{
    const Shape *shape = &drawn->request.stored;
    Size *sizes = drawn->sizes[drawn->recipe.step_count];
    add_step(drawn, STEP_RESIZE)->resize = (Resize){sizes, count};
    for (size_t i = 0; i < count; i++) {
        double ratio = draw_ratio(random);
        sizes[i] = (Size){.width = scaled(shape->width, ratio)};
        sizes[i].height = scaled(shape->height, one_in(random, 3) ? draw_ratio(random) : ratio);
    }
}

static void draw_crop(Case *drawn, Random *random)
{
    const Shape *shape = &drawn->request.stored;
    Crop *crop = &add_step(drawn, STEP_CROP)->crop;
    crop->width = random_size(random, 1, shape->width + 2);
    crop->height = random_size(random, 1, shape->height + 2);
    crop->has_offsets = one_in(random, 2);
    crop->x = random_size(random, 0, shape->width / 2);
    crop->y = random_size(random, 0, shape->height / 2);
}

static void draw_resize(Case *drawn, Random *random)
{
    if (one_in(random, 8) && drawn->recipe.step_count == 0)
        draw_crop(drawn, random);
    add_sizes(drawn, 1, random);
    if (one_in(random, 8))
        drawn->recipe.mode = MODE_COVER;
    sometimes_unweighted(drawn, random);
}

/* Along both axes, and by so little that each output's taps are one run. */
static void draw_shrink(Case *drawn, Random *random)
{
    const Shape *shape = &drawn->request.stored;
    add_sizes(drawn, 1, random);
    drawn->sizes[0][0] = (Size){.width = scaled(shape->width, random_scale(random, 0.1, 1))};
    drawn->sizes[0][0].height = scaled(shape->height, random_scale(random, 0.1, 1));
}

static void draw_orientation(Case *drawn, Random *random)
{
    drawn->request.orientation = (Turn)random_int(random, TURN_FLIP_H, TURN_270);
}

static void draw_turned_resize(Case *drawn, Random *random)
{
    draw_orientation(drawn, random);
    draw_resize(drawn, random);
}

/* Too tall for the CPU to hold a window of it, or to give each row its slack. */
static void make_tall(Case *drawn, Random *random)
{
    drawn->request.stored.width = random_size(random, 1, 3);
    drawn->request.stored.height = random_size(random, 15000, 20000);
}

static void draw_tall_resize(Case *drawn, Random *random)
{
    make_tall(drawn, random);
    bool is_turned = one_in(random, 4);
    size_t across = random_size(random, 1, 6);
    size_t down = random_size(random, 1, 12);
    drawn->request.orientation = is_turned ? TURN_90 : TURN_NONE;
    add_sizes(drawn, 1, random);
    drawn->sizes[0][0] =
        (Size){.width = is_turned ? down : across, .height = is_turned ? across : down};
}

static void draw_scaled_decode(Case *drawn, Random *random)
{
    add_sizes(drawn, 1, random);
    PlanRequest *request = &drawn->request;
    request->decode_shrink = 1 << random_int(random, 1, 3);
    size_t shrink = (size_t)request->decode_shrink;
    request->stored.width = request->stored.width * shrink - random_size(random, 0, shrink - 1);
    request->stored.height = request->stored.height * shrink - random_size(random, 0, shrink - 1);
}

static void draw_unweighted_resize(Case *drawn, Random *random)
{
    draw_unweighted(drawn, random);
    draw_resize(drawn, random);
}

static void draw_lerp(Case *drawn, Random *random)
{
    drawn->recipe.interp = INTERP_BILINEAR;
    draw_unweighted_resize(drawn, random);
}

/* ---- Moving pixels ---- */

static void draw_nearest(Case *drawn, Random *random)
{
    drawn->recipe.interp = INTERP_NEAREST;
    (one_in(random, 3) ? draw_turned_resize : draw_resize)(drawn, random);
}

static void draw_turn(Case *drawn, Random *random)
{
    add_step(drawn, STEP_TURN)->turn = (Turn)random_int(random, TURN_FLIP_H, TURN_270);
}

static void draw_flip(Case *drawn, Random *random)
{
    if (one_in(random, 3))
        draw_crop(drawn, random);
    add_step(drawn, STEP_TURN)->turn = (Turn)random_int(random, TURN_FLIP_H, TURN_FLIP_V);
}

static void draw_cropped_turn(Case *drawn, Random *random)
{
    if (one_in(random, 3))
        draw_crop(drawn, random);
    draw_turn(drawn, random);
}

static void draw_tall_turn(Case *drawn, Random *random)
{
    make_tall(drawn, random);
    draw_turn(drawn, random);
}

static void draw_pad(Case *drawn, Random *random)
{
    if (one_in(random, 3))
        draw_orientation(drawn, random);
    add_sizes(drawn, 1, random);
    drawn->recipe.mode = MODE_PAD;
    drawn->recipe.no_upscale = one_in(random, 2);
}

/* ---- Convolutions ---- */

static double draw_sigma(Random *random)
{
    if (one_in(random, 4))
        return 1 << random_int(random, 0, 3);
    return one_in(random, 4) ? random_scale(random, 4, 300) : random_scale(random, 0.13, 6);
}

static void draw_gaussian(Case *drawn, Random *random)
{
    add_step(drawn, STEP_GAUSSIAN)->sigma = draw_sigma(random);
    sometimes_unweighted(drawn, random);
}

static void draw_box(Case *drawn, Random *random)
{
    add_step(drawn, STEP_BOX)->side =
        (int)random_scale(random, 2, one_in(random, 4) ? MAX_BOX : 40);
    sometimes_unweighted(drawn, random);
}

static void draw_wide_box(Case *drawn, Random *random)
{
    add_step(drawn, STEP_BOX)->side = (int)random_scale(random, 64, MAX_BOX);
    sometimes_unweighted(drawn, random);
}

static void draw_sharpen(Case *drawn, Random *random)
{
    Step *step = add_step(drawn, STEP_SHARPEN);
    step->sigma = draw_sigma(random);
    step->amount = random_real(random, -1, 4);
    sometimes_unweighted(drawn, random);
}

static Kernel *add_kernel(Case *drawn, Random *random)
{
    double *weights = drawn->weights[drawn->recipe.step_count];
    Kernel *kernel = &add_step(drawn, STEP_KERNEL)->kernel;
    *kernel = (Kernel){.weights = weights};
    if (one_in(random, 2)) {
        kernel->width = kernel->height = 2 * (int)random_scale(random, 1, 8) + 1;
        return kernel;
    }
    int longer = (int)random_scale(random, 1, one_in(random, 4) ? MAX_KERNEL_SIDE + 1 : 12);
    int limit = CASE_MAX_WEIGHTS / longer;
    int shorter = random_int(random, 1, longer < limit ? longer : limit);
    bool wide = one_in(random, 2);
    kernel->width = wide ? longer : shorter;
    kernel->height = wide ? shorter : longer;
    return kernel;
}

static void fill_kernel(Kernel *kernel, Random *random)
{
    int largest = one_in(random, 4) ? 20000 : one_in(random, 2) ? 127 : 3;
    int least = one_in(random, 3) ? 0 : -largest;
    bool integer = !one_in(random, 3);
    for (int i = 0; i < kernel->width * kernel->height; i++)
        kernel->weights[i] =
            integer ? random_int(random, least, largest) : random_real(random, least, largest);
    if (one_in(random, 3))
        kernel->divisor = one_in(random, 2) ? 1 << random_int(random, 0, 12)
                                            : random_real(random, -4, 4) * largest;
    if (one_in(random, 3))
        kernel->bias = random_real(random, -40, 140);
    kernel->absolute = one_in(random, 4);
}

static void draw_kernel(Case *drawn, Random *random)
{
    fill_kernel(add_kernel(drawn, random), random);
    sometimes_unweighted(drawn, random);
}

static void draw_large_kernel(Case *drawn, Random *random)
{
    Kernel *kernel = add_kernel(drawn, random);
    kernel->width = (int)random_scale(random, 8, MAX_KERNEL_SIDE + 1);
    kernel->height = (int)size_min(random_size(random, FOURIER_MIN_AREA, CASE_MAX_WEIGHTS) /
                                       (size_t)kernel->width,
                                   MAX_KERNEL_SIDE);
    fill_kernel(kernel, random);
    sometimes_unweighted(drawn, random);
}

static void draw_magnitude(Case *drawn, Random *random)
{
    Kernel *kernel = add_kernel(drawn, random);
    kernel->width = kernel->height = one_in(random, 2) ? 3 : random_int(random, 1, 7);
    kernel->with_transpose = true;
    fill_kernel(kernel, random);
}

/* Unlike a Gaussian or a box, its axes differ and neither is symmetric. */
static void draw_separable(Case *drawn, Random *random)
{
    Kernel *kernel = add_kernel(drawn, random);
    double *weights = kernel->weights;
    for (int x = 0; x < kernel->width; x++)
        weights[x] = random_int(random, 0, 9);
    for (int y = 1; y < kernel->height; y++) {
        int factor = random_int(random, 0, 5);
        for (int x = 0; x < kernel->width; x++)
            weights[y * kernel->width + x] = factor * weights[x];
    }
}

static void draw_blur(Case *drawn, Random *random)
{
    (one_in(random, 3) ? draw_box : draw_gaussian)(drawn, random);
}

static void draw_unweighted_blur(Case *drawn, Random *random)
{
    draw_unweighted(drawn, random);
    draw_blur(drawn, random);
}

/* Its terms cancel, or a bias takes back most of what a small divisor gave. */
static void draw_cancelling_kernel(Case *drawn, Random *random)
{
    (one_in(random, 5) ? draw_magnitude : draw_kernel)(drawn, random);
    Kernel *kernel = &drawn->recipe.steps[0].kernel;
    double sum = 0;
    for (int i = 0; i < kernel->width * kernel->height; i++)
        sum += kernel->weights[i];
    kernel->divisor = random_scale(random, 0.01, 1);
    kernel->bias = -sum / kernel->divisor * sample_white(drawn->request.stored.type) *
                   random_int(random, 0, 1);
}

/* ---- Nonlinear filters ---- */

static int odd_side(Random *random, int least, int most)
{
    return (int)random_scale(random, least, most + 1) | 1;
}

static void draw_small_median(Case *drawn, Random *random)
{
    add_step(drawn, STEP_MEDIAN)->side = 2 * random_int(random, 1, 3) + 1;
}

static void draw_least_median(Case *drawn, Random *random)
{
    add_step(drawn, STEP_MEDIAN)->side = 3;
}

static void draw_large_median(Case *drawn, Random *random)
{
    add_step(drawn, STEP_MEDIAN)->side = odd_side(random, 9, one_in(random, 2) ? MAX_MEDIAN : 19);
}

static void draw_median(Case *drawn, Random *random)
{
    (one_in(random, 2) ? draw_small_median : draw_large_median)(drawn, random);
}

static Element *add_element(Case *drawn, Random *random)
{
    return &add_step(drawn, one_in(random, 2) ? STEP_ERODE : STEP_DILATE)->element;
}

static void draw_rectangle(Case *drawn, Random *random)
{
    int most = one_in(random, 3) ? MAX_BOX : 33;
    int width = odd_side(random, 1, most);
    int height = one_in(random, 2) ? width : odd_side(random, 1, most);
    *add_element(drawn, random) = (Element){width, height, false};
}

static void draw_least_rectangle(Case *drawn, Random *random)
{
    *add_element(drawn, random) = (Element){3, 3, false};
}

static void draw_middling_rectangle(Case *drawn, Random *random)
{
    int width = odd_side(random, 1, 45);
    *add_element(drawn, random) = (Element){width, odd_side(random, 9, 41), false};
}

static void draw_long_rectangle(Case *drawn, Random *random)
{
    int width = odd_side(random, 1, 261);
    *add_element(drawn, random) = (Element){width, odd_side(random, 43, 261), false};
}

static void draw_disk(Case *drawn, Random *random)
{
    int side = odd_side(random, 2, one_in(random, 3) ? 2 * MAX_DISK_RADIUS + 1 : 21);
    *add_element(drawn, random) = (Element){side, side, true};
}

static void draw_morphology(Case *drawn, Random *random)
{
    (one_in(random, 3) ? draw_disk : draw_rectangle)(drawn, random);
}

static void draw_bilateral(Case *drawn, Random *random)
{
    Step *step = add_step(drawn, STEP_BILATERAL);
    step->sigma = random_scale(random, 0.2, one_in(random, 3) ? MAX_BILATERAL_SIGMA : 3);
    step->range = random_scale(random, 0.01, 2) * sample_white(drawn->request.stored.type);
    sometimes_unweighted(drawn, random);
}

static void draw_rotation(Case *drawn, Random *random)
{
    double most = one_in(random, 2) ? 10 : 360;
    add_step(drawn, one_in(random, 3) ? STEP_STRAIGHTEN : STEP_ROTATE)->degrees =
        one_in(random, 10) ? 45 : random_real(random, -most, most);
    sometimes_unweighted(drawn, random);
}

static void draw_nearest_rotation(Case *drawn, Random *random)
{
    drawn->recipe.interp = INTERP_NEAREST;
    draw_rotation(drawn, random);
}

static void draw_plain_bilinear_rotation(Case *drawn, Random *random)
{
    drawn->recipe.interp = INTERP_BILINEAR;
    draw_unweighted(drawn, random);
    draw_rotation(drawn, random);
}

/* ---- Tone, overlays and measuring ---- */

static Quantity draw_level(Random *random, double least, double most)
{
    return (Quantity){random_real(random, least, most), true};
}

static void draw_one_tone(Case *drawn, Random *random)
{
    if (one_in(random, 6)) {
        add_step(drawn, STEP_THRESHOLD)->quantity = draw_level(random, 0, 100);
    } else if (one_in(random, 4)) {
        add_step(drawn, STEP_INVERT);
    } else {
        Levels *levels = &add_step(drawn, STEP_LEVELS)->levels;
        levels->black = draw_level(random, -10, 40);
        levels->white = draw_level(random, 45, 110);
        levels->gamma = one_in(random, 3) ? 1 : random_scale(random, 0.2, 5);
    }
}

static void draw_tone(Case *drawn, Random *random)
{
    for (int left = random_int(random, 1, 3); left > 0; left--)
        draw_one_tone(drawn, random);
}

static void draw_overlay(Case *drawn, Random *random)
{
    Overlay *overlay = &add_step(drawn, STEP_OVERLAY)->overlay;
    *overlay = (Overlay){.pixels = (uint8_t *)drawn->overlay, .gravity = drawn->recipe.gravity};
    Shape *shape = &overlay->shape;
    shape->width = random_size(random, 1, CASE_OVERLAY_SIDE);
    shape->height = random_size(random, 1, CASE_OVERLAY_SIDE);
    shape->channels = random_int(random, 1, 4);
    shape->type = (SampleType)random_int(random, SAMPLE_U8, SAMPLE_F32);
    fill_pixels(&(Image){*shape, shape_row_bytes(shape), overlay->pixels}, false, random);
    overlay->x = random_size(random, 0, 20);
    overlay->y = random_size(random, 0, 20);
    overlay->width_percent = one_in(random, 2) ? 0 : random_real(random, 10, 100);
    overlay->opacity = one_in(random, 2) ? 1 : random_real(random, 0, 1);
}

static void draw_margin(Case *drawn, Random *random)
{
    add_step(drawn, STEP_MARGIN)->quantity = (Quantity){random_int(random, 0, 150), false};
}

/* The margin gives it something to find. */
static void draw_trim(Case *drawn, Random *random)
{
    if (!one_in(random, 3))
        draw_margin(drawn, random);
    add_step(drawn, STEP_TRIM)->percent = one_in(random, 3) ? 0 : random_scale(random, 1, 100);
}

static void draw_normalize(Case *drawn, Random *random)
{
    bool counts = one_in(random, 2);
    add_step(drawn, STEP_NORMALIZE)->percent = counts;
    PlanRequest *request = &drawn->request;
    if (counts && request->stored.type == SAMPLE_F32 && one_in(random, 2))
        request->findings.all[request->findings.count++] =
            (Finding){{sample_key(0.5F) >> 16}, {sample_key(one_in(random, 2) ? 0.5F : 1) >> 16}};
}

static void draw_measure(Case *drawn, Random *random)
{
    (one_in(random, 3) ? draw_trim : draw_normalize)(drawn, random);
}

/* ---- Samples, and all together ---- */

static void draw_depth(Case *drawn, Random *random)
{
    drawn->request.out_type = (SampleType)random_int(random, SAMPLE_U8, SAMPLE_F32);
    drawn->request.keeps_units = one_in(random, 2);
}

static void draw_channels(Case *drawn, Random *random)
{
    drawn->request.out_channels = random_int(random, 1, 4);
    if (one_in(random, 4))
        draw_depth(drawn, random);
    if (one_in(random, 8))
        drawn->recipe.compat = COMPAT_TORCHVISION;
}

static void draw_linear(Case *drawn, Random *random)
{
    drawn->recipe.linear = true;
    (one_in(random, 2) ? draw_resize : draw_blur)(drawn, random);
    if (one_in(random, 3))
        draw_depth(drawn, random);
}

static void draw_any_step(Case *drawn, Random *random)
{
    static void (*const STEPS[])(Case *, Random *) = {
        draw_crop,     draw_turn,     draw_gaussian,     draw_box,        draw_sharpen,
        draw_kernel,   draw_resize,   draw_small_median, draw_morphology, draw_bilateral,
        draw_rotation, draw_one_tone, draw_margin,
    };
    STEPS[random_size(random, 0, COUNT_OF(STEPS) - 1)](drawn, random);
}

static void add_chain(Case *drawn, size_t outputs, Random *random)
{
    if (one_in(random, 3))
        draw_orientation(drawn, random);
    if (one_in(random, 2))
        draw_any_step(drawn, random);
    add_sizes(drawn, outputs, random);
    while (drawn->recipe.step_count < CASE_MAX_STEPS && !one_in(random, 3))
        draw_any_step(drawn, random);
    drawn->recipe.mode = (Mode)random_int(random, MODE_EXACT, MODE_PAD);
    drawn->recipe.linear = one_in(random, 8);
    if (one_in(random, 3))
        draw_channels(drawn, random);
}

static void draw_chain(Case *drawn, Random *random)
{
    add_chain(drawn, 1, random);
}

/* Each needs the whole of the one before, so their memory is used again. */
static void draw_wrapped_chain(Case *drawn, Random *random)
{
    drawn->recipe.border = BORDER_WRAP;
    while (drawn->recipe.step_count < CASE_MAX_STEPS)
        draw_any_step(drawn, random);
}

static void draw_outputs(Case *drawn, Random *random)
{
    add_chain(drawn, random_size(random, 2, CASE_MAX_OUTPUTS), random);
}

const Family FAMILIES[] = {
    {"resize 8-bit", PIXELS_8, draw_resize, PASS_RESAMPLE, TRAIT_FIXED, 0},
    {"resize 8-bit, far", PIXELS_8, draw_resize, PASS_RESAMPLE, TRAIT_FIXED | TRAIT_LONG, 0},
    {"resize 8-bit, turned", PIXELS_8, draw_turned_resize, PASS_RESAMPLE, TRAIT_Y_FIRST, 0},
    {"resize 8-bit, fast decode", PIXELS_8, draw_scaled_decode, PASS_RESAMPLE, TRAIT_FIXED, 0},
    {"resize plain alpha", PIXELS_ALPHA, draw_unweighted_resize, PASS_RESAMPLE, TRAIT_FIXED, 0},
    {"resize alpha", PIXELS_ALPHA, draw_resize, PASS_RESAMPLE, TRAIT_WEIGHTED, 0},
    {"resize 16-bit", PIXELS_16, draw_resize, PASS_RESAMPLE, TRAIT_FLOAT, 0},
    {"shrink alpha", PIXELS_ALPHA, draw_shrink, PASS_RESAMPLE, TRAIT_WEIGHTED, 0},
    {"shrink 16-bit", PIXELS_16, draw_shrink, PASS_RESAMPLE, TRAIT_FLOAT, 0},
    {"resize float", PIXELS_FLOAT, draw_resize, PASS_RESAMPLE, TRAIT_FLOAT, 0},
    {"resize float, far", PIXELS_FLOAT, draw_resize, PASS_RESAMPLE, TRAIT_LONG, 0},
    {"resize NaN", PIXELS_SPECIAL, draw_resize, PASS_RESAMPLE, TRAIT_FLOAT, 0},
    {"resize turned", PIXELS_ANY, draw_turned_resize, PASS_RESAMPLE, 0, 0},
    {"resize tall", PIXELS_ANY, draw_tall_resize, PASS_RESAMPLE, 0, 0},
    {"resize opencv", PIXELS_ANY, draw_lerp, PASS_LERP, 0, 0},
    {"resize nearest", PIXELS_ANY, draw_nearest, PASS_REMAP, 0, 0},
    {"gaussian 8-bit", PIXELS_8, draw_gaussian, PASS_BLUR, TRAIT_FIXED, 0},
    {"box 8-bit", PIXELS_8, draw_box, PASS_BLUR, TRAIT_FIXED, 0},
    {"wide box 8-bit", PIXELS_8, draw_wide_box, PASS_BOX, TRAIT_FIXED, 0},
    {"wide box", PIXELS_ANY, draw_wide_box, PASS_BOX, 0, 0},
    {"separable 8-bit", PIXELS_8, draw_separable, PASS_BLUR, TRAIT_FIXED, 0},
    {"blur 8-bit, wide", PIXELS_8, draw_blur, PASS_BLUR, TRAIT_FIXED | TRAIT_LONG, 0},
    {"blur plain alpha", PIXELS_ALPHA, draw_unweighted_blur, PASS_BLUR, TRAIT_FIXED, 0},
    {"blur alpha", PIXELS_ALPHA, draw_blur, PASS_BLUR, TRAIT_WEIGHTED, 0},
    {"blur 16-bit", PIXELS_16, draw_blur, PASS_BLUR, TRAIT_FLOAT, 0},
    {"blur float", PIXELS_FLOAT, draw_blur, PASS_BLUR, TRAIT_FLOAT, 0},
    {"blur float, wide", PIXELS_ANY, draw_blur, PASS_BLUR, TRAIT_FLOAT | TRAIT_LONG, 0},
    {"blur NaN", PIXELS_SPECIAL, draw_blur, PASS_BLUR, TRAIT_FLOAT, 0},
    {"separable float", PIXELS_ANY, draw_separable, PASS_BLUR, TRAIT_FLOAT, 0},
    {"sharpen", PIXELS_ANY, draw_sharpen, PASS_BLUR, TRAIT_SHARPENS, 0},
    {"sharpen NaN", PIXELS_SPECIAL, draw_sharpen, PASS_BLUR, TRAIT_SHARPENS, 0},
    {"kernel 8-bit", PIXELS_8, draw_kernel, PASS_DENSE, TRAIT_FIXED, 0},
    {"kernel alpha", PIXELS_ALPHA, draw_kernel, PASS_DENSE, TRAIT_WEIGHTED, 0},
    {"kernel, alpha kept", PIXELS_ANY, draw_kernel, PASS_DENSE, TRAIT_KEPT, 0},
    {"kernel float", PIXELS_ANY, draw_kernel, PASS_DENSE, TRAIT_FLOAT, 0},
    {"kernel NaN", PIXELS_SPECIAL, draw_kernel, PASS_DENSE, TRAIT_FLOAT, 0},
    {"kernel magnitude", PIXELS_ANY, draw_magnitude, PASS_DENSE, TRAIT_TWO_KERNELS, 0},
    {"kernel precise", PIXELS_ANY, draw_cancelling_kernel, PASS_DENSE, TRAIT_PRECISE, 0},
    {"kernel large, 8-bit", PIXELS_8, draw_large_kernel, PASS_DENSE, TRAIT_FOURIER | TRAIT_FIXED,
     0},
    {"kernel large", PIXELS_ANY, draw_large_kernel, PASS_DENSE, TRAIT_FOURIER | TRAIT_PRECISE, 0},
    {"median 3x3", PIXELS_ANY, draw_least_median, PASS_MEDIAN, 0, 0},
    {"median 3x3 NaN", PIXELS_SPECIAL, draw_least_median, PASS_MEDIAN, 0, 0},
    {"median 8-bit, small", PIXELS_8, draw_small_median, PASS_MEDIAN, 0, 0},
    {"median 8-bit, large", PIXELS_8, draw_large_median, PASS_MEDIAN, 0, 0},
    {"median", PIXELS_ANY, draw_median, PASS_MEDIAN, 0, 0},
    {"median NaN", PIXELS_SPECIAL, draw_median, PASS_MEDIAN, 0, 0},
    {"morphology 3x3", PIXELS_ANY, draw_least_rectangle, PASS_MORPHOLOGY, 0, 0},
    {"morphology 3x3 NaN", PIXELS_SPECIAL, draw_least_rectangle, PASS_MORPHOLOGY, 0, 0},
    {"morphology 8-bit", PIXELS_8, draw_rectangle, PASS_MORPHOLOGY, 0, 0},
    {"morphology", PIXELS_ANY, draw_rectangle, PASS_MORPHOLOGY, 0, 0},
    {"morphology, middling", PIXELS_ANY, draw_middling_rectangle, PASS_MORPHOLOGY, 0, 0},
    {"morphology, long", PIXELS_ANY, draw_long_rectangle, PASS_MORPHOLOGY, 0, 0},
    {"morphology, disk", PIXELS_ANY, draw_disk, PASS_MORPHOLOGY, 0, 0},
    {"morphology NaN", PIXELS_SPECIAL, draw_morphology, PASS_MORPHOLOGY, 0, 0},
    {"bilateral 8-bit", PIXELS_8, draw_bilateral, PASS_BILATERAL, 0, 0},
    {"bilateral", PIXELS_ANY, draw_bilateral, PASS_BILATERAL, 0, 0},
    {"bilateral NaN", PIXELS_SPECIAL, draw_bilateral, PASS_BILATERAL, 0, 0},
    {"rotate 8-bit", PIXELS_8, draw_rotation, PASS_ROTATE, TRAIT_FIXED, 0},
    {"rotate bilinear", PIXELS_8, draw_plain_bilinear_rotation, PASS_ROTATE, TRAIT_FIXED, 0},
    {"rotate plain alpha", PIXELS_ALPHA, draw_plain_bilinear_rotation, PASS_ROTATE, TRAIT_FIXED, 0},
    {"rotate", PIXELS_ANY, draw_rotation, PASS_ROTATE, 0, 0},
    {"rotate NaN", PIXELS_SPECIAL, draw_rotation, PASS_ROTATE, 0, 0},
    {"rotate nearest", PIXELS_ANY, draw_nearest_rotation, PASS_ROTATE, 0, 0},
    {"tone", PIXELS_ANY, draw_tone, PASS_TONE, 0, 0},
    {"tone NaN", PIXELS_SPECIAL, draw_tone, PASS_TONE, 0, 0},
    {"overlay", PIXELS_ANY, draw_overlay, PASS_OVERLAY, 0, 0},
    {"overlay NaN", PIXELS_SPECIAL, draw_overlay, PASS_OVERLAY, 0, 0},
    {"trim", PIXELS_ANY, draw_trim, PASS_MEASURE, 0, 0},
    {"normalize", PIXELS_ANY, draw_normalize, PASS_MEASURE, 0, 0},
    {"measure NaN", PIXELS_SPECIAL, draw_measure, PASS_MEASURE, 0, 0},
    {"crop", PIXELS_ANY, draw_crop, PASS_REMAP, 0, 0},
    {"flip", PIXELS_ANY, draw_flip, PASS_REMAP, 0, 0},
    {"turn", PIXELS_ANY, draw_cropped_turn, PASS_REMAP, TRAIT_TRANSPOSED, 0},
    {"turn tall", PIXELS_ANY, draw_tall_turn, PASS_REMAP, 0, 0},
    {"pad", PIXELS_ANY, draw_pad, PASS_REMAP, TRAIT_FILLS, 0},
    {"depth", PIXELS_ANY, draw_depth, PASS_DEPTH, 0, 0},
    {"depth NaN", PIXELS_SPECIAL, draw_depth, PASS_DEPTH, 0, 0},
    {"linear", PIXELS_ANY, draw_linear, PASS_DEPTH, TRAIT_CURVE, 0},
    {"linear NaN", PIXELS_SPECIAL, draw_linear, PASS_DEPTH, TRAIT_CURVE, 0},
    {"channels", PIXELS_ANY, draw_channels, PASS_CHANNELS, 0, 0},
    {"flatten", PIXELS_ANY, draw_channels, PASS_CHANNELS, TRAIT_FLATTENS, 0},
    {"chain", PIXELS_ANY, draw_chain, PASS_RESAMPLE, 0, 0},
    {"chain, wrapped", PIXELS_ANY, draw_wrapped_chain, PASS_BLUR, 0, 0},
    {"several outputs", PIXELS_ANY, draw_outputs, PASS_RESAMPLE, 0, 0},
    {"several inputs", PIXELS_8, draw_resize, PASS_RESAMPLE, TRAIT_FIXED, 4},
};

const size_t FAMILY_COUNT = COUNT_OF(FAMILIES);
