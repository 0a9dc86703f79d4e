/* Rotation, a pixel at a time with a lane for each channel. */
#include "core/pixel_math.h"
#include "cpu/kernels/arm/vector.h"

/* The weights past the last tap are 0. */
SPECIALISED void rotate_bytes(int taps, const Pass *pass, SlantedRun run, uint8_t *out)
{
    const RotatePass rotate = pass->rotate;
    const int channels = pass->in.channels;
    /* Widens the first two pixels, and the next two. An index past the table gives 0. */
    const uint16x8_t lanes = {0xff00, 0xff01, 0xff02, 0xff03, 0xff00, 0xff01, 0xff02, 0xff03};
    const uint16x8_t near = lanes + (uint16x8_t){0, 0, 0, 0, 1, 1, 1, 1} * (uint16_t)channels;
    const uint16x8_t far = near + (uint16_t)(2 * channels);
    for (size_t i = 0; i < run.pixels; i++, run.x += rotate.x.per_x, run.y += rotate.y.per_x) {
        int16x4_t across = vld1_s16(rotate.fixed + (size_t)rotate_phase(run.x) * ROTATE_MAX_TAPS);
        int16x4_t down = vld1_s16(rotate.fixed + (size_t)rotate_phase(run.y) * ROTATE_MAX_TAPS);
        Lines lines = run.lines + rotate_first(run.y, taps);
        int32x4_t total = {0};
        UNROLLED
        for (int row = 0; row < taps; row++) {
            uint8x16_t bytes =
                vld1q_u8(lines[row] + (ptrdiff_t)rotate_first(run.x, taps) * channels);
            int16x8_t pair = (int16x8_t)vqtbl1q_u8(bytes, (uint8x16_t)near);
            int32x4_t sum =
                vmlal_high_lane_s16(vmull_lane_s16(vget_low_s16(pair), across, 0), pair, across, 1);
            if (taps == 4) {
                pair = (int16x8_t)vqtbl1q_u8(bytes, (uint8x16_t)far);
                sum = vmlal_high_lane_s16(vmlal_lane_s16(sum, vget_low_s16(pair), across, 2), pair,
                                          across, 3);
            }
            total = vmlal_n_s16(total, vrshrn_n_s32(sum, 8), down[row]);
        }
        uint16x4_t result = vqmovun_s32(vrshrq_n_s32(total, 20));
        vst1_u8(out + i * (size_t)channels, vqmovn_u16(vcombine_u16(result, result)));
    }
}

static void rotate_u8(const Pass *pass, SlantedRun run, uint8_t *out)
{
    pass->rotate.taps == 4 ? rotate_bytes(4, pass, run, out) : rotate_bytes(2, pass, run, out);
}

SPECIALISED float32x4_t load_floats(SampleType type, const uint8_t *at)
{
    if (type == SAMPLE_F32)
        return vld1q_f32((const float *)at);
    uint8x8_t bytes = vld1_u8(at);
    return vcvtq_f32_u32(
        vmovl_u16(type == SAMPLE_U8 ? vget_low_u16(vmovl_u8(bytes)) : (uint16x4_t)bytes));
}

SPECIALISED void rotate_floats(SampleType type, int taps, const Pass *pass, SlantedRun run,
                               float *out)
{
    const RotatePass rotate = pass->rotate;
    const uint32_t channels = (uint32_t)pass->in.channels;
    const size_t pixel_bytes = channels * sample_bytes(type);
    /* Gives weighted colours their alpha, and leaves other lanes to their factor of 1. */
    uint32x4_t weighted =
        (uint32x4_t)((uint32x4_t){1, 2, 3, 4} < (pass->alpha == ALPHA_WEIGHTED ? channels : 0));
    const uint8x16_t to_alpha =
        (uint8x16_t)(~weighted | (0x03020100 + 0x04040404 * (channels - 1)));
    for (size_t i = 0; i < run.pixels; i++, run.x += rotate.x.per_x, run.y += rotate.y.per_x) {
        float weights[2][ROTATE_MAX_TAPS];
        rotate_weights(run.x, taps, weights[0]);
        rotate_weights(run.y, taps, weights[1]);
        Lines lines = run.lines + rotate_first(run.y, taps);
        float32x4_t total = {0};
        UNROLLED
        for (int row = 0; row < taps; row++) {
            const uint8_t *in = lines[row] + (size_t)rotate_first(run.x, taps) * pixel_bytes;
            float32x4_t sum = {0};
            UNROLLED
            for (int column = 0; column < taps; column++, in += pixel_bytes) {
                float32x4_t pixel = load_floats(type, in);
                pixel *= (float32x4_t)vqtbx1q_u8((uint8x16_t)vdupq_n_f32(1), (uint8x16_t)pixel,
                                                 to_alpha);
                sum = vfmaq_n_f32(sum, pixel, weights[0][column]);
            }
            total = vfmaq_n_f32(total, sum, weights[1][row]);
        }
        vst1q_f32(out + i * channels, total);
    }
}

static void rotate_f32(const Pass *pass, SlantedRun run, float *out)
{
    if (pass->rotate.taps == 4)
        WITH_CONSTANT_TYPE(pass->in.type, rotate_floats, 4, pass, run, out);
    else
        WITH_CONSTANT_TYPE(pass->in.type, rotate_floats, 2, pass, run, out);
}

void enter_rotate_neon(Kernels *kernels)
{
    kernels->rotate_u8 = rotate_u8;
    kernels->rotate_f32 = rotate_f32;
}
