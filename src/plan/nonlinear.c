/* Median, erosion, dilation and the bilateral filter. */
#include "core/pixel_math.h"
#include "plan/builder.h"

static Neighbourhood centred(const Builder *builder, int width, int height)
{
    return (Neighbourhood){width, height, -(width / 2), -(height / 2), builder->recipe->border};
}

/* This and the next pick one of the samples, which a change of depth or light would not alter. */
bool add_median(Builder *builder, int side)
{
    if (side == 1)
        return true;
    Pass *pass = settle_view(builder)
                     ? builder_append(builder, PASS_MEDIAN, "median", &builder->shape)
                     : NULL;
    if (pass)
        pass->median.around = centred(builder, side, side);
    return pass;
}

bool add_morphology(Builder *builder, Element element, bool dilates)
{
    if (element.width == 1 && element.height == 1)
        return true;
    if (!settle_view(builder))
        return false;
    Pass *pass =
        builder_append(builder, PASS_MORPHOLOGY, dilates ? "dilate" : "erode", &builder->shape);
    if (pass)
        pass->morphology = (MorphologyPass){centred(builder, element.width, element.height),
                                            dilates, element.disk};
    return pass;
}

static float *space_weights(Builder *builder, double sigma, int radius)
{
    int side = 2 * radius + 1;
    float *weights = builder_table(builder, (size_t)side, (size_t)side * sizeof *weights);
    for (int dy = -radius; weights && dy <= radius; dy++) {
        for (int dx = -disk_reach(radius, dy); dx <= disk_reach(radius, dy); dx++) {
            double distance = hypot(dx, dy) / sigma;
            double weight = exp(-0.5 * distance * distance);
            /* As in range_weight(), so that no product is denormal. */
            weights[(dy + radius) * side + dx + radius] = weight > 0x1p-40 ? (float)weight : 0;
        }
    }
    return weights;
}

bool add_bilateral(Builder *builder, double sigma, double range)
{
    if (sigma == 0 || range == 0)
        return true;
    if (!settle_view(builder) || !enter_working_depth(builder))
        return false;
    int radius = (int)ceil(2 * sigma);
    BilateralPass bilateral = {
        .around = centred(builder, 2 * radius + 1, 2 * radius + 1),
        .space = space_weights(builder, sigma, radius),
        .range_scale = (float)fmin(sqrt(M_LOG2E / 2) / (range * builder_unit(builder)), FLT_MAX),
    };
    if (!bilateral.space)
        return false;
    if (builder->shape.type == SAMPLE_U8) {
        if (!(bilateral.range = builder_table(builder, BILATERAL_DISTANCES, sizeof(float))))
            return false;
        for (int i = 0; i < BILATERAL_DISTANCES; i++)
            bilateral.range[i] = range_weight((float)i, bilateral.range_scale);
    }
    Pass *pass = builder_append(builder, PASS_BILATERAL, "bilateral", &builder->shape);
    if (!pass)
        return false;
    pass->bilateral = bilateral;
    pass->alpha = builder_smoothing_rule(builder);
    if (pass->alpha == ALPHA_PLAIN && channels_have_alpha(pass->in.channels))
        pass->alpha = ALPHA_KEPT;
    return true;
}
