/* The hardware engines give planes; their own RGB is not libjpeg-turbo's, so ours is used. */
#include <stdlib.h>

#include "cuda/nvjpeg/library.h"

static Lane *take_lane(Nvjpeg *nvjpeg)
{
    Lane *lane = NULL;
    pthread_mutex_lock(&nvjpeg->lock);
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
    pthread_cond_signal(&nvjpeg->lane_freed);
    pthread_mutex_unlock(&nvjpeg->lock);
}

/* The jobs for the engines, in the arrays that nvJPEG takes. */
typedef struct Decoding {
    GpuWorkspace *workspace;
    Lane *lane;
    size_t count;
    JpegJob **jobs;
    const unsigned char **data;
    size_t *sizes;
    nvjpegImage_t *targets;
} Decoding;

static void add_job(Decoding *decoding, JpegJob *job, const Image planes[3])
{
    size_t index = decoding->count++;
    decoding->jobs[index] = job;
    decoding->data[index] = job->stream.bytes;
    decoding->sizes[index] = job->stream.size;
    decoding->targets[index] = (nvjpegImage_t){
        {planes[0].data, planes[1].data, planes[2].data},
        {planes[0].stride, planes[1].stride, planes[2].stride},
    };
}

/* Mixed sizes decode at a third of the rate unless the lane is told of the largest. */
static bool set_up_lane(Nvjpeg *nvjpeg, Lane *lane, JpegJob *const *jobs, int count)
{
    int width = lane->width;
    int height = lane->height;
    for (int i = 0; i < count; i++) {
        width = (int)size_max((size_t)width, size_round_up(jobs[i]->image.shape.width, 64));
        height = (int)size_max((size_t)height, size_round_up(jobs[i]->image.shape.height, 64));
    }
    if (lane->batch_size == count && lane->width == width && lane->height == height)
        return true;
    pthread_mutex_lock(&nvjpeg->setup);
    nvjpegStatus_t status =
        lane->state ? NVJPEG_STATUS_SUCCESS : nvjpeg->JpegStateCreate(nvjpeg->handle, &lane->state);
    if (status == NVJPEG_STATUS_SUCCESS)
        status = nvjpeg->DecodeBatchedInitialize(nvjpeg->handle, lane->state, count, 1,
                                                 NVJPEG_OUTPUT_UNCHANGED);
    if (status == NVJPEG_STATUS_SUCCESS)
        status = nvjpeg->DecodeBatchedPreAllocate(nvjpeg->handle, lane->state, count, width, height,
                                                  NVJPEG_CSS_444, NVJPEG_OUTPUT_UNCHANGED);
    pthread_mutex_unlock(&nvjpeg->setup);
    bool ready = status == NVJPEG_STATUS_SUCCESS;
    lane->batch_size = ready ? count : 0;
    lane->width = ready ? width : 0;
    lane->height = ready ? height : 0;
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
        decoding->jobs[i]->decoded = decoded;
    if (!decoded)
        lane->batch_size = 0;
    return decoded || count == 1 ||
           (decode_range(decoding, first, count / 2) &&
            decode_range(decoding, first + count / 2, count - count / 2));
}

bool engines_decode(GpuWorkspace *workspace, JpegJob *jobs, const ScanJob *scans, size_t count)
{
    Nvjpeg *nvjpeg = workspace->gpu->nvjpeg;
    Decoding decoding = {
        .workspace = workspace,
        .jobs = calloc(count, sizeof(JpegJob *)),
        .data = calloc(count, sizeof *decoding.data),
        .sizes = calloc(count, sizeof *decoding.sizes),
        .targets = calloc(count, sizeof *decoding.targets),
    };
    bool allocated = decoding.jobs && decoding.data && decoding.sizes && decoding.targets;
    for (size_t i = 0; i < count; i++) {
        jobs[i].decoded = jobs[i].decoded && allocated;
        if (jobs[i].decoded)
            add_job(&decoding, &jobs[i], scans[i].planes);
    }
    bool sound = true;
    if (decoding.count > 0) {
        decoding.lane = take_lane(nvjpeg);
        sound = decode_range(&decoding, 0, decoding.count);
        release_lane(nvjpeg, decoding.lane);
    }
    free(decoding.jobs);
    free(decoding.data);
    free(decoding.sizes);
    free(decoding.targets);
    return sound;
}
