/*
 * A Finding holds, of MEASURE_BOUNDS, the least x and y and one past the greatest. Of the others,
 * low[0] and high[0] are the keys or bins of the two ends, and low[1] and high[1] how many samples
 * of those bins are left out. All are 0 if nothing was found.
 */
#include "plan/measure.h"

#include <stdlib.h>

#include "core/pixel_math.h"
#include "plan/builder.h"

enum { DEEP_BINS = 1 << 16, WORD_BYTES = sizeof(uint32_t), MOST_GROUP_ROWS = 4096 };

/* ---- Plans ---- */

static const Finding *next_finding(Builder *builder)
{
    const PlanRequest *request = builder->request;
    bool known = builder->findings_used < request->findings.count;
    return known ? &request->findings.all[builder->findings_used++] : NULL;
}

static bool add_measure(Builder *builder, const char *name, MeasurePass measure)
{
    const Shape *in = &builder->shape;
    size_t words = measure.kind == MEASURE_BOUNDS            ? 4
                   : measure.kind == MEASURE_RANGE           ? 2
                   : measure.kind == MEASURE_FINE_HISTOGRAMS ? 2 * DEEP_BINS
                   : in->type == SAMPLE_U8                   ? 256
                                                             : DEEP_BINS;
    /* A group is small enough to share the work out, and much larger than its figures. */
    size_t group_bytes = size_max(128 * KIB, 16 * words * WORD_BYTES);
    measure.rows = size_min(size_divide_up(group_bytes, shape_row_bytes(in)),
                            size_min(in->height, MOST_GROUP_ROWS));
    Shape out = {words, size_divide_up(in->height, measure.rows), WORD_BYTES, SAMPLE_U8};
    Pass *pass = builder_append(builder, PASS_MEASURE, name, &out);
    if (pass)
        pass->measure = measure;
    return pass;
}

bool add_trim(Builder *builder, double percent)
{
    const Finding *found = next_finding(builder);
    if (!found) {
        if (!settle_view(builder) || (builder->linear && !enter_encoded_depth(builder)))
            return false;
        float tolerance = (float)(percent * builder->white / 100);
        return add_measure(builder, "trim", (MeasurePass){MEASURE_BOUNDS, .tolerance = tolerance});
    }
    size_t right = size_min(found->high[0], view_width(&builder->view));
    size_t bottom = size_min(found->high[1], view_height(&builder->view));
    if (found->low[0] < right && found->low[1] < bottom)
        add_inner_crop(builder, found->low[0], found->low[1], right - found->low[0],
                       bottom - found->low[1]);
    return true;
}

static bool measure_tones(Builder *builder, MeasurePass measure)
{
    /* The order of the pixels does not matter here, so the view need not be turned. */
    View *view = &builder->view;
    view->transposed = view->x.reversed = view->y.reversed = false;
    return settle_view(builder) && add_measure(builder, "normalize", measure);
}

bool add_normalize(Builder *builder, double percent)
{
    if (builder->linear && !enter_encoded_depth(builder))
        return false;
    const Finding *found = next_finding(builder);
    if (!found)
        return measure_tones(builder, (MeasurePass){percent > 0 ? MEASURE_HISTOGRAM : MEASURE_RANGE,
                                                    .left_out = percent / 100});
    bool is_float = builder->shape.type == SAMPLE_F32;
    if (is_float && percent > 0) {
        uint32_t low = (uint16_t)found->low[0];
        uint32_t high = (uint16_t)found->high[0];
        if (!(found = next_finding(builder)))
            return measure_tones(builder,
                                 (MeasurePass){MEASURE_FINE_HISTOGRAMS, .prefix = {low, high}});
    }
    double black = is_float ? sample_of_key((uint32_t)found->low[0]) : (double)found->low[0];
    double white = is_float ? sample_of_key((uint32_t)found->high[0]) : (double)found->high[0];
    return !(black < white) || add_stretch(builder, black, white);
}

/* Leaves out the size if the plan stops before the step that lists it. */
static PlanRequest effective_request(const Plan *plan)
{
    const Recipe *recipe = plan_origin(plan)->recipe;
    PlanRequest request = plan_origin(plan)->request;
    size_t measuring_steps = 0;
    for (const Step *step = recipe->steps; step < recipe->steps + recipe->step_count; step++) {
        if (step->kind == STEP_RESIZE && step->resize.count > 1)
            break;
        measuring_steps += step->kind == STEP_TRIM || step->kind == STEP_NORMALIZE;
    }
    if (request.findings.count < measuring_steps)
        request.size_index = 0;
    return request;
}

