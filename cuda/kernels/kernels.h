/*
 * The launchers, as the host side sees them. Every Image here is in device memory, with its data
 * and stride multiples of 16 bytes and IMAGE_SLACK readable bytes after its last row.
 */
#pragma once

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "core/pass.h"

enum { IMAGE_SLACK = 256, MAX_TIMED_LAUNCHES = 4 };
/* For one launch: the most that a grid has along y. */
enum { MOST_JOBS = 65535 };

/* Where kernels run. */
typedef struct Queue {
    cudaStream_t stream;
    int multiprocessors;
    size_t shared_limit; /* the most shared memory that a block may ask for */
    size_t launch_steps; /* the most instructions that a launch in parts gives a multiprocessor */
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
cudaError_t launch_precise_dense(Queue *queue, const PassJob *job);

cudaError_t launch_box(Queue *queue, const PassJob *job);
Shape box_between(const Pass *pass);

enum { MAX_SMALL_MEDIAN = 7 };
cudaError_t launch_byte_median(Queue *queue, const PassJob *job);
cudaError_t launch_small_median(Queue *queue, const PassJob *job);
cudaError_t launch_large_median(Queue *queue, const PassJob *job);
cudaError_t launch_morphology(Queue *queue, const PassJob *job);
Shape morphology_between(const Pass *pass);
cudaError_t launch_bilateral(Queue *queue, const PassJob *job);
cudaError_t launch_rotate(Queue *queue, const PassJob *job);
cudaError_t launch_tone(Queue *queue, PassJobs jobs);
cudaError_t launch_overlay(Queue *queue, PassJobs jobs);
cudaError_t launch_measure(Queue *queue, const PassJob *job);

/* A resize in float of integer samples that enlarges neither axis. cuda/shrink.c describes it. */
enum {
    SHRINK_OPEN = 7,                    /* the most outputs that an input lies under */
    SHRINK_CHUNK = 16,                  /* the inputs of a row that are fetched at once */
    SHRINK_ROWS = 256,                  /* that a block reads */
    SHRINK_Y_WEIGHTS = 8 * SHRINK_ROWS, /* that it holds, for at most SHRINK_ROWS outputs */
};

typedef struct ShrinkInput {
    float weights[SHRINK_OPEN]; /* in the outputs from `oldest` on */
    int32_t oldest;             /* grows by at most 1 from one input to the next */
} ShrinkInput;

typedef struct Shrink {
    Image in, out;
    AlphaRule alpha;
    const ShrinkInput *inputs;  /* along x */
    const int32_t *first_input; /* of each output along x */
    ResampleAxis y;             /* its taps are padded to a multiple of 4 */
    int tile_height;
} Shrink;

bool shrink_fits(const Queue *queue, const Shape *in);
cudaError_t launch_shrink(Queue *queue, const Shrink *job);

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
    int bands;            /* along y: the halves of those steps that hold weights */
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
