#include "cuda/jpeg/encode.h"

#include <string.h>

#include "cuda/jpeg/kernels.h"
#include "cuda/jpeg/mcus.h"
#include "cuda/trace.h"

/* Scans are downloaded as images of this width. */
enum { SCAN_ROW_BYTES = 256 };

static bool is_coded_here(const Target *target)
{
    return target->coding.format == CODED_JPEG;
}

static Mcus target_mcus(const Target *target)
{
    return mcus_of(&target->plan->out, target->coding.jpeg.subsampling);
}

static Shape plane_shape(const Target *target, int component)
{
    Mcus mcus = target_mcus(target);
    Subsampling factor = component ? (Subsampling){1, 1} : target->coding.jpeg.subsampling;
    return (Shape){8 * mcus.columns * (size_t)factor.x, 8 * mcus.rows * (size_t)factor.y, 1,
                   SAMPLE_U8};
}

/* A scan gets a byte for each sample. Only noise at a high quality needs more; it goes as rows. */
static size_t scan_room(const Target *target)
{
    return device_bytes(64 * target_mcus(target).all_blocks + SCAN_ROW_BYTES);
}

static size_t run_count(const Target *target)
{
    return size_divide_up(target_mcus(target).all_blocks, CODED_RUN);
}

size_t jpeg_encoding_bytes(const Target *target)
{
    if (!is_coded_here(target))
        return 0;
    size_t bytes = scan_room(target);
    for (int c = 0; c < target->plan->out.channels; c++) {
        Shape plane = plane_shape(target, c);
        bytes += device_image_bytes(&plane);
    }
    return bytes;
}

static void list_codes(const HuffmanTable *table, uint32_t *codes)
{
    const uint8_t *symbol = table->symbols;
    uint32_t code = 0;
    for (uint32_t length = 1; length <= 16; length++, code *= 2)
        for (size_t i = 0; i < table->counts[length - 1]; i++)
            codes[*symbol++] = code++ << 8 | length;
}

/* Both chroma components have the same tables in all that libjpeg-turbo writes. */
static const EncoderTables *stage_tables(GpuWorkspace *workspace, const Target *target)
{
    EncoderTables *tables = take_table(workspace, sizeof *tables);
    memset(tables, 0, sizeof *tables);
    for (int c = 0; c < 2 && c < target->plan->out.channels; c++) {
        const ComponentTables *component = &target->coding.jpeg.components[c];
        list_codes(&component->dc, tables->dc[c]);
        list_codes(&component->ac, tables->ac[c]);
        memcpy(tables->quantisers[c], component->quantiser, sizeof *tables->quantisers);
    }
    return table_on_device(workspace, tables);
}

/* The targets that are coded together. The jobs and the runs' bits are among the tables. */
typedef struct EncodeGroup {
    GpuWorkspace *workspace;
    Chain *chains;
    size_t chain_count;
    EncodeJob *jobs;
    size_t job_count;
    uint64_t *run_bits;
    size_t run_count;
} EncodeGroup;

static void stage_jobs(EncodeGroup *group)
{
    GpuWorkspace *workspace = group->workspace;
    group->jobs = take_table(workspace, group->job_count * sizeof(EncodeJob));
    group->run_bits = take_table(workspace, group->run_count * sizeof(uint64_t));
    EncodeJob *job = group->jobs;
    uint64_t *run_bits = group->run_bits;
    const JpegCoding *coding = NULL;
    const EncoderTables *tables = NULL;
    for (size_t i = 0; i < group->chain_count; i++) {
        const Target *target = group->chains[i].target;
        if (!is_coded_here(target))
            continue;
        if (!coding || memcmp(coding->components, target->coding.jpeg.components,
                              sizeof coding->components) != 0)
            tables = stage_tables(workspace, target);
        coding = &target->coding.jpeg;
        Mcus mcus = target_mcus(target);
        *job = (EncodeJob){
            .in = group->chains[i].result,
            .subsampling = target->coding.jpeg.subsampling,
            .blocks = (int)mcus.all_blocks,
            .mcu_blocks = (int)mcus.blocks,
            .mcu_columns = (int)mcus.columns,
            .tables = tables,
            .run_bits = table_on_device(workspace, run_bits),
        };
        for (int c = 0; c < job->in.shape.channels; c++) {
            Shape plane = plane_shape(target, c);
            job->planes[c] = take_device_image(workspace, &plane);
        }
        run_bits += run_count(target);
        job++;
    }
}

