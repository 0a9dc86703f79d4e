/* Encodes baseline JPEG with the standard's tables on the device, and tries qualities there. */
#include <string.h>

#include "cuda/jpeg/encoding.h"

static size_t run_count(size_t blocks)
{
    return size_divide_up(blocks, CODED_RUN);
}

/* Trials may change the subsampling, and the finest takes the most room. */
static size_t baseline_bytes(const Target *target)
{
    size_t bytes = scan_room(target) + encode_job_bytes(target);
    if (!target->try_size)
        return bytes;
    Shape padded = target->plan->out;
    padded.width = size_round_up(padded.width, 16) + 128;
    padded.height = size_round_up(padded.height, 16);
    return 2 * shape_bytes(&padded) + 8 * KIB;
}

/* Turns the runs' lengths into their starts, and gives the scan its place if it has room. */
static void place_scan(GpuWorkspace *workspace, const Chain *chain, EncodeJob *job,
                       uint64_t *run_bits, Chain *result)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < run_count((size_t)job->blocks); i++) {
        bits += run_bits[i];
        run_bits[i] = bits - run_bits[i];
    }
    size_t bytes = size_divide_up(bits, 8);
    if (coded_result_bytes(bytes) > scan_room(chain->target) || bytes > UINT32_MAX)
        return;
    job->scan = (uint32_t *)take_coded_result(workspace, result, bytes);
    job->scan_bytes = (uint32_t)bytes;
}

/* Gives the jobs, or NULL. A trial leaves the chains as they are. */
static EncodeJob *write_scans(GpuWorkspace *workspace, Chain *const *chains, size_t count,
                              bool is_trial)
{
    size_t runs = 0;
    for (size_t i = 0; i < count; i++)
        runs += run_count(target_mcus(chains[i]->target).all_blocks);
    if (!reserve_tables(workspace,
                        encode_job_table_bytes(count) + table_bytes(runs * sizeof(uint64_t))))
        return NULL;
    uint64_t *run_bits = take_table(workspace, runs * sizeof *run_bits);
    EncodeJob *jobs = stage_encode_jobs(workspace, chains, count);
    for (size_t i = 0, first = 0; i < count; first += run_count((size_t)jobs[i++].blocks))
        jobs[i].run_bits = table_on_device(workspace, run_bits + first);
    Queue *queue = &workspace->queue;
    const EncodeJob *device = table_on_device(workspace, jobs);
    if (!send_tables(workspace) ||
        !workspace_check(workspace, launch_measure_scans(queue, jobs, device, count), "encoding") ||
        !fetch_tables(workspace, run_bits, run_bits + runs))
        return NULL;
    uint8_t *scans = take_device_bytes(workspace, 0);
    Chain unused;
    for (size_t i = 0, first = 0; i < count; first += run_count((size_t)jobs[i++].blocks))
        place_scan(workspace, chains[i], &jobs[i], run_bits + first,
                   is_trial ? &unused : chains[i]);
    return resend_tables(workspace, run_bits, jobs + count) &&
                   clear_taken_since(workspace, scans) &&
                   workspace_check(workspace, launch_write_scans(queue, jobs, device, count),
                                   "encoding")
               ? jobs
               : NULL;
}

/* Leaves in `open` the chains whose targets want another trial. */
static bool run_trials(GpuWorkspace *workspace, Chain **open, size_t *count)
{
    size_t used = workspace->images_used;
    EncodeJob *jobs = write_scans(workspace, open, *count, true);
    if (!jobs ||
        !workspace_check(
            workspace,
            launch_count_stuffing(&workspace->queue, table_on_device(workspace, jobs), *count),
            "encoding") ||
        !fetch_tables(workspace, jobs, jobs + *count))
        return false;
    workspace->images_used = used;
    size_t left = 0;
    for (size_t i = 0; i < *count; i++) {
        Target *target = open[i]->target;
        if (!jobs[i].scan)
            target->coding.format = CODED_NONE;
        else if (target->try_size(target, (size_t)jobs[i].scan_bytes + jobs[i].stuffed_bytes))
            open[left++] = open[i];
    }
    *count = left;
    return true;
}

static bool encode_baseline(GpuWorkspace *workspace, Chain *const *chains, size_t count)
{
    Chain *chosen[MOST_ENCODED];
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        if (chains[i]->target->try_size)
            chosen[left++] = chains[i];
    while (left > 0)
        if (!run_trials(workspace, chosen, &left))
            return false;
    for (size_t i = 0; i < count; i++)
        if (chains[i]->target->coding.format == CODED_JPEG)
            chosen[left++] = chains[i];
    if (left > 0 && !write_scans(workspace, chosen, left, false))
        return false;
    for (size_t i = 0; i < left; i++)
        if (chosen[i]->coded_bytes &&
            !assembly_add(&chosen[i]->assembly, NULL, 0, 0, chosen[i]->coded_bytes))
            return workspace_out_of_memory(workspace);
    return true;
}

const DeviceEncoder baseline_device_encoder = {CODED_JPEG, baseline_bytes, encode_baseline};
