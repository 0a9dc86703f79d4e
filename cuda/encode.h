/* Encoding files on the device, to the bytes that the CPU gives. */
#pragma once

#include "cuda/chain.h"

/* The device memory that encode_results() takes for this target. */
size_t encoding_bytes(const Target *target);
/* Replaces each result with its coded form, if the target takes one that the kernels can make. */
bool encode_results(GpuWorkspace *workspace, Chain *chains, size_t count);

/* At once, so that a launch has room for a job for every scan of each. */
enum { MOST_ENCODED = 1024 };

/* What each CodedFormat implements. */
typedef struct DeviceEncoder {
    CodedFormat format;
    size_t (*bytes)(const Target *target);
    /* For one chain or more, all of its format. */
    bool (*encode)(GpuWorkspace *workspace, Chain *const *chains, size_t count);
} DeviceEncoder;

extern const DeviceEncoder baseline_device_encoder, optimized_device_encoder,
    progressive_device_encoder, png_device_encoder;

/* For an encoder: makes `bytes` of the arena the chain's result, with a word to spare. */
uint8_t *take_coded_result(GpuWorkspace *workspace, Chain *chain, size_t bytes);
/* The most that this takes. */
size_t coded_result_bytes(size_t bytes);
/* Queues the zeroing of all that has been taken of the arena since `start`. */
bool clear_taken_since(GpuWorkspace *workspace, uint8_t *start);
/* Fetches tables that the kernels have changed, and waits for them. */
bool fetch_tables(GpuWorkspace *workspace, void *first, const void *end);
/* Sends tables again that the host has changed since. */
bool resend_tables(GpuWorkspace *workspace, void *first, const void *end);
