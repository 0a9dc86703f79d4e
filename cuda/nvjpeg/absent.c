/* A build without nvJPEG. */
#include "cuda/jpeg.h"

Nvjpeg *nvjpeg_open(void)
{
    return NULL;
}

void nvjpeg_close(Nvjpeg *nvjpeg)
{
}

int jpeg_engines(const Nvjpeg *nvjpeg)
{
    return 0;
}

bool jpeg_engines_saturated(Nvjpeg *nvjpeg)
{
    return false;
}

size_t jpeg_job_bytes(const JpegJob *job)
{
    return 0;
}

bool jpeg_decode(GpuWorkspace *workspace, JpegJob *jobs, size_t count)
{
    return true;
}

bool jpeg_encoder_wins(const GpuWorkspace *workspace, const Output *output)
{
    return false;
}

bool jpeg_encode(GpuWorkspace *workspace, const Image *image, Output *output)
{
    return false;
}

void jpeg_encoder_close(GpuWorkspace *workspace)
{
}
