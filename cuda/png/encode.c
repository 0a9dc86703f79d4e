/*
 * Encodes PNG on the device. An image of which any piece needs a full search for matches goes to
 * the host as rows, for zlib.
 */
#include "cuda/encode.h"

#include <zlib.h>

#include "cuda/png/kernels.h"

static DeflateJob lay_out(const Shape *shape)
{
    size_t rows = png_piece_rows(shape_row_bytes(shape), shape->height);
    size_t size = rows * (shape_row_bytes(shape) + 1);
    return (DeflateJob){
        .in.shape = *shape,
        .hints = run_hints(shape),
        .piece_rows = (uint32_t)rows,
        .pieces = (uint32_t)size_divide_up(shape->height, rows),
        .piece_blocks = (uint32_t)run_block_count(size),
        .piece_stride = device_bytes(size),
    };
}

static size_t block_count(const DeflateJob *job)
{
    return (size_t)job->pieces * job->piece_blocks;
}

static size_t code_bytes(const DeflateJob *job)
{
    return device_bytes(block_count(job) * sizeof(BlockCodes));
}

/* Noise grows by about its blocks' headers. */
static size_t most_deflated(const DeflateJob *job)
{
    return job->pieces * (job->piece_stride + job->piece_stride / 64);
}

static size_t token_bytes(const DeflateJob *job)
{
    return job->pieces * job->piece_stride * sizeof *job->tokens;
}

static size_t png_bytes(const Target *target)
{
    DeflateJob job = lay_out(&target->plan->out);
    return job.pieces * job.piece_stride + token_bytes(&job) + code_bytes(&job) +
           coded_result_bytes(most_deflated(&job));
}

/* Turns the sizes of a piece's blocks into their starts. False if the piece does not suit. */
static bool place_piece(RunHints hints, DeflateBlock *block, size_t size, size_t *offset,
                        uint32_t *adler)
{
    RunSurvey survey = {0};
    size_t start = *offset;
    size_t by_runs = 0;
    for (size_t at = 0; at < size; at += run_block_size(size), block++) {
        survey = run_add_surveys(survey, block->survey);
        by_runs += block->by_runs;
        *adler = (uint32_t)adler32_combine(*adler, block->adler,
                                           (z_off_t)size_min(run_block_size(size), size - at));
        *offset += block->bytes;
        block->bytes = (uint32_t)(*offset - block->bytes);
    }
    RunVerdict verdict = run_verdict(hints, survey, size, by_runs);
    return verdict == RUNS_SUIT ||
           (verdict == RUNS_DOUBTFUL && match_suffices(survey, by_runs, *offset - start));
}

static void place_job(GpuWorkspace *workspace, Chain *chain, DeflateJob *job, DeflateBlock *blocks)
{
    const Shape *shape = &job->in.shape;
    Assembly *assembly = &chain->assembly;
    size_t offset = 0;
    uint32_t adler = 1;
    bool suits = true;
    for (size_t i = 0; suits && i < job->pieces; i++) {
        size_t rows = size_min(job->piece_rows, shape->height - i * job->piece_rows);
        size_t start = offset;
        suits = place_piece(job->hints, blocks + i * job->piece_blocks,
                            rows * (shape_row_bytes(shape) + 1), &offset, &adler) &&
                assembly_add(assembly, ZLIB_HEAD, i == 0 ? sizeof ZLIB_HEAD - 1 : 0, start,
                             offset - start);
    }
    uint8_t end[ZLIB_END_SIZE];
    zlib_end(end, adler);
    if (suits && offset <= most_deflated(job) && assembly_add(assembly, end, sizeof end, offset, 0))
        job->out = (uint32_t *)take_coded_result(workspace, chain, offset);
}

static bool encode_png(GpuWorkspace *workspace, Chain *const *chains, size_t count)
{
    size_t all_blocks = 0;
    for (size_t i = 0; i < count; i++) {
        DeflateJob job = lay_out(&chains[i]->result.shape);
        all_blocks += block_count(&job);
    }
    if (!reserve_tables(workspace, table_bytes(count * sizeof(DeflateJob)) +
                                       table_bytes(all_blocks * sizeof(DeflateBlock))))
        return false;
    DeflateJob *jobs = take_table(workspace, count * sizeof *jobs);
    DeflateBlock *blocks = take_table(workspace, all_blocks * sizeof *blocks);
    for (size_t i = 0, first = 0; i < count; first += block_count(&jobs[i++])) {
        DeflateJob *job = &jobs[i];
        *job = lay_out(&chains[i]->result.shape);
        job->in = chains[i]->result;
        job->filtered = take_device_bytes(workspace, job->pieces * job->piece_stride);
        job->tokens = (uint16_t *)take_device_bytes(workspace, token_bytes(job));
        job->codes = (BlockCodes *)take_device_bytes(workspace, code_bytes(job));
        job->blocks = table_on_device(workspace, blocks + first);
    }
    Queue *queue = &workspace->queue;
    const DeflateJob *device = table_on_device(workspace, jobs);
    if (!send_tables(workspace) ||
        !workspace_check(workspace, launch_measure_deflate(queue, jobs, device, count),
                         "encoding") ||
        !fetch_tables(workspace, blocks, blocks + all_blocks))
        return false;
    uint8_t *results = take_device_bytes(workspace, 0);
    for (size_t i = 0, first = 0; i < count; first += block_count(&jobs[i++]))
        place_job(workspace, chains[i], &jobs[i], blocks + first);
    return resend_tables(workspace, jobs, blocks + all_blocks) &&
           clear_taken_since(workspace, results) &&
           workspace_check(workspace, launch_write_deflate(queue, jobs, device, count), "encoding");
}

const DeviceEncoder png_device_encoder = {CODED_PNG, png_bytes, encode_png};
