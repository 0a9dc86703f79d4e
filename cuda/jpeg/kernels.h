/* The launchers of the JPEG codec, as the host side sees them. */
#pragma once

#include "cuda/kernels/kernels.h"
#include "cuda/kernels/verdict.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "core/coded.h"

/* A Huffman table as the kernels search it. */
enum { CODE_LOOKUP_BITS = 10 };
typedef struct HuffmanCode {
    uint16_t lookup[1 << CODE_LOOKUP_BITS]; /* by the next bits; 0 for a longer code */
    int32_t limits[16];  /* 16 bits below limits[i] start a code of at most i + 1 bits */
    int32_t offsets[16]; /* from such a code to its symbol's index */
    uint8_t symbols[256];
} HuffmanCode;

/* Where a block's AC coefficients start in the coded data, and its DC coefficient. */
typedef struct BlockPlace {
    uint32_t bit;
    int32_t dc;
} BlockPlace;

/* The scan of a baseline JPEG. */
typedef struct ScanJob {
    const uint32_t *data; /* without stuffing or restart markers, and with SCAN_SLACK bytes after */
    const uint32_t *interval_ends; /* in bits; a scan without restarts is one interval */
    uint32_t bits;
    int intervals, interval_blocks;
    int blocks, mcu_blocks, mcu_columns;
    Subsampling subsampling;
    ComponentTables components[3];
    Image planes[3];
    /* Made by launch_find_blocks(). */
    HuffmanCode *codes;            /* DC and AC of each component */
    struct ScanStretch *stretches; /* stretch_bytes() of scratch memory */
    BlockPlace *places;
    Verdict *verdict; /* VERDICT_SOUND to begin with */
} ScanJob;

enum { SCAN_SLACK = 16 };

size_t stretch_bytes(size_t intervals, size_t scan_bytes);
/* Follows all the coded data, and gives each scan its verdict. */
cudaError_t launch_find_blocks(Queue *queue, const ScanJob *host, const ScanJob *device,
                               size_t count);
/* Fills the planes of the sound scans as libjpeg-turbo does, or changes their verdicts. */
cudaError_t launch_decode_blocks(Queue *queue, const ScanJob *host, const ScanJob *device,
                                 size_t count);

/* A Huffman table of a progressive scan. An entry is a symbol << 8 | the length of its code. */
enum { PLAIN_LOOKUP_BITS = 9 };
typedef struct PlainCode {
    uint16_t lookup[1 << PLAIN_LOOKUP_BITS];
    int32_t limits[16], offsets[16]; /* as in a HuffmanCode */
    uint8_t symbols[256];
} PlainCode;

/* After the last scan: a block that starts within it is read to its end. */
enum { PROGRESSIVE_SLACK = 320 };

typedef struct ProgressiveScan {
    ScanPart part;
    const uint32_t *data; /* without stuffing */
    uint32_t bits;
    const PlainCode *codes[3]; /* by component */
    /* Of an AC scan, for each block: its first bit << 1 | whether it lies in a run of ends. */
    uint32_t *starts;
} ProgressiveScan;

typedef struct ProgressiveJob {
    const ProgressiveScan *scans;
    int scan_count, components;
    int most_ac_scans; /* of one component */
    int mcu_columns, mcu_rows;
    Subsampling subsampling;
    uint8_t quantisers[3][64];
    Image planes[3];
    int16_t *dc[3]; /* for each block of a plane, as the first scan gives it */
    Verdict *verdict;
} ProgressiveJob;

/* Fills the planes as libjpeg-turbo does, or changes the verdicts. */
cudaError_t launch_progressive(Queue *queue, const ProgressiveJob *host,
                               const ProgressiveJob *device, size_t count);

/* The planes of a decoded YCbCr JPEG, to be made RGB as libjpeg-turbo makes it. */
typedef struct PlanesJob {
    Image luma, blue, red;
    Subsampling subsampling;
    Image out;
} PlanesJob;

cudaError_t launch_planes(Queue *queue, const PlanesJob *host, const PlanesJob *device,
                          size_t count);

/* An encoder's tables for luma and for chroma. A code is its bits << 8 | its length. */
typedef struct EncoderTables {
    uint32_t dc[2][16], ac[2][256];
    uint8_t quantisers[2][64];
} EncoderTables;

enum { CODED_RUN = 128 };

/* An image to be coded as libjpeg-turbo codes it, in runs of CODED_RUN blocks. */
typedef struct EncodeJob {
    Image in;
    bool is_sample;  /* row y of `in` is its sample_row(y) */
    Image planes[3]; /* of whole MCUs */
    Subsampling subsampling;
    int blocks, mcu_blocks, mcu_columns;
    const EncoderTables *tables;
    uint64_t *run_bits;
    uint32_t *scan; /* NULL if it is not to be written after all */
    uint32_t scan_bytes, stuffed_bytes;
    int16_t *coefficients; /* of launch_transform(): a row of all blocks for each rank */
} EncodeJob;

/* Makes the planes, and sets `run_bits` to the length of each run. */
cudaError_t launch_measure_scans(Queue *queue, const EncodeJob *host, const EncodeJob *device,
                                 size_t count);
/* Once `run_bits` says where each run starts. The scan must be zeros, with a word to spare. */
cudaError_t launch_write_scans(Queue *queue, const EncodeJob *host, const EncodeJob *device,
                               size_t count);
/* Once the scans are written: adds to `stuffed_bytes` how many of their bytes need stuffing. */
cudaError_t launch_count_stuffing(Queue *queue, EncodeJob *device, size_t count);

/* For scans with tables of their own: makes the planes, and fills `coefficients`. */
cudaError_t launch_transform(Queue *queue, const EncodeJob *host, const EncodeJob *device,
                             size_t count);

/* One scan of those. Its tables are DC, then AC, where it has them, for luma and then chroma. */
typedef struct FittedScan {
    const EncodeJob *image;
    ScanPart part;
    int blocks;
    int table_count;
    uint32_t *tables;    /* 256 counts for each; then codes, as in EncoderTables */
    uint64_t other_bits; /* than those of codes */
    uint8_t *endings;    /* this and the next two are scratch memory, for each block */
    uint16_t *end_runs;
    uint32_t *run_bits; /* for each CODED_RUN blocks */
    uint32_t *scan;     /* zeros; NULL if it is not to be written after all */
} FittedScan;

/* Adds up `tables` and `other_bits`, which start as zeros. */
cudaError_t launch_count_symbols(Queue *queue, const FittedScan *host, FittedScan *device,
                                 size_t count);
cudaError_t launch_write_fitted(Queue *queue, const FittedScan *host, FittedScan *device,
                                size_t count);

#ifdef __cplusplus
}
#endif
