/* Turns and changes of channels. Pixels are spread to a lane each, and then packed again. */
#include "cpu/kernels/x86/vector.h"

/* Shuffles for pixels of one size. */
typedef struct Packing {
    Ints spread;      /* four pixels at the start of each part, to its four lanes */
    Ints pack;        /* and back */
    Ints join, split; /* the pixels of all parts side by side, and back */
} Packing;

static Packing packing_for(size_t pixel_bytes)
{
    uint8_t spread[16];
    uint8_t pack[16];
    uint32_t join[LANES];
    uint32_t split[LANES];
    for (size_t i = 0; i < 16; i++) {
        spread[i] = (uint8_t)(i / 4 * pixel_bytes + i % 4);
        pack[i] = (uint8_t)(i / pixel_bytes * 4 + i % pixel_bytes);
    }
    for (size_t i = 0; i < LANES; i++) {
        split[i] = spread[i];
        join[i] = pack[i];
    }
    return (Packing){repeat_part(load_part(spread)), repeat_part(load_part(pack)), load_ints(join),
                     load_ints(split)};
}

static inline Ints load_pixels(const Packing *packing, const uint8_t *in)
{
    return V(shuffle_epi8)(pick_lanes(load_ints(in), packing->split), packing->spread);
}

static inline void store_pixels(const Packing *packing, uint8_t *out, Ints pixels)
{
    store_ints(out, pick_lanes(V(shuffle_epi8)(pixels, packing->pack), packing->join));
}

static void reverse(const uint8_t *in_end, size_t pixel_bytes, uint8_t *out, size_t pixels)
{
    static const int32_t DOWNWARDS[MAX_LANES] = {15, 14, 13, 12, 11, 10, 9, 8,
                                                 7,  6,  5,  4,  3,  2,  1, 0};
    Ints backwards = load_ints(DOWNWARDS + MAX_LANES - LANES);
    Packing packing = packing_for(pixel_bytes);
    for (size_t x = 0; x < pixels; x += LANES) {
        Ints spread = load_pixels(&packing, in_end - (x + LANES) * pixel_bytes);
        store_pixels(&packing, out + x * pixel_bytes, pick_lanes(spread, backwards));
    }
}

static void transpose(Lines in, size_t in_count, size_t pixel_bytes, uint8_t *const *out,
                      size_t out_count)
{
    Packing packing = packing_for(pixel_bytes);
    for (size_t i = 0; i < in_count; i += LANES) {
        for (size_t k = 0; k < out_count; k += 4) {
            Ints columns[4];
            load_columns(in + i, k * pixel_bytes, &packing.spread, columns);
            UNROLLED
            for (size_t row = 0; row < 4; row++)
                store_pixels(&packing, out[k + row] + i * pixel_bytes, columns[row]);
        }
    }
}

/* Fills the bytes of each lane with these of its bytes, or with 0 for -1. */
static Ints lane_shuffle(int first, int second, int third, int fourth)
{
    const int picks[4] = {first, second, third, fourth};
    int8_t order[16];
    for (int i = 0; i < 16; i++)
        order[i] = (int8_t)(picks[i % 4] < 0 ? -1 : i / 4 * 4 + picks[i % 4]);
    return repeat_part(load_part(order));
}

/* flatten_integer() of 16-bit numbers, in which (n * 0x8081) >> 23 is n / 255. */
static inline Ints flatten(Ints colours, Ints alphas, Ints backgrounds)
{
    Ints behind = V(mullo_epi16)(backgrounds, V(sub_epi16)(V(set1_epi16)(255), alphas));
    Ints sum = V(add_epi16)(V(mullo_epi16)(colours, alphas), behind);
    sum = V(add_epi16)(sum, V(set1_epi16)(127));
    return V(srli_epi16)(V(mulhi_epu16)(sum, V(set1_epi16)(INT16_MIN + 0x81)), 7);
}

