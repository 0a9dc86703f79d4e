/*
 * The launchers, as the host side sees them. Every Image here is in device memory, with its data
 * and stride multiples of 16 bytes and IMAGE_SLACK readable bytes after its last row.
 */
#pragma once

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "core/coded.h"
#include "core/pass.h"

enum { IMAGE_SLACK = 256, MAX_TIMED_LAUNCHES = 4 };
/* For one launch: the most that a grid has along y. */
enum { MOST_JOBS = 65535 };

/* Where kernels run. */
typedef struct Queue {
    cudaStream_t stream;
    int multiprocessors;
    size_t shared_limit; /* the most shared memory that a block may ask for */
    /* While `timed`, launch i lies between events[2 * i] and events[2 * i + 1]. */
    bool timed;
    int timed_launches;
    cudaEvent_t events[2 * MAX_TIMED_LAUNCHES];
} Queue;

/* A pass over one image. Its tables are in device memory. */
typedef struct PassJob {
    Pass pass;
    Image in, out;
    Image between; /* for a pass that takes two kernels */
} PassJob;

/* Jobs of any sizes for one launch, alike in kind, sample type, channels and arithmetic. */
typedef struct PassJobs {
    const PassJob *host, *device;
    size_t count;
} PassJobs;

/* What the code for the current device was compiled for, as 75 or 90; an error if there is none. */
cudaError_t kernel_architecture(int *architecture);

cudaError_t launch_depth(Queue *queue, PassJobs jobs);
cudaError_t launch_channels(Queue *queue, PassJobs jobs);
cudaError_t launch_remap(Queue *queue, PassJobs jobs);
cudaError_t launch_lerp(Queue *queue, PassJobs jobs);
/* Always along x first. */
cudaError_t launch_resample(Queue *queue, PassJobs jobs);
Shape resample_between(const Pass *pass);

/* `original` is the job's pass with its weights on the host, for those that fit constant memory. */
cudaError_t launch_blur(Queue *queue, const PassJob *job, const Pass *original);
Shape blur_between(const Pass *pass);
cudaError_t launch_dense(Queue *queue, const PassJob *job, const Pass *original);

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

typedef enum Verdict {
    VERDICT_SOUND,
    VERDICT_DAMAGED, /* or too hard to follow */
    VERDICT_EXTREME, /* values so large that decoders differ on them */
} Verdict;

/* The scan of a baseline JPEG. */
typedef struct ScanJob {
    const uint32_t *data; /* without stuffing or restart markers, and with SCAN_SLACK bytes after */
    const uint32_t *interval_ends; /* in bits; a scan without restarts is one interval */
    int intervals, interval_blocks;
    int blocks, mcu_blocks, mcu_columns;
    Subsampling subsampling;
    HuffmanTable tables[3][2]; /* of each component, DC and AC */
    uint8_t quantisers[3][64];
    Image planes[3];
    /* Made by launch_find_blocks(). */
    HuffmanCode *ac_codes; /* of each component */
    BlockPlace *places;
    Verdict *verdict;
} ScanJob;

enum { SCAN_SLACK = 16 };

/* Follows all the coded data, and gives each scan its verdict. */
cudaError_t launch_find_blocks(Queue *queue, const ScanJob *device, size_t count);
/* Fills the planes of the sound scans as libjpeg-turbo does, or changes their verdicts. */
cudaError_t launch_decode_blocks(Queue *queue, const ScanJob *host, const ScanJob *device,
                                 size_t count);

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
    Image planes[3]; /* of whole MCUs */
    Subsampling subsampling;
    int blocks, mcu_blocks, mcu_columns;
    const EncoderTables *tables;
    uint64_t *run_bits;
    uint32_t *scan; /* NULL if it is not to be written after all */
} EncodeJob;

/* Makes the planes, and sets `run_bits` to the length of each run. */
cudaError_t launch_measure_scans(Queue *queue, const EncodeJob *host, const EncodeJob *device,
                                 size_t count);
/* Once `run_bits` says where each run starts. The scan must be zeros, with a word to spare. */
cudaError_t launch_write_scans(Queue *queue, const EncodeJob *host, const EncodeJob *device,
                               size_t count);

/*
 * 8-bit filters on the integer tensor cores of sm_80 and newer. A filter along one axis is a banded
 * matrix, cut here into tiles of TENSOR_TILE outputs and steps of TENSOR_STEP inputs. Weights are
 * split into bytes ("limbs"), which keeps every sum exact. cuda/fragments.c lays them out.
 */
enum {
    TENSOR_TILE = 16,
    TENSOR_STEP = 32,
    FRAGMENT_BYTES = 32 * 16, /* one limb of one step of one tile: 16 bytes for each lane */
    RESAMPLE_LIMBS = 3,
    BLUR_LIMBS = 2,
};

typedef struct TensorAxis {
    int tiles, steps;
    int shift;            /* of a blur */
    int origin;           /* the input that `first` counts from */
    int most_strip_input; /* along x: the most that `first` grows within one strip */
    const int32_t *first; /* of each tile: a multiple of 8 along x, and of TENSOR_TILE along y */
    const uint8_t *fragments; /* [tile][step][limb]; a blur has one tile's, which serve for all */
} TensorAxis;

typedef struct TensorSeparable {
    Image in, out; /* grey or RGB */
    bool blurs;
    Border border;
    int reach; /* how far a blur reads beyond the left or right edge */
    TensorAxis x, y;
    uint8_t *between; /* tensor_between_bytes() of it, unless tensor_is_fused() */
} TensorSeparable;

/* The tiles along x that one block takes. */
int tensor_strip_tiles(int channels);
bool tensor_is_fused(const Queue *queue, const TensorSeparable *job);
size_t tensor_between_bytes(const TensorSeparable *job);
cudaError_t launch_tensor_separable(Queue *queue, const TensorSeparable *job);

typedef struct TensorDense {
    Image in, out;
    DensePass dense; /* its weights are not used */
    int limbs;       /* 1 or 2 */
    int steps;
    int first; /* the first input byte of a tile, from its first output; a multiple of 4 */
    const uint8_t *fragments; /* [kernel row][step][limb] */
} TensorDense;

bool tensor_dense_fits(const Queue *queue, const TensorDense *job);
cudaError_t launch_tensor_dense(Queue *queue, const TensorDense *job);

#ifdef __cplusplus
}
#endif
