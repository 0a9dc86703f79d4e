/* Mirroring and transposing. Pixels are spread to a lane each, moved, and packed again. */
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
        Ints parts = pick_lanes(load_ints(in_end - (x + LANES) * pixel_bytes), packing.split);
        Ints spread = V(shuffle_epi8)(parts, packing.spread);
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

void FOR_THIS_SET(enter_turns)(Kernels *kernels)
{
    kernels->reverse = reverse;
    kernels->transpose = transpose;
}
