/* The figures for --trim and --normalize. */
#include "core/pixel_math.h"
#include "cpu/sweeps/sweep.h"

enum { COMPARED_PIXELS = 128 };

/* The first pixel that differs, or the last, of at most COMPARED_PIXELS; SIZE_MAX for none. */
static size_t find_differing(const Sweep *sweep, const uint8_t *row, Interval pixels, bool last)
{
    uint8_t flags[COMPARED_PIXELS];
    size_t count = interval_length(pixels);
    sweep->kernels->compare(sweep->pass, row + pixels.begin * shape_pixel_bytes(&sweep->pass->in),
                            (const float *)sweep->table, count, flags);
    const uint8_t *found = last ? memrchr(flags, 1, count) : memchr(flags, 1, count);
    return found ? pixels.begin + (size_t)(found - flags) : SIZE_MAX;
}

/* Looks inwards from each end, so most of a picture is never read. */
static void widen_bounds(const Sweep *sweep, const uint8_t *row, uint32_t y, uint32_t *words)
{
    size_t width = sweep->pass->in.width;
    size_t first = SIZE_MAX;
    for (size_t x = 0; x < width && first == SIZE_MAX; x += COMPARED_PIXELS)
        first =
            find_differing(sweep, row, (Interval){x, size_min(x + COMPARED_PIXELS, width)}, false);
    if (first == SIZE_MAX)
        return;
    size_t last = SIZE_MAX;
    for (size_t x = width; last == SIZE_MAX && x > first; x -= size_min(x, COMPARED_PIXELS))
        last = find_differing(sweep, row, (Interval){x - size_min(x, COMPARED_PIXELS), x}, true);
    uint32_t found[] = {~(uint32_t)first, ~y, (uint32_t)last + 1, y + 1};
    for (size_t i = 0; i < COUNT_OF(found); i++)
        words[i] = found[i] > words[i] ? found[i] : words[i];
}

static inline void count_keys(SampleType type, const Pass *pass, const void *row, uint32_t *words)
{
    const MeasurePass measure = pass->measure;
    size_t channels = (size_t)pass->in.channels;
    size_t samples = row_samples(&pass->in);
    bool has_alpha = channels_have_alpha(pass->in.channels);
    for (size_t i = 0; i < samples; i++) {
        size_t alpha = i | (channels - 1);
        if (has_alpha && (i == alpha || !(sample_at(row, type, alpha) > 0)))
            continue;
        if (type != SAMPLE_F32) {
            words[type == SAMPLE_U8 ? ((const uint8_t *)row)[i] : ((const uint16_t *)row)[i]]++;
        } else if (isfinite(((const float *)row)[i])) {
            uint32_t key = sample_key(((const float *)row)[i]);
            if (measure.kind == MEASURE_HISTOGRAM)
                words[key >> 16]++;
            for (uint32_t k = 0; measure.kind == MEASURE_FINE_HISTOGRAMS && k < 2; k++)
                if (key >> 16 == measure.prefix[k])
                    words[k << 16 | (key & 0xffff)]++;
        }
    }
}

static void measure_row(const Sweep *sweep, const uint8_t *row, uint32_t y, uint32_t *words)
{
    const Pass *pass = sweep->pass;
    if (pass->measure.kind == MEASURE_BOUNDS)
        widen_bounds(sweep, row, y, words);
    else if (pass->measure.kind == MEASURE_RANGE)
        sweep->kernels->key_range(pass, row, words);
    else if (pass->in.type == SAMPLE_U8)
        count_keys(SAMPLE_U8, pass, row, words);
    else if (pass->in.type == SAMPLE_U16)
        count_keys(SAMPLE_U16, pass, row, words);
    else
        count_keys(SAMPLE_F32, pass, row, words);
}

static void measure(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    if (sweep->first_band_alone && band->rows.begin == 0)
        sweep->kernels->load(ring_row(band->in, 0), pass->in.type, (float *)sweep->table,
                             (size_t)pass->in.channels);
    for (size_t group = band->rows.begin; group < band->rows.end; group++) {
        uint32_t *words = memset(ring_row(band->out, group), 0, sweep->row_bytes);
        Interval rows = pass_input_rows(pass, group);
        for (size_t y = rows.begin; y < rows.end; y++)
            measure_row(sweep, ring_row(band->in, y), (uint32_t)(y - rows.begin), words);
    }
}

size_t sweeps_of_measure(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    /* That band leaves the corner in the table. */
    sweeps->first_band_alone = pass->measure.kind == MEASURE_BOUNDS;
    sweeps->table_bytes = sizeof pass->measure.corner;
    sweeps->row_cost = 8 * pass->measure.rows * row_samples(&pass->in);
    sweeps->window = pass_input_rows;
    sweeps->run = measure;
    return 1;
}
