#include "cuda/transfer.h"

#include <string.h>

#include "core/clock.h"
#include "cuda/trace.h"

/* Large enough for the bus's full rate; pinning memory costs about 1 ms for each MiB. */
#define STAGING_BYTES (2 * MIB)

static size_t band_rows(size_t stride)
{
    return size_max(STAGING_BYTES / stride, 1);
}

size_t transfer_bytes(const Shape *shape)
{
    return 2 * size_max(STAGING_BYTES, device_stride(shape));
}

static bool start_copy(GpuWorkspace *workspace, Staging *staging, void *to, const void *from,
                       size_t size)
{
    const Queue *queue = &workspace->queue;
    cudaError_t status =
        queue->timed ? cudaEventRecord(staging->started, queue->stream) : cudaSuccess;
    if (status == cudaSuccess)
        status = cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, queue->stream);
    if (status == cudaSuccess)
        status = cudaEventRecord(staging->copied, queue->stream);
    staging->in_flight = status == cudaSuccess;
    return workspace_check(workspace, status, "copying");
}

static bool await_copy(GpuWorkspace *workspace, Staging *staging, double *ms)
{
    if (!staging->in_flight)
        return true;
    staging->in_flight = false;
    float elapsed = 0;
    cudaError_t status = await_event(workspace, staging->copied);
    if (status == cudaSuccess && workspace->queue.timed)
        status = cudaEventElapsedTime(&elapsed, staging->started, staging->copied);
    *ms += elapsed;
    return workspace_check(workspace, status, "filtering or copying");
}

static bool await_both(GpuWorkspace *workspace, double *ms)
{
    bool first = await_copy(workspace, &workspace->staging[0], ms);
    return await_copy(workspace, &workspace->staging[1], ms) && first;
}

static bool read_band(GpuWorkspace *workspace, Task *task, Staging *staging, size_t stride,
                      size_t rows, double *ms)
{
    double start = clock_ms();
    bool read =
        task->source->read(task->source, staging->memory.data, stride, rows, &workspace->error);
    *ms += clock_ms() - start;
    if (!read)
        workspace->fault = TASK_FAILED;
    return read;
}

bool upload_source(GpuWorkspace *workspace, Task *task, const Image *image)
{
    double decode_ms = 0;
    double upload_ms = 0;
    size_t step = band_rows(image->stride);
    bool sound = true;
    trace_begin("decode and upload");
    for (size_t top = 0; sound && top < image->shape.height; top += step) {
        Staging *staging = &workspace->staging[top / step % 2];
        size_t rows = size_min(step, image->shape.height - top);
        size_t bytes = rows * image->stride;
        sound = await_copy(workspace, staging, &upload_ms) &&
                reserve_pinned(workspace, &staging->memory, size_max(bytes, STAGING_BYTES)) &&
                read_band(workspace, task, staging, image->stride, rows, &decode_ms) &&
                start_copy(workspace, staging, image_row(image, top), staging->memory.data, bytes);
    }
    sound = sound && (!workspace->queue.timed || await_both(workspace, &upload_ms));
    trace_end();
    for (size_t i = 0; i < task->target_count; i++) {
        task->targets[i].ms[STAGE_DECODE] = decode_ms;
        task->targets[i].ms[STAGE_UPLOAD] = upload_ms;
    }
    return sound;
}

bool upload_flush(Upload *upload)
{
    ASSERT(upload->size <= upload->capacity);
    Staging *staging = &upload->workspace->staging[upload->turn++ % 2];
    size_t from = upload->sent;
    upload->sent = upload->size;
    return from == upload->size || start_copy(upload->workspace, staging, upload->target + from,
                                              staging->memory.data, upload->size - from);
}

uint8_t *upload_room(Upload *upload, size_t *room)
{
    if (upload->size - upload->sent == STAGING_BYTES && !upload_flush(upload))
        return NULL;
    Staging *staging = &upload->workspace->staging[upload->turn % 2];
    size_t used = upload->size - upload->sent;
    double unused_ms = 0;
    *room = STAGING_BYTES - used;
    return await_copy(upload->workspace, staging, &unused_ms) &&
                   reserve_pinned(upload->workspace, &staging->memory, STAGING_BYTES)
               ? staging->memory.data + used
               : NULL;
}

bool upload_bytes(Upload *upload, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0, room = 0; done < size; done += room) {
        uint8_t *to = upload_room(upload, &room);
        if (!to)
            return false;
        room = size_min(room, size - done);
        if (bytes)
            memcpy(to, bytes + done, room);
        else
            memset(to, 0, room);
        upload->size += room;
    }
    return true;
}

