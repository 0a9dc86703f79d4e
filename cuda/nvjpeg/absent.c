/* A build without nvJPEG. */
#include "cuda/nvjpeg/codec.h"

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

bool engines_decode(GpuWorkspace *workspace, JpegJob *jobs, const ScanJob *scans, size_t count)
{
    return true;
}

bool nvjpeg_encoder_wins(const GpuWorkspace *workspace, const Output *output)
{
    return false;
}

bool nvjpeg_encode(GpuWorkspace *workspace, const Image *image, Output *output)
{
    return false;
}

void nvjpeg_encoder_close(GpuWorkspace *workspace)
{
}
