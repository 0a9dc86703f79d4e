#include "cuda/transfer.h"

#include <string.h>

#include "core/clock.h"
#include "cuda/trace.h"

/* Large enough for the bus's full rate; pinning memory costs about 1 ms for each MiB. */
#define BAND_BYTES (2 * MIB)

static size_t band_rows(size_t stride)
{
    return size_max(BAND_BYTES / stride, 1);
}

size_t transfer_bytes(const Shape *shape)
{
    return 2 * size_max(BAND_BYTES, device_stride(shape));
}

static bool start_copy(GpuWorkspace *workspace, Band *band, void *to, const void *from, size_t size)
{
    const Queue *queue = &workspace->queue;
    cudaError_t status = queue->timed ? cudaEventRecord(band->started, queue->stream) : cudaSuccess;
    if (status == cudaSuccess)
        status = cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, queue->stream);
    if (status == cudaSuccess)
        status = cudaEventRecord(band->copied, queue->stream);
    band->in_flight = status == cudaSuccess;
    return workspace_check(workspace, status, "copying");
}

static bool await_copy(GpuWorkspace *workspace, Band *band, double *ms)
{
    if (!band->in_flight)
        return true;
    band->in_flight = false;
    float elapsed = 0;
    cudaError_t status = cudaEventSynchronize(band->copied);
    if (status == cudaSuccess && workspace->queue.timed)
        status = cudaEventElapsedTime(&elapsed, band->started, band->copied);
    *ms += elapsed;
    return workspace_check(workspace, status, "filtering or copying");
}

static bool await_both(GpuWorkspace *workspace, double *ms)
{
    bool first = await_copy(workspace, &workspace->bands[0], ms);
    return await_copy(workspace, &workspace->bands[1], ms) && first;
}

static bool read_band(GpuWorkspace *workspace, Task *task, Band *band, size_t stride, size_t rows,
                      double *ms)
{
    double start = clock_ms();
    bool read =
        task->source->read(task->source, band->memory.data, stride, rows, &workspace->error);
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
        Band *band = &workspace->bands[top / step % 2];
        size_t rows = size_min(step, image->shape.height - top);
        size_t bytes = rows * image->stride;
        sound = await_copy(workspace, band, &upload_ms) &&
                reserve_pinned(workspace, &band->memory, size_max(bytes, BAND_BYTES)) &&
                read_band(workspace, task, band, image->stride, rows, &decode_ms) &&
                start_copy(workspace, band, image_row(image, top), band->memory.data, bytes);
    }
    sound = await_both(workspace, &upload_ms) && sound;
    trace_end();
    for (size_t i = 0; i < task->target_count; i++) {
        task->targets[i].ms[STAGE_DECODE] = decode_ms;
        task->targets[i].ms[STAGE_UPLOAD] = upload_ms;
    }
    return sound;
}

static bool send_band(Upload *upload)
{
    Band *band = &upload->workspace->bands[upload->turn++ % 2];
    size_t from = upload->sent;
    upload->sent = upload->size;
    return from == upload->size || start_copy(upload->workspace, band, upload->target + from,
                                              band->memory.data, upload->size - from);
}

bool upload_add(Upload *upload, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        Band *band = &upload->workspace->bands[upload->turn % 2];
        size_t used = upload->size - upload->sent;
        if (used == 0 && !(await_copy(upload->workspace, band, &upload->ms) &&
                           reserve_pinned(upload->workspace, &band->memory, BAND_BYTES)))
            return false;
        size_t part = size_min(size, BAND_BYTES - used);
        memcpy(band->memory.data + used, bytes, part);
        upload->size += part;
        bytes += part;
        size -= part;
        if (used + part == BAND_BYTES && !send_band(upload))
            return false;
    }
    return true;
}

bool upload_end(Upload *upload)
{
    bool sent = send_band(upload);
    return await_both(upload->workspace, &upload->ms) && sent;
}

/* A row of the results. */
typedef struct Cursor {
    size_t chain, row;
} Cursor;

/* The rows that one band holds, which may belong to many small results. */
typedef struct Piece {
    Cursor from, to;
    const uint8_t *start;
    size_t bytes;
} Piece;

typedef struct Download {
    GpuWorkspace *workspace;
    const Chain *chains;
    size_t count;
    Delivered *delivered;
    void *context;
} Download;

static Piece next_piece(const Download *download, Cursor from)
{
    Piece piece = {from, from, image_row(&download->chains[from.chain].result, from.row), 0};
    while (piece.to.chain < download->count) {
        const Image *image = &download->chains[piece.to.chain].result;
        const uint8_t *next = image_row(image, piece.to.row);
        if (next < piece.start + piece.bytes || (size_t)(next - piece.start) >= BAND_BYTES)
            break;
        size_t offset = (size_t)(next - piece.start);
        size_t room = offset ? (BAND_BYTES - offset) / image->stride : band_rows(image->stride);
        size_t rows = size_min(room, image->shape.height - piece.to.row);
        if (rows == 0)
            break;
        piece.bytes = offset + rows * image->stride;
        piece.to.row += rows;
        if (piece.to.row == image->shape.height)
            piece.to = (Cursor){piece.to.chain + 1, 0};
    }
    return piece;
}

static bool fetch_piece(GpuWorkspace *workspace, Band *band, const Piece *piece)
{
    return reserve_pinned(workspace, &band->memory, size_max(piece->bytes, BAND_BYTES)) &&
           start_copy(workspace, band, band->memory.data, piece->start, piece->bytes);
}

static bool write_part(const Chain *chain, const uint8_t *data, size_t row, size_t rows)
{
    Target *target = chain->target;
    size_t stride = chain->result.stride;
    if (!chain->scan_bytes)
        return target->sink->write(target->sink, data, stride, rows, &target->error);
    size_t left = chain->scan_bytes - row * stride;
    CodedPiece piece = {data, size_min(rows * stride, left), row == 0, rows * stride >= left};
    return target->write_coded(target, &piece, &target->error);
}

static void write_piece(const Download *download, const Band *band, const Piece *piece,
                        double copy_ms)
{
    for (Cursor at = piece->from; at.chain < piece->to.chain + (piece->to.row > 0);
         at = (Cursor){at.chain + 1, 0}) {
        const Chain *chain = &download->chains[at.chain];
        const Image *image = &chain->result;
        Target *target = chain->target;
        bool ends = at.chain < piece->to.chain;
        size_t rows = (ends ? image->shape.height : piece->to.row) - at.row;
        const uint8_t *data = band->memory.data + (image_row(image, at.row) - piece->start);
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
    Piece piece = next_piece(download, (Cursor){0, 0});
    bool sound = fetch_piece(workspace, &workspace->bands[0], &piece);
    for (size_t turn = 0; sound && piece.bytes > 0; turn++) {
        Piece next = {0};
        if (piece.to.chain < download->count) {
            next = next_piece(download, piece.to);
            sound = fetch_piece(workspace, &workspace->bands[(turn + 1) % 2], &next);
        }
        double ms = 0;
        Band *band = &workspace->bands[turn % 2];
        sound = sound && await_copy(workspace, band, &ms);
        if (sound)
            write_piece(download, band, &piece, ms);
        piece = next;
    }
    double unused = 0;
    return await_both(workspace, &unused) && sound;
}

bool download_results(GpuWorkspace *workspace, const Chain *chains, size_t count,
                      Delivered *delivered, void *context)
{
    trace_begin("download and encode");
    bool sound =
        count == 0 || download_rows(&(Download){workspace, chains, count, delivered, context});
    trace_end();
    return sound;
}
