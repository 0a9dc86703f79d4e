/*
 * Fourier transforms of radix 2, of FOURIER_LANES lines side by side. A spectrum's order is
 * bit-reversed, which a product does not mind and the inverse undoes.
 */
#include "cpu/kernels/sets.h"

/* Depth first, so that most stages stay within the first-level cache. */
static void forward(Complexes *line, size_t size, const Root *roots) // NOLINT(misc-no-recursion)
{
    size_t half = size / 2;
    size_t step = FOURIER_MOST_SIDE / size;
    for (size_t k = 0; k < half; k++) {
        Complexes *restrict a = line + k;
        Complexes *restrict b = a + half;
        const Root root = roots[k * step];
#pragma GCC unroll 1
        for (size_t i = 0; i < FOURIER_LANES; i++) {
            double re = a->re[i] - b->re[i];
            double im = a->im[i] - b->im[i];
            a->re[i] += b->re[i];
            a->im[i] += b->im[i];
            b->re[i] = re * root.cosine + im * root.sine;
            b->im[i] = im * root.cosine - re * root.sine;
        }
    }
    if (half > 1) {
        forward(line, half, roots);
        forward(line + half, half, roots);
    }
}

static void inverse(Complexes *line, size_t size, const Root *roots) // NOLINT(misc-no-recursion)
{
    size_t half = size / 2;
    size_t step = FOURIER_MOST_SIDE / size;
    if (half > 1) {
        inverse(line, half, roots);
        inverse(line + half, half, roots);
    }
    for (size_t k = 0; k < half; k++) {
        Complexes *restrict a = line + k;
        Complexes *restrict b = a + half;
        const Root root = roots[k * step];
#pragma GCC unroll 1
        for (size_t i = 0; i < FOURIER_LANES; i++) {
            double re = b->re[i] * root.cosine - b->im[i] * root.sine;
            double im = b->im[i] * root.cosine + b->re[i] * root.sine;
            b->re[i] = a->re[i] - re;
            b->im[i] = a->im[i] - im;
            a->re[i] += re;
            a->im[i] += im;
        }
    }
}

/* Fills a line with the squares that start `stride` apart, each transposed. */
static void gather(const Complexes *restrict from, size_t stride, Complexes *restrict line,
                   size_t size)
{
    for (size_t k = 0; k < size; k += FOURIER_LANES, from += stride) {
        for (size_t i = 0; i < FOURIER_LANES; i++) {
            UNROLLED
            for (size_t j = 0; j < FOURIER_LANES; j++) {
                line[k + i].re[j] = from[j].re[i];
                line[k + i].im[j] = from[j].im[i];
            }
        }
    }
}

static void to_spectrum(const FourierTile *tile, Complexes *columns, Complexes *spectrum)
{
    for (size_t x = 0; x < tile->width / FOURIER_LANES; x++)
        forward(columns + x * tile->height, tile->height, tile->roots);
    for (size_t y = 0; y < tile->height; y += FOURIER_LANES, spectrum += tile->width) {
        gather(columns + y, tile->height, spectrum, tile->width);
        forward(spectrum, tile->width, tile->roots);
    }
}

static void multiply_conjugate(const Complexes *restrict a, const Complexes *restrict b,
                               Complexes *restrict out, size_t count)
{
    for (size_t k = 0; k < count; k++) {
#pragma GCC unroll 1
        for (size_t i = 0; i < FOURIER_LANES; i++) {
            out[k].re[i] = a[k].re[i] * b[k].re[i] + a[k].im[i] * b[k].im[i];
            out[k].im[i] = a[k].im[i] * b[k].re[i] - a[k].re[i] * b[k].im[i];
        }
    }
}

static void correlate_rows(const FourierTile *tile, const Complexes *samples,
                           const Complexes *weights, Complexes *rows)
{
    for (size_t i = 0; i < tile->height / FOURIER_LANES * tile->width; i += tile->width) {
        multiply_conjugate(samples + i, weights + i, rows + i, tile->width);
        inverse(rows + i, tile->width, tile->roots);
    }
}

static void finish_columns(const FourierTile *tile, const Complexes *rows, size_t x, Complexes *out)
{
    gather(rows + x, tile->width, out, tile->height);
    inverse(out, tile->height, tile->roots);
}

void FOR_THIS_SET(enter_fourier)(Kernels *kernels)
{
    kernels->to_spectrum = to_spectrum;
    kernels->correlate_rows = correlate_rows;
    kernels->finish_columns = finish_columns;
}
