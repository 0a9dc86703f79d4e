/*
 * Shrinks images with alpha or 16 bits, both axes in one kernel. A thread walks along a row, and
 * adds each pixel to the few outputs that it lies under. So it converts each pixel once, a warp
 * shares every weight, and each sum still takes its taps in order. Whenever COLUMNS outputs are
 * done, the block sums them along y.
 */
#include "cuda/kernels/pixels.cuh"

namespace
{

/* The block looks for finished columns after every COLUMNS inputs, so twice as many may wait. */
constexpr int COLUMNS = 4, RING = 2 * COLUMNS, PITCH = RING + 1;
constexpr int VECTOR = sizeof(uint4);

/* SHRINK_CHUNK pixels of a warp's rows, and their weights. */
template <typename Stored>
struct Chunk {
    static constexpr int VECTORS = SHRINK_CHUNK * sizeof(Stored) / VECTOR;
    /* An odd number of the words that a pixel is read in spreads the lanes over all banks. */
    static constexpr int ROW_WORDS = VECTORS * VECTOR / 4 + (alignof(Stored) == 8 ? 2 : 1);
    alignas(uint4) ShrinkInput inputs[SHRINK_CHUNK];
    uint32_t rows[WARP][ROW_WORDS];
};

static_assert(SHRINK_CHUNK * sizeof(ShrinkInput) == WARP * VECTOR, "a vector for each lane");

template <typename Stored>
struct ShrinkShared {
    Chunk<Stored> chunks[SHRINK_ROWS / WARP];
    Pixel<float, Stored::SIZE> sums[SHRINK_ROWS][PITCH];
    /* Of the tile's outputs along y. */
    float4 weights[SHRINK_Y_WEIGHTS / 4];
    uint8_t first_rows[SHRINK_ROWS];
};

/* A chunk is only part of a cache line, so this asks the L2 cache for the rest too. */
__device__ uint4 load_ahead(const uint8_t *bytes)
{
    uint4 words;
    asm("ld.global.nc.L2::128B.v4.u32 {%0,%1,%2,%3}, [%4];"
        : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
        : "l"(bytes));
    return words;
}

/* A lane's part of a chunk, on its way. Neighbouring lanes read neighbouring bytes. */
template <typename Stored>
struct Arrivals {
    static constexpr int VECTORS = Chunk<Stored>::VECTORS;
    const uint8_t *rows[VECTORS];
    uint4 inputs, pixels[VECTORS];

    /* What lies outside has no weight, so any pixels will do there. */
    __device__ Arrivals(const Image &in, int top)
    {
#pragma unroll
        for (int k = 0; k < VECTORS; k++)
            rows[k] = row_of(in, min(top + (k * WARP + (int)threadIdx.x % WARP) / VECTORS,
                                     (int)in.shape.height - 1));
    }

    __device__ void fetch(const Shrink &job, int left)
    {
        const int lane = threadIdx.x % WARP;
        inputs = __ldg(reinterpret_cast<const uint4 *>(job.inputs + left) + lane);
#pragma unroll
        for (int k = 0; k < VECTORS; k++) {
            const uint32_t byte = left * (int)sizeof(Stored) + (k * WARP + lane) % VECTORS * VECTOR;
            pixels[k] = load_ahead(rows[k] + min(byte, (uint32_t)job.in.stride - VECTOR));
        }
    }

