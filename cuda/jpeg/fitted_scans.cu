/*
 * Codes the scans of optimized and progressive JPEG as libjpeg-turbo does, a block for each thread:
 * to count the symbols, to measure the blocks with the codes that the host has made, and to write.
 */
#include "core/jpeg_codes.h"
#include "cuda/jpeg/scan_writer.cuh"
#include "cuda/kernels/block_sum.cuh"

namespace
{

/* How a block of an AC scan ends. */
enum : uint8_t { HAS_SYMBOLS = 0x80, ENDS_EARLY = 0x40, CORRECTIONS = 0x3f };

__device__ int coefficient(const EncodeJob &image, int block, int rank)
{
    return image.coefficients[(size_t)rank * image.blocks + block];
}

/* A scan of one component goes by rows, and leaves out the blocks that only fill MCUs. */
__device__ int stored_block(const FittedScan &scan, int block)
{
    const EncodeJob &image = *scan.image;
    const Subsampling luma = image.subsampling;
    if (scan.part.first == 0)
        return block;
    if (scan.part.components != 1)
        return (block + 1) * image.mcu_blocks - (scan.part.components == 2 ? 2 : 1);
    const int columns = divide_up((int)image.in.shape.width, 8), x = block % columns,
              y = block / columns;
    return (y / luma.y * image.mcu_columns + x / luma.x) * image.mcu_blocks + y % luma.y * luma.x +
           x % luma.x;
}

/* A bit for each coefficient of the scan, with its lower bits shifted out. */
struct AcMasks {
    uint64_t coded;    /* it gets a symbol */
    uint64_t refined;  /* an earlier scan has it, and this one adds a bit */
    uint64_t last_bit; /* of those; for a new one, whether it is positive */

    __device__ AcMasks(const EncodeJob &image, ScanPart part, int block)
        : coded(0), refined(0), last_bit(0)
    {
        for (int k = max((int)part.first, 1); k <= part.last; k++) {
            const int value = coefficient(image, block, k), size = abs(value) >> part.low_bit;
            const bool is_old = part.is_refinement && size > 1;
            coded |= (uint64_t)(size > 0 && !is_old) << k;
            refined |= (uint64_t)is_old << k;
            last_bit |= (uint64_t)(is_old ? size & 1 : value > 0) << k;
        }
    }

