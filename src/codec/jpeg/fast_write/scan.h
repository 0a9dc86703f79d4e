/*
 * Makes the scan that libjpeg-turbo would, in bands on many threads. A scan that holds its
 * coefficients can be made at any number of qualities from one transform, and be optimized.
 * Optimized and progressive scans come with their tables and headers.
 */
#pragma once

#include "core/buffer.h"
#include "core/coded.h"
#include "core/image.h"
#include "core/pool.h"

typedef struct FastScan FastScan;

/* About the most memory that it takes. */
size_t fast_scan_bytes(const Shape *shape, bool holds);
/* All of these fail only if memory is short. */
FastScan *fast_scan_open(const Shape *shape, const Coding *coding, bool holds, Pool *pool);
/* Appends to `out` what is ready, and with the last row the rest; if it holds, nothing. */
bool fast_scan_write(FastScan *self, const uint8_t *row, Buffer *out);
/* After the last row of one that holds: appends the whole scan, or its sample. */
bool fast_scan_encode(FastScan *self, const Coding *coding, Buffer *out);
void fast_scan_close(FastScan *self);
