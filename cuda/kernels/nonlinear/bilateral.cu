/* The bilateral filter. A thread makes a few outputs of a column, from a tile in shared memory. */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int WARPS = 8;

/* 8-bit pixels wait as words, with alpha in the top byte, and look their range weights up. */
template <int CHANNELS>
struct ByteTap {
    using Read = Pixel<int, CHANNELS>;
    static constexpr int ROWS = 4;
    static constexpr int TABLE_WORDS = BILATERAL_DISTANCES;
    uint32_t word;

    __device__ static ByteTap of(const Read &pixel)
    {
        uint32_t word = 0;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            word |= pixel.at[c] << (c == Read::COLOURS ? 24 : 8 * c);
        return {word};
    }

    /* Puts the byte under the exponent of 2^23, which is faster than a conversion. */
    __device__ float sample(int c) const
    {
        return __uint_as_float(
                   __byte_perm(word, 0x4b000000, c == Read::COLOURS ? 0x7443 : 0x7440 + c)) -
               8388608.0F;
    }

    __device__ float likeness(ByteTap centre, const BilateralPass &) const
    {
        constexpr uint32_t COLOUR = Read::HAS_ALPHA ? 0x00ffffff : ~0U;
        return shared_memory<float>()[__vsadu4(word & COLOUR, centre.word & COLOUR)];
    }
};

template <int CHANNELS>
struct FloatTap {
    using Read = Pixel<float, CHANNELS>;
    static constexpr int ROWS = 2;
    static constexpr int TABLE_WORDS = 0;
    Read pixel;

    __device__ static FloatTap of(const Read &pixel)
    {
        return {pixel};
    }

    __device__ float sample(int c) const
    {
        return pixel.at[c];
    }

    __device__ float likeness(const FloatTap &centre, const BilateralPass &pass) const
    {
        float distance = fabsf(pixel.at[0] - centre.pixel.at[0]);
#pragma unroll
        for (int c = 1; c < Read::COLOURS; c++)
            distance += fabsf(pixel.at[c] - centre.pixel.at[c]);
        return range_weight(distance, pass.range_scale);
    }
};

template <typename Tap>
struct Average {
    using Read = typename Tap::Read;
    Tap centre;
    float total, sums[Read::COLOURS];

    __device__ void add(Tap tap, float space, const Pass &pass)
    {
        float weight = space * tap.likeness(centre, pass.bilateral);
        if (Read::HAS_ALPHA && pass.alpha == ALPHA_WEIGHTED)
            weight *= tap.sample(Read::COLOURS);
        const bool counts = Read::FIXED || weight > 0;
        weight = counts ? weight : 0;
        total += weight;
#pragma unroll
        for (int c = 0; c < Read::COLOURS; c++)
            sums[c] = fmaf(weight, counts ? tap.sample(c) : 0, sums[c]);
    }

    __device__ void store(const Image &out, int x, int y) const
    {
        Read result;
#pragma unroll
        for (int c = 0; c < Read::SIZE; c++) {
            const float value = c < Read::COLOURS && total > 0 ? sums[c] / total : centre.sample(c);
            if constexpr (Read::FIXED)
                result.at[c] = store_u8(value);
            else
                result.at[c] = value;
        }
        store_pixel(out, x, y, result);
    }
};

/* The input is staged for `slice` rows of the disk at a time. */
template <typename Tap>
__global__ void __launch_bounds__(WARPS *WARP)
    bilateral_kernel(unsigned first_block, const __grid_constant__ PassJob job, int slice)
{
    using Read = typename Tap::Read;
    constexpr int HEIGHT = WARPS * Tap::ROWS;
    const BilateralPass &pass = job.pass.bilateral;
    const int2 corner = tile_corner(job.out.shape.width, WARP, HEIGHT, first_block);
    const int width = (int)job.out.shape.width, height = (int)job.out.shape.height;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, x = corner.x + lane;
    const int side = pass.around.width, radius = side / 2, pitch = WARP + side - 1;
    for (int i = threadIdx.x; i < Tap::TABLE_WORDS; i += WARPS * WARP)
        shared_memory<float>()[i] = __ldg(pass.range + i);
    Tap *tile = reinterpret_cast<Tap *>(shared_memory<float>() + Tap::TABLE_WORDS);

    Average<Tap> averages[Tap::ROWS] = {};
#pragma unroll
    for (int k = 0; k < Tap::ROWS; k++) {
        const int y = min(corner.y + warp + k * WARPS, height - 1) + pass.around.origin_y + radius;
        averages[k].centre = Tap::of(load_pixel<Read>(job.in, min(x, width - 1), y, false));
    }
    for (int top = 0; top < side; top += slice) {
        const int rows = min(slice, side - top);
        const Window window = {corner.x - radius,
                               corner.y + pass.around.origin_y + top,
                               pitch,
                               HEIGHT + rows - 1,
                               pass.around.border,
                               false};
        __syncthreads();
        read_window<Read>(job.in, window, [&](int column, int row, const Read &pixel) {
            tile[row * pitch + column] = Tap::of(pixel);
        });
        __syncthreads();
        for (int row = 0; row < rows; row++) {
            const int reach = disk_reach(radius, top + row - radius);
            const float *spaces = pass.space + (top + row) * side + radius;
            const Tap *taps = tile + (warp + row) * pitch + lane + radius;
            auto add_column = [&](int dx) {
                const float space = __ldg(spaces + dx);
#pragma unroll
                for (int k = 0; k < Tap::ROWS; k++)
                    averages[k].add(taps[k * WARPS * pitch + dx], space, job.pass);
            };
            add_column(-reach);
#pragma unroll 1
            for (int dx = 1 - reach; dx < reach; dx += 2) {
                add_column(dx);
                add_column(dx + 1);
            }
        }
    }
#pragma unroll
    for (int k = 0; k < Tap::ROWS; k++)
        if (x < width && corner.y + warp + k * WARPS < height)
            averages[k].store(job.out, x, corner.y + warp + k * WARPS);
}

template <typename Tap>
cudaError_t launch_with(Queue *queue, const PassJob &job)
{
    constexpr int HEIGHT = WARPS * Tap::ROWS;
    const int side = job.pass.bilateral.around.width;
    const size_t table_bytes = Tap::TABLE_WORDS * sizeof(float);
    const size_t row_bytes = (WARP + side - 1) * sizeof(Tap);
    const int slice =
        std::min(side, (int)((DEFAULT_SHARED_LIMIT - table_bytes) / row_bytes) - HEIGHT + 1);
    ASSERT(slice > 0);
    Grid grid = {tile_count(job.out.shape, WARP, HEIGHT), 1, WARPS * WARP,
                 table_bytes + (HEIGHT + slice - 1) * row_bytes};
    return launch_in_parts(queue, bilateral_kernel<Tap>, grid, 60 * side * side, job, slice);
}

} // namespace

cudaError_t launch_bilateral(Queue *queue, const PassJob *job)
{
    return with_constant<1, 2, 3, 4>(job->in.shape.channels, [&](auto channels) {
        return job->in.shape.type == SAMPLE_U8 ? launch_with<ByteTap<channels()>>(queue, *job)
                                               : launch_with<FloatTap<channels()>>(queue, *job);
    });
}
