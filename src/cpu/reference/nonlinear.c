/* The reference for the passes that are not weighted sums along rows and columns. */
#include "cpu/reference/samples.h"

static float get_at(const Image *image, SamplePlace at)
{
    return get(image, at.x, at.y, at.channel);
}

static int colours_of(const Shape *shape)
{
    return channels_have_colour(shape->channels) ? 3 : 1;
}

/* ---- Order ---- */

/* Finds the median's key bit by bit: the greatest that at most half of the samples lie below. */
float median_sample(const Operands *operands, SamplePlace at)
{
    enum { MOST = 101 * 101 };
    const Pass *pass = operands->pass;
    Neighbourhood around = pass->median.around;
    bool is_float = pass->in.type == SAMPLE_F32;
    int count = around.width * around.height;
    uint32_t keys[MOST];
    ASSERT(count <= MOST);
    for (int i = 0; i < count; i++) {
        float value =
            get_at(operands->in, neighbour(pass, around, at, i % around.width, i / around.width));
        keys[i] = is_float ? sample_key(value) : (uint32_t)value;
    }
    uint32_t median = 0;
    for (uint32_t bit = 1U << (8 * sample_bytes(pass->in.type) - 1); bit; bit >>= 1) {
        int below = 0;
        for (int i = 0; i < count; i++)
            below += keys[i] < (median | bit);
        median |= below <= count / 2 ? bit : 0;
    }
    return is_float ? sample_of_key(median) : (float)median;
}

static float extreme(const Pass *pass, float a, float b)
{
    return (sample_key(a) > sample_key(b)) == pass->morphology.dilates ? a : b;
}

float disk_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    Neighbourhood around = pass->morphology.around;
    int radius = around.width / 2;
    float best = get_at(operands->in, neighbour(pass, around, at, radius, radius));
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            if (dx * dx + dy * dy <= radius * radius)
                best = extreme(
                    pass, best,
                    get_at(operands->in, neighbour(pass, around, at, radius + dx, radius + dy)));
    return best;
}

/* A rectangle's extreme is the extreme of those of its rows. */
float row_extreme_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    float best = 0;
    for (int i = 0; i < pass->morphology.around.width; i++) {
        int x = neighbour(pass, pass->morphology.around, at, i, 0).x;
        float value = get(operands->in, x, at.y, at.channel);
        best = i ? extreme(pass, best, value) : value;
    }
    return best;
}

float column_extreme_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    float best = 0;
    for (int i = 0; i < pass->morphology.around.height; i++) {
        int y = neighbour(pass, pass->morphology.around, at, 0, i).y;
        float value = get(operands->half, at.x, y, at.channel);
        best = i ? extreme(pass, best, value) : value;
    }
    return best;
}

/* ---- Bilateral ---- */

float bilateral_sample(const Operands *operands, SamplePlace at)
{
    const Pass *pass = operands->pass;
    const BilateralPass *bilateral = &pass->bilateral;
    const Image *in = operands->in;
    int side = bilateral->around.width;
    int radius = side / 2;
    SamplePlace centre = neighbour(pass, bilateral->around, at, radius, radius);
    if (is_alpha(&pass->in, at.channel))
        return get_at(in, centre);
    float total = 0;
    float sum = 0;
    for (int row = 0; row < side; row++) {
        int reach = disk_reach(radius, row - radius);
        for (int column = radius - reach; column <= radius + reach; column++) {
            SamplePlace tap = neighbour(pass, bilateral->around, at, column, row);
            float distance = 0;
            for (int c = 0; c < colours_of(&pass->in); c++)
                distance += fabsf(get(in, tap.x, tap.y, c) - get(in, centre.x, centre.y, c));
            float weight = bilateral->space[row * side + column] *
                           range_weight(distance, bilateral->range_scale);
            if (pass->alpha == ALPHA_WEIGHTED)
                weight *= get_at(in, alpha_of(pass, tap));
            total += weight > 0 ? weight : 0;
            sum = weight > 0 ? fmaf(weight, get_at(in, tap), sum) : fmaf(0, 0, sum);
        }
    }
    return total > 0 ? sum / total : get_at(in, centre);
}

/* ---- Rotation ---- */

