/*
 * The space in which colours are compared. The squared distance of two points is the squared
 * error of their colours, averaged over a black and a white background.
 */
#pragma once

#include "codec/palette.h"
#include "core/image.h"

typedef float ColourPoint __attribute__((vector_size(16)));

#define ALPHA_SCALE 0.8660254F /* the root of 3/4 */
/* Puts opaque colours so far from the others that no entry serves both. */
#define OPAQUE_GAP 1024.0F

/* Red is in the low byte and alpha in the high one. Every invisible pixel gives 0. */
static inline uint32_t packed_colour(const uint8_t *pixel, int channels)
{
    uint32_t alpha = channels_have_alpha(channels) ? pixel[channels - 1] : UINT8_MAX;
    uint32_t rgb = channels_have_colour(channels)
                       ? pixel[0] | (uint32_t)pixel[1] << 8 | (uint32_t)pixel[2] << 16
                       : pixel[0] * 0x010101U;
    return alpha == 0 ? 0 : rgb | alpha << 24;
}

static inline bool colour_is_opaque(uint32_t colour)
{
    return colour >> 24 == UINT8_MAX;
}

static inline ColourPoint colour_point(uint32_t colour)
{
    typedef int32_t Samples __attribute__((vector_size(16)));
    Samples samples = {(uint8_t)colour, (uint8_t)(colour >> 8), (uint8_t)(colour >> 16), 0};
    ColourPoint rgb = __builtin_convertvector(samples, ColourPoint);
    float alpha = (float)(colour >> 24);
    const ColourPoint by_alpha = {-0.5F, -0.5F, -0.5F, ALPHA_SCALE};
    if (colour_is_opaque(colour))
        return rgb + (by_alpha * 255 + (ColourPoint){0, 0, 0, OPAQUE_GAP});
    return (rgb * (1.0F / 255) + by_alpha) * alpha;
}

static inline float colour_distance(ColourPoint a, ColourPoint b)
{
    ColourPoint squares = (a - b) * (a - b);
    return (squares[0] + squares[2]) + (squares[1] + squares[3]);
}

static inline size_t colour_hash(uint32_t colour, int bits)
{
    return colour * 0x9e3779b1U >> (32 - bits);
}
