#include "codec/fit.h"

#include <math.h>

#include "codec/encoder.h"

/* What JPEG multiplies its quantisers by. Sizes in every format lie near a power of this. */
static double log_coarseness(int quality)
{
    return log(quality < 50 ? 5000.0 / quality : 204 - 2 * quality);
}

/* The qualities between `low`, which fits, and `high`, which does not, are open. */
typedef struct FitRange {
    int low, high;
} FitRange;

static FitRange open_range(const size_t *sizes, double limit, FitRange range)
{
    for (int quality = range.low + 1; quality < range.high; quality++)
        if (sizes[quality] > 0 && (double)sizes[quality] > limit)
            range.high = quality;
        else if (sizes[quality] > 0)
            range.low = quality;
    return range;
}

/* The highest open quality that should fit, by the known sizes next to the range. */
static int guess(const size_t *sizes, double limit, FitRange range)
{
    const double usual_slope = -0.6;
    int below = range.low;
    int above = range.high;
    while (below > 0 && sizes[below] == 0)
        below--;
    while (above <= MOST_QUALITY && sizes[above] == 0)
        above++;
    bool has_above = above <= MOST_QUALITY;
    if (below == 0 && !has_above)
        return range.high - 1;
    int known = has_above ? above : below;
    double slope = has_above && below > 0 ? log((double)sizes[above] / (double)sizes[below]) /
                                                (log_coarseness(above) - log_coarseness(below))
                                          : usual_slope;
    int quality = range.high - 1;
    while (quality > range.low + 1 &&
           (double)sizes[known] * exp(slope * (log_coarseness(quality) - log_coarseness(known))) >
               limit)
        quality--;
    return quality;
}

static FitTrial choose_trial(const FitSearch *search, FitRange range)
{
    enum { TRIALS_BEFORE_HALVING = 5 };
    if (search->whole_trials >= TRIALS_BEFORE_HALVING)
        return (FitTrial){(range.low + range.high) / 2, false};
    if (search->sample_scale == 0 || range.high - range.low == 2)
        return (FitTrial){guess(search->sizes[0], (double)search->limit, range), false};
    double limit = ((double)search->limit - (double)search->fixed_bytes) / search->sample_scale;
    FitRange sampled = open_range(search->sizes[1], limit, range);
    if (sampled.high - sampled.low > 1)
        return (FitTrial){guess(search->sizes[1], limit, sampled), true};
    return (FitTrial){sampled.low > range.low ? sampled.low : range.low + 1, false};
}

static FitRange whole_range(const FitSearch *search)
{
    int least = search->most_quality < LEAST_FIT_QUALITY ? search->most_quality : LEAST_FIT_QUALITY;
    return open_range(search->sizes[0], (double)search->limit,
                      (FitRange){least - 1, search->most_quality + 1});
}

void fit_begin(FitSearch *search, const WriteRequest *request, const Metadata *written)
{
    size_t sampled = request->frames ? 0 : sample_height(request->shape.height);
    *search = (FitSearch){
        .limit = request->settings->max_bytes,
        .most_quality = request->settings->quality,
        .fixed_bytes = written->profile.size + written->exif.size + written->xmp.size +
                       written->iptc.size + written->texts.size,
        .sample_scale = sampled > 0 ? (double)request->shape.height / (double)sampled : 0,
    };
    search->trial = choose_trial(search, whole_range(search));
}

/* Only qualities above the best are tried, so any whole trial that fits is better. */
void fit_keep_best(const FitSearch *search, Buffer *bytes, size_t other_bytes, Buffer *best)
{
    if (search->trial.is_sample || bytes->size + other_bytes > search->limit)
        return;
    Buffer spare = *best;
    *best = *bytes;
    *bytes = spare;
}

FitOutcome fit_note(FitSearch *search, size_t size)
{
    int quality = search->trial.quality;
    search->sizes[search->trial.is_sample][quality] = size_max(size, 1);
    if (!search->trial.is_sample) {
        search->whole_trials++;
        if (search->sizes[1][quality] > 0 && size > search->fixed_bytes)
            search->sample_scale =
                (double)(size - search->fixed_bytes) / (double)search->sizes[1][quality];
    }
    FitRange range = whole_range(search);
    if (range.high - range.low > 1) {
        search->trial = choose_trial(search, range);
        return FIT_GOES_ON;
    }
    bool fits = search->sizes[0][range.low] > 0;
    search->trial = (FitTrial){fits ? range.low : range.high, false};
    return fits ? FIT_FOUND : FIT_IMPOSSIBLE;
}

bool fit_fail(const FitSearch *search, Error *error)
{
    int quality = search->trial.quality;
    return FAIL(
        error, "even at quality %d it has %zu bytes, over --max-bytes %zu; make it smaller with -r",
        quality, search->sizes[0][quality], search->limit);
}

bool fit_is_searched(const WriteRequest *request)
{
    const WriteSettings *settings = request->settings;
    const Format *format = request->format;
    bool is_lossy =
        format->keeps_frames == FRAMES_PAGED
            ? settings->tiff_method == TIFF_METHOD_JPEG && !request->frames
            : format->has_quality && !(settings->lossless && format->coded != CODED_JPEG);
    return settings->max_bytes > 0 && is_lossy && !request->whole;
}
