/* Shares the inputs of a run out among threads. */
#pragma once

#include "batch/survey.h"
#include "engine/devices.h"

/* `devices` is NULL in a dry run. Both are false if memory was too short to begin. */

/* An image to a thread, or a group of them where the backend gains from that. */
bool schedule_files(const Survey *survey, Devices *devices, const Workload *workload);
/* One input after another, a frame to a thread, written in order. */
bool schedule_streams(const Survey *survey, Devices *devices);