bool measurements_agree(const Plan *a, const Plan *b)
{
    PlanRequest first = effective_request(a);
    PlanRequest second = effective_request(b);
    return plan_request_equal(&first, &second);
}

/* ---- Findings ---- */

static bool take_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count, Error *error)
{
    Meter *meter = (Meter *)sink;
    const Pass *pass = meter->pass;
    for (size_t i = 0; i < count; i++) {
        uint32_t top = (uint32_t)(meter->rows_taken++ % pass->out.height * pass->measure.rows);
        for (size_t k = 0; k < pass->out.width; k++) {
            uint32_t word = 0;
            memcpy(&word, rows + i * stride + k * WORD_BYTES, WORD_BYTES);
            if (pass->measure.kind == MEASURE_BOUNDS && k % 2 == 1 && word != 0)
                word = k == 1 ? word - top : word + top;
            if (pass->measure.kind > MEASURE_RANGE)
                meter->totals[k] += word;
            else if (word > meter->totals[k])
                meter->totals[k] = word;
        }
    }
    return true;
}

bool meter_open(Meter *meter, const Plan *plan, Error *error)
{
    ASSERT(plan_measures(plan));
    *meter = (Meter){{take_rows},
                     &plan->passes[plan->pass_count - 1],
                     0,
                     calloc(plan->out.width, sizeof(uint64_t))};
    return meter->totals || FAIL_MEMORY(error);
}

void meter_close(Meter *meter)
{
    free(meter->totals);
    meter->totals = NULL;
}

/* Gives the first bin from one end that has more than the samples `skipped`, and what is left. */
static void find_end(const uint64_t *counts, size_t bins, bool from_top, uint64_t skipped,
                     uint64_t end[2])
{
    for (size_t i = 0; i < bins; i++) {
        size_t bin = from_top ? bins - 1 - i : i;
        if (counts[bin] > skipped) {
            end[0] = bin;
            end[1] = skipped;
            return;
        }
        skipped -= counts[bin];
    }
}

static Finding histogram_ends(const Meter *meter)
{
    size_t bins = meter->pass->out.width;
    uint64_t samples = 0;
    for (size_t i = 0; i < bins; i++)
        samples += meter->totals[i];
    /* The nudge settles products that a decimal such as 0.7 just misses in binary. */
    uint64_t skipped = (uint64_t)((double)samples * meter->pass->measure.left_out + 1e-6);
    Finding found = {0};
    find_end(meter->totals, bins, false, skipped, found.low);
    find_end(meter->totals, bins, true, skipped, found.high);
    return found;
}

static Finding fine_ends(const Meter *meter, const Finding *coarse)
{
    Finding found = {0};
    find_end(meter->totals, DEEP_BINS, false, coarse->low[1], found.low);
    find_end(meter->totals + DEEP_BINS, DEEP_BINS, true, coarse->high[1], found.high);
    found.low[0] += coarse->low[0] * DEEP_BINS;
    found.high[0] += coarse->high[0] * DEEP_BINS;
    return found;
}

const char *meter_conclude(const Meter *meter, Findings *findings)
{
    ASSERT(findings->count < COUNT_OF(findings->all));
    Finding *found = &findings->all[findings->count++];
    const uint64_t *totals = meter->totals;
    *found = (Finding){0};
    switch (meter->pass->measure.kind) {
    case MEASURE_BOUNDS:
        if (totals[2] == 0)
            return "the image is blank, so it was not trimmed";
        *found = (Finding){{(uint32_t)~totals[0], (uint32_t)~totals[1]}, {totals[2], totals[3]}};
        break;
    case MEASURE_RANGE:
        if (totals[0] != 0)
            *found = (Finding){{(uint32_t)~totals[0]}, {totals[1]}};
        break;
    case MEASURE_HISTOGRAM:
        *found = histogram_ends(meter);
        break;
    case MEASURE_FINE_HISTOGRAMS:
        *found = fine_ends(meter, found - 1);
        break;
    }
    return NULL;
}
