/* Depth, light and channels: the passes that treat each pixel alone. */
#include <pthread.h>

#include "core/pixel_math.h"
#include "plan/builder.h"

#define SRGB_KNEE 0.04045
#define SRGB_SLOPE 12.92

static double srgb_power(double encoded)
{
    return pow((encoded + 0.055) / 1.055, 2.4);
}

static double srgb_root(double light)
{
    return 1.055 * pow(light, 1 / 2.4) - 0.055;
}

static float to_light_table[CURVE_SEGMENTS + 1];
static float from_light_table[CURVE_SEGMENTS + 1];

static void fill_curve_tables(void)
{
    const int per_octave = 1 << CURVE_SEGMENT_BITS;
    for (int i = 0; i <= CURVE_SEGMENTS; i++) {
        double value =
            ldexp(1 + (double)(i % per_octave) / per_octave, CURVE_FIRST_EXPONENT + i / per_octave);
        to_light_table[i] = (float)srgb_power(value);
        from_light_table[i] = (float)srgb_root(value);
    }
}

static Curve srgb_curve(bool to_light)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_curve_tables);
    if (to_light)
        return (Curve){to_light_table, (float)SRGB_KNEE, (float)(1 / SRGB_SLOPE)};
    return (Curve){from_light_table, (float)(SRGB_KNEE / SRGB_SLOPE), (float)SRGB_SLOPE};
}

static bool add_depth(Builder *builder, SampleType type, float white, bool linear)
{
    bool curves = linear != builder->linear;
    bool scales = curves || white != builder->white;
    if (type == builder->shape.type && !scales)
        return true;
    Shape out = builder->shape;
    out.type = type;
    const char *name = !curves ? "depth" : linear ? "to linear" : "from linear";
    Pass *pass = builder_append(builder, PASS_DEPTH, name, &out);
    if (!pass)
        return false;
    /* Dividing and multiplying by the same white would not give every value back. */
    pass->depth.in_white = scales ? builder->white : 1;
    pass->depth.out_white = scales ? white : 1;
    if (curves)
        pass->depth.curve = srgb_curve(linear);
    builder->white = white;
    builder->linear = linear;
    return true;
}

bool change_sample_type(Builder *builder, SampleType type)
{
    return add_depth(builder, type, builder->white, builder->linear);
}

static float output_white(const PlanRequest *request)
{
    bool as_input = request->out_type == SAMPLE_F32 && request->keeps_units;
    return sample_white(as_input ? request->stored.type : request->out_type);
}

bool enter_encoded_depth(Builder *builder)
{
    const PlanRequest *request = builder->request;
    if (builder->linear)
        return add_depth(builder, SAMPLE_F32, 1, false);
    return request->out_type <= builder->shape.type ||
           add_depth(builder, request->out_type, output_white(request), false);
}

bool enter_working_depth(Builder *builder)
{
    return builder->recipe->linear ? add_depth(builder, SAMPLE_F32, 1, true)
                                   : enter_encoded_depth(builder);
}

/* The background where nothing can show through it: laid over white. */
static void opaque_background(const Recipe *recipe, uint8_t rgba[4])
{
    uint32_t alpha = recipe->has_background ? recipe->background[3] : 0;
    for (int c = 0; c < 3; c++)
        rgba[c] = (uint8_t)flatten_integer(recipe->background[c], alpha, 255, 255);
    rgba[3] = 255;
}

bool prepare_padding(Builder *builder, uint8_t rgba[4])
{
    const Recipe *recipe = builder->recipe;
    if (!channels_have_alpha(builder->request->out_channels))
        opaque_background(recipe, rgba);
    else if (recipe->has_background)
        memcpy(rgba, recipe->background, 4);
    else
        memset(rgba, 0, 4);
    int channels = builder->shape.channels;
    bool colour =
        channels_have_colour(channels) || (channels_have_colour(builder->request->out_channels) &&
                                           (rgba[0] != rgba[1] || rgba[1] != rgba[2]));
    bool alpha = channels_have_alpha(channels) || rgba[3] != 255;
    return add_channels(builder, (colour ? 3 : 1) + alpha, false);
}

float sample_of_level(const Builder *builder, double level, bool is_alpha)
{
    if (builder->linear && !is_alpha)
        level = level <= SRGB_KNEE ? level / SRGB_SLOPE : srgb_power(level);
    return (float)(level * builder->white);
}

void encode_pixel(const Builder *builder, const uint8_t rgba[4], uint8_t *pixel)
{
    const Shape *shape = &builder->shape;
    for (int c = 0; c < shape->channels; c++) {
        bool is_alpha = channels_have_alpha(shape->channels) && c == shape->channels - 1;
        uint32_t level = is_alpha ? rgba[3]
                         : channels_have_colour(shape->channels)
                             ? rgba[c]
                             : luma_integer(rgba[0], rgba[1], rgba[2]);
        float value = sample_of_level(builder, level / 255.0, is_alpha);
        union {
            uint16_t deep;
            float real;
        } sample; /* `pixel` need not be aligned */
        size_t bytes = sample_bytes(shape->type);
        store_at(&sample, shape->type, 0, value);
        memcpy(pixel + (size_t)c * bytes, &sample, bytes);
    }
}

bool add_channels(Builder *builder, int channels, bool flattens)
{
    if (channels == builder->shape.channels)
        return true;
    Shape out = builder->shape;
    out.channels = channels;
    Pass *pass = builder_append(builder, PASS_CHANNELS, "channels", &out);
    if (!pass)
        return false;
    uint8_t rgba[4];
    opaque_background(builder->recipe, rgba);
    bool grey = !channels_have_colour(pass->in.channels) && !channels_have_colour(channels);
    for (int c = 0; c < 3; c++) {
        uint32_t level = grey ? luma_integer(rgba[0], rgba[1], rgba[2]) : rgba[c];
        pass->channels.background[c] = sample_of_level(builder, level / 255.0, false);
    }
    pass->channels.flattens =
        flattens && channels_have_alpha(pass->in.channels) && !channels_have_alpha(channels);
    pass->channels.white = builder->white;
    return true;
}

bool add_output_conversion(Builder *builder)
{
    const PlanRequest *request = builder->request;
    /* Channels are mixed at the deeper of the two depths, and never in linear light. */
    bool deepens = builder->linear || request->out_type > builder->shape.type;
    if (!deepens && !add_channels(builder, request->out_channels, true))
        return false;
    return add_depth(builder, request->out_type, output_white(request), false) &&
           add_channels(builder, request->out_channels, true);
}
