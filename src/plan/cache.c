#include "plan/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { BUCKETS = 1024, ENTRY_BYTES = 4096 /* so that tiny plans too are bounded in number */ };

struct CachedPlan {
    uint64_t recipe_id;
    PlanRequest request;
    Plan *plan; /* NULL while its first user makes it, and if that failed */
    bool failed;
    size_t users, bytes;
    LIST_ENTRY(CachedPlan) in_bucket;
    TAILQ_ENTRY(CachedPlan) in_idle;
};

struct PlanCache {
    _Atomic uint64_t recipes;
    size_t limit, bytes;
    pthread_mutex_t lock;
    pthread_cond_t made;
    TAILQ_HEAD(, CachedPlan) idle;
    LIST_HEAD(Bucket, CachedPlan) buckets[BUCKETS];
};

PlanCache *plan_cache_create(size_t bytes)
{
    PlanCache *cache = malloc(sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (PlanCache){
        .limit = bytes,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .made = PTHREAD_COND_INITIALIZER,
    };
    TAILQ_INIT(&cache->idle);
    return cache;
}

static void free_entry(CachedPlan *cached)
{
    if (cached->plan)
        plan_free(cached->plan);
    free(cached);
}

void plan_cache_destroy(PlanCache *cache)
{
    if (!cache)
        return;
    for (CachedPlan *cached = TAILQ_FIRST(&cache->idle), *next; cached; cached = next) {
        next = TAILQ_NEXT(cached, in_idle);
        free_entry(cached);
    }
    free(cache);
}

uint64_t plan_cache_new_recipe_id(PlanCache *cache)
{
    return ++cache->recipes;
}

static struct Bucket *bucket_for(PlanCache *cache, const PlanRequest *request)
{
    size_t hash = request->stored.width * 619 + request->stored.height * 29 + request->size_index;
    return &cache->buckets[hash % BUCKETS];
}

/* Holds the entry for this request, which is new and without a plan if `*is_new`. */
static CachedPlan *hold(PlanCache *cache, uint64_t recipe_id, const PlanRequest *request,
                        bool *is_new)
{
    struct Bucket *bucket = bucket_for(cache, request);
    CachedPlan *cached = LIST_FIRST(bucket);
    while (cached && (cached->failed || cached->recipe_id != recipe_id ||
                      !plan_request_equal(&cached->request, request)))
        cached = LIST_NEXT(cached, in_bucket);
    *is_new = !cached;
    if (cached) {
        if (cached->users++ == 0)
            TAILQ_REMOVE(&cache->idle, cached, in_idle);
        while (!cached->plan && !cached->failed)
            pthread_cond_wait(&cache->made, &cache->lock);
    } else if ((cached = malloc(sizeof *cached))) {
        *cached = (CachedPlan){.recipe_id = recipe_id, .request = *request, .users = 1};
        LIST_INSERT_HEAD(bucket, cached, in_bucket);
    }
    return cached;
}

static void make(PlanCache *cache, const Recipe *recipe, CachedPlan *cached, Error *error)
{
    Plan *plan = plan_create(recipe, &cached->request, error);
    pthread_mutex_lock(&cache->lock);
    cached->plan = plan;
    cached->failed = !plan;
    cached->bytes = plan ? plan_bytes(plan) + ENTRY_BYTES : 0;
    cache->bytes += cached->bytes;
    pthread_cond_broadcast(&cache->made);
    pthread_mutex_unlock(&cache->lock);
}

CachedPlan *plan_cache_get(PlanCache *cache, const Recipe *recipe, uint64_t recipe_id,
                           const PlanRequest *request, Error *error)
{
    /* After another thread's failure this one tries for itself, which gives it the cause. */
    for (bool is_new = false; !is_new;) {
        pthread_mutex_lock(&cache->lock);
        CachedPlan *cached = hold(cache, recipe_id, request, &is_new);
        pthread_mutex_unlock(&cache->lock);
        if (!cached) {
            error_set(error, "out of memory");
            break;
        }
        if (is_new)
            make(cache, recipe, cached, error);
        if (cached->plan)
            return cached;
        plan_cache_release(cache, cached);
    }
    return NULL;
}

void plan_cache_release(PlanCache *cache, CachedPlan *cached)
{
    pthread_mutex_lock(&cache->lock);
    if (--cached->users == 0) {
        if (cached->failed) {
            LIST_REMOVE(cached, in_bucket);
            free_entry(cached);
        } else {
            TAILQ_INSERT_TAIL(&cache->idle, cached, in_idle);
        }
    }
    for (CachedPlan *old = TAILQ_FIRST(&cache->idle), *next; old && cache->bytes > cache->limit;
         old = next) {
        next = TAILQ_NEXT(old, in_idle);
        TAILQ_REMOVE(&cache->idle, old, in_idle);
        LIST_REMOVE(old, in_bucket);
        cache->bytes -= old->bytes;
        free_entry(old);
    }
    pthread_mutex_unlock(&cache->lock);
}

const Plan *cached_plan(const CachedPlan *cached)
{
    return cached->plan;
}
