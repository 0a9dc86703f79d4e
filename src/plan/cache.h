/* The plans of recent shapes, shared between threads. */
#pragma once

#include "plan/plan.h"

typedef struct PlanCache PlanCache;
typedef struct CachedPlan CachedPlan;

/* Plans that nobody holds are dropped, oldest first, once all take more than about `bytes`. */
PlanCache *plan_cache_create(const Recipe *recipe, size_t bytes);
void plan_cache_destroy(PlanCache *cache);

/* NULL if there can be no such plan. */
CachedPlan *plan_cache_get(PlanCache *cache, const PlanRequest *request, Error *error);
void plan_cache_release(PlanCache *cache, CachedPlan *cached);
const Plan *cached_plan(const CachedPlan *cached);
