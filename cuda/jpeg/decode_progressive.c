/* Sends the scans of progressive JPEG files to the device, and starts their decoding. */
#include <string.h>

#include "cuda/jpeg/decoding.h"
#include "cuda/jpeg/mcus.h"

/* One thread follows a whole scan, so these limits keep its launch short. */
static bool takes_progressive(const CodedSource *source, const Shape *shape)
{
    bool takes = shape->width * shape->height <= 64 * MIB;
    for (size_t i = 0; i < source->progression.scan_count; i++)
        takes &= source->progression.scans[i].size <= 3 * MIB;
    return takes;
}

static size_t data_bytes(const DecodeJob *job)
{
    return device_bytes(job->source->size + MAX_PROGRESSIVE_SCANS * sizeof(uint32_t) +
                        PROGRESSIVE_SLACK);
}

static size_t block_array_bytes(const DecodeJob *job, int component, size_t each)
{
    Shape plane = plane_shape(job, component);
    return device_bytes(size_divide_up(plane.width, 8) * size_divide_up(plane.height, 8) * each);
}

static size_t start_bytes(const DecodeJob *job, ScanPart part)
{
    return part.first == 0 ? 0 : block_array_bytes(job, part.components / 2, sizeof(uint32_t));
}

static size_t progressive_bytes(const DecodeJob *job)
{
    const Progression *progression = &job->source->progression;
    size_t bytes = data_bytes(job) + planes_bytes(job);
    for (int c = 0; c < job->image.shape.channels; c++)
        bytes += block_array_bytes(job, c, sizeof(int16_t));
    for (size_t i = 0; i < progression->scan_count; i++)
        bytes += start_bytes(job, progression->scans[i].part);
    return bytes;
}

static const PlainCode *stage_code(GpuWorkspace *workspace, const uint8_t *counts)
{
    PlainCode *code = take_table(workspace, sizeof *code);
    memset(code, 0, sizeof *code);
    const uint8_t *symbols = counts + 16;
    int index = 0;
    for (int length = 1, next = 0; length <= 16; length++, next *= 2) {
        code->offsets[length - 1] = index - next;
        for (int end = index + counts[length - 1]; index < end; index++, next++) {
            ASSERT(index < 256 && next < 1 << length);
            code->symbols[index] = symbols[index];
            int spare = PLAIN_LOOKUP_BITS - length;
            for (int i = 0; spare >= 0 && i < 1 << spare; i++)
                code->lookup[next << spare | i] = (uint16_t)(symbols[index] << 8 | length);
        }
        code->limits[length - 1] = next << (16 - length);
    }
    return table_on_device(workspace, code);
}

static bool stage_scans(Upload *upload, const DecodeJob *given, ProgressiveJob *job)
{
    GpuWorkspace *workspace = upload->workspace;
    const uint8_t *file = given->source->bytes;
    ProgressiveScan *scans = take_table(workspace, (size_t)job->scan_count * sizeof *scans);
    job->scans = table_on_device(workspace, scans);
    int ac_scans[3] = {0};
    for (int i = 0; i < job->scan_count; i++) {
        const CodedScan *coded = &given->source->progression.scans[i];
        ProgressiveScan *scan = &scans[i];
        *scan = (ProgressiveScan){.part = coded->part,
                                  .data = (const uint32_t *)(upload->target + upload->size)};
        scan->starts = (uint32_t *)take_device_bytes(workspace, start_bytes(given, coded->part));
        for (int c = 0; c < 3; c++)
            scan->codes[c] =
                coded->tables[c] ? stage_code(workspace, file + coded->tables[c]) : NULL;
        if (coded->part.first > 0 && ++ac_scans[coded->part.components / 2] > job->most_ac_scans)
            job->most_ac_scans++;
        if (!upload_scan(upload, file + coded->offset, coded->size, &scan->bits, 1))
            return false;
    }
    ASSERT(job->most_ac_scans <= MAX_AC_SCANS);
    return upload_bytes(upload, NULL, PROGRESSIVE_SLACK);
}

static bool stage_job(Upload *upload, const DecodeJob *given, ProgressiveJob *job,
                      PlanesJobs *planes)
{
    const JpegCoding *coding = &given->source->coding.jpeg;
    Mcus mcus = mcus_of(&given->image.shape, coding->subsampling);
    *job = (ProgressiveJob){
        .scan_count = (int)given->source->progression.scan_count,
        .components = given->image.shape.channels,
        .mcu_columns = (int)mcus.columns,
        .mcu_rows = (int)mcus.rows,
        .subsampling = coding->subsampling,
        .verdict = given->verdict,
    };
    take_planes(upload->workspace, given, job->planes, planes);
    for (int c = 0; c < job->components; c++) {
        memcpy(job->quantisers[c], coding->components[c].quantiser, sizeof job->quantisers[c]);
        job->dc[c] = (int16_t *)take_device_bytes(upload->workspace,
                                                  block_array_bytes(given, c, sizeof(int16_t)));
    }
    return stage_scans(upload, given, job);
}

static bool queue_progressive(GpuWorkspace *workspace, const DecodeJob *given, size_t count)
{
    size_t bytes =
        table_bytes(count * sizeof(ProgressiveJob)) + table_bytes(count * sizeof(PlanesJob));
    Upload upload = {.workspace = workspace};
    for (size_t i = 0; i < count; i++) {
        size_t scans = given[i].source->progression.scan_count;
        bytes += table_bytes(scans * sizeof(ProgressiveScan)) +
                 (scans + 2) * table_bytes(sizeof(PlainCode));
        upload.capacity += data_bytes(&given[i]);
    }
    if (!reserve_tables(workspace, bytes))
        return false;
    upload.target = take_device_bytes(workspace, upload.capacity);
    ProgressiveJob *jobs = take_table(workspace, count * sizeof *jobs);
    PlanesJobs planes = {take_table(workspace, count * sizeof(PlanesJob)), 0};
    for (size_t i = 0; i < count; i++)
        if (!stage_job(&upload, &given[i], &jobs[i], &planes))
            return false;
    return upload_flush(&upload) && send_tables(workspace) &&
           workspace_check(
               workspace,
               launch_progressive(&workspace->queue, jobs, table_on_device(workspace, jobs), count),
               "decoding") &&
           queue_planes(workspace, &planes);
}

const DeviceDecoder progressive_device_decoder = {CODED_PROGRESSIVE_JPEG, takes_progressive,
                                                  progressive_bytes, queue_progressive};