/* NULL outside the image. */
static const uint8_t *rotated_input(const Pass *pass, const Image *in, int x, int y)
{
    Border border = pass->rotate.clamps ? BORDER_REPLICATE : BORDER_ZERO;
    x = border_index(x, (int)pass->in.width, border);
    y = border_index(y, (int)pass->in.height, border);
    if (x < 0 || y < 0)
        return NULL;
    return image_row(in, (size_t)y) + (size_t)x * shape_pixel_bytes(&pass->in);
}

/* The inputs of one output of a rotation. */
typedef struct RotatedPatch {
    int64_t x, y;
    const uint8_t *pixels[ROTATE_MAX_TAPS][ROTATE_MAX_TAPS];
} RotatedPatch;

static float rotated_fixed(const RotatePass *rotate, const RotatedPatch *patch, int channel)
{
    const int16_t *across = rotate->fixed + (size_t)rotate_phase(patch->x) * ROTATE_MAX_TAPS;
    const int16_t *down = rotate->fixed + (size_t)rotate_phase(patch->y) * ROTATE_MAX_TAPS;
    int32_t total = 0;
    for (int row = 0; row < rotate->taps; row++) {
        int32_t sum = 0;
        for (int column = 0; column < rotate->taps; column++)
            sum += across[column] * patch->pixels[row][column][channel];
        total += down[row] * rotate_round_x(sum);
    }
    return rotate_round_y(total);
}

static float rotated_float(const Pass *pass, const RotatedPatch *patch, int channel)
{
    int taps = pass->rotate.taps;
    float across[ROTATE_MAX_TAPS];
    float down[ROTATE_MAX_TAPS];
    rotate_weights(patch->x, taps, across);
    rotate_weights(patch->y, taps, down);
    float total = 0;
    for (int row = 0; row < taps; row++) {
        float sum = 0;
        for (int column = 0; column < taps; column++) {
            const uint8_t *pixel = patch->pixels[row][column];
            float value = sample_at(pixel, pass->in.type, (size_t)channel);
            if (is_weighted(pass, channel))
                value *= sample_at(pixel, pass->in.type, (size_t)pass->in.channels - 1);
            sum = fmaf(across[column], value, sum);
        }
        total = fmaf(down[row], sum, total);
    }
    return total;
}

static void rotate_pixel(const Pass *pass, const Image *in, int x, int y, uint8_t *out)
{
    const RotatePass *rotate = &pass->rotate;
    int taps = rotate->taps;
    ASSERT(taps >= 1 && taps <= ROTATE_MAX_TAPS);
    RotatedPatch patch = {.x = rotate_position(&rotate->x, x, y),
                          .y = rotate_position(&rotate->y, x, y)};
    bool touches = false;
    for (int row = 0; row < taps; row++) {
        for (int column = 0; column < taps; column++) {
            const uint8_t *pixel = rotated_input(pass, in, rotate_first(patch.x, taps) + column,
                                                 rotate_first(patch.y, taps) + row);
            patch.pixels[row][column] = pixel ? pixel : rotate->fill;
            touches = touches || pixel;
        }
    }
    if (taps == 1 || !touches) {
        memcpy(out, patch.pixels[0][0], shape_pixel_bytes(&pass->in));
        return;
    }
    for (int c = 0; c < pass->in.channels; c++) {
        float value =
            pass->fixed_point ? rotated_fixed(rotate, &patch, c) : rotated_float(pass, &patch, c);
        if (is_weighted(pass, c))
            value = unweight(value, rotated_float(pass, &patch, pass->in.channels - 1));
        store_at(out, pass->out.type, (size_t)c, value);
    }
}

void reference_rotate(const Pass *pass, const Image *in, const Image *out)
{
    for (size_t y = 0; y < out->shape.height; y++)
        for (size_t x = 0; x < out->shape.width; x++)
            rotate_pixel(pass, in, (int)x, (int)y,
                         image_row(out, y) + x * shape_pixel_bytes(&out->shape));
}

/* ---- Tone and overlays ---- */

float tone_sample(const Operands *operands, SamplePlace at)
{
    const TonePass *tone = &operands->pass->tone;
    float value = get_at(operands->in, at);
    if (is_alpha(&operands->pass->in, at.channel))
        return value;
    if (tone->levels)
        return tone->levels[(size_t)value];
    for (size_t i = 0; i < tone->map_count; i++)
        value = tone_apply(&tone->maps[i], value);
    return value;
}

