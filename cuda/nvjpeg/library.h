/* nvJPEG, loaded when a run first needs it: it is large, and a toolkit may lack it. */
#pragma once

#include <nvjpeg.h>
#include <pthread.h>

#include "cuda/nvjpeg/codec.h"

#define NVJPEG_FUNCTIONS(F)                                                                        \
    F(CreateEx)                                                                                    \
    F(Destroy)                                                                                     \
    F(GetHardwareDecoderInfo)                                                                      \
    F(JpegStateCreate)                                                                             \
    F(JpegStateDestroy)                                                                            \
    F(DecodeBatchedInitialize)                                                                     \
    F(DecodeBatchedPreAllocate)                                                                    \
    F(DecodeBatched)                                                                               \
    F(EncoderStateCreate)                                                                          \
    F(EncoderStateDestroy)                                                                         \
    F(EncoderParamsCreate)                                                                         \
    F(EncoderParamsDestroy)                                                                        \
    F(EncoderParamsSetQuality)                                                                     \
    F(EncoderParamsSetSamplingFactors) F(EncodeImage) F(EncodeYUV) F(EncodeRetrieveBitstream)

/* A decoder's state, which takes long to set up and serves one group at a time. */
typedef struct Lane {
    nvjpegJpegState_t state;
    bool busy;
    int batch_size; /* that it is set up for; 0 if it must be set up again */
    int width, height;
} Lane;

/* Each takes 0.2 s to set up and close, so there are only a few. */
enum { LANES = 3 };

struct Nvjpeg {
#define DECLARE(name) __typeof__(nvjpeg##name) *(name);
    NVJPEG_FUNCTIONS(DECLARE)
#undef DECLARE
    nvjpegHandle_t handle; /* without engines, NULL until an encoder needs it */
    int engines;

    /* Held while any state is set up: threads that did that at once have hung inside nvJPEG. */
    pthread_mutex_t setup;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t lane_freed;
    Lane lanes[LANES];
};