/* A row of the results. */
typedef struct ResultRow {
    size_t chain, row;
} ResultRow;

/* The rows that one copy fetches, which may belong to many small results. */
typedef struct DownloadPart {
    ResultRow from, to;
    const uint8_t *start;
    size_t bytes;
} DownloadPart;

typedef struct Download {
    GpuWorkspace *workspace;
    Chain *chains;
    size_t count;
    Delivered *delivered;
    void *context;
} Download;

static DownloadPart next_piece(const Download *download, ResultRow from)
{
    DownloadPart piece = {from, from, image_row(&download->chains[from.chain].result, from.row), 0};
    while (piece.to.chain < download->count) {
        const Image *image = &download->chains[piece.to.chain].result;
        const uint8_t *next = image_row(image, piece.to.row);
        if (next < piece.start + piece.bytes || (size_t)(next - piece.start) >= STAGING_BYTES)
            break;
        size_t offset = (size_t)(next - piece.start);
        size_t room = offset ? (STAGING_BYTES - offset) / image->stride : band_rows(image->stride);
        size_t rows = size_min(room, image->shape.height - piece.to.row);
        if (rows == 0)
            break;
        piece.bytes = offset + rows * image->stride;
        piece.to.row += rows;
        if (piece.to.row == image->shape.height)
            piece.to = (ResultRow){piece.to.chain + 1, 0};
    }
    return piece;
}

static bool fetch_piece(GpuWorkspace *workspace, Staging *staging, const DownloadPart *piece)
{
    /* An upload from this memory may still be queued. That matters only if it must be replaced. */
    size_t size = size_max(piece->bytes, STAGING_BYTES);
    return (size <= staging->memory.size || !staging->in_flight || workspace_drain(workspace)) &&
           reserve_pinned(workspace, &staging->memory, size) &&
           start_copy(workspace, staging, staging->memory.data, piece->start, piece->bytes);
}

static bool write_part(Chain *chain, const uint8_t *data, size_t row, size_t rows)
{
    Target *target = chain->target;
    size_t stride = chain->result.stride;
    if (!chain->coded_bytes)
        return target->sink->write(target->sink, data, stride, rows, &target->error);
    return assembly_write(&chain->assembly, target, data, row * stride, rows * stride);
}

static void write_piece(const Download *download, const Staging *staging, const DownloadPart *piece,
                        double copy_ms)
{
    for (ResultRow at = piece->from; at.chain < piece->to.chain + (piece->to.row > 0);
         at = (ResultRow){at.chain + 1, 0}) {
        Chain *chain = &download->chains[at.chain];
        const Image *image = &chain->result;
        Target *target = chain->target;
        bool ends = at.chain < piece->to.chain;
        size_t rows = (ends ? image->shape.height : piece->to.row) - at.row;
        const uint8_t *data = staging->memory.data + (image_row(image, at.row) - piece->start);
        double start = clock_ms();
        target->failed = target->failed || !write_part(chain, data, at.row, rows);
        target->ms[STAGE_ENCODE] += clock_ms() - start;
        target->ms[STAGE_DOWNLOAD] +=
            copy_ms * (double)(rows * image->stride) / (double)piece->bytes;
        if (ends)
            download->delivered(download->context, chain);
    }
}

static bool download_rows(const Download *download)
{
    GpuWorkspace *workspace = download->workspace;
    DownloadPart piece = next_piece(download, (ResultRow){0, 0});
    bool sound = fetch_piece(workspace, &workspace->staging[0], &piece);
    for (size_t turn = 0; sound && piece.bytes > 0; turn++) {
        DownloadPart next = {0};
        if (piece.to.chain < download->count) {
            next = next_piece(download, piece.to);
            sound = fetch_piece(workspace, &workspace->staging[(turn + 1) % 2], &next);
        }
        double ms = 0;
        Staging *staging = &workspace->staging[turn % 2];
        sound = sound && await_copy(workspace, staging, &ms);
        if (sound)
            write_piece(download, staging, &piece, ms);
        piece = next;
    }
    return sound;
}

bool download_results(GpuWorkspace *workspace, Chain *chains, size_t count, Delivered *delivered,
                      void *context)
{
    trace_begin("download and encode");
    bool sound = download_rows(&(Download){workspace, chains, count, delivered, context});
    trace_end();
    return sound;
}
