/*
 * Large dense kernels whose sums are exact, through Fourier transforms. Two neighbouring tiles go
 * through as the real and the imaginary part of one. The weights are whole numbers, cut into limbs
 * so small that no sum can be off by a half, and rounding then gives what the direct sum does.
 */
#include "core/pixel_math.h"
#include "cpu/kernels/sets.h"
#include "cpu/sweeps/border.h"

/*
 * A convolution of 2^18 points errs by less than 2^-45 of the product of its inputs' Euclidean
 * norms (Percival, "Rapid multiplication modulo the sum and difference of highly composite
 * numbers", 2003).
 */
#define MOST_NORM_PRODUCT 0x1p44
_Static_assert(FOURIER_MOST_SIDE == 1 << 9, "the bound holds up to this size");

static size_t tile_side(int taps, size_t outputs)
{
    size_t side = FOURIER_LANES;
    while (side < size_min(size_min(3 * (size_t)taps, outputs + (size_t)taps), FOURIER_MOST_SIDE))
        side *= 2;
    return side;
}

static size_t tile_bytes(const FourierTile *tile)
{
    return tile->width * tile->height / FOURIER_LANES * sizeof(Complexes);
}

static size_t made_width(const Sweep *sweep)
{
    return sweep->fourier.tile.width + 1 - (size_t)sweep->pass->dense.width;
}

static size_t made_height(const Sweep *sweep)
{
    return size_min(sweep->fourier.tile.height + 1 - (size_t)sweep->pass->dense.height,
                    MAX_BAND_ROWS);
}

/* ---- The weights ---- */

static double whole_weight(const Pass *pass, size_t index)
{
    const DensePass *dense = &pass->dense;
    return pass->fixed_point ? dense->fixed[index] : dense->precise[index] * dense->whole_scale;
}

/* What is left of a weight for this limb and those above it. */
static double upper_part(const Sweep *sweep, size_t index, size_t limb)
{
    double part = whole_weight(sweep->pass, index);
    for (size_t i = 0; i < limb; i++)
        part = nearbyint(part / sweep->fourier.limb_base);
    return part;
}

static void choose_limbs(Sweep *sweep)
{
    const Pass *pass = sweep->pass;
    const FourierTile *tile = &sweep->fourier.tile;
    size_t count = (size_t)pass->dense.width * (size_t)pass->dense.height;
    double most_norm = MOST_NORM_PRODUCT / dense_largest_input(pass) /
                       sqrt(2.0 * (double)(tile->width * tile->height));
    sweep->fourier.limb_base = ldexp(2, ilogb(most_norm / sqrt((double)count)));
    for (double squares = INFINITY; squares > most_norm * most_norm; sweep->fourier.limbs++) {
        squares = 0;
        for (size_t i = 0; i < count; i++) {
            double part = upper_part(sweep, i, sweep->fourier.limbs);
            squares += part * part;
        }
    }
}

/* The table holds the roots, a row of zeros, each limb's spectrum and room to make them. */
static uint8_t *zero_row(const Sweep *sweep)
{
    return sweep->table + sizeof(Root[FOURIER_MOST_SIDE / 2]);
}

static Complexes *limb_spectrum(const Sweep *sweep, size_t limb)
{
    return (Complexes *)(zero_row(sweep) + padded(sweep->row_bytes) +
                         limb * tile_bytes(&sweep->fourier.tile));
}

static void prepare_spectra(Sweep *sweep)
{
    FourierTile *tile = &sweep->fourier.tile;
    Root *roots = (Root *)sweep->table;
    for (size_t k = 0; k < FOURIER_MOST_SIDE / 2; k++) {
        long double angle = acosl(-1) * 2 * k / FOURIER_MOST_SIDE;
        roots[k] = (Root){(double)cosl(angle), (double)sinl(angle)};
    }
    tile->roots = roots;
    memset(zero_row(sweep), 0, sweep->row_bytes);
    size_t width = (size_t)sweep->pass->dense.width;
    size_t limbs = sweep->fourier.limbs;
    Complexes *columns = limb_spectrum(sweep, limbs);
    for (size_t limb = 0; limb < limbs; limb++) {
        memset(columns, 0, tile_bytes(tile));
        for (size_t i = 0; i < width * (size_t)sweep->pass->dense.height; i++) {
            double weight = upper_part(sweep, i, limb);
            if (limb + 1 < limbs)
                weight -= upper_part(sweep, i, limb + 1) * sweep->fourier.limb_base;
            size_t x = i % width;
            columns[x / FOURIER_LANES * tile->height + i / width].re[x % FOURIER_LANES] =
                weight / (double)(tile->width * tile->height);
        }
        sweep->kernels->to_spectrum(tile, columns, limb_spectrum(sweep, limb));
    }
}

