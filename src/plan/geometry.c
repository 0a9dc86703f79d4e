/* Sizes, modes and gravity. */
#include <math.h>

#include "plan/builder.h"

Extent upright_extent(const Shape *stored, Turn orientation)
{
    View view = view_of_shape(stored);
    view_turn(&view, orientation);
    return (Extent){view_width(&view), view_height(&view)};
}

/* `side * to / from`, as the side that follows another. */
static size_t derived_side(const Recipe *recipe, size_t side, size_t to, size_t from)
{
    uint64_t half = recipe->compat == COMPAT_TORCHVISION ? 0 : from;
    return size_max((2 * (uint64_t)side * to + half) / (2 * (uint64_t)from), 1);
}

static size_t percent_of(const Recipe *recipe, size_t side, double percent)
{
    /* The nudge settles ties that a decimal such as 0.7 misses in binary. */
    double half = recipe->compat == COMPAT_TORCHVISION ? 0 : 0.5;
    return (size_t)fmin(fmax((double)side * percent / 100 + half + 1e-9, 1), 1e15);
}

Extent resized_extent(const Recipe *recipe, const Size *size, Extent from)
{
    Extent to = {size->width, size->height};
    if (size->percent > 0) {
        to.width = percent_of(recipe, from.width, size->percent);
        to.height = percent_of(recipe, from.height, size->percent);
    } else if (to.width && to.height && recipe->mode != MODE_EXACT) {
        bool narrower = (uint64_t)to.width * from.height <= (uint64_t)to.height * from.width;
        bool inside = recipe->mode == MODE_FIT || recipe->mode == MODE_PAD;
        *(narrower == inside ? &to.height : &to.width) = 0;
    }
    if (!to.width)
        to.width = derived_side(recipe, from.width, to.height, from.height);
    if (!to.height)
        to.height = derived_side(recipe, from.height, to.width, from.width);
    if (recipe->no_upscale)
        to = (Extent){size_min(to.width, from.width), size_min(to.height, from.height)};
    return to;
}

/* Where a window starts on an axis: before 0 if it is the larger. */
static long aligned_offset(const Recipe *recipe, Align align, size_t axis, size_t window)
{
    long slack = (long)axis - (long)window;
    if (align != ALIGN_CENTRE)
        return align == ALIGN_START ? 0 : slack;
    bool to_even = recipe->compat == COMPAT_TORCHVISION && slack % 4 == 3;
    return slack / 2 + to_even;
}

bool check_result(const Builder *builder, Extent extent, size_t max_pixels)
{
    /* No sample is wider than this one, whatever the later steps make of the image. */
    Shape shape = {extent.width, extent.height, 4, SAMPLE_F32};
    return shape_check(&shape, max_pixels, builder->error) ||
           FAIL(builder->error, "a step's result of %s", builder->error->text);
}

static bool add_padding(Builder *builder, Extent canvas)
{
    const Recipe *recipe = builder->recipe;
    size_t width = view_width(&builder->view);
    size_t height = view_height(&builder->view);
    if (width == canvas.width && height == canvas.height)
        return true;
    uint8_t rgba[4];
    return prepare_padding(builder, rgba) &&
           add_canvas(builder, aligned_offset(recipe, recipe->gravity.x, width, canvas.width),
                      aligned_offset(recipe, recipe->gravity.y, height, canvas.height),
                      canvas.width, canvas.height, rgba);
}

bool add_resize(Builder *builder, const Size *size, bool of_input)
{
    const Recipe *recipe = builder->recipe;
    const PlanRequest *request = builder->request;
    Extent from = {view_width(&builder->view), view_height(&builder->view)};
    if (of_input)
        from = upright_extent(&request->stored, request->orientation);
    Extent to = resized_extent(recipe, size, from);
    Extent frame = {size->width, size->height};
    Mode mode = frame.width && frame.height ? recipe->mode : MODE_EXACT;
    if (mode == MODE_COVER)
        frame = (Extent){size_min(frame.width, to.width), size_min(frame.height, to.height)};
    else if (mode != MODE_PAD)
        frame = to;

    /* What `cover` crops away is computed only if the resize is by nearest neighbour. */
    size_t uncropped_limit = recipe->interp == INTERP_NEAREST ? recipe->max_pixels : SIZE_MAX;
    if (!check_result(builder, frame, recipe->max_pixels) ||
        !check_result(builder, to, uncropped_limit) ||
        !add_resample(builder, to.width, to.height, of_input))
        return false;
    builder->plan->framing.scale_x *= (double)to.width / (double)from.width;
    builder->plan->framing.scale_y *= (double)to.height / (double)from.height;
    if (mode == MODE_COVER)
        return add_crop(builder, &(Crop){.width = frame.width, .height = frame.height}) &&
               settle_view(builder);
    return add_padding(builder, frame);
}

bool add_crop(Builder *builder, const Crop *crop)
{
    const Recipe *recipe = builder->recipe;
    size_t width = view_width(&builder->view);
    size_t height = view_height(&builder->view);
    if (crop->has_offsets && (crop->x >= width || crop->y >= height))
        return FAIL(builder->error, "the crop at +%zu+%zu leaves nothing of %zux%zu", crop->x,
                    crop->y, width, height);
    Extent window = {crop->width, crop->height};
    if (recipe->compat != COMPAT_TORCHVISION) {
        window.width = size_min(window.width, width - (crop->has_offsets ? crop->x : 0));
        window.height = size_min(window.height, height - (crop->has_offsets ? crop->y : 0));
    }
    if (!check_result(builder, window, recipe->max_pixels))
        return false;
    long x = crop->has_offsets ? (long)crop->x
                               : aligned_offset(recipe, recipe->gravity.x, width, window.width);
    long y = crop->has_offsets ? (long)crop->y
                               : aligned_offset(recipe, recipe->gravity.y, height, window.height);
    if (x < 0 || y < 0 || (size_t)x + window.width > width || (size_t)y + window.height > height)
        return add_canvas(builder, x, y, window.width, window.height, (uint8_t[]){0, 0, 0, 255});
    add_inner_crop(builder, (size_t)x, (size_t)y, window.width, window.height);
    return true;
}

bool add_aspect_crop(Builder *builder, Aspect aspect)
{
    double width = (double)view_width(&builder->view);
    double height = (double)view_height(&builder->view);
    Crop crop = {
        .width = (size_t)fmax(fmin(height * aspect.width / aspect.height + 0.5, width), 1),
        .height = (size_t)fmax(fmin(width * aspect.height / aspect.width + 0.5, height), 1),
    };
    return add_crop(builder, &crop);
}

bool add_margin(Builder *builder, Quantity margin)
{
    Extent from = {view_width(&builder->view), view_height(&builder->view)};
    double longer = (double)size_max(from.width, from.height);
    size_t pixels =
        (size_t)((margin.is_percent ? longer * margin.value / 100 : margin.value) + 0.5);
    if (pixels == 0)
        return true;
    Extent to = {from.width + 2 * pixels, from.height + 2 * pixels};
    uint8_t rgba[4];
    return check_result(builder, to, builder->recipe->max_pixels) &&
           prepare_padding(builder, rgba) &&
           add_canvas(builder, -(long)pixels, -(long)pixels, to.width, to.height, rgba);
}
