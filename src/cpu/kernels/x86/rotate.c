/* Rotation, with a lane for each channel. Wider vectors would gain nothing. */
#include "core/pixel_math.h"
#include "cpu/kernels/x86/vector.h"

/* Widens taps `first` and `first` + 1 of each channel into the two halves of its lane. */
static inline __m256i tap_pairs(int channels, int first)
{
    __m128i lanes = _mm_setr_epi32(0, 0x10001, 0x20002, 0x30003);
    __m128i pair = _mm_set1_epi32((int)(0x80008000U | (uint32_t)(first * channels) |
                                        (uint32_t)((first + 1) * channels) << 16));
    return _mm256_broadcastsi128_si256(_mm_add_epi32(lanes, pair));
}

/* The rounded sums along x of two rows, one in each half. */
SPECIALISED __m256i sum_rows(int taps, const uint8_t *lower, const uint8_t *upper,
                             const __m256i pairs[2], const int16_t *weights)
{
    __m256i samples = _mm256_set_m128i(load_part(upper), load_part(lower));
    __m256i sums = _mm256_set1_epi32(128);
    UNROLLED
    for (size_t i = 0; i < (size_t)taps / 2; i++) {
        __m256i both = _mm256_broadcastd_epi32(_mm_loadu_si32(weights + 2 * i));
        sums =
            _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_shuffle_epi8(samples, pairs[i]), both));
    }
    return _mm256_srai_epi32(sums, 8);
}

SPECIALISED void rotate_bytes(int taps, const Pass *pass, SlantedRun run, uint8_t *out)
{
    const RotatePass rotate = pass->rotate;
    int channels = pass->in.channels;
    const __m256i pairs[2] = {tap_pairs(channels, 0), tap_pairs(channels, 2)};
    /* Gives each half the weights along y of its rows. */
    const __m256i halves =
        taps == 4 ? _mm256_set_m128i(_mm_set1_epi32(0x07060504), _mm_set1_epi32(0x03020100))
                  : _mm256_set_m128i(_mm_set1_epi32(0x05040302), _mm_set1_epi32(0x05040100));
    for (size_t i = 0; i < run.pixels; i++, out += channels) {
        const int16_t *across = rotate.fixed + (size_t)rotate_phase(run.x) * ROTATE_MAX_TAPS;
        const int16_t *down = rotate.fixed + (size_t)rotate_phase(run.y) * ROTATE_MAX_TAPS;
        Lines lines = run.lines + rotate_first(run.y, taps);
        ptrdiff_t x = (ptrdiff_t)rotate_first(run.x, taps) * channels;
        __m256i rows = sum_rows(taps, lines[0] + x, lines[taps / 2] + x, pairs, across);
        if (taps == 4) {
            __m256i odd = sum_rows(taps, lines[1] + x, lines[3] + x, pairs, across);
            rows = _mm256_blend_epi16(rows, _mm256_slli_epi32(odd, 16), 0xaa);
        }
        __m256i weights =
            _mm256_shuffle_epi8(_mm256_broadcastq_epi64(_mm_loadu_si64(down)), halves);
        __m256i sums = _mm256_madd_epi16(rows, weights);
        __m128i total =
            _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
        total = _mm_srai_epi32(_mm_add_epi32(total, _mm_set1_epi32(1 << 19)), 20);
        total = _mm_packs_epi32(total, total);
        _mm_storeu_si32(out, _mm_packus_epi16(total, total));
        run.x += rotate.x.per_x;
        run.y += rotate.y.per_x;
    }
}

/* The two weights that the pass's table has for the fraction in each lane. */
static inline __m256i line_weights(__m256i fractions)
{
    __m256i second = _mm256_slli_epi32(_mm256_srli_epi32(fractions, 32 - ROTATE_PHASE_BITS),
                                       ROTATE_SHIFT - ROTATE_PHASE_BITS);
    return _mm256_or_si256(_mm256_sub_epi32(_mm256_set1_epi32(1 << ROTATE_SHIFT), second),
                           _mm256_slli_epi32(second, 16));
}