/* ---- A pair of tiles ---- */

typedef struct TilePair {
    const Sweep *sweep;
    Lines lines;
    uint8_t *out[MAX_BAND_ROWS];
    size_t left, rows;
    Complexes *work, *spectrum;
    Complexes *column, *sums, *alpha_sums; /* the last are kept for all columns */
} TilePair;

/* Samples beyond the border's reach meet no weight, and are left 0. */
SPECIALISED void load_lanes(SampleType type, const TilePair *pair, size_t channel, size_t first,
                            bool is_imaginary, Complexes *column)
{
    const Pass *pass = pair->sweep->pass;
    size_t channels = (size_t)pass->in.channels;
    bool is_weighted = pass->alpha == ALPHA_WEIGHTED && channel + 1 < channels;
    size_t starts[FOURIER_LANES];
    double present[FOURIER_LANES];
    for (size_t i = 0; i < FOURIER_LANES; i++) {
        int x = first + i >= bordered_width(pass)
                    ? -1
                    : border_index((int)(first + i) + pass->dense.origin_x, (int)pass->in.width,
                                   pass->dense.border);
        starts[i] = x < 0 ? 0 : (size_t)x * channels;
        present[i] = x >= 0;
    }
    for (size_t y = 0; y < pair->rows + (size_t)pass->dense.height - 1; y++) {
        double *lanes = is_imaginary ? column[y].im : column[y].re;
        for (size_t i = 0; i < FOURIER_LANES; i++)
            lanes[i] = present[i] * sample_at(pair->lines[y], type, starts[i] + channel);
        for (size_t i = 0; is_weighted && i < FOURIER_LANES; i++)
            lanes[i] *= sample_at(pair->lines[y], type, starts[i] + channels - 1);
    }
}

static void transform_channel(const TilePair *pair, size_t channel)
{
    const Sweep *sweep = pair->sweep;
    const FourierTile *tile = &sweep->fourier.tile;
    size_t loaded = pair->rows + (size_t)sweep->pass->dense.height - 1;
    for (size_t x = 0; x < tile->width; x += FOURIER_LANES) {
        Complexes *column = pair->work + x / FOURIER_LANES * tile->height;
        for (size_t part = 0; part < 2; part++)
            WITH_CONSTANT_TYPE(sweep->pass->in.type, load_lanes, pair, channel,
                               pair->left + part * made_width(sweep) + x, part, column);
        memset(column + loaded, 0, (tile->height - loaded) * sizeof *column);
    }
    sweep->kernels->to_spectrum(tile, pair->work, pair->spectrum);
}

/* Exact below 2^51, and unlike nearbyint() one instruction for any processor. */
static inline double rounded(double value)
{
    return value + 0x1.8p52 - 0x1.8p52;
}

/* `sums` gets a column of FOURIER_LANES for each FOURIER_LANES outputs across. */
static void sum_channel(const TilePair *pair, size_t channel, Complexes *restrict sums)
{
    const Sweep *sweep = pair->sweep;
    const FourierTile *tile = &sweep->fourier.tile;
    transform_channel(pair, channel);
    double scale = sweep->pass->fixed_point ? 1 : 1 / sweep->pass->dense.whole_scale;
    for (size_t limb = 0; limb < sweep->fourier.limbs; limb++) {
        sweep->kernels->correlate_rows(tile, pair->spectrum, limb_spectrum(sweep, limb),
                                       pair->work);
        Complexes *sum = sums;
        for (size_t x = 0; x < made_width(sweep); x += FOURIER_LANES) {
            sweep->kernels->finish_columns(tile, pair->work, x, pair->column);
            if (limb == 0)
                memset(sum, 0, pair->rows * sizeof *sum);
            for (size_t y = 0; y < pair->rows; y++, sum++) {
                for (size_t i = 0; i < FOURIER_LANES; i++) {
                    sum->re[i] += rounded(pair->column[y].re[i]) * scale;
                    sum->im[i] += rounded(pair->column[y].im[i]) * scale;
                }
            }
        }
        scale *= sweep->fourier.limb_base;
    }
}

static inline double sum_at(const Complexes *sums, size_t index, size_t lane, bool is_imaginary)
{
    return (is_imaginary ? sums[index].im : sums[index].re)[lane];
}

