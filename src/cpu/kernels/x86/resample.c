/* Resizes. In 8 bits, each lane takes four taps at a time, by the limbs of their weights. */
#include "cpu/kernels/x86/vector.h"

#ifdef __AVX512VNNI__

/* Bytes are multiplied as they are, by three signed limbs of 8 bits. */
enum { LIMBS = 3, LIMB_BITS = 8, HALVES = 1 };

static void pack_quads(Quad *quads, size_t count)
{
    /* Each low limb that reads as negative carries one into the next. */
    const __m128i signs = _mm_set1_epi32(0x8080);
    const __m128i by_limb = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    for (size_t i = 0; i < count; i++) {
        __m128i limbs = _mm_xor_si128(_mm_add_epi32(load_part(&quads[i]), signs), signs);
        store_part(&quads[i], _mm_shuffle_epi8(limbs, by_limb));
    }
}

static inline void split_taps(Ints bytes, Ints *halves)
{
    halves[0] = bytes;
}

static inline Ints add_limb(Ints sums, Ints half, const int32_t *limb)
{
    return _mm512_dpbusd_epi32(sums, half, repeat_32_bits(limb));
}

#else

/* Even and odd bytes are widened apart, and multiplied by two limbs of 15 bits. */
enum { LIMBS = 2, LIMB_BITS = 15, HALVES = 2 };

static void pack_quads(Quad *quads, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        __m128i weights = _mm_shuffle_epi32(load_part(&quads[i]), _MM_SHUFFLE(3, 1, 2, 0));
        __m128i low = _mm_and_si128(weights, _mm_set1_epi32((1 << LIMB_BITS) - 1));
        store_part(&quads[i], _mm_packs_epi32(low, _mm_srai_epi32(weights, LIMB_BITS)));
    }
}

static inline void split_taps(Ints bytes, Ints *halves)
{
    halves[0] = V_WHOLE(and)(bytes, V(set1_epi16)(0xff));
    halves[1] = V(srli_epi16)(bytes, 8);
}

static inline Ints add_limb(Ints sums, Ints half, const int32_t *limb)
{
    return add_products(sums, half, repeat_32_bits(limb));
}

#endif

typedef struct Sums {
    Ints limbs[LIMBS];
} Sums;

static inline Sums start_sums(void)
{
    return (Sums){{V(set1_epi32)(1 << (RESAMPLE_SHIFT - 1))}};
}

SPECIALISED void add_quad(Sums *sums, const Ints *halves, const Quad *quad)
{
    UNROLLED
    for (size_t half = 0; half < HALVES; half++) {
        UNROLLED
        for (size_t limb = 0; limb < LIMBS; limb++)
            sums->limbs[limb] =
                add_limb(sums->limbs[limb], halves[half], &quad->parts[limb * HALVES + half]);
    }
}

SPECIALISED Ints round_sums(const Sums *sums)
{
    Ints total = sums->limbs[0];
    UNROLLED
    for (int limb = 1; limb < LIMBS; limb++)
        total = V(add_epi32)(total, V(slli_epi32)(sums->limbs[limb], limb * LIMB_BITS));
    return V(srai_epi32)(total, RESAMPLE_SHIFT);
}