/* The fractions of four positions, each in two lanes. */
static inline __m256i four_fractions(int64_t position, int64_t step)
{
    __m256i steps = _mm256_mullo_epi32(_mm256_set1_epi32((int32_t)step),
                                       _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3));
    return _mm256_add_epi32(_mm256_set1_epi32((int32_t)position), steps);
}

static inline __m256i load_four(const uint8_t *const at[4])
{
    __m256i all[4];
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        all[i] = _mm256_broadcastq_epi64(_mm_loadu_si64(at[i]));
    return _mm256_blend_epi32(_mm256_blend_epi32(all[0], all[1], 0x0c),
                              _mm256_blend_epi32(all[2], all[3], 0xc0), 0xf0);
}

/* Four pixels at a time, each in two lanes, which take two channels at a time. */
SPECIALISED void rotate_bilinear(int channels, const Pass *pass, SlantedRun run, uint8_t *out)
{
    const RotatePass rotate = pass->rotate;
    const __m256i pairs =
        _mm256_add_epi32(_mm256_shuffle_epi32(tap_pairs(channels, 0), _MM_SHUFFLE(1, 0, 1, 0)),
                         _mm256_setr_epi32(0, 0, 0x80008, 0x80008, 0, 0, 0x80008, 0x80008));
    /* The packs below leave two channels of two pixels, and then their other two. */
    uint8_t order[16] = {0};
    UNROLLED
    for (int i = 0; i < 4 * channels; i++)
        order[i] = (uint8_t)(i / channels / 2 * 8 + i / channels % 2 * 2 + i % channels / 2 * 4 +
                             i % channels % 2);
    for (; run.pixels >= 4; run.pixels -= 4, out += 4 * (size_t)channels) {
        __m256i across = line_weights(four_fractions(run.x, rotate.x.per_x));
        __m256i down = line_weights(four_fractions(run.y, rotate.y.per_x));
        const uint8_t *at[2][4];
        UNROLLED
        for (size_t i = 0; i < 4; i++, run.x += rotate.x.per_x, run.y += rotate.y.per_x) {
            Lines lines = run.lines + rotate_first(run.y, 2);
            ptrdiff_t x = (ptrdiff_t)rotate_first(run.x, 2) * channels;
            at[0][i] = lines[0] + x;
            at[1][i] = lines[1] + x;
        }
        const __m256i rows[2] = {load_four(at[0]), load_four(at[1])};
        __m256i totals[2] = {0};
        UNROLLED
        for (int half = 0; 2 * half < channels; half++) {
            __m256i picks = _mm256_add_epi16(pairs, _mm256_set1_epi16((int16_t)(2 * half)));
            __m256i sums[2];
            UNROLLED
            for (size_t i = 0; i < 2; i++)
                sums[i] =
                    _mm256_add_epi32(_mm256_madd_epi16(_mm256_shuffle_epi8(rows[i], picks), across),
                                     _mm256_set1_epi32(128));
            __m256i both = _mm256_blend_epi16(_mm256_srli_epi32(sums[0], 8),
                                              _mm256_slli_epi32(sums[1], 8), 0xaa);
            totals[half] = _mm256_srli_epi32(
                _mm256_add_epi32(_mm256_madd_epi16(both, down), _mm256_set1_epi32(1 << 19)), 20);
        }
        __m256i words = _mm256_packs_epi32(totals[0], totals[1]);
        __m128i bytes =
            _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
        store_part(out, _mm_shuffle_epi8(bytes, load_part(order)));
    }
    rotate_bytes(2, pass, run, out);
}

static void rotate_u8(const Pass *pass, SlantedRun run, uint8_t *out)
{
    if (pass->rotate.taps == 2)
        WITH_CONSTANT_CHANNELS(pass->in.channels, rotate_bilinear, pass, run, out);
    else
        rotate_bytes(4, pass, run, out);
}