SPECIALISED void store_channel(SampleType type, const TilePair *pair, size_t channel,
                               bool is_imaginary)
{
    const Pass *pass = pair->sweep->pass;
    const DensePass dense = pass->dense;
    size_t channels = (size_t)pass->in.channels;
    bool is_alpha = channels_have_alpha(pass->in.channels) && channel + 1 == channels;
    bool is_weighted = pass->alpha == ALPHA_WEIGHTED;
    const Complexes *sums = is_alpha ? pair->alpha_sums : pair->sums;
    size_t left = size_min(pair->left + is_imaginary * made_width(pair->sweep), pass->out.width);
    size_t count = size_min(made_width(pair->sweep), pass->out.width - left);
    for (size_t y = 0; y < pair->rows; y++) {
        for (size_t x = 0; x < count; x++) {
            size_t at = (left + x) * channels + channel;
            size_t index = x / FOURIER_LANES * pair->rows + y;
            float value = 0;
            if (is_alpha && pass->alpha == ALPHA_KEPT) {
                value = sample_at(pair->lines[y + (size_t)dense.height / 2], type, at);
            } else {
                double sum = sum_at(sums, index, x % FOURIER_LANES, is_imaginary);
                double alpha =
                    is_weighted ? sum_at(pair->alpha_sums, index, x % FOURIER_LANES, is_imaginary)
                                : 0;
                value = pass->fixed_point ? (float)dense_round((int32_t)sum, &dense)
                        : is_alpha        ? (float)sum
                                          : precise_finish(sum, alpha, is_weighted, &dense);
            }
            store_at(pair->out[y], type, at, value);
        }
    }
}

/* Alpha comes first, as weighted colours need its sums. */
static void make_pair(const TilePair *pair)
{
    const Pass *pass = pair->sweep->pass;
    size_t channels = (size_t)pass->in.channels;
    for (size_t channel = channels; channel-- > 0;) {
        bool is_alpha = channels_have_alpha(pass->in.channels) && channel + 1 == channels;
        if (!is_alpha || pass->alpha != ALPHA_KEPT)
            sum_channel(pair, channel, is_alpha ? pair->alpha_sums : pair->sums);
        for (size_t part = 0; part < 2; part++)
            WITH_CONSTANT_TYPE(pass->in.type, store_channel, pair, channel, part);
    }
}

static size_t sums_bytes(const Sweep *sweep)
{
    return size_divide_up(made_width(sweep), FOURIER_LANES) * made_height(sweep) *
           sizeof(Complexes);
}

static void make_band(const Sweep *sweep, const SweepBand *band)
{
    uint8_t *scratch = band->scratch;
    TilePair pair = {.sweep = sweep};
    pair.work = carve(&scratch, tile_bytes(&sweep->fourier.tile));
    pair.spectrum = carve(&scratch, tile_bytes(&sweep->fourier.tile));
    pair.column = carve(&scratch, sizeof(Complexes[FOURIER_MOST_SIDE]));
    pair.sums = carve(&scratch, sums_bytes(sweep));
    pair.alpha_sums = carve(&scratch, sums_bytes(sweep));
    pair.lines = bordered_lines(sweep, band, zero_row(sweep), scratch);
    for (size_t y = band->rows.begin; y < band->rows.end; y += pair.rows, pair.lines += pair.rows) {
        pair.rows = size_min(made_height(sweep), band->rows.end - y);
        for (size_t i = 0; i < pair.rows; i++)
            pair.out[i] = ring_row(band->out, y + i);
        for (pair.left = 0; pair.left < sweep->pass->out.width; pair.left += 2 * made_width(sweep))
            make_pair(&pair);
    }
}

size_t sweeps_of_fourier(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    FourierTile *tile = &sweeps->fourier.tile;
    tile->width = tile_side(pass->dense.width, size_divide_up(pass->out.width, 2));
    tile->height = tile_side(pass->dense.height, pass->out.height);
    choose_limbs(sweeps);
    sweeps->row_cost = row_samples(&pass->out) * FOURIER_MIN_AREA;
    sweeps->least_rows = made_height(sweeps);
    sweeps->scratch_bytes = 2 * padded(tile_bytes(tile)) + 2 * padded(sums_bytes(sweeps)) +
                            padded(sizeof(Complexes[FOURIER_MOST_SIDE])) +
                            bordered_lines_bytes(pass);
    sweeps->table_bytes = sizeof(Root[FOURIER_MOST_SIDE / 2]) + padded(sweeps->row_bytes) +
                          (sweeps->fourier.limbs + 1) * tile_bytes(tile);
    sweeps->prepare = prepare_spectra;
    sweeps->window = pass_input_rows;
    sweeps->run = make_band;
    return 1;
}
