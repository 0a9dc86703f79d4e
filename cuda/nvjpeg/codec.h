/* What nvJPEG does for us. A NULL Nvjpeg is valid, and can do nothing. */
#pragma once

#include "cuda/jpeg/decode.h"

/* For the current device. NULL if the library is not there or was not built in. */
Nvjpeg *nvjpeg_open(void);
void nvjpeg_close(Nvjpeg *nvjpeg);
int jpeg_engines(const Nvjpeg *nvjpeg);

/*
 * Fills the planes of the jobs that are marked as decoded, and unmarks those that the engines
 * refuse. Their data must have been checked: where it ends too soon the engines report success, and
 * leave the rest of the picture as the previous image left it. False only if the device fails.
 */
bool engines_decode(GpuWorkspace *workspace, JpegJob *jobs, const ScanJob *scans, size_t count);

bool nvjpeg_encoder_wins(const GpuWorkspace *workspace, const Output *output);
/* False if it has written nothing, so that the rows can still go to libjpeg-turbo. */
bool nvjpeg_encode(GpuWorkspace *workspace, const Image *image, Output *output);
void nvjpeg_encoder_close(GpuWorkspace *workspace);
