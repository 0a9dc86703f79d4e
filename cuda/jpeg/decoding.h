/* What the host sides of the baseline and the progressive decoder share. */
#pragma once

#include "cuda/decode.h"
#include "cuda/jpeg/kernels.h"
#include "cuda/transfer.h"

/* The images of a group that are in colour, as a table with room for all. */
typedef struct PlanesJobs {
    PlanesJob *jobs;
    size_t count;
} PlanesJobs;

Shape plane_shape(const DecodeJob *job, int component);
/* The device memory that take_planes() takes. A grey image is its own plane. */
size_t planes_bytes(const DecodeJob *job);
void take_planes(GpuWorkspace *workspace, const DecodeJob *job, Image planes[3], PlanesJobs *jobs);
bool queue_planes(GpuWorkspace *workspace, const PlanesJobs *jobs);

/*
 * Leaves out the stuffing and the restart markers, and notes in bits where each interval ends. It
 * adds up to a word of zeros, and ends on a whole one.
 */
bool upload_scan(Upload *upload, const uint8_t *at, size_t size, uint32_t *ends, size_t intervals);