/* Gathers four pixels' samples of one channel in each 4 bytes. */
static inline Ints order_by_channel(size_t channels)
{
    static const uint8_t ORDERS[4][16] = {
        {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
        {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15},
        {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11, 12, 13, 14, 15},
        {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15},
    };
    return repeat_part(load_part(ORDERS[channels - 1]));
}

SPECIALISED void transpose_bytes(size_t channels, const AcrossTile *tile)
{
    const size_t step = channels == 3 ? 3 : 4;
    Ints order = order_by_channel(channels);
    Ints *columns = tile->columns;
    for (size_t i = 0, count = tile->inputs / 4 * channels; i < count; i += step) {
        Ints four[4];
        load_columns(tile->in, 4 * i, channels > 1 ? &order : NULL, four);
        UNROLLED
        for (size_t k = 0; k < step; k++)
            split_taps(four[k], columns + (i + k) * HALVES);
    }
}

SPECIALISED void sum_bytes(size_t channels, const AcrossTile *tile)
{
    const AcrossTile local = *tile;
    const Quad *quad = local.quads;
    Ints *results = local.sums;
    for (size_t x = 0; x < local.outputs; x++) {
        size_t first = ((size_t)local.first[x] - local.origin) / 4;
        const Ints *column = (const Ints *)local.columns + first * channels * HALVES;
        Sums sums[4] = {start_sums(), start_sums(), start_sums(), start_sums()};
        for (const Quad *end = quad + local.taps; quad < end; quad++) {
            UNROLLED
            for (size_t c = 0; c < channels; c++, column += HALVES)
                add_quad(&sums[c], column, quad);
        }
        UNROLLED
        for (size_t c = 0; c < channels; c++)
            *results++ = round_sums(&sums[c]);
    }
}

static void across_u8(const AcrossTile *tile)
{
    WITH_CONSTANT_CHANNELS(tile->channels, transpose_bytes, tile);
    WITH_CONSTANT_CHANNELS(tile->channels, sum_bytes, tile);
    const Ints *results = tile->sums;
    Ints by_row = order_by_channel(4);
    for (size_t i = 0, count = tile->outputs * (size_t)tile->channels; i < count; i += 16) {
        Ints four[4];
        UNROLLED
        for (size_t k = 0; k < 4; k++)
            four[k] = V(shuffle_epi8)(clamp_to_bytes(results + i + 4 * k), by_row);
        store_columns(tile->out, i, four);
    }
}

static void down_u8(Lines lines, const Quad *quads, size_t quad_count, uint8_t *out, size_t count)
{
    for (size_t x = 0; x < count; x += sizeof(Ints)) {
        Sums sums[4] = {start_sums(), start_sums(), start_sums(), start_sums()};
        for (size_t quad = 0; quad < quad_count; quad++) {
            Ints rows[4];
            UNROLLED
            for (size_t k = 0; k < 4; k++)
                rows[k] = load_ints(lines[4 * quad + k] + x);
            UNROLLED
            for (size_t k = 0; k < 4; k++) {
                Ints upper =
                    k < 2 ? V(unpacklo_epi8)(rows[0], rows[1]) : V(unpackhi_epi8)(rows[0], rows[1]);
                Ints lower =
                    k < 2 ? V(unpacklo_epi8)(rows[2], rows[3]) : V(unpackhi_epi8)(rows[2], rows[3]);
                Ints halves[HALVES];
                split_taps(k % 2 ? V(unpackhi_epi16)(upper, lower)
                                 : V(unpacklo_epi16)(upper, lower),
                           halves);
                add_quad(&sums[k], halves, &quads[quad]);
            }
        }
        Ints results[4] = {round_sums(&sums[0]), round_sums(&sums[1]), round_sums(&sums[2]),
                           round_sums(&sums[3])};
        store_ints(out + x, clamp_to_bytes(results));
    }
}

/* A chain of multiply-adds is serial, so two outputs at a time keep the processor busy. */
SPECIALISED void sum_floats(size_t channels, const AcrossTile *tile, Interval taps)
{
    const AcrossTile local = *tile;
    for (size_t x = 0; x < local.outputs; x += 2) {
        const Floats *columns[2];
        const float *weights[2];
        UNROLLED
        for (size_t k = 0; k < 2; k++) {
            size_t output = size_min(x + k, local.outputs - 1);
            size_t first = (size_t)local.first[output] - local.origin;
            columns[k] = (const Floats *)local.columns + first * channels;
            weights[k] = local.real + output * local.taps;
        }
        Floats sums[8] = {0};
        for (size_t tap = taps.begin; tap < taps.end; tap++) {
            UNROLLED
            for (size_t i = 0; i < 2 * channels; i++)
                sums[i] =
                    V(fmadd_ps)(V(set1_ps)(weights[i / channels][tap]),
                                columns[i / channels][tap * channels + i % channels], sums[i]);
        }
        Floats *totals = (Floats *)local.sums + x * channels;
        UNROLLED
        for (size_t i = 0; i < 2 * channels; i++)
            totals[i] = taps.begin == 0 ? sums[i] : V(add_ps)(totals[i], sums[i]);
    }
}

static void across_f32(const AcrossTile *tile)
{
    size_t channels = (size_t)tile->channels;
    Ints *columns = tile->columns;
    for (size_t i = 0, count = tile->inputs * channels; i < count; i += 4) {
        Ints four[4];
        load_columns(tile->in, i * sizeof(float), NULL, four);
        UNROLLED
        for (size_t k = 0; k < 4; k++)
            columns[i + k] = four[k];
    }
    for (size_t tap = 0; tap < tile->taps; tap += FLOAT_RUN) {
        Interval run = {tap, size_min(tap + FLOAT_RUN, tile->taps)};
        WITH_CONSTANT_CHANNELS(channels, sum_floats, tile, run);
    }
    const Ints *totals = tile->sums;
    for (size_t i = 0, count = tile->outputs * channels; i < count; i += 4)
        store_columns(tile->out, i * sizeof(float),
                      (Ints[]){totals[i], totals[i + 1], totals[i + 2], totals[i + 3]});
}

/* A pixel at a time; the next overwrites the lanes that this one has no channels for. */
static void lerp_across(const uint8_t *in, int channels, const LerpTap *taps, int32_t *out,
                        size_t pixels)
{
    size_t step = (size_t)channels;
    for (size_t x = 0; x < pixels; x++, out += step) {
        __m128i left = load_part(in + (size_t)taps[x].index[0] * step);
        __m128i right = load_part(in + (size_t)taps[x].index[1] * step);
        __m128i weights = _mm_set1_epi32(taps[x].weight[0] | taps[x].weight[1] << 16);
        store_part(out, _mm_madd_epi16(_mm_cvtepu8_epi16(_mm_unpacklo_epi8(left, right)), weights));
    }
}

void FOR_THIS_SET(enter_resample)(Kernels *kernels)
{
    kernels->lanes = LANES;
    kernels->pack_quads = pack_quads;
    kernels->across_u8 = across_u8;
    kernels->across_f32 = across_f32;
    kernels->down_u8 = down_u8;
    kernels->lerp_across = lerp_across;
}
