/* JPEG on the device, through nvJPEG. A NULL Nvjpeg is valid, and can do nothing. */
#pragma once

#include "cuda/workspace.h"

/* For the current device. NULL if the library is not there or was not built in. */
Nvjpeg *nvjpeg_open(void);
void nvjpeg_close(Nvjpeg *nvjpeg);
int jpeg_engines(const Nvjpeg *nvjpeg);
/* Whether enough groups are waiting for the engines to keep them busy. */
bool jpeg_engines_saturated(Nvjpeg *nvjpeg);

typedef struct JpegJob {
    JpegStream stream;
    Image image;  /* on the device */
    bool decoded; /* if not, libjpeg-turbo must give the verdict */
} JpegJob;

/* The device memory that jpeg_decode() takes beside the job's image. */
size_t jpeg_job_bytes(const JpegJob *job);
/* False only if the device fails. */
bool jpeg_decode(GpuWorkspace *workspace, JpegJob *jobs, size_t count);

bool jpeg_encoder_wins(const GpuWorkspace *workspace, const Output *output);
/* False if it has written nothing, so that the rows can still go to libjpeg-turbo. */
bool jpeg_encode(GpuWorkspace *workspace, const Image *image, Output *output);
void jpeg_encoder_close(GpuWorkspace *workspace);