    __device__ void put(Chunk<Stored> &chunk) const
    {
        const int lane = threadIdx.x % WARP;
        reinterpret_cast<uint4 *>(chunk.inputs)[lane] = inputs;
#pragma unroll
        for (int k = 0; k < VECTORS; k++) {
            const int i = k * WARP + lane;
            uint32_t *to = &chunk.rows[i / VECTORS][i % VECTORS * 4];
            to[0] = pixels[k].x, to[1] = pixels[k].y, to[2] = pixels[k].z, to[3] = pixels[k].w;
        }
    }
};

/* For the columns from `corner.x` to `right`. */
template <typename Stored>
__device__ void sum_along_y(const Shrink &job, const ShrinkShared<Stored> &shared, int2 corner,
                            int rows, int right)
{
    using Sums = Pixel<float, Stored::SIZE>;
    const unsigned column = corner.x + threadIdx.x % COLUMNS;
    const int taps = (int)job.y.taps;
#pragma unroll 1
    for (int row = threadIdx.x / COLUMNS; row < rows && column < right;
         row += SHRINK_ROWS / COLUMNS) {
        const float4 *weights = shared.weights + row * (taps / 4);
        const Sums *pixel = &shared.sums[shared.first_rows[row]][column % RING];
        Sums total = {};
#pragma unroll 2
        for (int left = taps; left > 0; left -= 4, pixel += 4 * PITCH) {
            const float4 four = *weights++;
            total = multiply_add(four.x, pixel[0], total);
            total = multiply_add(four.y, pixel[PITCH], total);
            total = multiply_add(four.z, pixel[2 * PITCH], total);
            total = multiply_add(four.w, pixel[3 * PITCH], total);
        }
        pixel_of<Stored>(job.out, column, corner.y + row) =
            narrow<Stored>(unweighted_from<Stored>(total, job.alpha));
    }
}

template <typename Stored>
__global__ void __launch_bounds__(SHRINK_ROWS, 2)
    shrink_kernel(const __grid_constant__ Shrink job, int tile_width)
{
    using Sums = Pixel<float, Stored::SIZE>;
    ShrinkShared<Stored> &shared = *shared_memory<ShrinkShared<Stored>>();
    /* The shuffle tells the compiler that all lanes read the same weights. */
    const int warp = __shfl_sync(~0U, threadIdx.x / WARP, 0);
    Chunk<Stored> &chunk = shared.chunks[warp];
    const auto *own = reinterpret_cast<const PixelWords<Stored> *>(chunk.rows[threadIdx.x % WARP]);
    const int2 corner = tile_corner(job.out.shape.width, tile_width, job.tile_height);
    const int right = min(corner.x + tile_width, (int)job.out.shape.width);
    const int top = __ldg(job.y.first + corner.y);
    int left = __ldg(job.first_input + corner.x) / SHRINK_CHUNK * SHRINK_CHUNK;

    const int rows = min(job.tile_height, (int)job.out.shape.height - corner.y);
    for (int i = threadIdx.x; i < rows * (int)job.y.taps / 4; i += SHRINK_ROWS)
        shared.weights[i] =
            __ldg(reinterpret_cast<const float4 *>(job.y.real + corner.y * job.y.taps) + i);
    if ((int)threadIdx.x < rows)
        shared.first_rows[threadIdx.x] =
            (uint8_t)(__ldg(job.y.first + corner.y + threadIdx.x) - top);

    /* open[k] is for output oldest + k. Those before the tile lack their first taps. */
    Sums open[SHRINK_OPEN] = {};
    int oldest = __ldg(&job.inputs[left].oldest);
    Sums *ring = shared.sums[threadIdx.x];
    auto take = [&](const ShrinkInput &input, const Sums &pixel) {
        if (input.oldest <= oldest) {
#pragma unroll
            for (int k = 0; k < SHRINK_OPEN; k++)
                open[k] = multiply_add(input.weights[k], pixel, open[k]);
            return;
        }
        ring[(unsigned)oldest++ % RING] = open[0];
#pragma unroll
        for (int k = 0; k < SHRINK_OPEN; k++)
            open[k] =
                multiply_add(input.weights[k], pixel, k + 1 < SHRINK_OPEN ? open[k + 1] : Sums{});
    };

    Arrivals<Stored> arrivals(job.in, top + warp * WARP);
    arrivals.fetch(job, left);
    for (int2 next = corner;;) {
        __syncwarp();
        arrivals.put(chunk);
        __syncwarp();
        arrivals.fetch(job, left += SHRINK_CHUNK);
#pragma unroll 2
        for (int first = 0; first < SHRINK_CHUNK; first += COLUMNS) {
            ShrinkInput inputs[COLUMNS];
            PixelWords<Stored> pixels[COLUMNS];
#pragma unroll
            for (int i = 0; i < COLUMNS; i++) {
                inputs[i] = chunk.inputs[first + i];
                pixels[i] = own[first + i];
            }
#pragma unroll
            for (int i = 0; i < COLUMNS; i++)
                take(inputs[i], widen<Sums>(pixels[i].pixel(), job.alpha == ALPHA_WEIGHTED));
            for (; oldest >= min(next.x + COLUMNS, right); next.x += COLUMNS) {
                __syncthreads();
                sum_along_y<Stored>(job, shared, next, rows, right);
                if (next.x + COLUMNS >= right)
                    return;
                __syncthreads();
            }
        }
    }
}

template <typename Stored>
cudaError_t launch_tiles(Queue *queue, const Shrink &job)
{
    auto kernel = shrink_kernel<Stored>;
    Grid grid = {0, 1, SHRINK_ROWS, sizeof(ShrinkShared<Stored>)};
    int resident = 0;
    const cudaError_t status = count_resident_blocks(queue, kernel, grid, resident);
    if (status != cudaSuccess)
        return status;
    /* Wide tiles repeat few pixels, so there are only as many as the device holds at once. */
    const int across =
        std::max(resident / divide_up((int)job.out.shape.height, job.tile_height), 1);
    const int tile_width =
        std::max(divide_up((int)job.out.shape.width, across * COLUMNS), 4) * COLUMNS;
    grid.blocks = tile_count(job.out.shape, tile_width, job.tile_height);
    return launch(queue, kernel, grid, job, tile_width);
}

/* Of 8 bits, only pixels with alpha are summed in float. */
template <typename Use>
cudaError_t with_integer_pixel(const Shape &shape, Use use)
{
    if (shape.type == SAMPLE_U8)
        return with_constant<2, 4>(
            shape.channels, [&](auto channels) { return use(Pixel<uint8_t, channels()>()); });
    return with_constant<1, 2, 3, 4>(
        shape.channels, [&](auto channels) { return use(Pixel<uint16_t, channels()>()); });
}

} // namespace

bool shrink_fits(const Queue *queue, const Shape *in)
{
    return with_integer_pixel(*in, [&](auto stored) {
               return sizeof(ShrinkShared<decltype(stored)>) <= queue->shared_limit
                          ? cudaSuccess
                          : cudaErrorInvalidValue;
           }) == cudaSuccess;
}

cudaError_t launch_shrink(Queue *queue, const Shrink *job)
{
    return with_integer_pixel(
        job->in.shape, [&](auto stored) { return launch_tiles<decltype(stored)>(queue, *job); });
}
