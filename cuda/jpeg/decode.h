/* Decoding JPEGs on the device, to the pixels that libjpeg-turbo gives. */
#pragma once

#include "cuda/workspace.h"

typedef struct JpegJob {
    const CodedSource *source;
    Image image;  /* on the device */
    bool decoded; /* if not, libjpeg-turbo must give the verdict */
} JpegJob;

/* Whether the kernels can take it. */
bool jpeg_is_decodable(const CodedSource *source);
/* The device memory that jpeg_decode() takes beside the job's image. */
size_t jpeg_job_bytes(const JpegJob *job);
/* Queues the work for up to GROUP_TASKS jobs. False only if the device fails or has no room. */
bool jpeg_decode(GpuWorkspace *workspace, const JpegJob *jobs, size_t count);
/* Sets `decoded` in the jobs of the last jpeg_decode(). */
bool jpeg_await_verdicts(GpuWorkspace *workspace, JpegJob *jobs, size_t count);
