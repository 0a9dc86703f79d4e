#include "codec/png/filter.h"

#include <stdlib.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/clones.h"
#include "core/size.h"

WITH_AVX2_CLONE void png_filter_apply(PngFilter filter, const FilterRow *row)
{
    const uint8_t *in = row->in;
    const uint8_t *above = row->above;
    const uint8_t *left = in - row->pixel_bytes;
    const uint8_t *corner = above - row->pixel_bytes;
    uint8_t *restrict out = row->out;
    size_t size = row->size;
    if (filter == FILTER_SUB)
        for (size_t i = 0; i < size; i++)
            out[i] = (uint8_t)(in[i] - left[i]);
    else if (filter == FILTER_UP)
        for (size_t i = 0; i < size; i++)
            out[i] = (uint8_t)(in[i] - above[i]);
    else if (filter == FILTER_AVERAGE)
        for (size_t i = 0; i < size; i++)
            out[i] = (uint8_t)(in[i] - (left[i] + above[i]) / 2);
    else if (filter == FILTER_PAETH)
        for (size_t i = 0; i < size; i++)
            out[i] = (uint8_t)(in[i] - png_paeth(left[i], above[i], corner[i]));
    else
        memcpy(out, in, size);
}

static size_t filter_cost(PngFilter filter, const FilterRow *row, size_t middle)
{
    size_t cost = 0;
    for (size_t at = 0; at < row->size; at += PNG_SPAN) {
        size_t size = size_min(middle, row->size - at);
        size_t start = at + (size_min(PNG_SPAN, row->size - at) - size) / 2;
        FilterRow part = {row->in + start, row->above + start, row->out, size, row->pixel_bytes};
        png_filter_apply(filter, &part);
        int sum = 0;
        for (size_t i = 0; i < size; i++)
            sum += abs((row->out[i] ^ 0x80) - 0x80);
        cost += (size_t)sum;
    }
    return cost;
}

PngFilter png_filter_choose(const FilterRow *row, bool is_photo)
{
    static const PngFilter for_photos[] = PNG_PHOTO_FILTERS;
    /* The plainer a filter is, the more often its bytes recur. */
    static const PngFilter for_others[] = {FILTER_NONE, FILTER_UP, FILTER_SUB, FILTER_PAETH};
    const PngFilter *filters = is_photo ? for_photos : for_others;
    PngFilter best = FILTER_PAETH;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < (is_photo ? COUNT_OF(for_photos) : COUNT_OF(for_others)) && least > 0;
         i++) {
        size_t cost = filter_cost(filters[i], row, is_photo ? PNG_SPAN_MIDDLE : PNG_SPAN);
        if (cost < least) {
            least = cost;
            best = filters[i];
        }
    }
    return best;
}

#ifdef __SSE2__

static inline __m128i load_pixel(const uint8_t *bytes)
{
    return _mm_unpacklo_epi8(_mm_loadl_epi64((const __m128i *)bytes), _mm_setzero_si128());
}

static inline __m128i choose(__m128i mask, __m128i if_set, __m128i otherwise)
{
    return _mm_or_si128(_mm_and_si128(mask, if_set), _mm_andnot_si128(mask, otherwise));
}

static inline __m128i paeth_pixel(__m128i left, __m128i above, __m128i corner)
{
    __m128i tripled = _mm_add_epi16(corner, _mm_add_epi16(corner, corner));
    __m128i threshold = _mm_sub_epi16(_mm_sub_epi16(tripled, above), left);
    __m128i low = _mm_min_epi16(left, above);
    __m128i high = _mm_max_epi16(left, above);
    __m128i low_or_corner = choose(_mm_cmpgt_epi16(high, threshold), corner, low);
    return choose(_mm_cmpgt_epi16(threshold, low), low_or_corner, high);
}

/* Each pixel depends on the last, so a vector holds one; its spare lanes are overwritten. */
static inline void undo_from_left(PngFilter filter, FilterRow row)
{
    __m128i left = _mm_setzero_si128();
    __m128i corner = left;
    for (size_t i = 0; i < row.size; i += row.pixel_bytes) {
        __m128i above = load_pixel(row.above + i);
        __m128i guess = filter == FILTER_SUB       ? left
                        : filter == FILTER_AVERAGE ? _mm_srli_epi16(_mm_add_epi16(left, above), 1)
                                                   : paeth_pixel(left, above, corner);
        left = _mm_add_epi8(guess, load_pixel(row.in + i));
        corner = above;
        _mm_storel_epi64((__m128i *)(row.out + i), _mm_packus_epi16(left, left));
    }
}

#else

static inline void undo_from_left(PngFilter filter, FilterRow row)
{
    const uint8_t *left = row.out - row.pixel_bytes;
    const uint8_t *corner = row.above - row.pixel_bytes;
    for (size_t i = 0; i < row.size; i++) {
        int guess = filter == FILTER_SUB       ? left[i]
                    : filter == FILTER_AVERAGE ? (left[i] + row.above[i]) / 2
                                               : png_paeth(left[i], row.above[i], corner[i]);
        row.out[i] = (uint8_t)(row.in[i] + guess);
    }
}

#endif

static void undo_up(FilterRow row)
{
    for (size_t i = 0; i < row.size; i++)
        row.out[i] = (uint8_t)(row.in[i] + row.above[i]);
}

void png_filter_undo(PngFilter filter, const FilterRow *row)
{
    if (filter == FILTER_SUB)
        undo_from_left(FILTER_SUB, *row);
    else if (filter == FILTER_AVERAGE)
        undo_from_left(FILTER_AVERAGE, *row);
    else if (filter == FILTER_PAETH)
        undo_from_left(FILTER_PAETH, *row);
    else if (filter == FILTER_UP)
        undo_up(*row);
    else
        memcpy(row->out, row->in, row->size);
}
