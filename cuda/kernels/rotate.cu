/* Rotation by any angle. A block stages the upright rectangle of input around its slanted tile. */
#include "cuda/kernels/pixels.cuh"

namespace
{

constexpr int TILE = 32;
constexpr int WARPS = 8;
constexpr int THREADS = WARPS * WARP;
constexpr int PHASES = 1 << ROTATE_PHASE_BITS;

/* In fixed point a staged pixel is one word, and the table of weights comes before the tile. */
template <typename Sums>
using Staged = std::conditional_t<Sums::FIXED, uint32_t, Sums>;

template <typename Sums>
constexpr size_t WEIGHT_BYTES = Sums::FIXED ? PHASES * sizeof(uint2) : 0;

template <typename Sums>
__device__ inline Staged<Sums> staged_of(const Sums &pixel)
{
    if constexpr (Sums::FIXED) {
        uint32_t word = 0;
#pragma unroll
        for (int c = 0; c < Sums::SIZE; c++)
            word |= pixel.at[c] << 8 * c;
        return word;
    } else {
        return pixel;
    }
}

/* Adds two signed 16-bit weights times the lower or upper two bytes of `samples`. */
__device__ inline int add_pair(uint32_t weights, uint32_t samples, bool upper, int sum)
{
    if (upper)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(samples));
    else
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(samples));
    return sum;
}

template <int TAPS, typename Sums>
__device__ inline Sums interpolate_fixed(const uint32_t *patch, int pitch, int64_t x, int64_t y)
{
    const uint2 across = shared_memory<uint2>()[rotate_phase(x)];
    const uint2 down = shared_memory<uint2>()[rotate_phase(y)];
    Sums total = {};
#pragma unroll
    for (int row = 0; row < TAPS; row++, patch += pitch) {
        const int weight = (int16_t)((row < 2 ? down.x : down.y) >> 16 * (row % 2));
#pragma unroll
        for (int c = 0; c < Sums::SIZE; c++) {
            int sum = 128; /* rotate_round_x()'s half, which costs nothing here */
#pragma unroll
            for (int i = 0; i < TAPS; i += 2)
                sum = add_pair(i ? across.y : across.x,
                               __byte_perm(patch[i], patch[i + 1], c < 2 ? 0x5140 : 0x7362), c % 2,
                               sum);
            total.at[c] += weight * (sum >> 8);
        }
    }
#pragma unroll
    for (int c = 0; c < Sums::SIZE; c++)
        total.at[c] = rotate_round_y(total.at[c]);
    return total;
}

template <int TAPS, typename Sums>
__device__ inline Sums interpolate_float(const Sums *patch, int pitch, int64_t x, int64_t y)
{
    float across[ROTATE_MAX_TAPS], down[ROTATE_MAX_TAPS];
    rotate_weights(x, TAPS, across);
    rotate_weights(y, TAPS, down);
    Sums total = {};
#pragma unroll
    for (int row = 0; row < TAPS; row++, patch += pitch) {
        Sums sums = {};
#pragma unroll
        for (int i = 0; i < TAPS; i++)
            sums = multiply_add(across[i], patch[i], sums);
        total = multiply_add(down[row], sums, total);
    }
    return total;
}

template <typename Sums>
__device__ inline void store_fill(const PassJob &job, int x, int y)
{
    with_stored<Sums>(job.out.shape.type, [&](auto stored) {
        memcpy(&stored, job.pass.rotate.fill, sizeof stored);
        pixel_of<decltype(stored)>(job.out, x, y) = stored;
    });
}

/* Whether a rectangle of inputs has none but the fill. */
__device__ inline bool is_all_fill(const PassJob &job, int left, int top, int width, int height)
{
    return !job.pass.rotate.clamps &&
           (left + width <= 0 || top + height <= 0 || left >= (int)job.in.shape.width ||
            top >= (int)job.in.shape.height);
}

/* Calls visit(x, y, position along x, position along y) for each of this thread's outputs. */
template <typename Visit>
__device__ inline void for_each_output(const PassJob &job, int2 corner, Visit visit)
{
    const RotatePass &rotate = job.pass.rotate;
    const int x = corner.x + threadIdx.x % WARP, top = corner.y + threadIdx.x / WARP;
    const int bottom = min(corner.y + TILE, (int)job.out.shape.height);
    if (x >= (int)job.out.shape.width)
        return;
    int64_t from_x = rotate_position(&rotate.x, x, top),
            from_y = rotate_position(&rotate.y, x, top);
#pragma unroll 1
    for (int y = top; y < bottom; y += WARPS) {
        visit(x, y, from_x, from_y);
        from_x += WARPS * rotate.x.per_y;
        from_y += WARPS * rotate.y.per_y;
    }
}

/* The inputs that a tile reads along one axis. They start at `lead` from its corner's position. */
struct TileSource {
    int64_t lead;
    int size;

    TileSource(const RotateAxis &axis, int taps)
        : lead((TILE - 1) * (std::min<int64_t>(axis.per_x, 0) + std::min<int64_t>(axis.per_y, 0))),
          size((int)((TILE - 1) * (llabs(axis.per_x) + llabs(axis.per_y)) >> 32) + 1 + taps)
    {
    }
};

