/* From a JPEG's coded blocks to its planes, a thread for each block. */
#include "cuda/jpeg/huffman.cuh"

namespace
{

constexpr int THREADS = 128;
/* From here on libjpeg-turbo's vector code overflows 16 bits where its C code does not. */
constexpr uint32_t VALUE_LIMIT = 1 << 14;
/* From here on its C code wraps a sample where its vector code clamps it. */
constexpr uint32_t SAMPLE_LIMIT = 1 << 9;

struct BlockShared {
    int16_t coefficients[BLOCK_SIZE][THREADS];
    uint8_t zigzag[BLOCK_SIZE];
};

/* Not 0 if `value` is outside plus or minus `limit`, a power of two. Results can be ORed. */
__device__ uint32_t beyond(int value, uint32_t limit)
{
    return (value + limit) & ~(2 * limit - 1);
}

/* libjpeg-turbo's accurate inverse DCT of eight values `step` apart. */
template <int SHIFT>
__device__ void inverse_dct(int *values, int step)
{
    uint32_t in[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        in[i] = values[i * step];
    const uint32_t sum = (in[0] + in[4]) * 8192 + (1 << (SHIFT - 1));
    const uint32_t difference = (in[0] - in[4]) * 8192 + (1 << (SHIFT - 1));
    const uint32_t outer = in[2] * 10703 + in[6] * 4433, inner = in[2] * 4433 - in[6] * 10704;
    const uint32_t even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint32_t odd = odd_part(i, in[1], in[3], in[5], in[7]);
        values[i * step] = (int)(even[i] + odd) >> SHIFT;
        values[(7 - i) * step] = (int)(even[i] - odd) >> SHIFT;
    }
}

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
    if (block >= job.blocks || *job.verdict == SCAN_DAMAGED)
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
#pragma unroll
    for (int column = 0; column < 8; column++)
        inverse_dct<11>(values + column, 8);
#pragma unroll
    for (int row = 0; row < 8; row++) {
        int *line = values + 8 * row;
#pragma unroll
        for (int i = 0; i < 8; i++)
            extreme |= beyond(line[i], VALUE_LIMIT);
        inverse_dct<18>(line, 1);
        uint32_t words[2] = {};
#pragma unroll
        for (int i = 0; i < 8; i++) {
            extreme |= beyond(line[i], SAMPLE_LIMIT);
            words[i / 4] |= (uint32_t)clamp_u8(line[i] + 128) << i % 4 * 8;
        }
        if (8 * y + row < (int)plane.shape.height)
            reinterpret_cast<uint2 *>(row_of(plane, 8 * y + row))[x] =
                make_uint2(words[0], words[1]);
    }
    if (extreme)
        *job.verdict = SCAN_EXTREME;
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
