/* Levels, thresholds and inversion. Neighbouring ones share a pass. */
#include "core/pixel_math.h"
#include "plan/builder.h"

/* A ToneMap in double precision, for tables. */
typedef struct ToneRule {
    bool thresholds;
    double black, range, exponent, white;
} ToneRule;

/* A crop comes first, as it saves work; a mere turn can wait. */
static bool begin_tone(Builder *builder)
{
    const View *view = &builder->view;
    bool cropped = view->x.length < builder->shape.width || view->y.length < builder->shape.height;
    return (!cropped || settle_view(builder)) && enter_encoded_depth(builder);
}

static size_t level_count(const Builder *builder)
{
    return (size_t)sample_white(builder->shape.type) + 1;
}

static Pass *add_tone_pass(Builder *builder)
{
    Pass *pass = builder_append(builder, PASS_TONE, "tone", &builder->shape);
    if (!pass)
        return NULL;
    TonePass *tone = &pass->tone;
    if (pass->in.type == SAMPLE_F32)
        return (tone->maps = builder_table(builder, MAX_STEPS, sizeof(ToneMap))) ? pass : NULL;
    tone->levels = builder_table(builder, level_count(builder), sizeof *tone->levels);
    for (size_t i = 0; tone->levels && i < level_count(builder); i++)
        tone->levels[i] = (uint16_t)i;
    return tone->levels ? pass : NULL;
}

static uint16_t new_level(const ToneRule *rule, double level, double most)
{
    if (rule->thresholds)
        return level > rule->black ? (uint16_t)most : 0;
    if (rule->exponent == 1) /* divided last, so that halves are exact */
        level = (level - rule->black) * rule->white / rule->range;
    else
        level = pow(fmax((level - rule->black) / rule->range, 0), rule->exponent) * rule->white;
    return (uint16_t)(fmin(fmax(level, 0), most) + 0.5);
}

static float nearest_float(double value)
{
    return (float)fmax(fmin(value, FLT_MAX), -FLT_MAX);
}

static void describe_levels(TonePass *tone, size_t count)
{
    size_t zeros = 0;
    while (zeros < count && tone->levels[zeros] == 0)
        zeros++;
    bool inverts = true;
    bool thresholds = zeros < count;
    for (size_t i = 0; i < count; i++) {
        inverts &= tone->levels[i] == count - 1 - i;
        thresholds &= i < zeros || tone->levels[i] == count - 1;
    }
    tone->only_inverts = inverts;
    tone->least_white = thresholds ? (uint16_t)zeros : 0;
}

/* Where the table is a plain stretch, a CPU computes it faster than it looks it up. */
static ToneLine line_of(const uint16_t *levels, size_t count, const ToneRule *rule)
{
    size_t most = count - 1;
    if (!(rule->black >= 0 && rule->range >= 1 && rule->black + rule->range <= (double)most))
        return (ToneLine){0};
    ToneLine line = {.black = (uint16_t)rule->black, .range = (uint16_t)rule->range};
    /* An even range has exact halves, which must not fall short. */
    int bits = most == UINT8_MAX ? 16 : 32;
    uint64_t slope = ((uint64_t)most << bits) + (line.range % 2 ? line.range / 2 : line.range - 1);
    slope = slope / line.range << (32 - bits);
    line.whole = (uint16_t)(slope >> 32);
    line.fraction = (uint32_t)slope;
    for (size_t i = 0; i < count; i++)
        if (levels[i] !=
            (size_min(i - size_min(i, line.black), line.range) * slope + (1U << 31)) >> 32)
            return (ToneLine){0};
    return line;
}

static bool add_rule(Builder *builder, ToneRule rule)
{
    Pass *pass = builder_last(builder, PASS_TONE);
    if (!pass && !(pass = add_tone_pass(builder)))
        return false;
    TonePass *tone = &pass->tone;
    if (tone->maps) {
        ASSERT(tone->map_count < MAX_STEPS);
        tone->maps[tone->map_count++] =
            (ToneMap){rule.thresholds, nearest_float(rule.black), nearest_float(rule.range),
                      nearest_float(rule.exponent), (float)rule.white};
    }
    if (!tone->levels || builder->request->omits_weights)
        return true;
    for (size_t i = 0; i < level_count(builder); i++)
        tone->levels[i] = new_level(&rule, tone->levels[i], builder->white);
    describe_levels(tone, level_count(builder));
    tone->line = line_of(tone->levels, level_count(builder), &rule);
    return true;
}

static double sample_of(const Builder *builder, Quantity quantity)
{
    return quantity.is_percent ? quantity.value * builder->white / 100
                               : quantity.value * builder_unit(builder);
}

bool add_levels(Builder *builder, const Levels *levels)
{
    if (!begin_tone(builder))
        return false;
    double black = sample_of(builder, levels->black);
    double range = sample_of(builder, levels->white) - black;
    if (range == 0)
        return FAIL(builder->error, "--levels: black and white are the same at this image's depth");
    return add_rule(builder, (ToneRule){false, black, range, 1 / levels->gamma, builder->white});
}

bool add_stretch(Builder *builder, double black, double white)
{
    double former_white = builder->white;
    if (!begin_tone(builder))
        return false;
    double scale = builder->white / former_white;
    return add_rule(builder,
                    (ToneRule){false, black * scale, (white - black) * scale, 1, builder->white});
}

bool add_threshold(Builder *builder, Quantity level)
{
    return begin_tone(builder) &&
           add_channels(builder, 1 + channels_have_alpha(builder->shape.channels), false) &&
           add_rule(builder, (ToneRule){true, sample_of(builder, level), 1, 1, builder->white});
}

bool add_invert(Builder *builder)
{
    return begin_tone(builder) && add_rule(builder, (ToneRule){false, builder->white, -1, 1, 1});
}
