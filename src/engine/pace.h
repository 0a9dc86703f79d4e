/* How many times longer than estimated a device has lately taken. Any thread may use it. */
#pragma once

#include <pthread.h>

typedef struct Pace {
    pthread_mutex_t lock;
    double measured_ms, estimated_ms; /* sums in which older runs count for less */
    double noted_at;
} Pace;

#define PACE_UNKNOWN ((Pace){.lock = PTHREAD_MUTEX_INITIALIZER})

void pace_note(Pace *pace, double estimated_ms, double measured_ms, double now_ms);
/* It returns to 1 while nothing is noted, so a device that was once slow is tried again. */
double pace_factor(Pace *pace, double now_ms);
