/* Starting a kernel, and choosing among its specialisations. */
#pragma once

#include <algorithm>
#include <type_traits>

/* First, since it gives the headers of core/ their C linkage. */
#include "cuda/kernels/kernels.h"

#include "core/pixel_math.h"

constexpr int WARP = 32;
constexpr size_t DEFAULT_SHARED_LIMIT = 48 * 1024;

template <typename Count>
__host__ __device__ constexpr Count divide_up(Count value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

__device__ inline uint8_t *row_of(const Image &image, int y)
{
    return image.data + (size_t)y * image.stride;
}

__attribute__((noinline)) __device__ inline int outside_index(int index, int size, Border border)
{
    return border_index(index, size, border);
}

/* border_index(), for where many copies of its rare case would bloat a loop. */
__device__ inline int row_through_border(const Image &image, int y, Border border)
{
    const int height = (int)image.shape.height;
    return (unsigned)y < (unsigned)height ? y : outside_index(y, height, border);
}

template <typename Element>
__device__ inline Element *shared_memory()
{
    extern __shared__ uint4 shared_words[];
    return reinterpret_cast<Element *>(shared_words);
}

/* Tiles are numbered along x of the grid, whose 2^31 blocks no image can exhaust; jobs along y. */
struct Grid {
    size_t blocks;
    size_t jobs;
    int threads;
    size_t shared_bytes;
};

/* Always the same limit, since other threads launch the same kernel with other sizes. */
inline cudaError_t allow_shared(const Queue *queue, const void *kernel, size_t bytes)
{
    if (bytes <= DEFAULT_SHARED_LIMIT)
        return cudaSuccess;
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                (int)queue->shared_limit);
}

/* How many of the grid's blocks the whole device holds at once. */
template <typename Kernel>
cudaError_t count_resident_blocks(const Queue *queue, Kernel kernel, const Grid &grid, int &blocks)
{
    cudaError_t status = allow_shared(queue, (const void *)kernel, grid.shared_bytes);
    if (status == cudaSuccess)
        status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, grid.threads,
                                                               grid.shared_bytes);
    blocks *= queue->multiprocessors;
    return status;
}

/* Launches `part` blocks at a time, and sets `first_block` to the first of each part. */
cudaError_t launch_parts(Queue *queue, const void *kernel, Grid grid, void **arguments, size_t part,
                         unsigned &first_block);

template <typename... Parameters>
cudaError_t launch(Queue *queue, void (*kernel)(Parameters...), Grid grid,
                   std::common_type_t<Parameters>... arguments)
{
    unsigned unused;
    void *pointers[] = {&arguments...};
    return launch_parts(queue, (const void *)kernel, grid, pointers, grid.blocks, unused);
}

/*
 * For a kernel that could run long enough for a display's watchdog to kill it. Each thread takes
 * about `thread_steps` instructions. The grid is launched in parts, so the kernel must add its
 * first parameter to blockIdx.x.
 */
template <typename... Parameters>
cudaError_t launch_in_parts(Queue *queue, void (*kernel)(unsigned, Parameters...), Grid grid,
                            size_t thread_steps, std::common_type_t<Parameters>... arguments)
{
    unsigned first_block;
    void *pointers[] = {&first_block, &arguments...};
    size_t each = queue->launch_steps / (thread_steps * grid.threads * grid.jobs + 1);
    size_t part = std::max<size_t>(each, 1) * queue->multiprocessors;
    return launch_parts(queue, (const void *)kernel, grid, pointers, part, first_block);
}

inline size_t tile_count(const Shape &shape, int tile_width, int tile_height)
{
    return divide_up(shape.width, tile_width) * divide_up(shape.height, tile_height);
}

/* Enough blocks for the largest of the outputs. */
template <typename Job>
size_t most_tiles(const Job *jobs, size_t count, int tile_width, int tile_height)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = std::max(most, tile_count(jobs[i].out.shape, tile_width, tile_height));
    return most;
}

/* The top left of this block's tile. It lies below the image if the block is spare. */
__device__ inline int2 tile_corner(size_t width, int tile_width, int tile_height,
                                   unsigned first_block = 0)
{
    unsigned across = divide_up((unsigned)width, tile_width), block = first_block + blockIdx.x;
    return make_int2(block % across * tile_width, block / across * tile_height);
}

/* Calls `use` with the number as a constant, which must be one of those listed. */
template <int FIRST, int... REST, typename Use>
cudaError_t with_constant(int number, Use use)
{
    if (number == FIRST)
        return use(std::integral_constant<int, FIRST>());
    if constexpr (sizeof...(REST) > 0)
        return with_constant<REST...>(number, use);
    else
        return cudaErrorInvalidValue;
}
