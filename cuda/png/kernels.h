/* The launchers of the PNG codec, as the host side sees them. */
#pragma once

#include "cuda/kernels/kernels.h"
#include "cuda/kernels/verdict.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "core/match_deflate.h"
#include "core/png_rows.h"

enum { CRC_SLICE = 1024 };

/* An IDAT chunk. */
typedef struct DataChunk {
    uint32_t offset, size; /* in the job's data */
    uint32_t first_slice;  /* a thread takes CRC_SLICE bytes of one chunk */
    uint32_t residue;      /* the stored checksum, less that of the slices so far */
} DataChunk;

typedef struct InflateJob {
    const uint32_t *data; /* the zlib stream, which is the data of all chunks */
    uint32_t size;
    DataChunk *chunks;
    uint32_t chunk_count, slice_count;
    /* For each byte of the stream's content: itself, or 255 plus the distance to a copy of it. */
    uint16_t *sources;
    uint8_t *filtered; /* that content, with IMAGE_SLACK bytes after it */
    uint32_t filtered_size;
    Image rows;              /* unfiltered; it may lie over `sources` */
    const uint32_t *palette; /* NULL, or RGBA for the indices in `rows` */
    uint32_t palette_size;
    Image out; /* the same as `rows` without a palette */
    Verdict *verdict;
} InflateJob;

/* Fills `filtered`, and checks both checksums. */
cudaError_t launch_inflate(Queue *queue, const InflateJob *host, const InflateJob *device,
                           size_t count);
/* Fills `out` of the jobs that are still sound. */
cudaError_t launch_unfilter(Queue *queue, const InflateJob *host, const InflateJob *device,
                            size_t count);

/* What the host must know of a block of core/run_deflate.h, and tells it in turn. */
typedef struct DeflateBlock {
    uint32_t bytes; /* deflated; then where in the job's `out` they start */
    uint32_t by_runs;
    uint32_t adler;
    RunSurvey survey;
} DeflateBlock;

/* What one launch leaves for the next. A code is its bits << 8 | its length. */
typedef struct BlockCodes {
    uint32_t codes[RUN_SYMBOLS];
    uint32_t header[RUN_HEADER_WORDS], header_bits;
    uint32_t group_starts[RUN_MOST_BLOCK / RUN_GROUP]; /* in bits */
    bool is_matched;
} BlockCodes;

typedef struct DeflateJob {
    Image in;
    RunHints hints;
    uint32_t piece_rows, pieces;
    uint32_t piece_blocks; /* the most that a piece has */
    size_t piece_stride;
    uint8_t *filtered; /* the pieces */
    uint16_t *tokens;  /* for a byte where one starts: a match's distance, then its length; or 0 */
    DeflateBlock *blocks;
    BlockCodes *codes;
    uint32_t *out; /* zeros; NULL if it is not to be written after all */
} DeflateJob;

/* Filters the rows, and fills `blocks`. */
cudaError_t launch_measure_deflate(Queue *queue, const DeflateJob *host, const DeflateJob *device,
                                   size_t count);
cudaError_t launch_write_deflate(Queue *queue, const DeflateJob *host, const DeflateJob *device,
                                 size_t count);

#ifdef __cplusplus
}
#endif
