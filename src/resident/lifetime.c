#include "resident/lifetime.h"

#include <math.h>
#include <sys/eventfd.h>

#include "core/clock.h"

/* While there is work, the end is looked for this often, so that its threads need wake nobody. */
#define BUSY_LOOK_MS 100.0
#define LONGEST_LOOK_MS 1000.0

bool lifetime_init(Lifetime *lifetime, double seconds)
{
    *lifetime = (Lifetime){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .idle_until = clock_ms() + seconds * 1e3,
    };
    return lifetime->wake_fd >= 0;
}

bool lifetime_begin_work(Lifetime *lifetime)
{
    pthread_mutex_lock(&lifetime->lock);
    bool is_open = !lifetime->is_closing;
    lifetime->busy += is_open;
    pthread_mutex_unlock(&lifetime->lock);
    return is_open;
}

void lifetime_end_work(Lifetime *lifetime, double seconds)
{
    pthread_mutex_lock(&lifetime->lock);
    lifetime->idle_until = fmax(lifetime->idle_until, clock_ms() + seconds * 1e3);
    if (--lifetime->busy == 0 && lifetime->is_closing)
        eventfd_write(lifetime->wake_fd, 1);
    pthread_mutex_unlock(&lifetime->lock);
}

void lifetime_shorten(Lifetime *lifetime, double seconds)
{
    pthread_mutex_lock(&lifetime->lock);
    lifetime->idle_until = fmin(lifetime->idle_until, clock_ms() + seconds * 1e3);
    pthread_mutex_unlock(&lifetime->lock);
}

void lifetime_close(Lifetime *lifetime)
{
    pthread_mutex_lock(&lifetime->lock);
    lifetime->is_closing = true;
    eventfd_write(lifetime->wake_fd, 1);
    pthread_mutex_unlock(&lifetime->lock);
}

LifeStage lifetime_look(Lifetime *lifetime, int *ms)
{
    pthread_mutex_lock(&lifetime->lock);
    double left_ms = lifetime->idle_until - clock_ms();
    if (lifetime->is_closing)
        eventfd_read(lifetime->wake_fd, &(eventfd_t){0});
    else if (lifetime->busy == 0 && left_ms <= 0)
        lifetime->is_closing = true;
    LifeStage stage = !lifetime->is_closing ? LIFE_OPEN : lifetime->busy ? LIFE_CLOSING : LIFE_OVER;
    pthread_mutex_unlock(&lifetime->lock);
    *ms = (int)ceil(left_ms > 0 ? fmin(left_ms, LONGEST_LOOK_MS) : BUSY_LOOK_MS);
    return stage;
}