enum { WEIGHED_PIXELS = 32 };

SPECIALISED __m128 load_pixel(SampleType type, const uint8_t *at)
{
    if (type == SAMPLE_F32)
        return _mm_loadu_ps((const float *)at);
    return _mm_cvtepi32_ps(type == SAMPLE_U8 ? _mm_cvtepu8_epi32(_mm_loadu_si32(at))
                                             : _mm_cvtepu16_epi32(_mm_loadu_si64(at)));
}

/* A loop of its own, which the compiler vectorises. */
SPECIALISED void weigh_positions(int taps, int64_t position, int64_t step,
                                 float weights[][WEIGHED_PIXELS])
{
    for (uint32_t i = 0; i < WEIGHED_PIXELS; i++) {
        float own[ROTATE_MAX_TAPS];
        rotate_weights((uint32_t)position + i * (uint32_t)step, taps, own);
        UNROLLED
        for (int k = 0; k < taps; k++)
            weights[k][i] = own[k];
    }
}

SPECIALISED void rotate_floats(SampleType type, int taps, bool weighted, const Pass *pass,
                               SlantedRun run, float *out)
{
    const RotatePass rotate = pass->rotate;
    size_t channels = (size_t)pass->in.channels;
    size_t size = channels * sample_bytes(type);
    const __m128i alpha_lane = _mm_set1_epi32((int)channels - 1);
    const __m128 is_alpha = (__m128)_mm_cmpeq_epi32(_mm_setr_epi32(0, 1, 2, 3), alpha_lane);
    float across[ROTATE_MAX_TAPS][WEIGHED_PIXELS];
    float down[ROTATE_MAX_TAPS][WEIGHED_PIXELS];
    for (size_t i = 0; i < run.pixels; i++, out += channels) {
        size_t own = i % WEIGHED_PIXELS;
        if (own == 0) {
            weigh_positions(taps, run.x, rotate.x.per_x, across);
            weigh_positions(taps, run.y, rotate.y.per_x, down);
        }
        __m128 total = _mm_setzero_ps();
        UNROLLED
        for (int row = 0; row < taps; row++) {
            const uint8_t *in = run.lines[rotate_first(run.y, taps) + row] +
                                (size_t)rotate_first(run.x, taps) * size;
            __m128 sum = _mm_setzero_ps();
            UNROLLED
            for (int column = 0; column < taps; column++) {
                __m128 pixel = load_pixel(type, in + (size_t)column * size);
                if (weighted)
                    pixel = _mm_blendv_ps(pixel * _mm_permutevar_ps(pixel, alpha_lane), pixel,
                                          is_alpha);
                sum = _mm_fmadd_ps(_mm_set1_ps(across[column][own]), pixel, sum);
            }
            total = _mm_fmadd_ps(_mm_set1_ps(down[row][own]), sum, total);
        }
        _mm_storeu_ps(out, total);
        run.x += rotate.x.per_x;
        run.y += rotate.y.per_x;
    }
}

SPECIALISED void rotate_type(SampleType type, const Pass *pass, SlantedRun run, float *out)
{
    bool weighted = pass->alpha == ALPHA_WEIGHTED;
    if (pass->rotate.taps == 2)
        rotate_floats(type, 2, weighted, pass, run, out);
    else if (weighted)
        rotate_floats(type, 4, true, pass, run, out);
    else
        rotate_floats(type, 4, false, pass, run, out);
}

static void rotate_f32(const Pass *pass, SlantedRun run, float *out)
{
    WITH_CONSTANT_TYPE(pass->in.type, rotate_type, pass, run, out);
}

void FOR_THIS_SET(enter_rotate)(Kernels *kernels)
{
    kernels->rotate_u8 = rotate_u8;
    kernels->rotate_f32 = rotate_f32;
}
