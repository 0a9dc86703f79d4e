#include "engine/pace.h"

#include <math.h>

#include "core/clock.h"

#define HALF_LIFE_MS 500.0
/* The estimate counts as much as measuring this much work does. */
#define PRIOR_MS 2.0
/* One run that was held up, as by a first allocation, must not condemn a device for long. */
#define MOST_SURPRISE 4.0

static double age(PaceRecord *record, double now_ms)
{
    if (now_ms > record->noted_at) {
        double kept = exp2((record->noted_at - now_ms) / HALF_LIFE_MS);
        record->measured_ms *= kept;
        record->estimated_ms *= kept;
        record->noted_at = now_ms;
    }
    return (record->measured_ms + PRIOR_MS) / (record->estimated_ms + PRIOR_MS);
}

void pace_note(Pace *pace, double estimated_ms, double measured_ms, double now_ms)
{
    pthread_mutex_lock(&pace->lock);
    double expected_ms = age(&pace->record, now_ms) * estimated_ms;
    pace->record.measured_ms += fmin(measured_ms, MOST_SURPRISE * expected_ms);
    pace->record.estimated_ms += estimated_ms;
    pthread_mutex_unlock(&pace->lock);
}

double pace_factor(Pace *pace, double now_ms)
{
    pthread_mutex_lock(&pace->lock);
    double factor = age(&pace->record, now_ms);
    pthread_mutex_unlock(&pace->lock);
    return factor;
}

void pace_restore(Pace *pace, PaceRecord record)
{
    pthread_mutex_lock(&pace->lock);
    pace->record = record;
    pthread_mutex_unlock(&pace->lock);
}

bool pace_records_are_valid(const PaceRecords *records)
{
    const double most_ms = 1e9;
    double now_ms = clock_ms();
    bool are_valid = true;
    for (size_t i = 0; i < 2 * PACES_PER_DEVICE; i++) {
        const PaceRecord *record = &records->of[i / PACES_PER_DEVICE][i % PACES_PER_DEVICE];
        are_valid = are_valid && record->measured_ms >= 0 && record->measured_ms < most_ms &&
                    record->estimated_ms >= 0 && record->estimated_ms < most_ms &&
                    record->noted_at >= 0 && record->noted_at <= now_ms;
    }
    return are_valid;
}
