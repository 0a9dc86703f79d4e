/* Coding JPEGs on the device, to the bytes that libjpeg-turbo gives. */
#pragma once

#include "cuda/chain.h"

/* The device memory that jpeg_encode_results() takes for this target. */
size_t jpeg_encoding_bytes(const Target *target);
/* Replaces each result with its scan, where the target takes one. */
bool jpeg_encode_results(GpuWorkspace *workspace, Chain *chains, size_t count);
