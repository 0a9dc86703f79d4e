#include "cuda/jpeg/decoding.h"

Shape plane_shape(const DecodeJob *job, int component)
{
    Subsampling factor = component ? job->source->coding.jpeg.subsampling : (Subsampling){1, 1};
    return (Shape){size_divide_up(job->image.shape.width, (size_t)factor.x),
                   size_divide_up(job->image.shape.height, (size_t)factor.y), 1, SAMPLE_U8};
}

size_t planes_bytes(const DecodeJob *job)
{
    size_t bytes = 0;
    for (int c = 0; job->image.shape.channels > 1 && c < 3; c++) {
        Shape plane = plane_shape(job, c);
        bytes += device_image_bytes(&plane);
    }
    return bytes;
}

void take_planes(GpuWorkspace *workspace, const DecodeJob *job, Image planes[3], PlanesJobs *jobs)
{
    planes[0] = job->image;
    if (job->image.shape.channels == 1)
        return;
    for (int c = 0; c < 3; c++) {
        Shape plane = plane_shape(job, c);
        planes[c] = take_device_image(workspace, &plane);
    }
    jobs->jobs[jobs->count++] = (PlanesJob){planes[0], planes[1], planes[2],
                                            job->source->coding.jpeg.subsampling, job->image};
}

bool queue_planes(GpuWorkspace *workspace, const PlanesJobs *jobs)
{
    return jobs->count == 0 ||
           workspace_check(workspace,
                           launch_planes(&workspace->queue, jobs->jobs,
                                         table_on_device(workspace, jobs->jobs), jobs->count),
                           "decoding");
}

bool upload_scan(Upload *upload, const uint8_t *at, size_t size, uint32_t *ends, size_t intervals)
{
    const uint8_t *end = at + size;
    size_t start = upload->size;
    for (size_t interval = 0; interval < intervals;) {
        size_t room = 0;
        uint8_t *to = upload_room(upload, &room);
        if (!to)
            return false;
        size_t count = jpeg_unstuff(to, room, &at, end);
        upload->size += count;
        if (count < room) {
            ends[interval++] = (uint32_t)(8 * (upload->size - start));
            at += size_min(2, (size_t)(end - at));
        }
    }
    return upload_bytes(upload, NULL, sizeof(uint32_t) - upload->size % sizeof(uint32_t));
}