static float covered(const Pass *pass, const Image *in, SamplePlace at, float upper, float alpha)
{
    float white = pass->overlay.white;
    float lower = get_at(in, at);
    if (channels_have_alpha(pass->in.channels)) {
        float showing = over_showing(alpha, get_at(in, alpha_of(pass, at)), white);
        return is_alpha(&pass->in, at.channel) ? over_alpha(alpha, showing)
                                               : over_colour(upper, alpha, lower, showing);
    }
    if (pass->in.type == SAMPLE_F32)
        return flatten_float(upper, alpha, lower, white);
    return (float)flatten_integer((uint32_t)upper, (uint32_t)alpha, (uint32_t)lower,
                                  (uint32_t)white);
}

void reference_overlay(const Pass *pass, const Image *in, const Image *out)
{
    const OverlayPass *overlay = &pass->overlay;
    Image upper = {.shape = overlay_shape(pass), .data = overlay->pixels};
    upper.stride = shape_row_bytes(&upper.shape);
    for (size_t y = 0; y < in->shape.height; y++)
        memcpy(image_row(out, y), image_row(in, y), shape_row_bytes(&in->shape));
    for (int y = 0; y < (int)overlay->height; y++) {
        for (int x = 0; x < (int)overlay->width; x++) {
            float alpha = get(&upper, x, y, upper.shape.channels - 1);
            for (int c = 0; alpha > 0 && c < in->shape.channels; c++) {
                SamplePlace at = {x + (int)overlay->left, y + (int)overlay->top, c};
                put(out, at, covered(pass, in, at, get(&upper, x, y, c), alpha));
            }
        }
    }
}

/* ---- Measuring ---- */

static void raise_word(uint32_t *word, uint32_t value)
{
    if (value > *word)
        *word = value;
}

static void count_sample(const Pass *pass, float value, uint32_t *words)
{
    const MeasurePass *measure = &pass->measure;
    bool is_float = pass->in.type == SAMPLE_F32;
    uint32_t key = is_float ? sample_key(value) : (uint32_t)value;
    if (measure->kind == MEASURE_RANGE) {
        raise_word(&words[0], ~key);
        raise_word(&words[1], key);
    } else if (measure->kind == MEASURE_HISTOGRAM) {
        words[is_float ? key >> 16 : key]++;
    } else {
        for (uint32_t i = 0; i < 2; i++)
            words[i << 16 | (key & 0xffff)] += key >> 16 == measure->prefix[i];
    }
}

static void measure_pixel(const Pass *pass, const Image *in, int x, int y, uint32_t *words)
{
    const MeasurePass *measure = &pass->measure;
    int channels = pass->in.channels;
    float pixel[4] = {0};
    float corner[4] = {0};
    for (int c = 0; c < channels; c++) {
        pixel[c] = get(in, x, y, c);
        corner[c] = measure->has_corner ? measure->corner[c] : get(in, 0, 0, c);
    }
    if (measure->kind != MEASURE_BOUNDS) {
        for (int c = 0; c < colours_of(&pass->in); c++)
            if (isfinite(pixel[c]) && (!channels_have_alpha(channels) || pixel[channels - 1] > 0))
                count_sample(pass, pixel[c], words);
    } else if (differs(pixel, corner, channels, measure->tolerance)) {
        uint32_t place[2] = {(uint32_t)x, (uint32_t)((size_t)y % measure->rows)};
        for (int axis = 0; axis < 2; axis++) {
            raise_word(&words[axis], ~place[axis]);
            raise_word(&words[2 + axis], place[axis] + 1);
        }
    }
}

void reference_measure(const Pass *pass, const Image *in, const Image *out)
{
    for (size_t y = 0; y < out->shape.height; y++)
        memset(image_row(out, y), 0, shape_row_bytes(&out->shape));
    for (size_t y = 0; y < in->shape.height; y++)
        for (size_t x = 0; x < in->shape.width; x++)
            measure_pixel(pass, in, (int)x, (int)y,
                          (uint32_t *)image_row(out, y / pass->measure.rows));
}
