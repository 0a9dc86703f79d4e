/*
 * Resizes. In 8 bits a dot product takes four taps by one byte of their weights. Both of its sides
 * must be signed, so samples are lowered by 128, and each sum is raised by what that took.
 */
#include "cpu/kernels/arm/vector.h"

enum { LIMBS = 3 };

/* Three signed limbs of each weight, and last what the lowered samples lack. */
static void pack_quads(Quad *quads, size_t count)
{
    static const uint8x16_t BY_LIMB = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14};
    for (size_t i = 0; i < count; i++) {
        uint32x4_t weights = (uint32x4_t)vld1q_s32(quads[i].parts);
        /* Each low limb that reads as negative carries one into the next. */
        uint32x4_t limbs =
            (uint32x4_t)vqtbl1q_u8((uint8x16_t)((weights + 0x8080) ^ 0x8080), BY_LIMB);
        vst1q_s32(quads[i].parts,
                  (int32x4_t)vsetq_lane_u32(128 * vaddvq_u32(weights), limbs, LIMBS));
    }
}

SPECIALISED void add_quad(int32x4_t limbs[LIMBS], int8x16_t lowered, uint32x4_t quad)
{
    limbs[0] = vdotq_laneq_s32(limbs[0], lowered, (int8x16_t)quad, 0);
    limbs[1] = vdotq_laneq_s32(limbs[1], lowered, (int8x16_t)quad, 1);
    limbs[2] = vdotq_laneq_s32(limbs[2], lowered, (int8x16_t)quad, 2);
}

/* `quads` is the sum of those that were added. */
SPECIALISED int32x4_t round_limbs(const int32x4_t limbs[LIMBS], uint32x4_t quads)
{
    uint32x4_t total = vdupq_laneq_u32(quads, LIMBS) + (uint32x4_t)limbs[0];
    total += ((uint32x4_t)limbs[1] << 8) + ((uint32x4_t)limbs[2] << 16);
    return vrshrq_n_s32((int32x4_t)total, RESAMPLE_SHIFT);
}

/* Entry i picks sample i / 4 of pixel i % 4, and for 1 or 2 channels goes on to later pixels. */
static inline uint8x16_t planar_order(size_t channels)
{
    uint8x16_t order = {0};
    for (size_t i = 0; i < 16; i++)
        order[i] = (uint8_t)((i / 4 / channels * 4 + i % 4) * channels + i / 4 % channels);
    return order;
}

SPECIALISED void across_channels(size_t channels, const AcrossTile *tile)
{
    const AcrossTile local = *tile;
    const uint8x16_t order = planar_order(channels);
    int8x16_t *columns = local.columns;
    const size_t step = channels == 3 ? 3 : 4;
    for (size_t i = 0; i < local.inputs / 4 * channels; i += step) {
        uint32x4_t four[LANES];
        load_columns(local.in, 4 * i, channels > 1 ? &order : NULL, four);
        UNROLLED
        for (size_t k = 0; k < step; k++)
            columns[i + k] = (int8x16_t)(four[k] ^ 0x80808080);
    }
    int32x4_t *results = local.sums;
    for (size_t x = 0; x < local.outputs; x++) {
        const int8x16_t *column = columns + ((size_t)local.first[x] - local.origin) / 4 * channels;
        int32x4_t limbs[4][LIMBS] = {0};
        uint32x4_t all = {0};
        for (size_t tap = 0; tap < local.taps; tap++) {
            uint32x4_t quad = (uint32x4_t)vld1q_s32(local.quads[x * local.taps + tap].parts);
            all += quad;
            UNROLLED
            for (size_t c = 0; c < channels; c++)
                add_quad(limbs[c], *column++, quad);
        }
        UNROLLED
        for (size_t c = 0; c < channels; c++)
            *results++ = round_limbs(limbs[c], all);
    }
}

SPECIALISED void store_rows(const AcrossTile *tile, size_t offset, uint32x4_t columns[LANES])
{
    transpose_lanes(columns);
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        vst1q_u8(tile->out[i] + offset, (uint8x16_t)columns[i]);
}

static void across_u8(const AcrossTile *tile)
{
    WITH_CONSTANT_CHANNELS(tile->channels, across_channels, tile);
    const uint8x16_t by_row = planar_order(4);
    const int32x4_t *results = tile->sums;
    for (size_t i = 0, count = tile->outputs * (size_t)tile->channels; i < count; i += 16) {
        uint32x4_t four[LANES];
        UNROLLED
        for (size_t k = 0; k < LANES; k++, results += 4)
            four[k] = (uint32x4_t)vqtbl1q_u8(clamp_to_bytes(results), by_row);
        store_rows(tile, i, four);
    }
}

