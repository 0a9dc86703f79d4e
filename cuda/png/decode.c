/* Sends the IDAT chunks of PNG files to the device, and starts the kernels that decode them. */
#include "cuda/decode.h"

#include <endian.h>
#include <string.h>

#include "cuda/png/kernels.h"
#include "cuda/transfer.h"

enum { CHUNK_FRAME = 12, PALETTE_BYTES = 256 * 4 };

static Shape stored_shape(const CodedSource *source, const Shape *shape)
{
    return source->png.palette_size ? (Shape){shape->width, shape->height, 1, SAMPLE_U8} : *shape;
}

static size_t filtered_size(const CodedSource *source, const Shape *shape)
{
    Shape stored = stored_shape(source, shape);
    return shape_bytes(&stored) + stored.height;
}

/* One thread block does a whole file, so these limits keep its launches short. */
static bool takes_png(const CodedSource *source, const Shape *shape)
{
    enum { MOST_CHUNKS = 1 << 15, LEAST_STREAM = 8, MOST_SIDE = 1 << 14 };
    return source->size <= 48 * MIB && filtered_size(source, shape) <= 128 * MIB &&
           size_max(shape->width, shape->height) <= MOST_SIDE &&
           source->png.chunk_count <= MOST_CHUNKS &&
           source->size >= CHUNK_FRAME * source->png.chunk_count + LEAST_STREAM;
}

static size_t source_bytes(const DecodeJob *job)
{
    Shape stored = stored_shape(job->source, &job->image.shape);
    return size_max(device_bytes(filtered_size(job->source, &job->image.shape) * sizeof(uint16_t)),
                    device_image_bytes(&stored));
}

static size_t filtered_bytes(const DecodeJob *job)
{
    return device_bytes(filtered_size(job->source, &job->image.shape) + IMAGE_SLACK);
}

static size_t png_job_bytes(const DecodeJob *job)
{
    return device_bytes(job->source->size) + source_bytes(job) + filtered_bytes(job);
}

static uint32_t big_endian_at(const uint8_t *bytes)
{
    uint32_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return be32toh(word);
}

static bool upload_chunks(Upload *upload, const CodedSource *source, InflateJob *job)
{
    DataChunk *chunks = take_table(upload->workspace, job->chunk_count * sizeof *chunks);
    job->chunks = table_on_device(upload->workspace, chunks);
    job->data = (const uint32_t *)(upload->target + upload->size);
    const uint8_t *at = source->bytes;
    for (size_t i = 0; i < job->chunk_count; i++) {
        uint32_t size = big_endian_at(at);
        ASSERT(size + (size_t)CHUNK_FRAME <= (size_t)(source->bytes + source->size - at));
        chunks[i] = (DataChunk){job->size, size, job->slice_count, big_endian_at(at + 8 + size)};
        if (!upload_bytes(upload, at + 8, size))
            return false;
        job->size += size;
        job->slice_count += (uint32_t)size_max(size_divide_up(size, CRC_SLICE), 1);
        at += size + CHUNK_FRAME;
    }
    return upload_bytes(upload, NULL, sizeof(uint32_t) - upload->size % sizeof(uint32_t));
}

static bool stage_job(Upload *upload, const DecodeJob *given, InflateJob *job)
{
    GpuWorkspace *workspace = upload->workspace;
    const PngSource *png = &given->source->png;
    *job = (InflateJob){
        .chunk_count = (uint32_t)png->chunk_count,
        .filtered_size = (uint32_t)filtered_size(given->source, &given->image.shape),
        .rows = given->image,
        .palette_size = (uint32_t)png->palette_size,
        .out = given->image,
        .verdict = given->verdict,
    };
    job->sources = (uint16_t *)take_device_bytes(workspace, source_bytes(given));
    job->filtered = take_device_bytes(workspace, filtered_bytes(given));
    if (png->palette_size) {
        Shape stored = stored_shape(given->source, &given->image.shape);
        job->rows = device_image_at((uint8_t *)job->sources, &stored);
        job->palette = copy_table(workspace, png->palette, PALETTE_BYTES);
    }
    return upload_chunks(upload, given->source, job);
}

static bool queue_png(GpuWorkspace *workspace, const DecodeJob *given, size_t count)
{
    size_t bytes = table_bytes(count * sizeof(InflateJob));
    Upload upload = {.workspace = workspace};
    for (size_t i = 0; i < count; i++) {
        bytes += table_bytes(given[i].source->png.chunk_count * sizeof(DataChunk)) +
                 table_bytes(PALETTE_BYTES);
        upload.capacity += device_bytes(given[i].source->size);
    }
    if (!reserve_tables(workspace, bytes))
        return false;
    upload.target = take_device_bytes(workspace, upload.capacity);
    InflateJob *jobs = take_table(workspace, count * sizeof *jobs);
    for (size_t i = 0; i < count; i++)
        if (!stage_job(&upload, &given[i], &jobs[i]))
            return false;
    const InflateJob *device = table_on_device(workspace, jobs);
    return upload_flush(&upload) && send_tables(workspace) &&
           workspace_check(workspace, launch_inflate(&workspace->queue, jobs, device, count),
                           "decoding") &&
           workspace_check(workspace, launch_unfilter(&workspace->queue, jobs, device, count),
                           "decoding");
}

const DeviceDecoder png_device_decoder = {CODED_PNG, takes_png, png_job_bytes, queue_png};
