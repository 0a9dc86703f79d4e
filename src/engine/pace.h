/* How many times longer than estimated a device has lately taken. Any thread may use it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef struct PaceRecord {
    double measured_ms, estimated_ms; /* sums in which older runs count for less */
    double noted_at;
} PaceRecord;

typedef struct Pace {
    pthread_mutex_t lock;
    PaceRecord record;
} Pace;

/* Work with and without a GPU's codecs has a pace each, as they differ on a small card. */
enum { PACES_PER_DEVICE = 2 };

/* What one process hands on to the next: the paces of the CPU and of the GPU. */
typedef struct PaceRecords {
    PaceRecord of[2][PACES_PER_DEVICE];
} PaceRecords;

#define PACE_UNKNOWN ((Pace){.lock = PTHREAD_MUTEX_INITIALIZER})

void pace_note(Pace *pace, double estimated_ms, double measured_ms, double now_ms);
/* It returns to 1 while nothing is noted, so a device that was once slow is tried again. */
double pace_factor(Pace *pace, double now_ms);

void pace_restore(Pace *pace, PaceRecord record);
bool pace_records_are_valid(const PaceRecords *records);