template <typename Sums>
__device__ inline void stage(const PassJob &job, const Window &window, Staged<Sums> *tile,
                             int pitch)
{
    const int width = (int)job.in.shape.width, height = (int)job.in.shape.height;
    read_window<Sums>(job.in, window, [&](int column, int row, const Sums &pixel) {
        tile[row * pitch + column] = staged_of(pixel);
    });
    if (job.pass.rotate.clamps || (window.left >= 0 && window.left + window.width <= width &&
                                   window.top >= 0 && window.top + window.height <= height))
        return;
    Sums fill;
    with_stored<Sums>(job.in.shape.type, [&](auto stored) {
        memcpy(&stored, job.pass.rotate.fill, sizeof stored);
        fill = widen<Sums>(stored, window.weighted);
    });
    __syncthreads();
    for (int row = threadIdx.x / WARP; row < window.height; row += WARPS)
        for (int column = threadIdx.x % WARP; column < window.width; column += WARP)
            if (is_all_fill(job, window.left + column, window.top + row, 1, 1))
                tile[row * pitch + column] = staged_of(fill);
}

template <typename Sums, int TAPS>
__global__ void __launch_bounds__(THREADS)
    rotate_kernel(const __grid_constant__ PassJob job, TileSource across, TileSource down,
                  int pitch)
{
    const RotatePass &rotate = job.pass.rotate;
    const int2 corner = tile_corner(job.out.shape.width, TILE, TILE);
    const Window window = {
        rotate_first(rotate_position(&rotate.x, corner.x, corner.y) + across.lead, TAPS),
        rotate_first(rotate_position(&rotate.y, corner.x, corner.y) + down.lead, TAPS),
        across.size,
        down.size,
        rotate.clamps ? BORDER_REPLICATE : BORDER_ZERO,
        job.pass.alpha == ALPHA_WEIGHTED};
    if (is_all_fill(job, window.left, window.top, window.width, window.height)) {
        for_each_output(job, corner,
                        [&](int x, int y, int64_t, int64_t) { store_fill<Sums>(job, x, y); });
        return;
    }
    if constexpr (Sums::FIXED) {
#pragma unroll
        for (int i = threadIdx.x; i < PHASES / 2; i += THREADS)
            shared_memory<uint4>()[i] = __ldg(reinterpret_cast<const uint4 *>(rotate.fixed) + i);
    }
    auto *tile = reinterpret_cast<Staged<Sums> *>(shared_memory<uint8_t>() + WEIGHT_BYTES<Sums>);
    stage<Sums>(job, window, tile, pitch);
    __syncthreads();
    for_each_output(job, corner, [&](int x, int y, int64_t from_x, int64_t from_y) {
        const int left = rotate_first(from_x, TAPS), top = rotate_first(from_y, TAPS);
        const auto *patch = tile + (top - window.top) * pitch + left - window.left;
        /* Fixed-point weights add up exactly, so they give the fill as it is. */
        if constexpr (Sums::FIXED)
            store_pixel(job.out, x, y, interpolate_fixed<TAPS, Sums>(patch, pitch, from_x, from_y));
        else if (is_all_fill(job, left, top, TAPS, TAPS))
            store_fill<Sums>(job, x, y);
        else
            store_pixel(
                job.out, x, y,
                unweighted(interpolate_float<TAPS>(patch, pitch, from_x, from_y), job.pass.alpha));
    });
}

template <typename Sums>
__global__ void nearest_kernel(const __grid_constant__ PassJob job)
{
    const int2 corner = tile_corner(job.out.shape.width, TILE, TILE);
    for_each_output(job, corner, [&](int x, int y, int64_t from_x, int64_t from_y) {
        const int left = rotate_first(from_x, 1), top = rotate_first(from_y, 1);
        if (is_all_fill(job, left, top, 1, 1))
            return store_fill<Sums>(job, x, y);
        with_stored<Sums>(job.in.shape.type, [&](auto stored) {
            pixel_of<decltype(stored)>(job.out, x, y) = pixel_of<decltype(stored)>(
                job.in, border_index(left, (int)job.in.shape.width, BORDER_REPLICATE),
                border_index(top, (int)job.in.shape.height, BORDER_REPLICATE));
        });
    });
}

} // namespace

cudaError_t launch_rotate(Queue *queue, const PassJob *job)
{
    const RotatePass &rotate = job->pass.rotate;
    Grid grid = {tile_count(job->out.shape, TILE, TILE), 1, THREADS, 0};
    if (rotate.taps == 1)
        return with_constant<1, 2, 3, 4>(job->in.shape.channels, [&](auto channels) {
            return launch(queue, nearest_kernel<Pixel<float, channels()>>, grid, *job);
        });
    const TileSource across(rotate.x, rotate.taps), down(rotate.y, rotate.taps);
    return with_sums(job->pass, [&](auto sums) {
        using Sums = decltype(sums);
        /* With whole rows of banks, lanes that drift into the next row do not collide. */
        const int pitch = Sums::FIXED ? divide_up(across.size, WARP) * WARP : across.size;
        grid.shared_bytes = WEIGHT_BYTES<Sums> + sizeof(Staged<Sums>) * pitch * down.size;
        return launch(queue, rotate.taps == 2 ? rotate_kernel<Sums, 2> : rotate_kernel<Sums, 4>,
                      grid, *job, across, down, pitch);
    });
}