static void down_u8(Lines lines, const Quad *quads, size_t quad_count, uint8_t *out, size_t count)
{
    for (size_t x = 0; x < count; x += 16) {
        int32x4_t limbs[4][LIMBS] = {0};
        uint32x4_t all = {0};
        for (size_t i = 0; i < quad_count; i++) {
            uint32x4_t quad = (uint32x4_t)vld1q_s32(quads[i].parts);
            all += quad;
            Lines four = lines + 4 * i;
            uint8x16x2_t upper =
                vzipq_u8(vld1q_u8(four[0] + x) ^ 0x80, vld1q_u8(four[1] + x) ^ 0x80);
            uint8x16x2_t lower =
                vzipq_u8(vld1q_u8(four[2] + x) ^ 0x80, vld1q_u8(four[3] + x) ^ 0x80);
            UNROLLED
            for (size_t half = 0; half < 2; half++) {
                uint16x8_t above = (uint16x8_t)upper.val[half];
                uint16x8_t below = (uint16x8_t)lower.val[half];
                add_quad(limbs[2 * half], (int8x16_t)vzip1q_u16(above, below), quad);
                add_quad(limbs[2 * half + 1], (int8x16_t)vzip2q_u16(above, below), quad);
            }
        }
        int32x4_t results[4];
        UNROLLED
        for (size_t k = 0; k < 4; k++)
            results[k] = round_limbs(limbs[k], all);
        vst1q_u8(out + x, clamp_to_bytes(results));
    }
}

/* Two outputs at a time, as a chain of multiply-adds is serial. */
SPECIALISED void add_float_run(size_t channels, const AcrossTile *tile, size_t begin, size_t count)
{
    float32x4_t *totals = tile->sums;
    for (size_t x = 0; x < tile->outputs; x += 2, totals += 2 * channels) {
        size_t next = size_min(x + 1, tile->outputs - 1);
        const float32x4_t *columns = tile->columns;
        const float32x4_t *left =
            columns + ((size_t)tile->first[x] - tile->origin + begin) * channels;
        const float32x4_t *right =
            columns + ((size_t)tile->first[next] - tile->origin + begin) * channels;
        const float *left_weights = tile->real + x * tile->taps + begin;
        const float *right_weights = tile->real + next * tile->taps + begin;
        float32x4_t sums[2][4] = {0};
        for (size_t tap = 0; tap < count; tap++) {
            UNROLLED
            for (size_t c = 0; c < channels; c++) {
                sums[0][c] = vfmaq_n_f32(sums[0][c], *left++, left_weights[tap]);
                sums[1][c] = vfmaq_n_f32(sums[1][c], *right++, right_weights[tap]);
            }
        }
        UNROLLED
        for (size_t i = 0; i < 2 * channels; i++) {
            float32x4_t sum = sums[i / channels][i % channels];
            totals[i] = begin == 0 ? sum : totals[i] + sum;
        }
    }
}

static void across_f32(const AcrossTile *tile)
{
    const AcrossTile local = *tile;
    size_t channels = (size_t)local.channels;
    for (size_t i = 0; i < local.inputs * channels; i += LANES) {
        uint32x4_t four[LANES];
        load_columns(local.in, i * sizeof(float), NULL, four);
        UNROLLED
        for (size_t k = 0; k < LANES; k++)
            ((uint32x4_t *)local.columns)[i + k] = four[k];
    }
    for (size_t tap = 0; tap < local.taps; tap += FLOAT_RUN)
        WITH_CONSTANT_CHANNELS(channels, add_float_run, &local, tap,
                               size_min(FLOAT_RUN, local.taps - tap));
    const uint32x4_t *sums = local.sums;
    for (size_t i = 0; i < local.outputs * channels; i += LANES, sums += LANES)
        store_rows(&local, i * sizeof(float), (uint32x4_t[]){sums[0], sums[1], sums[2], sums[3]});
}

static inline uint16x4_t load_pixel(const uint8_t *from)
{
    return vget_low_u16(vmovl_u8(vld1_u8(from)));
}

/* Each pixel overwrites the lanes that the one before had no channels for. */
static void lerp_across(const uint8_t *in, int channels, const LerpTap *taps, int32_t *out,
                        size_t pixels)
{
    for (const LerpTap *tap = taps; tap < taps + pixels; tap++, out += channels) {
        uint32x4_t sum = vmull_n_u16(load_pixel(in + (ptrdiff_t)tap->index[0] * channels),
                                     (uint16_t)tap->weight[0]);
        sum = vmlal_n_u16(sum, load_pixel(in + (ptrdiff_t)tap->index[1] * channels),
                          (uint16_t)tap->weight[1]);
        vst1q_s32(out, (int32x4_t)sum);
    }
}

void enter_resample_neon(Kernels *kernels)
{
    kernels->lanes = LANES;
    kernels->pack_quads = pack_quads;
    kernels->across_u8 = across_u8;
    kernels->across_f32 = across_f32;
    kernels->down_u8 = down_u8;
    kernels->lerp_across = lerp_across;
}
