/* Marks the functions that C and CUDA code share, so that their results are equal. */
#pragma once

#ifdef __CUDACC__
#define SHARED_CODE static inline __host__ __device__
#else
#define SHARED_CODE static inline
#endif
