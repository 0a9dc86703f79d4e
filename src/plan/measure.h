/*
 * Steps that depend on the pixels. For such a step, plan_create() gives a plan that stops there and
 * only measures. Run it into a Meter, add the finding to the request, and plan again, until a plan
 * no longer measures. Only the figures leave the device.
 */
#pragma once

#include "plan/plan.h"

static inline bool plan_measures(const Plan *plan)
{
    return plan->pass_count > 0 && plan->passes[plan->pass_count - 1].kind == PASS_MEASURE;
}

/* With these no step measures, and --trim and --normalize change nothing. */
#define BLANK_FINDINGS ((Findings){.count = 2 * (size_t)MAX_MEASURING_STEPS})

/* Whether two measuring plans of one recipe and image are sure to find the same. */
bool measurements_agree(const Plan *a, const Plan *b);

typedef struct Meter {
    RowSink sink; /* takes the plan's output, for one image or for several that count as one */
    const Pass *pass;
    size_t rows_taken;
    uint64_t *totals; /* one for each word of a row */
} Meter;

/* The plan must outlive it. It needs meter_close() after a failure too. */
bool meter_open(Meter *meter, const Plan *plan, Error *error);
void meter_close(Meter *meter);

/* Adds to the findings that the plan was made with. Returns a static warning, or NULL. */
const char *meter_conclude(const Meter *meter, Findings *findings);
