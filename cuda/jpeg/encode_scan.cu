/*
 * From pixels to a JPEG's coded data, with libjpeg-turbo's arithmetic. A thread codes a block
 * twice: once to learn its length, and again when the lengths before it say where its bits go.
 */
#include "cuda/jpeg/scan_writer.cuh"
#include "cuda/kernels/block_sum.cuh"

namespace
{

constexpr int TILE_HEIGHT = 8;

/* A thread makes one sample of each chroma plane, and the luma under it. Edges are repeated. */
__global__ void split_kernel(const EncodeJob *jobs)
{
    const EncodeJob &job = jobs[blockIdx.y];
    const Image in = job.in;
    const Subsampling factor = job.subsampling;
    const int2 corner = tile_corner(8 * job.mcu_columns, WARP, TILE_HEIGHT);
    const int x = corner.x + threadIdx.x % WARP, y = corner.y + threadIdx.x / WARP;
    if (x >= 8 * job.mcu_columns || y * factor.y >= (int)job.planes[0].shape.height)
        return;
    const int last_x = (int)in.shape.width - 1, last_y = (int)in.shape.height - 1;
    auto source_row = [&](int row) {
        return row_of(in, job.is_sample ? (int)sample_row(row) : row);
    };
    int blue = 0, red = 0;
    for (int down = 0; down < factor.y; down++) {
        const uint8_t *luma_row = source_row(min(y * factor.y + down, last_y));
        /* Below the image, chroma repeats its own last row rather than the image's. */
        const uint8_t *chroma_row =
            source_row(min(min(y, last_y / factor.y) * factor.y + down, last_y));
        uint8_t *luma = row_of(job.planes[0], y * factor.y + down) + x * factor.x;
        for (int across = 0; across < factor.x; across++) {
            const int at = min(x * factor.x + across, last_x) * in.shape.channels;
            if (in.shape.channels == 1) {
                luma[across] = luma_row[at];
                return;
            }
            luma[across] = luma_integer(luma_row[at], luma_row[at + 1], luma_row[at + 2]);
            const int r = chroma_row[at], g = chroma_row[at + 1], b = chroma_row[at + 2];
            constexpr int CENTRE = (128 << 16) + 32767;
            blue += (32768 * b - 11059 * r - 21709 * g + CENTRE) >> 16;
            red += (32768 * r - 27439 * g - 5329 * b + CENTRE) >> 16;
        }
    }
    /* The roundings alternate, so that they have no bias. */
    const int shift = factor.x + factor.y - 2, rounding = shift ? shift - 1 + x % 2 : 0;
    row_of(job.planes[1], y)[x] = (blue + rounding) >> shift;
    row_of(job.planes[2], y)[x] = (red + rounding) >> shift;
}

/* libjpeg-turbo's accurate DCT of eight values `step` apart. */
template <int SHIFT>
__device__ void forward_dct(int *values, int step)
{
    constexpr int HALF = 1 << (SHIFT - 1);
    int sums[4], differences[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        sums[i] = values[i * step] + values[(7 - i) * step];
        differences[i] = values[i * step] - values[(7 - i) * step];
    }
    const int outer = sums[0] - sums[3], inner = sums[1] - sums[2];
    const int even[4] = {
        (sums[0] + sums[1] + sums[2] + sums[3]) * 8192, outer * 10703 + inner * 4433,
        (sums[0] - sums[1] - sums[2] + sums[3]) * 8192, outer * 4433 - inner * 10704};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int odd = odd_part(i, differences[0], differences[1], differences[2], differences[3]);
        values[2 * i * step] = (even[i] + HALF) >> SHIFT;
        values[(2 * i + 1) * step] = (odd + HALF) >> SHIFT;
    }
}

struct EncoderShared {
    int16_t coefficients[BLOCK_SIZE][CODED_RUN]; /* in the zigzag order */
    EncoderTables tables;
    uint32_t reciprocals[2][BLOCK_SIZE];
    uint32_t warp_sums[CODED_RUN / WARP];
};

/* The DCT leaves its results eight times too large. The reciprocal is exact for 16 bits. */
__device__ int quantise(const EncoderShared &shared, int table, int rank, int value)
{
    int size = __umulhi(abs(value) + 4 * shared.tables.quantisers[table][rank],
                        shared.reciprocals[table][rank]);
    return value < 0 ? -size : size;
}

/* A block that only fills up an MCU repeats the DC before it, and has nothing else. */
__device__ bool is_filler(const EncodeJob &job, BlockSpot spot)
{
    return spot.component == 0 &&
           (8 * spot.x >= (int)job.in.shape.width || 8 * spot.y >= (int)job.in.shape.height);
}

