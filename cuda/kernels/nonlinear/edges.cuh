/*
 * Columns of vectors that may lie beside the image. A small kernel first copies those into an image
 * of their own, through the border, so that the kernel that reads them needs no slow path.
 */
#pragma once

#include "cuda/kernels/vectors.cuh"

/* For kernels that read up to `margin` vectors beyond each side. */
inline Shape edges_shape(const Shape &in, int margin)
{
    return {(size_t)(2 * margin + 1) * VECTOR, in.height, 1, SAMPLE_U8};
}

/* Fills the job's `between`, which has edges_shape(). */
cudaError_t launch_edges(Queue *queue, const PassJob *job, Border border);

/* Where the vectors that lie wholly inside a row end. */
__device__ inline int whole_bytes_of(const Image &image)
{
    return row_bytes_of(image) / VECTOR * VECTOR;
}

__device__ inline int margin_bytes_of(const Image &edges)
{
    return (int)edges.shape.width / (2 * VECTOR) * VECTOR;
}

/* The bytes at one place in every row. */
struct ByteColumn {
    const uint8_t *data;
    uint32_t stride;

    /* Beyond the margin it is any. */
    __device__ ByteColumn(const PassJob &job, int byte)
    {
        const int whole = whole_bytes_of(job.in), margin = margin_bytes_of(job.between);
        const bool is_inside = byte >= 0 && byte < whole;
        const int in_edges = margin + (byte < 0 ? byte : byte - whole);
        data = is_inside
                   ? job.in.data + byte
                   : job.between.data + (in_edges < (int)job.between.shape.width ? in_edges : 0);
        stride = (uint32_t)(is_inside ? job.in.stride : job.between.stride);
    }

    template <typename Word>
    __device__ Word inside(uint32_t y) const
    {
        return __ldg(reinterpret_cast<const Word *>(data + (size_t)y * stride));
    }

    /* `y` is from border_index(). */
    template <typename Word>
    __device__ Word at(int y) const
    {
        return y < 0 ? Word{} : inside<Word>(y);
    }
};
