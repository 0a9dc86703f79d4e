/* Separable convolutions without tensor cores: one kernel for few taps, and two for any number. */
#include "cuda/kernels/pixels.cuh"

namespace
{

template <typename Sums>
__device__ Sums finish_x(Sums sums, const BlurPass &blur)
{
    if constexpr (Sums::FIXED) {
#pragma unroll
        for (int c = 0; c < Sums::SIZE; c++)
            sums.at[c] = blur_round_x(sums.at[c], blur.x.shift);
    }
    return sums;
}

/* `Stored` is Sums where the type of the samples is not a constant. */
template <typename Stored, typename Sums>
__device__ Sums smooth(const Pass &pass, Sums sums)
{
    if constexpr (Sums::FIXED) {
#pragma unroll
        for (int c = 0; c < Sums::SIZE; c++)
            sums.at[c] = blur_round_y(sums.at[c], pass.blur.y.shift);
        return sums;
    } else {
        return unweighted_from<Stored>(sums, pass.alpha);
    }
}

template <typename Stored, typename Sums>
__device__ Sums finish_y(const PassJob &job, int x, int y, Sums sums)
{
    const BlurPass &blur = job.pass.blur;
    sums = smooth<Stored>(job.pass, sums);
    if (Sums::FIXED || !blur.sharpens)
        return sums;
    Sums original = load_pixel<Sums>(job.in, x + blur.x.origin + blur.x.taps / 2,
                                     y + blur.y.origin + blur.y.taps / 2, false);
#pragma unroll
    for (int c = 0; c < Sums::COLOURS; c++)
        original.at[c] = sharpen(original.at[c], sums.at[c], blur.amount);
    return original;
}

/* The outputs that a thread makes at once, so that it reads each of their inputs only once. */
constexpr int SLIDE = 8;

/* ---- Few taps: a thread walks down a column, and the sums along y stay in its registers ---- */

constexpr int COLUMNS = 128;
constexpr int STAGED_ROWS = SLIDE;
constexpr int ROW_THREADS = COLUMNS / STAGED_ROWS; /* along x */
constexpr int FEW_TAPS = 9, MORE_TAPS = 17;
/* With a spare pixel after every SLIDE, and this pitch, the lanes stay in different banks. */
constexpr int SHORT_PITCH = 176;

/* Passed by value, which puts the weights in constant memory. */
template <typename Weight, int TAPS>
struct ShortWeights {
    Weight x[TAPS], y[TAPS];
};

__device__ int spaced(int column)
{
    return column + column / SLIDE;
}

/* A thread's part of the staged rows, on its way: its own column, and one pixel to the right. */
template <typename Stored>
struct ShortArrivals {
    int own_x, extra_x;
    using Words = PixelWords<Stored>;
    Words own[STAGED_ROWS], extra;

