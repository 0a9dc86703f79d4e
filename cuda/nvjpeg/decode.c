/* The hardware engines give planes; their own RGB is not libjpeg-turbo's, so ours is used. */
#include <stdlib.h>

#include "cuda/nvjpeg/library.h"
#include "cuda/trace.h"

static int tune(const char *name, int value)
{
    const char *t = getenv(name);
    return t ? atoi(t) : value;
}
#define LANES tune("T_LANES", 4)

bool jpeg_engines_saturated(Nvjpeg *nvjpeg)
{
    if (!nvjpeg)
        return false;
    pthread_mutex_lock(&nvjpeg->lock);
    bool saturated = nvjpeg->groups >= LANES + tune("T_QUEUE", 1);
    pthread_mutex_unlock(&nvjpeg->lock);
    return saturated;
}

static Lane *take_lane(Nvjpeg *nvjpeg)
{
    Lane *lane = NULL;
    pthread_mutex_lock(&nvjpeg->lock);
    nvjpeg->groups++;
    while (!lane) {
        for (int i = 0; !lane && i < LANES; i++)
            if (!nvjpeg->lanes[i].busy)
                lane = &nvjpeg->lanes[i];
        if (!lane)
            pthread_cond_wait(&nvjpeg->lane_freed, &nvjpeg->lock);
    }
    lane->busy = true;
    pthread_mutex_unlock(&nvjpeg->lock);
    return lane;
}

static void release_lane(Nvjpeg *nvjpeg, Lane *lane)
{
    pthread_mutex_lock(&nvjpeg->lock);
    lane->busy = false;
    nvjpeg->groups--;
    pthread_cond_signal(&nvjpeg->lane_freed);
    pthread_mutex_unlock(&nvjpeg->lock);
}

static Shape plane_shape(const JpegJob *job, bool chroma)
{
    Subsampling factor = chroma ? job->stream.subsampling : (Subsampling){1, 1};
    return (Shape){size_divide_up(job->image.shape.width, (size_t)factor.x),
                   size_divide_up(job->image.shape.height, (size_t)factor.y), 1, SAMPLE_U8};
}

/* A grey image is its own plane. */
size_t jpeg_job_bytes(const JpegJob *job)
{
    Shape luma = plane_shape(job, false);
    Shape chroma = plane_shape(job, true);
    return job->image.shape.channels == 1
               ? 0
               : device_image_bytes(&luma) + 2 * device_image_bytes(&chroma);
}

/* A group in the arrays that nvJPEG takes. */
typedef struct Decoding {
    GpuWorkspace *workspace;
    Lane *lane;
    JpegJob *jobs;
    const unsigned char **data;
    size_t *sizes;
    nvjpegImage_t *targets;
    PlanesJob *planes;
} Decoding;

static void place_job(const Decoding *decoding, size_t index)
{
    const JpegJob *job = &decoding->jobs[index];
    PlanesJob *planes = &decoding->planes[index];
    *planes =
        (PlanesJob){.luma = job->image, .subsampling = job->stream.subsampling, .out = job->image};
    if (job->image.shape.channels > 1) {
        Shape luma = plane_shape(job, false);
        Shape chroma = plane_shape(job, true);
        planes->luma = take_device_image(decoding->workspace, &luma);
        planes->blue = take_device_image(decoding->workspace, &chroma);
        planes->red = take_device_image(decoding->workspace, &chroma);
    }
    decoding->data[index] = job->stream.bytes;
    decoding->sizes[index] = job->stream.size;
    decoding->targets[index] = (nvjpegImage_t){
        {planes->luma.data, planes->blue.data, planes->red.data},
        {planes->luma.stride, planes->blue.stride, planes->red.stride},
    };
}

