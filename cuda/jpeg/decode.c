/* Sends the scans of baseline JPEG files to the device, and starts the kernels that decode them. */
#include <string.h>

#include "cuda/jpeg/decoding.h"
#include "cuda/jpeg/mcus.h"

/* The kernels hold bit positions in 32-bit integers. */
#define MAX_SCAN_BYTES (256 * MIB)

static bool takes_baseline(const CodedSource *source, const Shape *shape)
{
    return source->size <= MAX_SCAN_BYTES;
}

typedef struct ScanLayout {
    Mcus mcus;
    size_t interval_mcus, intervals;
} ScanLayout;

static ScanLayout layout_of(const DecodeJob *job)
{
    ScanLayout layout = {.mcus = mcus_of(&job->image.shape, job->source->coding.jpeg.subsampling)};
    size_t restart = job->source->coding.jpeg.restart_interval;
    layout.interval_mcus = restart ? size_min(restart, layout.mcus.count) : layout.mcus.count;
    layout.intervals = size_divide_up(layout.mcus.count, layout.interval_mcus);
    return layout;
}

static size_t data_bytes(const DecodeJob *job)
{
    return device_bytes(job->source->size + SCAN_SLACK + sizeof(uint32_t));
}

static size_t place_bytes(const ScanLayout *layout)
{
    return device_bytes(layout->mcus.all_blocks * sizeof(BlockPlace));
}

static size_t scratch_bytes(const DecodeJob *job, const ScanLayout *layout)
{
    return device_bytes(stretch_bytes(layout->intervals, job->source->size));
}

#define CODE_BYTES device_bytes(6 * sizeof(HuffmanCode))

static size_t baseline_bytes(const DecodeJob *job)
{
    ScanLayout layout = layout_of(job);
    return data_bytes(job) + scratch_bytes(job, &layout) + place_bytes(&layout) + CODE_BYTES +
           planes_bytes(job);
}

static bool stage_scan(Upload *upload, const DecodeJob *job, ScanJob *scan, PlanesJobs *planes)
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
        .verdict = job->verdict,
    };
    memcpy(scan->components, coding->components, sizeof scan->components);
    scan->codes = (HuffmanCode *)take_device_bytes(workspace, CODE_BYTES);
    scan->stretches =
        (struct ScanStretch *)take_device_bytes(workspace, scratch_bytes(job, &layout));
    scan->places = (BlockPlace *)take_device_bytes(workspace, place_bytes(&layout));
    take_planes(workspace, job, scan->planes, planes);
    if (!upload_scan(upload, job->source->bytes, job->source->size, ends, layout.intervals) ||
        !upload_bytes(upload, NULL, SCAN_SLACK))
        return false;
    scan->bits = ends[layout.intervals - 1];
    return true;
}

static bool queue_baseline(GpuWorkspace *workspace, const DecodeJob *jobs, size_t count)
{
    size_t bytes = table_bytes(count * sizeof(ScanJob)) + table_bytes(count * sizeof(PlanesJob));
    Upload upload = {.workspace = workspace};
    for (size_t i = 0; i < count; i++) {
        bytes += table_bytes(layout_of(&jobs[i]).intervals * sizeof(uint32_t));
        upload.capacity += data_bytes(&jobs[i]);
    }
    if (!reserve_tables(workspace, bytes))
        return false;
    upload.target = take_device_bytes(workspace, upload.capacity);
    ScanJob *scans = take_table(workspace, count * sizeof(ScanJob));
    PlanesJobs planes = {take_table(workspace, count * sizeof(PlanesJob)), 0};
    for (size_t i = 0; i < count; i++)
        if (!stage_scan(&upload, &jobs[i], &scans[i], &planes))
            return false;
    Queue *queue = &workspace->queue;
    const ScanJob *device = table_on_device(workspace, scans);
    return upload_flush(&upload) && send_tables(workspace) &&
           workspace_check(workspace, launch_find_blocks(queue, scans, device, count),
                           "decoding") &&
           workspace_check(workspace, launch_decode_blocks(queue, scans, device, count),
                           "decoding") &&
           queue_planes(workspace, &planes);
}

const DeviceDecoder baseline_device_decoder = {CODED_JPEG, takes_baseline, baseline_bytes,
                                               queue_baseline};
