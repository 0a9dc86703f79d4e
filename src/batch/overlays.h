/* The images of --overlay: read once, and converted once for each colour profile that turns up. */
#pragma once

#include <pthread.h>

#include "codec/codec.h"
#include "plan/cache.h"

/* Sets `shape` and `pixels`, as sRGB. The caller frees `pixels`, after a failure too. */
bool overlay_load(Overlay *overlay, const char *path, Error *error);

/* A recipe whose overlays are in one profile. */
typedef struct ProfiledRecipe {
    Recipe recipe;
    uint64_t id; /* in the engine's plans */
    Buffer profile;
    size_t users;
    struct ProfiledRecipe *next;
} ProfiledRecipe;

typedef struct ProfiledRecipes {
    pthread_mutex_t lock;
    ProfiledRecipe *latest;
} ProfiledRecipes;

/* Gives NULL in `*taken` if `recipe` itself suits the image that `reader` has. */
bool profiled_recipe_take(ProfiledRecipes *all, PlanCache *plans, const Recipe *recipe,
                          const Reader *reader, ProfiledRecipe **taken, Error *error);
void profiled_recipe_give(ProfiledRecipes *all, ProfiledRecipe *taken);
void profiled_recipes_free(ProfiledRecipes *all);
