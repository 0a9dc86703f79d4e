/* Rotation by any angle: quarter turns of the view, then a pass for what is left. */
#include "core/pixel_math.h"
#include "plan/builder.h"

/* Keeps a side that is whole but for rounding from gaining or losing a pixel. */
#define SIDE_TOLERANCE 1e-7

static Extent rotated_extent(const Shape *in, double radians, bool straightens)
{
    double width = (double)in->width;
    double height = (double)in->height;
    double across = width * cos(radians) + height * fabs(sin(radians));
    double down = width * fabs(sin(radians)) + height * cos(radians);
    if (!straightens)
        return (Extent){(size_t)ceil(across - SIDE_TOLERANCE), (size_t)ceil(down - SIDE_TOLERANCE)};
    double scale = fmin(width / across, height / down);
    return (Extent){(size_t)fmax(width * scale + SIDE_TOLERANCE, 1),
                    (size_t)fmax(height * scale + SIDE_TOLERANCE, 1)};
}

/* Puts the centre of the output on that of an input axis of `length`. */
static RotateAxis centred_axis(const Pass *pass, size_t length, double per_x, double per_y)
{
    RotateAxis axis = {0, llrint(ldexp(per_x, 32)), llrint(ldexp(per_y, 32))};
    int64_t last =
        rotate_position(&axis, (int64_t)pass->out.width - 1, (int64_t)pass->out.height - 1);
    axis.origin = (((int64_t)(length - 1) << 32) - last) / 2;
    /* The passes truncate a position; half a step more makes that round it. */
    if (pass->rotate.taps == 1)
        axis.origin += INT64_C(1) << 31;
    else if (pass->fixed_point)
        axis.origin += INT64_C(1) << (31 - ROTATE_PHASE_BITS);
    return axis;
}

static int16_t *fixed_weights(Builder *builder, int taps)
{
    int16_t *table =
        builder_table(builder, 1 << ROTATE_PHASE_BITS, ROTATE_MAX_TAPS * sizeof *table);
    for (int64_t phase = 0; table && phase < 1 << ROTATE_PHASE_BITS; phase++) {
        float weights[ROTATE_MAX_TAPS];
        rotate_weights(phase << (32 - ROTATE_PHASE_BITS), taps, weights);
        double sum = 0;
        long done = 0;
        for (int i = 0; i < taps; i++) {
            sum += weights[i];
            long next = lrint(ldexp(sum, ROTATE_SHIFT));
            table[phase * ROTATE_MAX_TAPS + i] = (int16_t)(next - done);
            done = next;
        }
    }
    return table;
}

static bool add_slant(Builder *builder, double radians, bool straightens)
{
    Interp interp = builder->recipe->interp;
    int taps = interp == INTERP_NEAREST ? 1 : interp <= INTERP_BILINEAR ? 2 : 4;
    uint8_t rgba[4] = {0};
    if (!settle_view(builder) || (taps > 1 && !enter_working_depth(builder)) ||
        (!straightens && !prepare_padding(builder, rgba)))
        return false;
    Extent to = rotated_extent(&builder->shape, radians, straightens);
    if (!check_result(builder, to, builder->recipe->max_pixels))
        return false;
    Shape out = {to.width, to.height, builder->shape.channels, builder->shape.type};
    Pass *pass = builder_append(builder, PASS_ROTATE, straightens ? "straighten" : "rotate", &out);
    if (!pass)
        return false;
    builder->view = view_of_shape(&out);
    builder->plan->framing.is_moved = true;
    pass->alpha = taps > 1 ? builder_smoothing_rule(builder) : ALPHA_PLAIN;
    pass->fixed_point = taps > 1 && out.type == SAMPLE_U8 && pass->alpha == ALPHA_PLAIN;
    RotatePass *rotate = &pass->rotate;
    *rotate = (RotatePass){.taps = taps, .clamps = straightens};
    rotate->x = centred_axis(pass, pass->in.width, cos(radians), sin(radians));
    rotate->y = centred_axis(pass, pass->in.height, -sin(radians), cos(radians));
    encode_pixel(builder, rgba, rotate->fill);
    return !pass->fixed_point || (rotate->fixed = fixed_weights(builder, taps));
}

bool add_rotation(Builder *builder, double degrees, bool straightens)
{
    static const Turn QUARTERS[] = {TURN_NONE, TURN_90, TURN_180, TURN_270};
    int quarters = 0;
    double rest = remquo(degrees, 90, &quarters);
    add_turn(builder, QUARTERS[quarters & 3]);
    return rest == 0 || add_slant(builder, rest * M_PI / 180, straightens);
}
