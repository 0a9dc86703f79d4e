/* Rows as 16-byte vectors, for the kernels that treat all channels alike. */
#pragma once

#include "cuda/kernels/launch.cuh"

constexpr int VECTOR = sizeof(uint4);

__host__ __device__ inline int pixel_bytes_of(const Image &image)
{
    return image.shape.channels << image.shape.type;
}

__host__ __device__ inline int row_bytes_of(const Image &image)
{
    return (int)image.shape.width * pixel_bytes_of(image);
}

template <typename Change>
__device__ inline uint4 each_word(uint4 vector, Change change)
{
    return {change(vector.x), change(vector.y), change(vector.z), change(vector.w)};
}

__device__ inline uint32_t key_of_bits(uint32_t bits)
{
    return sample_key(__uint_as_float(bits));
}

__device__ inline uint32_t bits_of_key(uint32_t key)
{
    return __float_as_uint(sample_of_key(key));
}

/* The vector from `byte` of row y, either of which may lie outside the image. */
static __device__ __noinline__ uint4 load_vector(const Image &image, int byte, int y, Border border)
{
    y = border_index(y, (int)image.shape.height, border);
    if (y < 0)
        return {};
    const uint8_t *row = row_of(image, y);
    if (byte >= 0 && byte + VECTOR <= row_bytes_of(image))
        return __ldg(reinterpret_cast<const uint4 *>(row + byte));
    const int pixel_bytes = pixel_bytes_of(image), width = (int)image.shape.width;
    int x = (byte < 0 ? byte - pixel_bytes + 1 : byte) / pixel_bytes;
    int within = byte - x * pixel_bytes;
    int source = border_index(x, width, border);
    uint4 vector = {};
#pragma unroll 1
    for (int word = 0; word < 4; word++) {
        vector = {vector.y, vector.z, vector.w, 0};
#pragma unroll
        for (int shift = 0; shift < 32; shift += 8) {
            if (source >= 0)
                vector.w |= (uint32_t)__ldg(row + source * pixel_bytes + within) << shift;
            if (++within == pixel_bytes) {
                within = 0;
                source = border_index(++x, width, border);
            }
        }
    }
    return vector;
}

/* Whether a rectangle of bytes lies wholly inside the image, so that it needs no load_vector(). */
__device__ inline bool lies_inside(const Image &image, int left, int top, int bytes, int rows)
{
    return left >= 0 && top >= 0 && left + bytes <= row_bytes_of(image) &&
           top + rows <= (int)image.shape.height;
}

__device__ inline uint4 &vector_of(const Image &image, int byte, int y)
{
    return *reinterpret_cast<uint4 *>(row_of(image, y) + byte);
}
