/* From a recipe and an image's header to passes and their tables. */
#pragma once

#include "plan/recipe.h"

/* What one measuring pass found. Only plan/measure.c looks inside. */
typedef struct Finding {
    uint64_t low[2], high[2];
} Finding;

typedef struct Findings {
    size_t count;
    Finding all[2 * MAX_MEASURING_STEPS];
} Findings;

typedef struct PlanRequest {
    Shape stored;      /* the input at full size, as it lies in its file */
    Turn orientation;  /* applied before the first step */
    int decode_shrink; /* 1, or the decoder divides both sides by this, rounding up */
    size_t size_index; /* which of recipe_size_list()'s sizes */
    SampleType out_type;
    int out_channels;
    bool keeps_units;   /* a float output keeps the input's units; otherwise its white is 1 */
    bool omits_weights; /* the plan is only asked for its shapes and costs, and is never run */
    Findings findings;  /* see plan/measure.h */
} PlanRequest;

bool plan_request_equal(const PlanRequest *a, const PlanRequest *b);
/* For a request that comes from another process. The recipe must be valid. */
bool plan_request_is_valid(const Recipe *recipe, const PlanRequest *request);

/* A plan is never changed, so threads may share it. No pass points into the recipe. */
Plan *plan_create(const Recipe *recipe, const PlanRequest *request, Error *error);
void plan_free(Plan *plan);

/* For a backend that makes the plan again in another process. */
typedef struct PlanOrigin {
    const Recipe *recipe; /* valid only while its run lasts */
    PlanRequest request;
} PlanOrigin;

const PlanOrigin *plan_origin(const Plan *plan);

/* The largest `decode_shrink` (1, 2, 4 or 8) that --fast allows for all of the recipe's outputs. */
int plan_decode_shrink(const Recipe *recipe, const Shape *stored, Turn orientation);