    __device__ bool ends_early(ScanPart part) const
    {
        return !(coded >> part.last);
    }
};

__global__ void __launch_bounds__(CODED_RUN) endings_kernel(const FittedScan *scans)
{
    const FittedScan &scan = scans[blockIdx.y];
    const int block = blockIdx.x * CODED_RUN + threadIdx.x;
    if (scan.part.first == 0 || block >= scan.blocks)
        return;
    const AcMasks masks(*scan.image, scan.part, stored_block(scan, block));
    const int corrections =
        __popcll(masks.coded ? masks.refined >> (63 - __clzll(masks.coded)) : masks.refined);
    scan.endings[block] = (masks.coded ? HAS_SYMBOLS : 0) |
                          (masks.ends_early(scan.part) ? ENDS_EARLY : 0) | corrections;
    scan.end_runs[block] = 0;
}

/* One symbol ends a run of blocks. libjpeg-turbo cuts a run when its buffer of bits could fill. */
__global__ void __launch_bounds__(CODED_RUN) end_runs_kernel(const FittedScan *scans)
{
    const FittedScan scan = scans[blockIdx.y];
    int head = blockIdx.x * CODED_RUN + threadIdx.x;
    if (scan.part.first == 0 || head >= scan.blocks || !(scan.endings[head] & ENDS_EARLY))
        return;
    if (!(scan.endings[head] & HAS_SYMBOLS) && head > 0 && (scan.endings[head - 1] & ENDS_EARLY))
        return;
    int corrections = scan.endings[head] & CORRECTIONS, block = head + 1;
    for (; block < scan.blocks; block++) {
        const int ending = scan.endings[block];
        if (ending & HAS_SYMBOLS)
            break;
        if (block - head == MOST_END_RUN || corrections > MOST_RUN_CORRECTIONS) {
            scan.end_runs[head] = block - head;
            head = block;
            corrections = 0;
        }
        corrections += ending & CORRECTIONS;
    }
    scan.end_runs[head] = block - head;
}

/* `put` takes the place of a symbol in the tables or -1, then some bits and their number. */
template <typename Put>
__device__ void code_dc(const FittedScan &scan, int block, int table, Put put)
{
    const EncodeJob &image = *scan.image;
    const int luma_blocks = image.subsampling.x * image.subsampling.y,
              in_mcu = block % image.mcu_blocks;
    const int own = coefficient(image, block, 0) >> scan.part.low_bit;
    if (scan.part.is_refinement) {
        put(-1, own & 1, 1);
        return;
    }
    const int previous = block - (in_mcu >= luma_blocks ? image.mcu_blocks
                                  : in_mcu              ? 1
                                                        : image.mcu_blocks - luma_blocks + 1);
    const SizedValue difference(
        own - (previous < 0 ? 0 : coefficient(image, previous, 0) >> scan.part.low_bit));
    put(256 * table + difference.size, difference.bits, difference.size);
}

template <typename Put>
__device__ void code_ac(const FittedScan &scan, int block, int table, Put put)
{
    const ScanPart part = scan.part;
    const int stored = stored_block(scan, block);
    const AcMasks masks(*scan.image, part, stored);
    uint64_t held = 0; /* corrections, which follow the next symbol */
    auto put_held = [&] {
        for (; held; held &= held - 1)
            put(-1, masks.last_bit >> (__ffsll(held) - 1) & 1, 1);
    };
    int zeros = 0, last = max((int)part.first, 1) - 1;
    for (uint64_t left = masks.coded | masks.refined; left; left &= left - 1) {
        const int k = __ffsll(left) - 1;
        zeros += k - last - 1;
        last = k;
        for (; zeros >= 16 && masks.coded >> k; zeros -= 16) {
            put(256 * table + SIXTEEN_ZEROS, 0, 0);
            put_held();
        }
        if (masks.refined >> k & 1) {
            held |= 1ULL << k;
            continue;
        }
        const int value = coefficient(*scan.image, stored, k), size = abs(value) >> part.low_bit;
        const SizedValue sized(value < 0 ? -size : size);
        put(256 * table + 16 * zeros + sized.size, sized.bits, sized.size);
        put_held();
        zeros = 0;
    }
    if (const int run = part.first == 0 ? masks.ends_early(part) : scan.end_runs[block]) {
        const int size = 31 - __clz(run);
        put(256 * table + 16 * size, run - (1 << size), size);
    }
    put_held();
}

template <typename Put>
__device__ void code_block(const FittedScan &scan, int block, Put put)
{
    if (block >= scan.blocks)
        return;
    if (scan.part.first > 0) {
        code_ac(scan, block, 0, put);
        return;
    }
    const int is_chroma = component_of(block % scan.image->mcu_blocks, scan.image->subsampling) > 0;
    code_dc(scan, block, scan.part.last > 0 ? 2 * is_chroma : is_chroma, put);
    if (scan.part.last > 0)
        code_ac(scan, block, 2 * is_chroma + 1, put);
}

struct FittedShared {
    uint32_t tables[4 * 256];
    uint32_t warp_sums[CODED_RUN / WARP];
};

__global__ void __launch_bounds__(CODED_RUN) count_kernel(FittedScan *scans)
{
    const FittedScan scan = scans[blockIdx.y];
    if ((int)blockIdx.x * CODED_RUN >= scan.blocks)
        return;
    FittedShared &shared = *shared_memory<FittedShared>();
    for (int i = threadIdx.x; i < 256 * scan.table_count; i += CODED_RUN)
        shared.tables[i] = 0;
    __syncthreads();
    uint32_t other_bits = 0;
    code_block(scan, blockIdx.x * CODED_RUN + threadIdx.x, [&](int symbol, uint32_t, int count) {
        if (symbol >= 0)
            atomicAdd(&shared.tables[symbol], 1U);
        other_bits += count;
    });
    other_bits = block_sum(shared.warp_sums, other_bits).total;
    if (threadIdx.x == 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(&scans[blockIdx.y].other_bits),
                  other_bits);
    for (int i = threadIdx.x; i < 256 * scan.table_count; i += CODED_RUN)
        if (shared.tables[i])
            atomicAdd(&scan.tables[i], shared.tables[i]);
}

__global__ void __launch_bounds__(CODED_RUN) write_kernel(const FittedScan *scans, bool writes)
{
    const FittedScan scan = scans[blockIdx.y];
    if ((int)blockIdx.x * CODED_RUN >= scan.blocks || !scan.scan)
        return;
    FittedShared &shared = *shared_memory<FittedShared>();
    for (int i = threadIdx.x; i < 256 * scan.table_count; i += CODED_RUN)
        shared.tables[i] = scan.tables[i];
    __syncthreads();
    const int block = blockIdx.x * CODED_RUN + threadIdx.x;
    uint32_t length = 0;
    code_block(scan, block, [&](int symbol, uint32_t, int count) {
        length += count + (symbol < 0 ? 0 : shared.tables[symbol] & 255);
    });
    const BlockSum sum = block_sum(shared.warp_sums, length);
    if (!writes) {
        if (threadIdx.x == 0)
            scan.run_bits[blockIdx.x] = sum.total;
        return;
    }
    uint32_t before = 0;
    for (unsigned run = threadIdx.x; run < blockIdx.x; run += CODED_RUN)
        before += scan.run_bits[run];
    const uint32_t start = block_sum(shared.warp_sums, before).total + sum.through - length;
    ScanWriter writer = {scan.scan + start / 32, (int)(start % 32), 0};
    code_block(scan, block, [&](int symbol, uint32_t bits, int count) {
        const uint32_t code = symbol < 0 ? 0 : shared.tables[symbol];
        writer.put(code >> 8 << count | bits, (code & 255) + count);
    });
    if (length > 0 || block == scan.blocks - 1)
        writer.finish(block == scan.blocks - 1);
}

Grid grid_for(const FittedScan *scans, size_t count)
{
    Grid grid = {0, count, CODED_RUN, sizeof(FittedShared)};
    for (size_t i = 0; i < count; i++)
        grid.blocks = std::max(grid.blocks, (size_t)divide_up(scans[i].blocks, CODED_RUN));
    return grid;
}

} // namespace

cudaError_t launch_count_symbols(Queue *queue, const FittedScan *host, FittedScan *device,
                                 size_t count)
{
    const Grid grid = grid_for(host, count);
    const bool is_progressive = host->part.last == 0;
    cudaError_t status = is_progressive ? launch(queue, endings_kernel, grid, device) : cudaSuccess;
    if (status == cudaSuccess && is_progressive)
        status = launch(queue, end_runs_kernel, grid, device);
    return status != cudaSuccess ? status : launch(queue, count_kernel, grid, device);
}

cudaError_t launch_write_fitted(Queue *queue, const FittedScan *host, FittedScan *device,
                                size_t count)
{
    cudaError_t status = launch(queue, write_kernel, grid_for(host, count), device, false);
    return status != cudaSuccess ? status
                                 : launch(queue, write_kernel, grid_for(host, count), device, true);
}
