/* Encodes optimized and progressive JPEG on the device. The host fits the tables to each scan. */
#include <string.h>

#include "core/jpeg_codes.h"
#include "cuda/jpeg/encoding.h"

static JpegScript script_of(const Target *target)
{
    return jpeg_script(target->coding.format, target->plan->out.channels);
}

static size_t scan_blocks(const Target *target, ScanPart part)
{
    const Shape *shape = &target->plan->out;
    if (part.first == 0)
        return target_mcus(target).all_blocks;
    return part.components == PART_LUMA
               ? size_divide_up(shape->width, 8) * size_divide_up(shape->height, 8)
               : target_mcus(target).count;
}

static size_t table_count(ScanPart part)
{
    size_t each = (size_t)(part.first == 0 && !part.is_refinement) + (part.last > 0);
    return part.components == PART_ALL ? 2 * each : each;
}

static size_t coefficient_bytes(const Target *target)
{
    return device_bytes(64 * target_mcus(target).all_blocks * sizeof(int16_t));
}

/* The bits of the runs, the runs of ends and the endings, one after another. */
static size_t scratch_bytes(size_t blocks)
{
    return device_bytes(size_divide_up(blocks, CODED_RUN) * sizeof(uint32_t) + 3 * blocks);
}

static size_t fitted_bytes(const Target *target)
{
    JpegScript script = script_of(target);
    size_t bytes = scan_room(target) + encode_job_bytes(target) + coefficient_bytes(target);
    for (size_t i = 0; i < script.count; i++)
        bytes += scratch_bytes(scan_blocks(target, script.parts[i]));
    return bytes;
}

/* The next scan and its tables, on the host. */
typedef struct ScanCursor {
    FittedScan *scan;
    uint32_t *tables;
} ScanCursor;

static void stage_scans(GpuWorkspace *workspace, const Target *target, EncodeJob *job,
                        ScanCursor *next)
{
    job->coefficients = (int16_t *)take_device_bytes(workspace, coefficient_bytes(target));
    JpegScript script = script_of(target);
    for (const ScanPart *part = script.parts; part < script.parts + script.count; part++) {
        size_t blocks = scan_blocks(target, *part);
        FittedScan *scan = next->scan++;
        *scan = (FittedScan){
            .image = table_on_device(workspace, job),
            .part = *part,
            .blocks = (int)blocks,
            .table_count = (int)table_count(*part),
            .tables = table_on_device(workspace, next->tables),
            .run_bits = (uint32_t *)take_device_bytes(workspace, scratch_bytes(blocks)),
        };
        scan->end_runs = (uint16_t *)(scan->run_bits + size_divide_up(blocks, CODED_RUN));
        scan->endings = (uint8_t *)(scan->end_runs + blocks);
        next->tables += table_count(*part) * JPEG_SYMBOLS;
    }
}

static void place_scans(GpuWorkspace *workspace, Chain *chain, ScanCursor *next)
{
    FittedScan *scans = next->scan;
    size_t count = script_of(chain->target).count;
    size_t offsets[MOST_WRITTEN_SCANS];
    size_t end = 0;
    bool has_room = true;
    for (size_t i = 0; i < count; i++, next->scan++) {
        uint8_t head[MOST_SCAN_HEAD_BYTES];
        uint64_t bits = scans[i].other_bits;
        size_t head_size =
            (size_t)(jpeg_put_scan_head(head, scans[i].part, next->tables, &bits) - head);
        next->tables += (size_t)scans[i].table_count * JPEG_SYMBOLS;
        offsets[i] = size_round_up(end, sizeof(uint32_t));
        end = offsets[i] + size_divide_up(bits, 8);
        has_room = has_room && bits <= UINT32_MAX &&
                   assembly_add(&chain->assembly, head, head_size, offsets[i], end - offsets[i]);
    }
    if (!has_room || coded_result_bytes(end) > scan_room(chain->target))
        return;
    uint8_t *result = take_coded_result(workspace, chain, end);
    for (size_t i = 0; i < count; i++)
        scans[i].scan = (uint32_t *)(result + offsets[i]);
}

static bool encode_fitted(GpuWorkspace *workspace, Chain *const *chains, size_t count)
{
    size_t scan_count = 0;
    size_t words = 0;
    for (size_t i = 0; i < count; i++) {
        JpegScript script = script_of(chains[i]->target);
        scan_count += script.count;
        for (size_t k = 0; k < script.count; k++)
            words += table_count(script.parts[k]) * JPEG_SYMBOLS;
    }
    if (!reserve_tables(workspace, encode_job_table_bytes(count) +
                                       table_bytes(scan_count * sizeof(FittedScan)) +
                                       table_bytes(words * sizeof(uint32_t))))
        return false;
    EncodeJob *jobs = stage_encode_jobs(workspace, chains, count);
    FittedScan *scans = take_table(workspace, scan_count * sizeof *scans);
    uint32_t *tables =
        memset(take_table(workspace, words * sizeof *tables), 0, words * sizeof *tables);
    ScanCursor next = {scans, tables};
    for (size_t i = 0; i < count; i++)
        stage_scans(workspace, chains[i]->target, &jobs[i], &next);
    Queue *queue = &workspace->queue;
    FittedScan *device = table_on_device(workspace, scans);
    if (!send_tables(workspace) ||
        !workspace_check(workspace,
                         launch_transform(queue, jobs, table_on_device(workspace, jobs), count),
                         "encoding") ||
        !workspace_check(workspace, launch_count_symbols(queue, scans, device, scan_count),
                         "encoding") ||
        !fetch_tables(workspace, scans, tables + words))
        return false;
    uint8_t *results = take_device_bytes(workspace, 0);
    next = (ScanCursor){scans, tables};
    for (size_t i = 0; i < count; i++)
        place_scans(workspace, chains[i], &next);
    return resend_tables(workspace, scans, tables + words) &&
           clear_taken_since(workspace, results) &&
           workspace_check(workspace, launch_write_fitted(queue, scans, device, scan_count),
                           "encoding");
}

const DeviceEncoder optimized_device_encoder = {CODED_OPTIMIZED_JPEG, fitted_bytes, encode_fitted};
const DeviceEncoder progressive_device_encoder = {CODED_PROGRESSIVE_JPEG, fitted_bytes,
                                                  encode_fitted};
