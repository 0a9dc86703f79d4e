/* nvJPEG's encoder, for --fast. */
#include <stdlib.h>

#include "core/clock.h"
#include "cuda/nvjpeg/library.h"

/* Below this, libjpeg-turbo on the calling thread costs less than the encoder's many launches. */
#define ENCODER_MIN_PIXELS (MIB / 2)

struct JpegEncoder {
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t parameters;
    bool broken;
    Buffer stream;
};

#define SUCCEEDS(call) (nvjpeg->call == NVJPEG_STATUS_SUCCESS)

bool nvjpeg_encoder_wins(const GpuWorkspace *workspace, const Output *output)
{
    const Shape *shape = &output->plan->out;
    return output->write_jpeg && workspace->gpu->nvjpeg &&
           !(workspace->encoder && workspace->encoder->broken) &&
           shape->width * shape->height >= ENCODER_MIN_PIXELS;
}

static JpegEncoder *open_encoder(Nvjpeg *nvjpeg, cudaStream_t stream)
{
    JpegEncoder *encoder = calloc(1, sizeof *encoder);
    if (!encoder)
        return NULL;
    pthread_mutex_lock(&nvjpeg->setup);
    if (!nvjpeg->handle &&
        !SUCCEEDS(CreateEx(NVJPEG_BACKEND_DEFAULT, NULL, NULL, 0, &nvjpeg->handle)))
        nvjpeg->handle = NULL;
    encoder->broken = !nvjpeg->handle ||
                      !SUCCEEDS(EncoderStateCreate(nvjpeg->handle, &encoder->state, stream)) ||
                      !SUCCEEDS(EncoderParamsCreate(nvjpeg->handle, &encoder->parameters, stream));
    pthread_mutex_unlock(&nvjpeg->setup);
    return encoder;
}

void nvjpeg_encoder_close(GpuWorkspace *workspace)
{
    Nvjpeg *nvjpeg = workspace->gpu->nvjpeg;
    JpegEncoder *encoder = workspace->encoder;
    if (!encoder)
        return;
    if (encoder->parameters)
        (void)nvjpeg->EncoderParamsDestroy(encoder->parameters);
    if (encoder->state)
        (void)nvjpeg->EncoderStateDestroy(encoder->state);
    (void)cudaFreeHost(encoder->stream.data);
    free(encoder);
}

static nvjpegChromaSubsampling_t nvjpeg_subsampling(int channels, Subsampling subsampling)
{
    if (channels == 1)
        return NVJPEG_CSS_GRAY;
    if (subsampling.x == 2)
        return subsampling.y == 2 ? NVJPEG_CSS_420 : NVJPEG_CSS_422;
    return subsampling.y == 2 ? NVJPEG_CSS_440 : NVJPEG_CSS_444;
}

static bool start_encoding(const GpuWorkspace *workspace, const Image *image, JpegRequest request)
{
    const Nvjpeg *nvjpeg = workspace->gpu->nvjpeg;
    const JpegEncoder *encoder = workspace->encoder;
    cudaStream_t stream = workspace->queue.stream;
    nvjpegChromaSubsampling_t subsampling =
        nvjpeg_subsampling(image->shape.channels, request.subsampling);
    nvjpegImage_t source = {{image->data}, {image->stride}};
    int width = (int)image->shape.width;
    int height = (int)image->shape.height;
    if (!SUCCEEDS(EncoderParamsSetQuality(encoder->parameters, request.quality, stream)) ||
        !SUCCEEDS(EncoderParamsSetSamplingFactors(encoder->parameters, subsampling, stream)))
        return false;
    if (image->shape.channels == 1)
        return SUCCEEDS(EncodeYUV(nvjpeg->handle, encoder->state, encoder->parameters, &source,
                                  subsampling, width, height, stream));
    return SUCCEEDS(EncodeImage(nvjpeg->handle, encoder->state, encoder->parameters, &source,
                                NVJPEG_INPUT_RGBI, width, height, stream));
}

static bool fetch_stream(GpuWorkspace *workspace, size_t *size)
{
    const Nvjpeg *nvjpeg = workspace->gpu->nvjpeg;
    JpegEncoder *encoder = workspace->encoder;
    cudaStream_t stream = workspace->queue.stream;
    return workspace_drain(workspace) &&
           SUCCEEDS(EncodeRetrieveBitstream(nvjpeg->handle, encoder->state, NULL, size, stream)) &&
           reserve_pinned(workspace, &encoder->stream, *size) &&
           SUCCEEDS(EncodeRetrieveBitstream(nvjpeg->handle, encoder->state, encoder->stream.data,
                                            size, stream)) &&
           workspace_drain(workspace);
}

bool nvjpeg_encode(GpuWorkspace *workspace, const Image *image, Output *output)
{
    double start = clock_ms();
    if (!workspace->encoder)
        workspace->encoder = open_encoder(workspace->gpu->nvjpeg, workspace->queue.stream);
    JpegEncoder *encoder = workspace->encoder;
    if (!encoder || encoder->broken)
        return false;
    size_t size = 0;
    encoder->broken =
        !start_encoding(workspace, image, output->jpeg) || !fetch_stream(workspace, &size);
    if (encoder->broken)
        return false;
    output->failed = !output->write_jpeg(output, encoder->stream.data, size, &output->error);
    output->ms[STAGE_ENCODE] = clock_ms() - start;
    return true;
}
