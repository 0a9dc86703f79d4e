#include "cuda/jpeg/decode.h"

#include <string.h>

#include "cuda/jpeg/kernels.h"
#include "cuda/jpeg/mcus.h"
#include "cuda/trace.h"
#include "cuda/transfer.h"

/* The kernels count bits in 32 of them. */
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

/* A scan's counts. */
typedef struct Layout {
    Mcus mcus;
    size_t interval_mcus, intervals;
} Layout;

static Layout layout_of(const JpegJob *job)
{
    Layout layout = {.mcus = mcus_of(&job->image.shape, job->source->coding.jpeg.subsampling)};
    layout.interval_mcus = job->source->coding.jpeg.restart_interval
                               ? job->source->coding.jpeg.restart_interval
                               : layout.mcus.count;
    layout.intervals = size_divide_up(layout.mcus.count, layout.interval_mcus);
    return layout;
}

static size_t data_bytes(const JpegJob *job)
{
    return device_bytes(job->source->size + SCAN_SLACK + sizeof(uint32_t));
}

static size_t place_bytes(const Layout *layout)
{
    return device_bytes(layout->mcus.all_blocks * sizeof(BlockPlace));
}

#define CODE_BYTES device_bytes(3 * sizeof(HuffmanCode))

/* A grey image is its own plane. */
size_t jpeg_job_bytes(const JpegJob *job)
{
    Layout layout = layout_of(job);
    size_t bytes = data_bytes(job) + place_bytes(&layout) + CODE_BYTES;
    for (int c = 0; job->image.shape.channels > 1 && c < 3; c++) {
        Shape plane = plane_shape(job, c);
        bytes += device_image_bytes(&plane);
    }
    return bytes;
}

/* Leaves out the zero after each 0xff, and the restart markers, noting where those stood. */
static bool upload_scan(Upload *upload, const CodedSource *stream, uint32_t *ends, size_t intervals)
{
    static const uint8_t slack[SCAN_SLACK + sizeof(uint32_t)];
    const uint8_t *end = stream->bytes + stream->size;
    const uint8_t *at = stream->bytes;
    size_t start = upload->size;
    for (size_t interval = 0; interval < intervals;) {
        const uint8_t *mark = end - at > 1 ? memchr(at, 0xff, (size_t)(end - at) - 1) : NULL;
        if (!upload_add(upload, at, (size_t)(mark ? mark - at + (mark[1] == 0) : end - at)))
            return false;
        if (!mark || mark[1] != 0)
            ends[interval++] = (uint32_t)(8 * (upload->size - start));
        at = mark ? mark + 2 : end;
    }
    return upload_add(upload, slack, sizeof slack - upload->size % sizeof(uint32_t));
}

static bool stage_scan(Upload *upload, const JpegJob *job, ScanJob *scan, Verdict *verdict)
{
    GpuWorkspace *workspace = upload->workspace;
    Layout layout = layout_of(job);
    uint32_t *ends = take_table(workspace, layout.intervals * sizeof *ends);
    *scan = (ScanJob){
        .data = (const uint32_t *)(upload->target + upload->size),
        .interval_ends = table_on_device(workspace, ends),
        .intervals = (int)layout.intervals,
        .interval_blocks = (int)(layout.interval_mcus * layout.mcus.blocks),
        .blocks = (int)layout.mcus.all_blocks,
        .mcu_blocks = (int)layout.mcus.blocks,
        .mcu_columns = (int)layout.mcus.columns,
        .subsampling = job->source->coding.jpeg.subsampling,
        .planes = {job->image},
        .verdict = table_on_device(workspace, verdict),
    };
    scan->ac_codes = (HuffmanCode *)take_device_bytes(workspace, CODE_BYTES);
    scan->places = (BlockPlace *)take_device_bytes(workspace, place_bytes(&layout));
    for (int c = 0; c < job->image.shape.channels; c++) {
        scan->tables[c][0] = job->source->coding.jpeg.components[c].dc;
        scan->tables[c][1] = job->source->coding.jpeg.components[c].ac;
        memcpy(scan->quantisers[c], job->source->coding.jpeg.components[c].quantiser,
               sizeof *scan->quantisers);
        Shape plane = plane_shape(job, c);
        if (job->image.shape.channels > 1)
            scan->planes[c] = take_device_image(workspace, &plane);
    }
    return upload_scan(upload, job->source, ends, layout.intervals);
}

