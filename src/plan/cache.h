/* The plans of recent shapes, shared between threads. */
#pragma once

#include "plan/plan.h"

typedef struct PlanCache PlanCache;
typedef struct CachedPlan CachedPlan;

/* Plans that nobody holds are dropped, oldest first, once all take more than about `bytes`. */
PlanCache *plan_cache_create(size_t bytes);
void plan_cache_destroy(PlanCache *cache);

/* A number that has not been given before, to stand for one recipe. */
uint64_t plan_cache_new_recipe_id(PlanCache *cache);

/* NULL if there can be no such plan. */
CachedPlan *plan_cache_get(PlanCache *cache, const Recipe *recipe, uint64_t recipe_id,
                           const PlanRequest *request, Error *error);
void plan_cache_release(PlanCache *cache, CachedPlan *cached);
const Plan *cached_plan(const CachedPlan *cached);