__device__ uint2 block_row(const EncodeJob &job, BlockSpot spot, int row)
{
    return reinterpret_cast<const uint2 *>(
        row_of(job.planes[spot.component], 8 * spot.y + row))[spot.x];
}

/* A DC is only the sum of the samples, so it need not be fetched from another thread. */
__device__ int previous_dc(const EncodeJob &job, const EncoderShared &shared, int block,
                           int component)
{
    for (block--; block >= 0; block--) {
        const BlockSpot spot = locate_block(job, block);
        if (spot.component != component || is_filler(job, spot))
            continue;
        unsigned sum = 0;
#pragma unroll
        for (int row = 0; row < 8; row++) {
            const uint2 samples = block_row(job, spot, row);
            sum = __dp4a(samples.x, 0x01010101U, __dp4a(samples.y, 0x01010101U, sum));
        }
        return quantise(shared, component > 0, 0, (int)sum - 128 * BLOCK_SIZE);
    }
    return 0;
}

/* Stores the quantised coefficients, the DC less `before`. Returns a mask of those not 0. */
__device__ uint64_t transform_block(const EncodeJob &job, EncoderShared &shared, BlockSpot spot,
                                    int before)
{
    shared.coefficients[0][threadIdx.x] = 0;
    if (is_filler(job, spot))
        return 0;
    int values[BLOCK_SIZE];
#pragma unroll
    for (int row = 0; row < 8; row++) {
        const uint2 samples = block_row(job, spot, row);
#pragma unroll
        for (int i = 0; i < 8; i++)
            values[8 * row + i] = (int)((i < 4 ? samples.x : samples.y) >> i % 4 * 8 & 255) - 128;
        forward_dct<11>(values + 8 * row, 1);
    }
#pragma unroll
    for (int column = 0; column < 8; column++)
        forward_dct<15>(values + column, 8);
    uint64_t present = 0;
#pragma unroll
    for (int i = 0; i < BLOCK_SIZE; i++) {
        const int rank = zigzag_rank(i / 8, i % 8);
        const int value = quantise(shared, spot.component > 0, rank, values[i]) - (i ? 0 : before);
        shared.coefficients[rank][threadIdx.x] = (int16_t)value;
        present |= (uint64_t)(value != 0) << rank;
    }
    return present;
}

/* Calls put(bits, count) for each symbol with its value. */
template <typename Put>
__device__ void code_block(const EncoderShared &shared, int table, uint64_t present, Put put)
{
    auto put_symbol = [&](const uint32_t *codes, int value) {
        const auto [size, bits] = SizedValue(value);
        put(codes[size] >> 8 << size | bits, (codes[size] & 255) + size);
    };
    const uint32_t *ac = shared.tables.ac[table];
    put_symbol(shared.tables.dc[table], shared.coefficients[0][threadIdx.x]);
    int last = 0;
    for (present &= ~1ULL; present; present &= present - 1) {
        const int rank = __ffsll(present) - 1;
        int zeros = rank - last - 1;
        for (; zeros >= 16; zeros -= 16)
            put_symbol(ac + SIXTEEN_ZEROS, 0);
        put_symbol(ac + 16 * zeros, shared.coefficients[rank][threadIdx.x]);
        last = rank;
    }
    if (last < BLOCK_SIZE - 1)
        put_symbol(ac + END_OF_BLOCK, 0);
}

__device__ EncoderShared &load_tables(const EncodeJob &job)
{
    EncoderShared &shared = *shared_memory<EncoderShared>();
    for (int i = threadIdx.x; i < (int)sizeof(EncoderTables) / 4; i += CODED_RUN)
        reinterpret_cast<uint32_t *>(&shared.tables)[i] =
            reinterpret_cast<const uint32_t *>(job.tables)[i];
    static_assert(CODED_RUN == 2 * BLOCK_SIZE, "a thread fills an entry");
    const int step = job.tables->quantisers[threadIdx.x / BLOCK_SIZE][threadIdx.x % BLOCK_SIZE];
    shared.reciprocals[threadIdx.x / BLOCK_SIZE][threadIdx.x % BLOCK_SIZE] =
        UINT32_MAX / (8 * max(step, 1)) + 1;
    __syncthreads();
    return shared;
}