/* luma_integer(). Green's weight does not fit in 16 signed bits, so half of it counts twice. */
static inline Ints luma(Ints red_blue, Ints greens)
{
    Ints sum = add_products(V(set1_epi32)(32768), red_blue, V(set1_epi32)(19595 | 7471 << 16));
    return V(srli_epi32)(add_products(sum, greens, V(set1_epi16)(38470 / 2)), 16);
}

/* The commonest change, which fills whole vectors of the result. */
static void colour_to_grey(const uint8_t *in, const Packing *source, size_t from, uint8_t *out,
                           size_t width)
{
    const Ints blanks = V(set1_epi16)(INT16_MIN); /* which make a shuffle give 0 */
    const Ints pick_red_blue = V(shuffle_epi8)(source->spread, lane_shuffle(0, -1, 2, -1)) | blanks;
    const Ints pick_greens = V(shuffle_epi8)(source->spread, lane_shuffle(1, -1, 1, -1)) | blanks;
    uint32_t order[LANES];
    for (uint32_t i = 0; i < LANES; i++)
        order[i] = i % PARTS * 4 + i / PARTS;
    const Ints in_order = load_ints(order);
    for (size_t x = 0; x < width; x += sizeof(Ints)) {
        Ints greys[4];
        UNROLLED
        for (size_t k = 0; k < 4; k++) {
            Ints pixels = pick_lanes(load_ints(in + (x + k * LANES) * from), source->split);
            greys[k] =
                luma(V(shuffle_epi8)(pixels, pick_red_blue), V(shuffle_epi8)(pixels, pick_greens));
        }
        store_ints(out + x, pick_lanes(clamp_to_bytes(greys), in_order));
    }
}

/* Grey takes the same way as colour: its luma is itself. */
static void convert_channels_u8(const uint8_t *in, const Pass *pass, uint8_t *out)
{
    const size_t from = (size_t)pass->in.channels;
    const size_t to = (size_t)pass->out.channels;
    const Packing source = packing_for(from);
    if (from >= 3 && to == 1 && !pass->channels.flattens) {
        colour_to_grey(in, &source, from, out, pass->in.width);
        return;
    }
    const Packing target = packing_for(to);
    const int colour = from >= 3;
    const int alpha = from % 2 == 0 ? (int)from - 1 : -1;
    const Ints pick_red_blue = lane_shuffle(0, -1, 2 * colour, -1);
    const Ints pick_greens = lane_shuffle(colour, -1, colour, -1);
    const Ints pick_alphas = lane_shuffle(alpha, -1, alpha, -1);
    const Ints new_alphas = V(set1_epi16)(alpha < 0 ? 255 : 0);
    const float *behind = pass->channels.background;
    const Ints red_blue_behind = V(set1_epi32)((int)behind[0] | (int)behind[2] << 16);
    const Ints greens_behind = V(set1_epi16)((int16_t)behind[1]);
    const bool flattens = pass->channels.flattens;
    for (size_t x = 0, width = pass->in.width; x < width; x += LANES) {
        Ints pixels = load_pixels(&source, in + x * from);
        Ints red_blue = V(shuffle_epi8)(pixels, pick_red_blue);
        Ints greens = V(shuffle_epi8)(pixels, pick_greens);
        Ints alphas = V_WHOLE(or)(V(shuffle_epi8)(pixels, pick_alphas), new_alphas);
        if (flattens) {
            red_blue = flatten(red_blue, alphas, red_blue_behind);
            greens = flatten(greens, alphas, greens_behind);
        }
        Ints even = to >= 3 ? red_blue : luma(red_blue, greens);
        Ints odd =
            to >= 3 ? V_WHOLE(or)(V(srli_epi32)(greens, 16), V(slli_epi32)(alphas, 16)) : alphas;
        store_pixels(&target, out + x * to, V_WHOLE(or)(even, V(slli_epi16)(odd, 8)));
    }
}

void FOR_THIS_SET(enter_pixels)(Kernels *kernels)
{
    kernels->convert_channels_u8 = convert_channels_u8;
    kernels->reverse = reverse;
    kernels->transpose = transpose;
}
