#include "cuda/decode.h"

#include "cuda/trace.h"

static const DeviceDecoder *const DECODERS[] = {&baseline_device_decoder, &png_device_decoder,
                                                &progressive_device_decoder};

static const DeviceDecoder *decoder_of(const CodedSource *source)
{
    for (size_t i = 0; i < COUNT_OF(DECODERS); i++)
        if (DECODERS[i]->format == source->coding.format)
            return DECODERS[i];
    return NULL;
}

bool is_decodable(const CodedSource *source, const Shape *shape)
{
    return decoder_of(source) && decoder_of(source)->takes(source, shape);
}

#define VERDICT_BYTES device_bytes(GROUP_TASKS * sizeof(Verdict))

size_t decode_job_bytes(const DecodeJob *job)
{
    return decoder_of(job->source)->job_bytes(job) + VERDICT_BYTES;
}

static bool queue_decoders(GpuWorkspace *workspace, const DecodeJob *jobs, size_t count)
{
    for (size_t i = 0; i < COUNT_OF(DECODERS); i++) {
        DecodeJob own[GROUP_TASKS];
        size_t own_count = 0;
        for (size_t k = 0; k < count; k++)
            if (jobs[k].source->coding.format == DECODERS[i]->format)
                own[own_count++] = jobs[k];
        if (own_count == 0)
            continue;
        /* A copy that is queued behind a long kernel would hold up those of other streams. */
        bool runs_long = DECODERS[i]->format & CODED_SERIAL;
        if (!DECODERS[i]->queue(workspace, own, own_count) ||
            (runs_long && !workspace_drain(workspace)))
            return false;
    }
    return true;
}

static bool await_decoding(GpuWorkspace *workspace)
{
    return workspace_check(workspace, await_event(workspace, workspace->verdicts.copied),
                           "decoding");
}

bool decode_group(GpuWorkspace *workspace, DecodeJob *jobs, size_t count)
{
    ASSERT(count <= GROUP_TASKS);
    Queue *queue = &workspace->queue;
    Staging *fetched = &workspace->verdicts;
    size_t bytes = count * sizeof(Verdict);
    Verdict *verdicts = (Verdict *)take_device_bytes(workspace, VERDICT_BYTES);
    for (size_t i = 0; i < count; i++)
        jobs[i].verdict = verdicts + i;
    /* Decoding is timed as a whole, by the host. */
    bool is_timed = queue->timed;
    queue->timed = false;
    trace_begin("decode");
    bool sound =
        reserve_pinned(workspace, &fetched->memory, VERDICT_BYTES) &&
        workspace_check(workspace, cudaMemsetAsync(verdicts, VERDICT_SOUND, bytes, queue->stream),
                        "decoding") &&
        queue_decoders(workspace, jobs, count) &&
        workspace_check(workspace,
                        cudaMemcpyAsync(fetched->memory.data, verdicts, bytes,
                                        cudaMemcpyDeviceToHost, queue->stream),
                        "decoding") &&
        workspace_check(workspace, cudaEventRecord(fetched->copied, queue->stream), "decoding") &&
        (!is_timed || await_decoding(workspace));
    trace_end();
    queue->timed = is_timed;
    /* Its copies are done, and have no times that the next user of their memory could read. */
    if (sound && is_timed)
        workspace->staging[0].in_flight = workspace->staging[1].in_flight = false;
    return sound;
}

bool await_verdicts(GpuWorkspace *workspace, DecodeJob *jobs, size_t count)
{
    if (!await_decoding(workspace))
        return false;
    const Verdict *verdicts = (const Verdict *)workspace->verdicts.memory.data;
    for (size_t i = 0; i < count; i++)
        jobs[i].decoded = verdicts[i] == VERDICT_SOUND;
    return true;
}