static bool measure_scans(const EncodeGroup *group)
{
    GpuWorkspace *workspace = group->workspace;
    if (!send_tables(workspace))
        return false;
    cudaError_t status = launch_measure_scans(
        &workspace->queue, group->jobs, table_on_device(workspace, group->jobs), group->job_count);
    if (status == cudaSuccess)
        status = cudaMemcpyAsync(group->run_bits, table_on_device(workspace, group->run_bits),
                                 group->run_count * sizeof(uint64_t), cudaMemcpyDeviceToHost,
                                 workspace->queue.stream);
    return workspace_check(workspace, status, "encoding") && workspace_drain(workspace);
}

/* Turns the runs' lengths into their starts, and lays the scans one after another. */
static void place_scans(const EncodeGroup *group)
{
    EncodeJob *job = group->jobs;
    uint64_t *run_bits = group->run_bits;
    for (size_t i = 0; i < group->chain_count; i++) {
        Chain *chain = &group->chains[i];
        if (!is_coded_here(chain->target))
            continue;
        uint64_t bits = 0;
        for (size_t runs = run_count(chain->target); runs > 0; runs--, run_bits++) {
            bits += *run_bits;
            *run_bits = bits - *run_bits;
        }
        size_t bytes = size_divide_up(bits, 8);
        size_t room = device_bytes(bytes + sizeof(uint32_t));
        if (room <= scan_room(chain->target)) {
            Shape shape = {SCAN_ROW_BYTES, size_divide_up(bytes, SCAN_ROW_BYTES), 1, SAMPLE_U8};
            chain->result = device_image_at(take_device_bytes(group->workspace, room), &shape);
            chain->scan_bytes = bytes;
            job->scan = (uint32_t *)chain->result.data;
        }
        job++;
    }
}

static bool write_scans(const EncodeGroup *group)
{
    GpuWorkspace *workspace = group->workspace;
    Queue *queue = &workspace->queue;
    uint8_t *scans = take_device_bytes(workspace, 0);
    place_scans(group);
    size_t scan_bytes = (size_t)(take_device_bytes(workspace, 0) - scans);
    size_t changed =
        (size_t)((uint8_t *)(group->run_bits + group->run_count) - (uint8_t *)group->jobs);
    EncodeJob *jobs = table_on_device(workspace, group->jobs);
    cudaError_t status =
        cudaMemcpyAsync(jobs, group->jobs, changed, cudaMemcpyHostToDevice, queue->stream);
    if (status == cudaSuccess)
        status = cudaMemsetAsync(scans, 0, scan_bytes, queue->stream);
    if (status == cudaSuccess)
        status = launch_write_scans(queue, group->jobs, jobs, group->job_count);
    return workspace_check(workspace, status, "encoding");
}

bool jpeg_encode_results(GpuWorkspace *workspace, Chain *chains, size_t count)
{
    EncodeGroup group = {.workspace = workspace, .chains = chains, .chain_count = count};
    for (size_t i = 0; i < count; i++) {
        if (is_coded_here(chains[i].target)) {
            group.job_count++;
            group.run_count += run_count(chains[i].target);
        }
    }
    if (group.job_count == 0 || group.job_count > MOST_JOBS)
        return true;
    if (!reserve_tables(workspace, table_bytes(group.job_count * sizeof(EncodeJob)) +
                                       table_bytes(group.run_count * sizeof(uint64_t)) +
                                       group.job_count * table_bytes(sizeof(EncoderTables))))
        return false;
    trace_begin("encode JPEG");
    stage_jobs(&group);
    double ms = 0;
    bool sound =
        measure_scans(&group) && write_scans(&group) && collect_launch_times(workspace, &ms);
    trace_end();
    for (size_t i = 0; i < count; i++)
        if (chains[i].scan_bytes)
            chains[i].target->ms[STAGE_ENCODE] += ms / (double)group.job_count;
    return sound;
}
