#include "engine/pace.h"

#include <math.h>

#define HALF_LIFE_MS 500.0
/* The estimate counts as much as measuring this much work does. */
#define PRIOR_MS 2.0
/* One run that was held up, as by a first allocation, must not condemn a device for long. */
#define MOST_SURPRISE 4.0

static double age(Pace *pace, double now_ms)
{
    if (now_ms > pace->noted_at) {
        double kept = exp2((pace->noted_at - now_ms) / HALF_LIFE_MS);
        pace->measured_ms *= kept;
        pace->estimated_ms *= kept;
        pace->noted_at = now_ms;
    }
    return (pace->measured_ms + PRIOR_MS) / (pace->estimated_ms + PRIOR_MS);
}

void pace_note(Pace *pace, double estimated_ms, double measured_ms, double now_ms)
{
    pthread_mutex_lock(&pace->lock);
    double expected_ms = age(pace, now_ms) * estimated_ms;
    pace->measured_ms += fmin(measured_ms, MOST_SURPRISE * expected_ms);
    pace->estimated_ms += estimated_ms;
    pthread_mutex_unlock(&pace->lock);
}

double pace_factor(Pace *pace, double now_ms)
{
    pthread_mutex_lock(&pace->lock);
    double factor = age(pace, now_ms);
    pthread_mutex_unlock(&pace->lock);
    return factor;
}
