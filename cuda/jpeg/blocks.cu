/* From a JPEG's coded blocks to its planes, a thread for each block. */
#include "cuda/jpeg/huffman.cuh"
#include "cuda/jpeg/inverse.cuh"

namespace
{

constexpr int THREADS = 128;

struct BlockShared {
    int16_t coefficients[BLOCK_SIZE][THREADS];
    uint8_t zigzag[BLOCK_SIZE];
};

/* Returns non-zero if a coefficient is extreme. */
__device__ uint32_t read_block(const ScanJob &job, int block, int component, BlockShared &shared)
{
#pragma unroll
    for (int i = 1; i < BLOCK_SIZE; i++)
        shared.coefficients[i][threadIdx.x] = 0;
    const BlockPlace place = job.places[block];
    const uint8_t *quantiser = job.components[component].quantiser;
    const HuffmanCode &code = job.codes[2 * component + 1];
    const int dc = (int16_t)place.dc * quantiser[0];
    shared.coefficients[0][threadIdx.x] = (int16_t)dc;
    uint32_t extreme = beyond(place.dc, VALUE_LIMIT) | beyond(dc, VALUE_LIMIT);
    ScanReader reader(job.data, place.bit);
    for (int last = 0; last < BLOCK_SIZE - 1;) {
        const uint32_t window = reader.window();
        const ScanSymbol symbol = find_symbol(code, window, true);
        reader.skip(symbol.bits());
        last += symbol.advance();
        if (last < BLOCK_SIZE) {
            const int value = symbol.value(window) * quantiser[last];
            extreme |= beyond(value, VALUE_LIMIT);
            shared.coefficients[shared.zigzag[last]][threadIdx.x] = (int16_t)value;
        }
    }
    return extreme;
}

__global__ void __launch_bounds__(THREADS) decode_blocks_kernel(const ScanJob *jobs)
{
    const ScanJob &job = jobs[blockIdx.y];
    BlockShared &shared = *shared_memory<BlockShared>();
    if (threadIdx.x < BLOCK_SIZE)
        shared.zigzag[zigzag_rank(threadIdx.x / 8, threadIdx.x % 8)] = threadIdx.x;
    __syncthreads();
    const int block = blockIdx.x * THREADS + threadIdx.x;
    if (block >= job.blocks || *job.verdict == VERDICT_DAMAGED)
        return;
    const auto [component, x, y] = locate_block(job, block);
    const Image plane = job.planes[component];
    if (8 * x >= (int)plane.shape.width || 8 * y >= (int)plane.shape.height)
        return;

    uint32_t extreme = read_block(job, block, component, shared);
    int values[BLOCK_SIZE];
#pragma unroll
    for (int i = 0; i < BLOCK_SIZE; i++)
        values[i] = shared.coefficients[i][threadIdx.x];
    extreme |= store_block(values, plane, x, y);
    if (extreme)
        *job.verdict = VERDICT_EXTREME;
}

} // namespace

cudaError_t launch_decode_blocks(Queue *queue, const ScanJob *host, const ScanJob *device,
                                 size_t count)
{
    int most = 0;
    for (size_t i = 0; i < count; i++)
        most = std::max(most, host[i].blocks);
    Grid grid = {(size_t)divide_up(most, THREADS), count, THREADS, sizeof(BlockShared)};
    return launch(queue, decode_blocks_kernel, grid, device);
}
