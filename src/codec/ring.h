/* Parts of an image that the pool works on in parallel, and that are taken back in order. */
#pragma once

#include "core/error.h"
#include "core/pool.h"
#include "core/size.h"

enum { RING_SLOTS = 18 };

/* The owner has an array of RING_SLOTS parts, each with a Work. */
typedef struct WorkRing {
    Pool *pool;
    size_t slots; /* in use */
    size_t submitted, taken;
    Work *works[RING_SLOTS];
} WorkRing;

/* With a part to spare, the threads have work while the owner fills or empties one. */
static inline WorkRing ring_on(Pool *pool)
{
    return (WorkRing){.pool = pool,
                      .slots = pool ? size_min(pool_threads(pool) + 2, RING_SLOTS) : 1};
}

static inline size_t ring_pending(const WorkRing *ring)
{
    return ring->submitted - ring->taken;
}

static inline bool ring_is_full(const WorkRing *ring)
{
    return ring_pending(ring) == ring->slots;
}

/* The slot to fill and submit next, unless the ring is full. */
static inline size_t ring_next_slot(const WorkRing *ring)
{
    return ring->submitted % ring->slots;
}

static inline void ring_submit(WorkRing *ring, Work *work)
{
    ASSERT(!ring_is_full(ring));
    ring->works[ring->submitted++ % ring->slots] = work;
    pool_submit(ring->pool, work);
}

/* Waits for the oldest part. */
static inline Work *ring_take(WorkRing *ring)
{
    ASSERT(ring_pending(ring) > 0);
    Work *work = ring->works[ring->taken++ % ring->slots];
    pool_wait(ring->pool, work);
    return work;
}

static inline void ring_abandon(WorkRing *ring)
{
    while (ring_pending(ring) > 0)
        ring_take(ring);
}