__global__ void __launch_bounds__(CODED_RUN) code_kernel(const EncodeJob *jobs, bool writes)
{
    const EncodeJob &job = jobs[blockIdx.y];
    if ((int)blockIdx.x * CODED_RUN >= job.blocks || (writes && !job.scan))
        return;
    EncoderShared &shared = load_tables(job);

    const int block = blockIdx.x * CODED_RUN + threadIdx.x;
    const BlockSpot spot = locate_block(job, block);
    uint64_t present = 0;
    int length = 0;
    if (block < job.blocks) {
        present =
            transform_block(job, shared, spot, previous_dc(job, shared, block, spot.component));
        code_block(shared, spot.component > 0, present,
                   [&](uint32_t, int count) { length += count; });
    }
    const int end = block_sum(shared.warp_sums, length).through;
    if (!writes && threadIdx.x == CODED_RUN - 1)
        job.run_bits[blockIdx.x] = end;
    if (!writes || block >= job.blocks)
        return;
    const uint64_t start = job.run_bits[blockIdx.x] + end - length;
    ScanWriter writer = {job.scan + start / 32, (int)(start % 32), 0};
    code_block(shared, spot.component > 0, present,
               [&](uint32_t bits, int count) { writer.put(bits, count); });
    writer.finish(block == job.blocks - 1);
}

__global__ void __launch_bounds__(CODED_RUN) transform_kernel(const EncodeJob *jobs)
{
    const EncodeJob &job = jobs[blockIdx.y];
    if ((int)blockIdx.x * CODED_RUN >= job.blocks)
        return;
    EncoderShared &shared = load_tables(job);
    const int block = blockIdx.x * CODED_RUN + threadIdx.x;
    if (block >= job.blocks)
        return;
    const BlockSpot spot = locate_block(job, block);
    const int before = is_filler(job, spot) ? previous_dc(job, shared, block, spot.component) : 0;
    const uint64_t present = transform_block(job, shared, spot, 0);
    job.coefficients[block] = (int16_t)(before + shared.coefficients[0][threadIdx.x]);
    for (int rank = 1; rank < BLOCK_SIZE; rank++)
        job.coefficients[(size_t)rank * job.blocks + block] =
            present >> rank & 1 ? shared.coefficients[rank][threadIdx.x] : 0;
}

constexpr int STUFFING_THREADS = 256;

__global__ void __launch_bounds__(STUFFING_THREADS) stuffing_kernel(EncodeJob *jobs)
{
    EncodeJob &job = jobs[blockIdx.y];
    uint32_t count = 0;
    for (uint32_t i = threadIdx.x; job.scan && i < divide_up(job.scan_bytes, 4);
         i += STUFFING_THREADS)
        for (int shift = 0; shift < 32; shift += 8)
            count += (job.scan[i] >> shift & 255) == 255;
    atomicAdd(&job.stuffed_bytes, count);
}

Grid run_grid(const EncodeJob *jobs, size_t count)
{
    Grid grid = {0, count, CODED_RUN, sizeof(EncoderShared)};
    for (size_t i = 0; i < count; i++)
        grid.blocks = std::max(grid.blocks, (size_t)divide_up(jobs[i].blocks, CODED_RUN));
    return grid;
}

cudaError_t launch_split(Queue *queue, const EncodeJob *host, const EncodeJob *device, size_t count)
{
    Grid grid = {0, count, WARP * TILE_HEIGHT, 0};
    for (size_t i = 0; i < count; i++) {
        const Shape &smallest = host[i].planes[host[i].in.shape.channels - 1].shape;
        grid.blocks = std::max(grid.blocks, tile_count(smallest, WARP, TILE_HEIGHT));
    }
    return launch(queue, split_kernel, grid, device);
}

} // namespace

cudaError_t launch_measure_scans(Queue *queue, const EncodeJob *host, const EncodeJob *device,
                                 size_t count)
{
    cudaError_t status = launch_split(queue, host, device, count);
    return status != cudaSuccess ? status
                                 : launch(queue, code_kernel, run_grid(host, count), device, false);
}

cudaError_t launch_write_scans(Queue *queue, const EncodeJob *host, const EncodeJob *device,
                               size_t count)
{
    return launch(queue, code_kernel, run_grid(host, count), device, true);
}

cudaError_t launch_count_stuffing(Queue *queue, EncodeJob *device, size_t count)
{
    return launch(queue, stuffing_kernel, {1, count, STUFFING_THREADS, 0}, device);
}

cudaError_t launch_transform(Queue *queue, const EncodeJob *host, const EncodeJob *device,
                             size_t count)
{
    cudaError_t status = launch_split(queue, host, device, count);
    return status != cudaSuccess ? status
                                 : launch(queue, transform_kernel, run_grid(host, count), device);
}
