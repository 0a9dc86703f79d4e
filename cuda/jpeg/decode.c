#include "cuda/jpeg/decode.h"

#include <string.h>

#include "cuda/jpeg/kernels.h"
#include "cuda/jpeg/mcus.h"
#include "cuda/trace.h"
#include "cuda/transfer.h"

/* The kernels hold bit positions in 32-bit integers. */
#define MAX_SCAN_BYTES (256 * MIB)

bool jpeg_is_decodable(const CodedSource *source)
{
    return source->coding.format == CODED_JPEG && source->size <= MAX_SCAN_BYTES;
}

static Shape plane_shape(const JpegJob *job, int component)
{
    Subsampling factor = component ? job->source->coding.jpeg.subsampling : (Subsampling){1, 1};
    return (Shape){size_divide_up(job->image.shape.width, (size_t)factor.x),
                   size_divide_up(job->image.shape.height, (size_t)factor.y), 1, SAMPLE_U8};
}

typedef struct ScanLayout {
    Mcus mcus;
    size_t interval_mcus, intervals;
} ScanLayout;

static ScanLayout layout_of(const JpegJob *job)
{
    ScanLayout layout = {.mcus = mcus_of(&job->image.shape, job->source->coding.jpeg.subsampling)};
    size_t restart = job->source->coding.jpeg.restart_interval;
    layout.interval_mcus = restart ? size_min(restart, layout.mcus.count) : layout.mcus.count;
    layout.intervals = size_divide_up(layout.mcus.count, layout.interval_mcus);
    return layout;
}

static size_t data_bytes(const JpegJob *job)
{
    return device_bytes(job->source->size + SCAN_SLACK + sizeof(uint32_t));
}

static size_t place_bytes(const ScanLayout *layout)
{
    return device_bytes(layout->mcus.all_blocks * sizeof(BlockPlace));
}

static size_t scratch_bytes(const JpegJob *job, const ScanLayout *layout)
{
    return device_bytes(stretch_bytes(layout->intervals, job->source->size));
}

#define CODE_BYTES device_bytes(6 * sizeof(HuffmanCode))

/* A grey image is its own plane. */
size_t jpeg_job_bytes(const JpegJob *job)
{
    ScanLayout layout = layout_of(job);
    size_t bytes =
        data_bytes(job) + scratch_bytes(job, &layout) + place_bytes(&layout) + CODE_BYTES;
    for (int c = 0; job->image.shape.channels > 1 && c < 3; c++) {
        Shape plane = plane_shape(job, c);
        bytes += device_image_bytes(&plane);
    }
    return bytes;
}

static bool upload_zeros(Upload *upload, size_t count)
{
    for (size_t room = 0; count > 0; count -= room) {
        uint8_t *to = upload_room(upload, &room);
        if (!to)
            return false;
        room = size_min(room, count);
        memset(to, 0, room);
        upload->size += room;
    }
    return true;
}

/* Leaves out the stuffing and the restart markers, and notes where each interval ends. */
static bool upload_scan(Upload *upload, const CodedSource *source, uint32_t *ends, size_t intervals)
{
    const uint8_t *at = source->bytes;
    const uint8_t *end = at + source->size;
    size_t start = upload->size;
    for (size_t interval = 0; interval < intervals;) {
        size_t room = 0;
        uint8_t *to = upload_room(upload, &room);
        if (!to)
            return false;
        size_t size = jpeg_unstuff(to, room, &at, end);
        upload->size += size;
        if (size < room) {
            ends[interval++] = (uint32_t)(8 * (upload->size - start));
            at += size_min(2, (size_t)(end - at));
        }
    }
    return upload_zeros(upload, SCAN_SLACK + sizeof(uint32_t) - upload->size % sizeof(uint32_t));
}

static bool stage_scan(Upload *upload, const JpegJob *job, ScanJob *scan)
{
    GpuWorkspace *workspace = upload->workspace;
    const JpegCoding *coding = &job->source->coding.jpeg;
    ScanLayout layout = layout_of(job);
    uint32_t *ends = take_table(workspace, layout.intervals * sizeof *ends);
    *scan = (ScanJob){
        .data = (const uint32_t *)(upload->target + upload->size),
        .interval_ends = table_on_device(workspace, ends),
        .intervals = (int)layout.intervals,
        .interval_blocks = (int)(layout.interval_mcus * layout.mcus.blocks),
        .blocks = (int)layout.mcus.all_blocks,
        .mcu_blocks = (int)layout.mcus.blocks,
        .mcu_columns = (int)layout.mcus.columns,
        .subsampling = coding->subsampling,
        .planes = {job->image},
    };
    memcpy(scan->components, coding->components, sizeof scan->components);
    scan->codes = (HuffmanCode *)take_device_bytes(workspace, CODE_BYTES);
    scan->stretches =
        (struct ScanStretch *)take_device_bytes(workspace, scratch_bytes(job, &layout));
    scan->places = (BlockPlace *)take_device_bytes(workspace, place_bytes(&layout));
    for (int c = 0; job->image.shape.channels > 1 && c < 3; c++) {
        Shape plane = plane_shape(job, c);
        scan->planes[c] = take_device_image(workspace, &plane);
    }
    if (!upload_scan(upload, job->source, ends, layout.intervals))
        return false;
    scan->bits = ends[layout.intervals - 1];
    return true;
}