    __device__ void fetch(const Image &in, int top, Border border)
    {
        const int height = (int)in.shape.height;
        auto at = [&](int x, int row) {
            const int y = row_through_border(in, top + row, border);
            return x < 0 || y < 0 ? Words{} : pixel_of<Words>(in, x, y);
        };
        extra = at(extra_x, threadIdx.x / ROW_THREADS);
        if (top >= 0 && top + STAGED_ROWS <= height && own_x >= 0) {
            const uint8_t *first =
                reinterpret_cast<const uint8_t *>(&pixel_of<Stored>(in, own_x, top));
#pragma unroll
            for (int row = 0; row < STAGED_ROWS; row++)
                own[row] = *reinterpret_cast<const Words *>(first + row * in.stride);
            return;
        }
#pragma unroll
        for (int row = 0; row < STAGED_ROWS; row++)
            own[row] = at(own_x, row);
    }
};

/* In place: the threads of a row are in one warp. */
template <typename Sums, int TAPS>
__device__ void short_along_x(Sums *own, const typename Sums::Value (&weights)[TAPS],
                              const BlurPass &blur)
{
    Sums sums[SLIDE] = {};
#pragma unroll
    for (int input = 0; input < SLIDE + TAPS - 1; input++) {
        const Sums pixel = own[spaced(input)];
#pragma unroll
        for (int i = 0; i < SLIDE; i++)
            if (input >= i && input - i < TAPS)
                sums[i] = multiply_add(weights[input - i], pixel, sums[i]);
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < SLIDE; i++)
        own[i] = finish_x(sums[i], blur);
}

template <typename Sums, typename Stored, int TAPS>
__global__ void __launch_bounds__(COLUMNS, 3)
    short_blur_kernel(const __grid_constant__ PassJob job,
                      const __grid_constant__ ShortWeights<typename Sums::Value, TAPS> weights,
                      int tile_height)
{
    const BlurPass &blur = job.pass.blur;
    const int2 corner = tile_corner(job.out.shape.width, COLUMNS, tile_height);
    const int x = corner.x + threadIdx.x, width = (int)job.in.shape.width;
    const int rows = min(tile_height, (int)job.out.shape.height - corner.y) + TAPS - 1;
    const int top = corner.y + blur.y.origin, extra_column = COLUMNS + threadIdx.x % ROW_THREADS;
    const bool weighted = job.pass.alpha == ALPHA_WEIGHTED;
    Sums *column = shared_memory<Sums>() + spaced(threadIdx.x);
    Sums *line = shared_memory<Sums>() + threadIdx.x / ROW_THREADS * SHORT_PITCH;
    ShortArrivals<Stored> arrivals;
    arrivals.own_x = border_index(x + blur.x.origin, width, blur.border);
    arrivals.extra_x = border_index(corner.x + extra_column + blur.x.origin, width, blur.border);
    arrivals.fetch(job.in, top, blur.border);

    /* partial[k] has had taps 0 to k, for the output that ends TAPS - 1 - k rows further down. */
    Sums partial[TAPS] = {};
    for (int done = 0; done < rows; done += STAGED_ROWS) {
#pragma unroll
        for (int row = 0; row < STAGED_ROWS; row++)
            column[row * SHORT_PITCH] = widen<Sums>(arrivals.own[row].pixel(), weighted);
        line[spaced(extra_column)] = widen<Sums>(arrivals.extra.pixel(), weighted);
        if (done + STAGED_ROWS < rows)
            arrivals.fetch(job.in, top + done + STAGED_ROWS, blur.border);
        __syncthreads();
        short_along_x<Sums, TAPS>(line + threadIdx.x % ROW_THREADS * (SLIDE + 1), weights.x, blur);
        __syncthreads();
        auto take = [&](int row) {
            const Sums across = column[row * SHORT_PITCH];
#pragma unroll
            for (int k = TAPS - 1; k >= 0; k--)
                partial[k] = multiply_add(weights.y[k], across, k ? partial[k - 1] : Sums{});
            return partial[TAPS - 1];
        };
        const int y = corner.y + done - (TAPS - 1);
        if (y >= corner.y && done + STAGED_ROWS <= rows && x < width && !blur.sharpens) {
            uint8_t *to = reinterpret_cast<uint8_t *>(&pixel_of<Stored>(job.out, x, y));
#pragma unroll 4
            for (int row = 0; row < STAGED_ROWS; row++, to += job.out.stride)
                *reinterpret_cast<Stored *>(to) =
                    narrow<Stored>(smooth<Stored>(job.pass, take(row)));
            continue;
        }
#pragma unroll 1
        for (int row = 0; row < STAGED_ROWS; row++) {
            const Sums sums = take(row);
            if (y + row >= corner.y && done + row < rows && x < width)
                pixel_of<Stored>(job.out, x, y + row) =
                    narrow<Stored>(finish_y<Stored>(job, x, y + row, sums));
        }
    }
}

/* The short kernel's length for this pass, or 0. Padding with zero taps could spread a NaN. */
int short_length(const Pass &pass)
{
    int longer = std::max(pass.blur.x.taps, pass.blur.y.taps);
    int length = longer <= FEW_TAPS ? FEW_TAPS : longer <= MORE_TAPS ? MORE_TAPS : 0;
    bool padded = std::min(pass.blur.x.taps, pass.blur.y.taps) != length;
    return padded && pass.in.type == SAMPLE_F32 ? 0 : length;
}

template <typename Sums, int TAPS>
cudaError_t launch_short(Queue *queue, const PassJob &job, const BlurPass &original)
{
    ShortWeights<typename Sums::Value, TAPS> weights = {};
    std::copy_n(weights_of<Sums>(original.x), original.x.taps, weights.x);
    std::copy_n(weights_of<Sums>(original.y), original.y.taps, weights.y);
    /* Taller tiles repeat fewer rows, while there are enough of them to fill the device. */
    int tile_height = 512;
    while (tile_height > 16 &&
           tile_count(job.out.shape, COLUMNS, tile_height) < 5 * (size_t)queue->multiprocessors)
        tile_height /= 2;
    Grid grid = {tile_count(job.out.shape, COLUMNS, tile_height), 1, COLUMNS,
                 STAGED_ROWS * SHORT_PITCH * sizeof(Sums)};
    auto launch_for = [&](auto sample) {
        using Stored = Pixel<decltype(sample), Sums::SIZE>;
        return launch(queue, short_blur_kernel<Sums, Stored, TAPS>, grid, job, weights,
                      tile_height);
    };
    if constexpr (Sums::FIXED)
        return launch_for(uint8_t());
    else
        return job.in.shape.type == SAMPLE_U8    ? launch_for(uint8_t())
               : job.in.shape.type == SAMPLE_U16 ? launch_for(uint16_t())
                                                 : launch_for(float());
}

/* ---- Any number: a thread slides a window of registers along the axis, for SLIDE outputs ---- */

constexpr int LONG_WARPS = 4;
constexpr int ROW_OUTPUTS = WARP * SLIDE;
/* A spare pixel after every SLIDE keeps the lanes in different banks. */
constexpr int ROW_PITCH = (ROW_OUTPUTS + FLOAT_RUN) / SLIDE * (SLIDE + 1);

/* Adds one run of taps to `totals`. input(i, j) is the one under tap i * SLIDE + j of output 0. */
template <typename Sums, typename Weight, typename Input>
__device__ void slide_run(Sums (&totals)[SLIDE], const Weight *weights, int taps, Input input)
{
    Sums runs[SLIDE] = {}, window[SLIDE];
#pragma unroll
    for (int j = 0; j < SLIDE - 1; j++)
        window[j] = input(0, j);
    auto take = [&](int group, int j) {
        window[(j + SLIDE - 1) % SLIDE] = input(group + (j > 0), (j + SLIDE - 1) % SLIDE);
        typename Sums::Value weight = __ldg(weights + group * SLIDE + j);
#pragma unroll
        for (int i = 0; i < SLIDE; i++)
            runs[i] = multiply_add(weight, window[(j + i) % SLIDE], runs[i]);
    };
#pragma unroll 1
    for (int group = 0; group < taps / SLIDE; group++) {
#pragma unroll
        for (int j = 0; j < SLIDE; j++)
            take(group, j);
    }
#pragma unroll
    for (int j = 0; j < SLIDE - 1; j++)
        if (j < taps % SLIDE)
            take(taps / SLIDE, j);
#pragma unroll
    for (int i = 0; i < SLIDE; i++)
        end_run(totals[i], runs[i]);
}

/*
 * Row r of `between` holds the sums along x for tap 0 of output row r, so that the kernel along y
 * meets no border. Where that would be much taller than the input, it holds the input's rows.
 */
__host__ __device__ bool between_has_border(const Pass &pass)
{
    return (size_t)pass.blur.y.taps <= pass.out.height;
}

template <typename Sums>
__global__ void __launch_bounds__(LONG_WARPS *WARP)
    blur_x_kernel(unsigned first_block, const __grid_constant__ PassJob job)
{
    const BlurPass &blur = job.pass.blur;
    const Shape &shape = job.between.shape;
    const int2 corner = tile_corner(shape.width, ROW_OUTPUTS, LONG_WARPS, first_block);
    const int top = corner.y + (between_has_border(job.pass) ? blur.y.origin : 0);
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int outputs = min(ROW_OUTPUTS, (int)shape.width - corner.x);
    Sums *tile = shared_memory<Sums>();
    Sums *own = tile + warp * ROW_PITCH + lane * (SLIDE + 1);

    Sums totals[SLIDE];
#pragma unroll
    for (int i = 0; i < SLIDE; i++)
        totals[i] = empty_total<Sums>();
    for (int start = 0; start < blur.x.taps; start += FLOAT_RUN) {
        int taps = min((int)FLOAT_RUN, blur.x.taps - start);
        Window window = {
            corner.x + blur.x.origin + start, top, outputs + taps, LONG_WARPS, blur.border,
            job.pass.alpha == ALPHA_WEIGHTED};
        read_window<Sums>(job.in, window, [&](int column, int row, const Sums &pixel) {
            tile[row * ROW_PITCH + spaced(column)] = pixel;
        });
        __syncthreads();
        slide_run(totals, weights_of<Sums>(blur.x) + start, taps,
                  [&](int group, int j) { return own[group * (SLIDE + 1) + j]; });
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < SLIDE; i++)
        own[i] = finish_x(totals[i], blur);
    __syncwarp();
    if (corner.y + warp < (int)shape.height)
        for (int column = lane; column < outputs; column += WARP)
            pixel_of<Sums>(job.between, corner.x + column, corner.y + warp) =
                tile[warp * ROW_PITCH + spaced(column)];
}

template <typename Sums>
__global__ void __launch_bounds__(LONG_WARPS *WARP)
    blur_y_kernel(unsigned first_block, const __grid_constant__ PassJob job)
{
    const BlurPass &blur = job.pass.blur;
    const int2 corner = tile_corner(job.out.shape.width, WARP, LONG_WARPS * SLIDE, first_block);
    const int x = corner.x + threadIdx.x % WARP;
    const int top = corner.y + threadIdx.x / WARP * SLIDE;
    const int height = (int)job.out.shape.height, rows = (int)job.between.shape.height;
    if (x >= (int)job.out.shape.width || top >= height)
        return;

    Sums totals[SLIDE];
#pragma unroll
    for (int i = 0; i < SLIDE; i++)
        totals[i] = empty_total<Sums>();
    for (int start = 0; start < blur.y.taps; start += FLOAT_RUN) {
        const auto *weights = weights_of<Sums>(blur.y) + start;
        int taps = min((int)FLOAT_RUN, blur.y.taps - start);
        if (between_has_border(job.pass)) {
            slide_run(totals, weights, taps, [&](int group, int j) {
                return pixel_of<Sums>(job.between, x, top + start + group * SLIDE + j);
            });
            continue;
        }
#pragma unroll
        for (int i = 0; i < SLIDE; i++) {
            Sums run = {};
#pragma unroll 1
            for (int tap = 0; tap < taps; tap++) {
                int y = border_index(top + i + blur.y.origin + start + tap, rows, blur.border);
                run = multiply_add(weights[tap], y < 0 ? Sums{} : pixel_of<Sums>(job.between, x, y),
                                   run);
            }
            end_run(totals[i], run);
        }
    }
#pragma unroll
    for (int i = 0; i < SLIDE; i++)
        if (top + i < height)
            store_pixel(job.out, x, top + i, finish_y<Sums>(job, x, top + i, totals[i]));
}

template <typename Sums>
cudaError_t launch_long(Queue *queue, const PassJob &job)
{
    Grid across = {tile_count(job.between.shape, ROW_OUTPUTS, LONG_WARPS), 1, LONG_WARPS * WARP,
                   LONG_WARPS * ROW_PITCH * sizeof(Sums)};
    Grid down = {tile_count(job.out.shape, WARP, LONG_WARPS * SLIDE), 1, LONG_WARPS * WARP, 0};
    const BlurPass &blur = job.pass.blur;
    const size_t tap_steps = (SLIDE + 2) * Sums::SIZE;
    /* Without the border in `between`, every tap also works out its row. */
    const size_t down_steps = blur.y.taps * (between_has_border(job.pass) ? tap_steps : 32 * SLIDE);
    cudaError_t status =
        launch_in_parts(queue, blur_x_kernel<Sums>, across, blur.x.taps * tap_steps, job);
    return status != cudaSuccess
               ? status
               : launch_in_parts(queue, blur_y_kernel<Sums>, down, down_steps, job);
}

} // namespace

/* Fixed-point sums are stored as ints, which take the same room as floats. */
Shape blur_between(const Pass *pass)
{
    size_t bordered = size_round_up(pass->out.height, SLIDE) + pass->blur.y.taps - 1;
    size_t rows = short_length(*pass) ? 0 : between_has_border(*pass) ? bordered : pass->in.height;
    return {pass->out.width, rows, pass->in.channels, SAMPLE_F32};
}

cudaError_t launch_blur(Queue *queue, const PassJob *job, const Pass *original)
{
    return with_sums(job->pass, [&](auto sums) {
        using Sums = decltype(sums);
        switch (short_length(job->pass)) {
        case FEW_TAPS:
            return launch_short<Sums, FEW_TAPS>(queue, *job, original->blur);
        case MORE_TAPS:
            return launch_short<Sums, MORE_TAPS>(queue, *job, original->blur);
        default:
            return launch_long<Sums>(queue, *job);
        }
    });
}