/* A group's tables, on the host. */
typedef struct Tables {
    ScanJob *scans;
    Verdict *verdicts;
} Tables;

static bool stage_group(GpuWorkspace *workspace, const JpegJob *jobs, size_t count, Tables *tables)
{
    size_t bytes = table_bytes(count * sizeof(ScanJob)) + table_bytes(count * sizeof(Verdict)) +
                   table_bytes(count * sizeof(PlanesJob));
    size_t coded_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += table_bytes(layout_of(&jobs[i]).intervals * sizeof(uint32_t));
        coded_bytes += data_bytes(&jobs[i]);
    }
    if (!reserve_tables(workspace, bytes))
        return false;
    tables->scans = take_table(workspace, count * sizeof(ScanJob));
    tables->verdicts = take_table(workspace, count * sizeof(Verdict));
    Upload upload = {.workspace = workspace, .target = take_device_bytes(workspace, coded_bytes)};
    bool staged = true;
    for (size_t i = 0; staged && i < count; i++)
        staged = stage_scan(&upload, &jobs[i], &tables->scans[i], &tables->verdicts[i]);
    return upload_end(&upload) && staged && send_tables(workspace);
}

static bool decode_planes(GpuWorkspace *workspace, JpegJob *jobs, size_t count,
                          const Tables *tables)
{
    Queue *queue = &workspace->queue;
    const ScanJob *scans = table_on_device(workspace, tables->scans);
    cudaError_t status = launch_find_blocks(queue, scans, count);
    if (status == cudaSuccess)
        status = launch_decode_blocks(queue, tables->scans, scans, count);
    if (status == cudaSuccess)
        status = cudaMemcpyAsync(tables->verdicts, table_on_device(workspace, tables->verdicts),
                                 count * sizeof(Verdict), cudaMemcpyDeviceToHost, queue->stream);
    if (!workspace_check(workspace, status, "decoding") || !workspace_drain(workspace))
        return false;
    for (size_t i = 0; i < count; i++)
        jobs[i].decoded = tables->verdicts[i] == VERDICT_SOUND;
    return true;
}

static bool convert_planes(GpuWorkspace *workspace, const JpegJob *jobs, size_t count,
                           const ScanJob *scans)
{
    PlanesJob *host = take_table(workspace, count * sizeof *host);
    size_t coloured = 0;
    for (size_t i = 0; i < count; i++) {
        const Image *planes = scans[i].planes;
        if (jobs[i].decoded && jobs[i].image.shape.channels > 1)
            host[coloured++] =
                (PlanesJob){planes[0], planes[1], planes[2], scans[i].subsampling, jobs[i].image};
    }
    return coloured == 0 ||
           (send_tables(workspace) &&
            workspace_check(
                workspace,
                launch_planes(&workspace->queue, host, table_on_device(workspace, host), coloured),
                "decoding"));
}

bool jpeg_decode(GpuWorkspace *workspace, JpegJob *jobs, size_t count)
{
    trace_begin("decode JPEG");
    Tables tables;
    bool sound = stage_group(workspace, jobs, count, &tables);
    workspace->gpu->decoding++;
    sound = sound && decode_planes(workspace, jobs, count, &tables);
    workspace->gpu->decoding--;
    double ms = 0;
    sound = sound && convert_planes(workspace, jobs, count, tables.scans) &&
            collect_launch_times(workspace, &ms);
    trace_end();
    return sound;
}