/* A group's tables, on the host. Each has a copy on the device. */
typedef struct DecodeTables {
    ScanJob *scans;
    ScanVerdict *verdicts;
    PlanesJob *planes; /* of the images in colour */
    size_t planes_count;
} DecodeTables;

static bool stage_group(GpuWorkspace *workspace, const JpegJob *jobs, size_t count,
                        DecodeTables *tables)
{
    size_t bytes = table_bytes(count * sizeof(ScanJob)) + table_bytes(count * sizeof(ScanVerdict)) +
                   table_bytes(count * sizeof(PlanesJob));
    Upload upload = {.workspace = workspace};
    for (size_t i = 0; i < count; i++) {
        bytes += table_bytes(layout_of(&jobs[i]).intervals * sizeof(uint32_t));
        upload.capacity += data_bytes(&jobs[i]);
    }
    if (!reserve_tables(workspace, bytes))
        return false;
    upload.target = take_device_bytes(workspace, upload.capacity);
    tables->scans = take_table(workspace, count * sizeof(ScanJob));
    tables->verdicts = take_table(workspace, count * sizeof(ScanVerdict));
    tables->planes = take_table(workspace, count * sizeof(PlanesJob));
    for (size_t i = 0; i < count; i++) {
        ScanJob *scan = &tables->scans[i];
        if (!stage_scan(&upload, &jobs[i], scan))
            return false;
        tables->verdicts[i] = SCAN_SOUND;
        scan->verdict = table_on_device(workspace, &tables->verdicts[i]);
        if (jobs[i].image.shape.channels > 1)
            tables->planes[tables->planes_count++] =
                (PlanesJob){scan->planes[0], scan->planes[1], scan->planes[2], scan->subsampling,
                            jobs[i].image};
    }
    return upload_flush(&upload) && send_tables(workspace);
}

static bool launch_group(GpuWorkspace *workspace, const DecodeTables *tables, size_t count)
{
    /* Decoding is timed as a whole, by the host. */
    Queue queue = workspace->queue;
    queue.timed = false;
    const ScanJob *scans = table_on_device(workspace, tables->scans);
    cudaError_t status = launch_find_blocks(&queue, tables->scans, scans, count);
    if (status == cudaSuccess)
        status = launch_decode_blocks(&queue, tables->scans, scans, count);
    if (status == cudaSuccess && tables->planes_count > 0)
        status = launch_planes(&queue, tables->planes, table_on_device(workspace, tables->planes),
                               tables->planes_count);
    if (status == cudaSuccess)
        status = cudaMemcpyAsync(workspace->verdicts.memory.data,
                                 table_on_device(workspace, tables->verdicts),
                                 count * sizeof(ScanVerdict), cudaMemcpyDeviceToHost, queue.stream);
    if (status == cudaSuccess)
        status = cudaEventRecord(workspace->verdicts.copied, queue.stream);
    return workspace_check(workspace, status, "decoding");
}

static bool await_decoding(GpuWorkspace *workspace)
{
    return workspace_check(workspace, await_event(workspace, workspace->verdicts.copied),
                           "decoding");
}

bool jpeg_decode(GpuWorkspace *workspace, const JpegJob *jobs, size_t count)
{
    ASSERT(count <= GROUP_TASKS);
    trace_begin("decode JPEG");
    DecodeTables tables = {0};
    bool sound =
        reserve_pinned(workspace, &workspace->verdicts.memory, GROUP_TASKS * sizeof(ScanVerdict)) &&
        stage_group(workspace, jobs, count, &tables) && launch_group(workspace, &tables, count) &&
        (!workspace->queue.timed || await_decoding(workspace));
    trace_end();
    return sound;
}

bool jpeg_await_verdicts(GpuWorkspace *workspace, JpegJob *jobs, size_t count)
{
    if (!await_decoding(workspace))
        return false;
    const ScanVerdict *verdicts = (const ScanVerdict *)workspace->verdicts.memory.data;
    for (size_t i = 0; i < count; i++)
        jobs[i].decoded = verdicts[i] == SCAN_SOUND;
    return true;
}