/* Mixed sizes decode at a third of the rate unless the lane is told of the largest. */
static bool set_up_lane(Nvjpeg *nvjpeg, Lane *lane, const JpegJob *jobs, int count)
{
    int width = lane->width;
    int height = lane->height;
    for (int i = 0; i < count; i++) {
        width = (int)size_max((size_t)width, size_round_up(jobs[i].image.shape.width, 64));
        height = (int)size_max((size_t)height, size_round_up(jobs[i].image.shape.height, 64));
    }
    if (lane->batch_size == count && lane->width == width && lane->height == height)
        return true;
    pthread_mutex_lock(&nvjpeg->setup);
    nvjpegStatus_t status =
        lane->state ? NVJPEG_STATUS_SUCCESS : nvjpeg->JpegStateCreate(nvjpeg->handle, &lane->state);
    if (status == NVJPEG_STATUS_SUCCESS)
        status = nvjpeg->DecodeBatchedInitialize(nvjpeg->handle, lane->state, count, 1,
                                                 NVJPEG_OUTPUT_UNCHANGED);
    if (status == NVJPEG_STATUS_SUCCESS && tune("T_PREALLOC", 1))
        status = nvjpeg->DecodeBatchedPreAllocate(nvjpeg->handle, lane->state, count, width, height,
                                                  NVJPEG_CSS_444, NVJPEG_OUTPUT_UNCHANGED);
    pthread_mutex_unlock(&nvjpeg->setup);
    bool ready = status == NVJPEG_STATUS_SUCCESS;
    *lane = (Lane){lane->state, true, ready ? count : 0, ready ? width : 0, ready ? height : 0};
    return ready;
}

/* A batch fails as a whole, so one that does is halved until the file at fault stands alone. */
static bool decode_range(const Decoding *decoding, size_t first, size_t count)
{
    GpuWorkspace *workspace = decoding->workspace;
    Nvjpeg *nvjpeg = workspace->gpu->nvjpeg;
    Lane *lane = decoding->lane;
    bool decoded = set_up_lane(nvjpeg, lane, decoding->jobs + first, (int)count) &&
                   nvjpeg->DecodeBatched(nvjpeg->handle, lane->state, decoding->data + first,
                                         decoding->sizes + first, decoding->targets + first,
                                         workspace->queue.stream) == NVJPEG_STATUS_SUCCESS;
    if (!workspace_drain(workspace))
        return false;
    for (size_t i = first; i < first + count; i++)
        decoding->jobs[i].decoded = decoded;
    if (!decoded)
        lane->batch_size = 0;
    return decoded || count == 1 ||
           (decode_range(decoding, first, count / 2) &&
            decode_range(decoding, first + count / 2, count - count / 2));
}

static bool convert_planes(const Decoding *decoding, size_t count)
{
    GpuWorkspace *workspace = decoding->workspace;
    if (!reserve_tables(workspace, table_bytes(count * sizeof(PlanesJob))))
        return false;
    PlanesJob *host = take_table(workspace, count * sizeof *host);
    size_t coloured = 0;
    for (size_t i = 0; i < count; i++)
        if (decoding->jobs[i].decoded && decoding->planes[i].blue.data)
            host[coloured++] = decoding->planes[i];
    double ms = 0;
    return coloured == 0 ||
           (send_tables(workspace) &&
            workspace_check(
                workspace,
                launch_planes(&workspace->queue, host, table_on_device(workspace, host), coloured),
                "starting a kernel") &&
            collect_launch_times(workspace, &ms));
}

bool jpeg_decode(GpuWorkspace *workspace, JpegJob *jobs, size_t count)
{
    Nvjpeg *nvjpeg = workspace->gpu->nvjpeg;
    Decoding decoding = {
        .workspace = workspace,
        .jobs = jobs,
        .data = calloc(count, sizeof *decoding.data),
        .sizes = calloc(count, sizeof *decoding.sizes),
        .targets = calloc(count, sizeof *decoding.targets),
        .planes = calloc(count, sizeof *decoding.planes),
    };
    bool sound = true;
    trace_begin("nvjpeg decode");
    if (decoding.data && decoding.sizes && decoding.targets && decoding.planes) {
        for (size_t i = 0; i < count; i++)
            place_job(&decoding, i);
        decoding.lane = take_lane(nvjpeg);
        sound = decode_range(&decoding, 0, count);
        release_lane(nvjpeg, decoding.lane);
        sound = sound && convert_planes(&decoding, count);
    }
    trace_end();
    free(decoding.data);
    free(decoding.sizes);
    free(decoding.targets);
    free(decoding.planes);
    return sound;
}
