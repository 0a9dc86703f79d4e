/* Crops, turns, padding and nearest-neighbour resizes: all that only moves pixels. */
#include "plan/builder.h"

View view_of_shape(const Shape *shape)
{
    return (View){.x = {.length = shape->width}, .y = {.length = shape->height}};
}

size_t view_width(const View *view)
{
    return view->transposed ? view->y.length : view->x.length;
}

size_t view_height(const View *view)
{
    return view->transposed ? view->x.length : view->y.length;
}

static Range *across(View *view)
{
    return view->transposed ? &view->y : &view->x;
}

static Range *down(View *view)
{
    return view->transposed ? &view->x : &view->y;
}

void view_turn(View *view, Turn turn)
{
    view->transposed ^= turn >= TURN_TRANSPOSE;
    across(view)->reversed ^=
        turn == TURN_FLIP_H || turn == TURN_180 || turn == TURN_90 || turn == TURN_TRANSVERSE;
    down(view)->reversed ^=
        turn == TURN_FLIP_V || turn == TURN_180 || turn == TURN_270 || turn == TURN_TRANSVERSE;
}

void add_turn(Builder *builder, Turn turn)
{
    Framing *framing = &builder->plan->framing;
    view_turn(&builder->view, turn);
    if (turn >= TURN_TRANSPOSE)
        *framing = (Framing){framing->scale_y, framing->scale_x, !framing->is_transposed, true};
    framing->is_moved |= turn != TURN_NONE;
}

static void narrow(Range *range, size_t offset, size_t length)
{
    range->start += range->reversed ? range->length - offset - length : offset;
    range->length = length;
}

void add_inner_crop(Builder *builder, size_t x, size_t y, size_t width, size_t height)
{
    View *view = &builder->view;
    builder->plan->framing.is_moved |= width < view_width(view) || height < view_height(view);
    narrow(across(view), x, width);
    narrow(down(view), y, height);
}

static int32_t index_in(const Range *range, long position)
{
    if (position < 0 || (size_t)position >= range->length)
        return -1;
    size_t offset = range->reversed ? range->length - 1 - (size_t)position : (size_t)position;
    return (int32_t)(range->start + offset);
}

/* Output i shows position `first + i * step`, found by repeated addition as Pillow finds it. */
typedef struct Positions {
    double first, step;
    size_t count;
} Positions;

static int32_t *index_table(Builder *builder, const Range *range, Positions positions)
{
    int32_t *table = builder_table(builder, positions.count, sizeof *table);
    double position = positions.first;
    for (size_t i = 0; table && i < positions.count; i++) {
        table[i] = index_in(range, (long)position);
        position += positions.step;
    }
    return table;
}

static Pass *add_remap(Builder *builder, const char *name, Positions x, Positions y)
{
    View *view = &builder->view;
    Shape out = {x.count, y.count, builder->shape.channels, builder->shape.type};
    RemapPass remap = {
        .for_x = index_table(builder, across(view), x),
        .for_y = index_table(builder, down(view), y),
        .transposed = view->transposed,
    };
    Pass *pass =
        remap.for_x && remap.for_y ? builder_append(builder, PASS_REMAP, name, &out) : NULL;
    if (pass) {
        remap.shown_x = shown_entries(remap.for_x, x.count);
        remap.shown_y = shown_entries(remap.for_y, y.count);
        pass->remap = remap;
        *view = view_of_shape(&out);
    }
    return pass;
}

/* A resize need not compute what is cropped away after it. */
static void crop_last_resample(Builder *builder)
{
    Pass *pass = builder_last(builder, PASS_RESAMPLE);
    if (!pass)
        pass = builder_last(builder, PASS_LERP);
    if (!pass)
        return;
    View *view = &builder->view;
    if (pass->kind == PASS_RESAMPLE) {
        resample_axis_skip(&pass->resample.x, view->x.start);
        resample_axis_skip(&pass->resample.y, view->y.start);
    } else {
        pass->lerp.x += view->x.start;
        pass->lerp.y += view->y.start;
    }
    view->x.start = view->y.start = 0;
    pass->out.width = view->x.length;
    pass->out.height = view->y.length;
    builder->shape = pass->out;
}

bool settle_view(Builder *builder)
{
    crop_last_resample(builder);
    const View *view = &builder->view;
    bool turned = view->transposed || view->x.reversed || view->y.reversed;
    if (!turned && view->x.length == builder->shape.width &&
        view->y.length == builder->shape.height)
        return true;
    return add_remap(builder, turned ? "turn" : "crop", (Positions){0, 1, view_width(view)},
                     (Positions){0, 1, view_height(view)});
}

bool add_canvas(Builder *builder, long x, long y, size_t width, size_t height,
                const uint8_t rgba[4])
{
    crop_last_resample(builder);
    builder->plan->framing.is_moved = true;
    Pass *pass = add_remap(builder, "pad", (Positions){(double)x, 1, width},
                           (Positions){(double)y, 1, height});
    if (pass)
        encode_pixel(builder, rgba, pass->remap.fill);
    return pass;
}

static Positions nearest_positions(size_t from, size_t to)
{
    double step = (double)from / (double)to;
    return (Positions){step * 0.5, step, to};
}

bool add_nearest(Builder *builder, size_t width, size_t height)
{
    return add_remap(builder, "nearest", nearest_positions(view_width(&builder->view), width),
                     nearest_positions(view_height(&builder->view), height));
}
