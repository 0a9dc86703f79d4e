/* Turns and changes of channels, for pixels of up to 4 bytes. */
#include "cpu/kernels/arm/vector.h"

enum { PLANE_PIXELS = 16 };

/* One vector for each byte of a pixel. */
SPECIALISED void load_planes(size_t count, const uint8_t *in, uint8x16_t planes[4])
{
    if (count == 1) {
        planes[0] = vld1q_u8(in);
    } else if (count == 2) {
        uint8x16x2_t two = vld2q_u8(in);
        planes[0] = two.val[0], planes[1] = two.val[1];
    } else if (count == 3) {
        uint8x16x3_t three = vld3q_u8(in);
        planes[0] = three.val[0], planes[1] = three.val[1], planes[2] = three.val[2];
    } else {
        uint8x16x4_t four = vld4q_u8(in);
        planes[0] = four.val[0], planes[1] = four.val[1];
        planes[2] = four.val[2], planes[3] = four.val[3];
    }
}

SPECIALISED void store_planes(size_t count, uint8_t *out, const uint8x16_t planes[4])
{
    if (count == 1)
        vst1q_u8(out, planes[0]);
    else if (count == 2)
        vst2q_u8(out, ((uint8x16x2_t){{planes[0], planes[1]}}));
    else if (count == 3)
        vst3q_u8(out, ((uint8x16x3_t){{planes[0], planes[1], planes[2]}}));
    else
        vst4q_u8(out, ((uint8x16x4_t){{planes[0], planes[1], planes[2], planes[3]}}));
}

SPECIALISED void reverse_sized(size_t pixel_bytes, const uint8_t *in, uint8_t *out, size_t pixels)
{
    const uint8x16_t backwards = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
    for (size_t x = 0; x < pixels; x += PLANE_PIXELS, out += PLANE_PIXELS * pixel_bytes) {
        uint8x16_t planes[4];
        load_planes(pixel_bytes, in -= PLANE_PIXELS * pixel_bytes, planes);
        UNROLLED
        for (size_t i = 0; i < pixel_bytes; i++)
            planes[i] = vqtbl1q_u8(planes[i], backwards);
        store_planes(pixel_bytes, out, planes);
    }
}

static void reverse(const uint8_t *in_end, size_t pixel_bytes, uint8_t *out, size_t pixels)
{
    WITH_CONSTANT_CHANNELS(pixel_bytes, reverse_sized, in_end, out, pixels);
}

/* Pixels are spread to a lane each, and packed again afterwards. */
static void transpose(Lines in, size_t in_count, size_t pixel_bytes, uint8_t *const *out,
                      size_t out_count)
{
    uint8x16_t spread = {0};
    uint8x16_t pack = {0};
    for (size_t i = 0; i < 4 * pixel_bytes; i++) {
        pack[i] = (uint8_t)(i / pixel_bytes * 4 + i % pixel_bytes);
        spread[pack[i]] = (uint8_t)i;
    }
    for (size_t i = 0; i < in_count; i += LANES) {
        const uint8_t *rows[LANES] = {in[i], in[i + 1], in[i + 2], in[i + 3]};
        for (size_t k = 0; k < out_count; k += LANES) {
            uint32x4_t columns[LANES];
            load_columns(rows, k * pixel_bytes, &spread, columns);
            UNROLLED
            for (size_t j = 0; j < LANES; j++)
                vst1q_u8(out[k + j] + i * pixel_bytes, vqtbl1q_u8((uint8x16_t)columns[j], pack));
        }
    }
}

/* flatten_integer(): the nearest whole number to a sum over 255. */
static inline uint8x16_t flatten(uint8x16_t colours, uint8x16_t alphas, uint8x16_t behind)
{
    uint16x8_t low = vmlal_u8(vmull_u8(vget_low_u8(colours), vget_low_u8(alphas)),
                              vget_low_u8(behind), vget_low_u8(~alphas));
    uint16x8_t high = vmlal_high_u8(vmull_high_u8(colours, alphas), behind, ~alphas);
    return vraddhn_high_u16(vraddhn_u16(low, vrshrq_n_u16(low, 8)), high, vrshrq_n_u16(high, 8));
}

/* luma_integer() of eight pixels. */
static inline uint8x8_t luma(uint16x8_t red, uint16x8_t green, uint16x8_t blue)
{
    uint32x4_t low = vmlal_n_u16(vmull_n_u16(vget_low_u16(red), 19595), vget_low_u16(green), 38470);
    uint32x4_t high = vmlal_high_n_u16(vmull_high_n_u16(red, 19595), green, 38470);
    low = vmlal_n_u16(low, vget_low_u16(blue), 7471);
    high = vmlal_high_n_u16(high, blue, 7471);
    return vmovn_u16(vrshrn_high_n_u32(vrshrn_n_u32(low, 16), high, 16));
}

SPECIALISED void convert_to(size_t to, size_t from, const uint8_t *in, const Pass *pass,
                            uint8_t *out)
{
    const bool flattens = from % 2 == 0 && to % 2 == 1 && pass->channels.flattens;
    uint8x16_t behind[3];
    UNROLLED
    for (size_t c = 0; c < 3; c++)
        behind[c] = vdupq_n_u8((uint8_t)pass->channels.background[c]);
    for (size_t x = 0, width = pass->in.width; x < width; x += PLANE_PIXELS) {
        uint8x16_t planes[4];
        load_planes(from, in + x * from, planes);
        uint8x16_t alphas = from % 2 ? vdupq_n_u8(255) : planes[from - 1];
        if (from < 3)
            planes[1] = planes[2] = planes[0];
        UNROLLED
        for (size_t c = 0; c < 3; c++)
            planes[c] = flattens ? flatten(planes[c], alphas, behind[c]) : planes[c];
        if (from >= 3 && to < 3)
            planes[0] = vcombine_u8(
                luma(vmovl_u8(vget_low_u8(planes[0])), vmovl_u8(vget_low_u8(planes[1])),
                     vmovl_u8(vget_low_u8(planes[2]))),
                luma(vmovl_high_u8(planes[0]), vmovl_high_u8(planes[1]), vmovl_high_u8(planes[2])));
        if (to % 2 == 0)
            planes[to - 1] = alphas;
        store_planes(to, out + x * to, planes);
    }
}

SPECIALISED void convert_from(size_t from, const uint8_t *in, const Pass *pass, uint8_t *out)
{
    WITH_CONSTANT_CHANNELS(pass->out.channels, convert_to, from, in, pass, out);
}

static void convert_channels_u8(const uint8_t *in, const Pass *pass, uint8_t *out)
{
    WITH_CONSTANT_CHANNELS(pass->in.channels, convert_from, in, pass, out);
}

void enter_pixels_neon(Kernels *kernels)
{
    kernels->convert_channels_u8 = convert_channels_u8;
    kernels->reverse = reverse;
    kernels->transpose = transpose;
}
