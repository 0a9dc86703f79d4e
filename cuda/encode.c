#include "cuda/encode.h"

#include <stdlib.h>

#include "core/clock.h"
#include "cuda/trace.h"

static const DeviceEncoder *const ENCODERS[] = {&baseline_device_encoder, &optimized_device_encoder,
                                                &progressive_device_encoder, &png_device_encoder};
/* Coded results are downloaded as images of this width. */
enum { CODED_ROW_BYTES = 256 };

size_t encoding_bytes(const Target *target)
{
    for (size_t i = 0; i < COUNT_OF(ENCODERS); i++)
        if (ENCODERS[i]->format == target->coding.format)
            return ENCODERS[i]->bytes(target);
    return 0;
}

/* Launches are many here, so the host times them as a whole. */
static bool run_encoder(GpuWorkspace *workspace, const DeviceEncoder *encoder, Chain *const *chains,
                        size_t count)
{
    bool is_timed = workspace->queue.timed;
    double start = clock_ms();
    workspace->queue.timed = false;
    trace_begin("encode");
    bool sound =
        encoder->encode(workspace, chains, count) && (!is_timed || workspace_drain(workspace));
    trace_end();
    workspace->queue.timed = is_timed;
    for (size_t i = 0; is_timed && i < count; i++)
        chains[i]->target->ms[STAGE_ENCODE] += (clock_ms() - start) / (double)count;
    return sound;
}

bool encode_results(GpuWorkspace *workspace, Chain *chains, size_t count)
{
    for (size_t i = 0; i < COUNT_OF(ENCODERS); i++) {
        Chain *own[MOST_ENCODED];
        for (size_t next = 0; next < count;) {
            size_t own_count = 0;
            for (; next < count && own_count < MOST_ENCODED; next++)
                if (chains[next].target->coding.format == ENCODERS[i]->format)
                    own[own_count++] = &chains[next];
            if (own_count > 0 && !run_encoder(workspace, ENCODERS[i], own, own_count))
                return false;
        }
    }
    return true;
}

size_t coded_result_bytes(size_t bytes)
{
    return device_bytes(bytes + sizeof(uint32_t));
}

uint8_t *take_coded_result(GpuWorkspace *workspace, Chain *chain, size_t bytes)
{
    Shape shape = {CODED_ROW_BYTES, size_divide_up(bytes, CODED_ROW_BYTES), 1, SAMPLE_U8};
    chain->result =
        device_image_at(take_device_bytes(workspace, coded_result_bytes(bytes)), &shape);
    chain->coded_bytes = bytes;
    return chain->result.data;
}

bool clear_taken_since(GpuWorkspace *workspace, uint8_t *start)
{
    size_t bytes = (size_t)(take_device_bytes(workspace, 0) - start);
    return workspace_check(workspace, cudaMemsetAsync(start, 0, bytes, workspace->queue.stream),
                           "encoding");
}

bool fetch_tables(GpuWorkspace *workspace, void *first, const void *end)
{
    size_t bytes = (size_t)((const uint8_t *)end - (uint8_t *)first);
    cudaError_t status = cudaMemcpyAsync(first, table_on_device(workspace, first), bytes,
                                         cudaMemcpyDeviceToHost, workspace->queue.stream);
    return workspace_check(workspace, status, "encoding") && workspace_drain(workspace);
}

bool resend_tables(GpuWorkspace *workspace, void *first, const void *end)
{
    size_t bytes = (size_t)((const uint8_t *)end - (uint8_t *)first);
    cudaError_t status = cudaMemcpyAsync(table_on_device(workspace, first), first, bytes,
                                         cudaMemcpyHostToDevice, workspace->queue.stream);
    return workspace_check(workspace, status, "encoding");
}
