/* An overlay is resized, cropped and converted once, by the CPU, into a table of the plan. */
#include "core/pixel_math.h"
#include "cpu/cpu.h"
#include "plan/builder.h"

/* Takes float rows whose white is 1, and stores them as the pass needs them. */
typedef struct OverlayWriter {
    RowSink sink;
    const Builder *builder;
    double opacity;
    Shape shape;
    uint8_t *next_row;
} OverlayWriter;

static bool write_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                       Error *error)
{
    OverlayWriter *writer = (OverlayWriter *)sink;
    const Shape *shape = &writer->shape;
    size_t channels = (size_t)shape->channels;
    for (size_t y = 0; y < count; y++, writer->next_row += shape_row_bytes(shape)) {
        for (size_t i = 0; i < shape->width * channels; i++) {
            bool is_alpha = i % channels == channels - 1;
            double level = fmin(fmax(sample_at(rows + y * stride, SAMPLE_F32, i), 0), 1);
            level *= is_alpha ? writer->opacity : 1;
            store_at(writer->next_row, shape->type, i,
                     sample_of_level(writer->builder, level, is_alpha));
        }
    }
    return true;
}

static bool fill_pixels(Builder *builder, const Overlay *overlay, Size size, Crop shown, Pass *pass)
{
    Shape shape = overlay_shape(pass);
    pass->overlay.pixels = builder_table(builder, shape.height, shape_row_bytes(&shape));
    if (!pass->overlay.pixels || builder->request->omits_weights)
        return pass->overlay.pixels;
    Recipe recipe = {
        .steps = {{STEP_RESIZE, .resize = {&size, 1}}, {STEP_CROP, .crop = shown}},
        .step_count = 2,
        .interp = builder->recipe->interp,
        .linear = builder->recipe->linear,
        .max_pixels = builder->recipe->max_pixels,
    };
    PlanRequest request = {overlay->shape, TURN_NONE, 1, .out_type = SAMPLE_F32,
                           .out_channels = shape.channels};
    Plan *plan = plan_create(&recipe, &request, builder->error);
    Image in = {overlay->shape, shape_row_bytes(&overlay->shape), overlay->pixels};
    OverlayWriter writer = {{write_rows}, builder, overlay->opacity, shape, pass->overlay.pixels};
    ImageSource source = image_source(&in);
    bool filled = plan && cpu_run_plan(plan, &source.source, &writer.sink, builder->error);
    plan_free(plan);
    return filled;
}

/* The part of an image's axis that an overlay covers, and how much of that is cut off first. */
static Interval place_along(Align align, size_t distance, size_t image, size_t overlay, size_t *cut)
{
    long slack = (long)image - (long)overlay;
    long start = align == ALIGN_END     ? slack - (long)distance
                 : align == ALIGN_START ? (long)distance
                                        : slack / 2 + (long)distance;
    *cut = start < 0 ? (size_t)-start : 0;
    size_t begin = size_min((size_t)(start + (long)*cut), image);
    return (Interval){begin, size_min(begin + overlay - size_min(*cut, overlay), image)};
}

bool add_overlay(Builder *builder, const Overlay *overlay)
{
    Extent image = {view_width(&builder->view), view_height(&builder->view)};
    Size size = {.width = overlay->shape.width, .height = overlay->shape.height};
    if (overlay->width_percent > 0) {
        double width = fmax(floor((double)image.width * overlay->width_percent / 100 + 0.5), 1);
        size.height = (size_t)fmax((double)size.height * width / (double)size.width + 0.5, 1);
        size.width = (size_t)width;
    }
    Crop shown = {.has_offsets = true};
    Interval x = place_along(overlay->gravity.x, overlay->x, image.width, size.width, &shown.x);
    Interval y = place_along(overlay->gravity.y, overlay->y, image.height, size.height, &shown.y);
    shown.width = interval_length(x);
    shown.height = interval_length(y);
    if (shown.width == 0 || shown.height == 0)
        return true;

    int channels = builder->shape.channels;
    if (channels_have_colour(overlay->shape.channels) &&
        channels_have_colour(builder->request->out_channels))
        channels = 3 + channels_have_alpha(channels);
    if (!settle_view(builder) || !enter_working_depth(builder) ||
        !add_channels(builder, channels, false))
        return false;
    Pass *pass = builder_append(builder, PASS_OVERLAY, "overlay", &builder->shape);
    if (!pass)
        return false;
    pass->overlay =
        (OverlayPass){x.begin, y.begin, shown.width, shown.height, NULL, builder->white};
    return fill_pixels(builder, overlay, size, shown, pass);
}
