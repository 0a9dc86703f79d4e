/* Decoding files on the device, to the pixels that their libraries give. */
#pragma once

#include "cuda/kernels/verdict.h"
#include "cuda/workspace.h"

typedef struct DecodeJob {
    const CodedSource *source;
    Image image;      /* on the device */
    Verdict *verdict; /* on the device; set by decode_group() */
    bool decoded;     /* if not, the library must give the verdict */
} DecodeJob;

/* Whether the kernels can take it. */
bool is_decodable(const CodedSource *source, const Shape *shape);
/* The device memory that decode_group() takes beside the job's image. */
size_t decode_job_bytes(const DecodeJob *job);
/* Queues the work for up to GROUP_TASKS jobs. False only if the device fails or has no room. */
bool decode_group(GpuWorkspace *workspace, DecodeJob *jobs, size_t count);
/* Sets `decoded` in the jobs of the last decode_group(). */
bool await_verdicts(GpuWorkspace *workspace, DecodeJob *jobs, size_t count);

/* What each CodedFormat implements. */
typedef struct DeviceDecoder {
    CodedFormat format;
    bool (*takes)(const CodedSource *source, const Shape *shape);
    size_t (*job_bytes)(const DecodeJob *job);
    /* For one job or more, all of its format. */
    bool (*queue)(GpuWorkspace *workspace, const DecodeJob *jobs, size_t count);
} DeviceDecoder;

extern const DeviceDecoder baseline_device_decoder, progressive_device_decoder, png_device_decoder;
