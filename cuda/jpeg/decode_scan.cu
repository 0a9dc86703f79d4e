/*
 * Finds every block in a JPEG's coded data, with one thread block for each image.
 *
 * Huffman codes can only be read from the start, but a reader that starts anywhere soon falls into
 * step with the true one. So each thread reads a stretch from a guess, then again from where the
 * thread before it ended, until no start changes. Running sums then give each its first block.
 */
#include "cuda/jpeg/huffman.cuh"

namespace
{

constexpr int THREADS = 1024;
constexpr uint32_t LEAST_STRETCH_BITS = 1024;
/* In a flat area the data repeats, and a reader may stay out of step until it ends. */
constexpr int MOST_ROUNDS = 128;

/* A position between two symbols. */
struct Position {
    uint32_t bit;
    uint16_t block_in_mcu, coefficient;

    __device__ bool operator!=(const Position &other) const
    {
        return bit != other.bit || block_in_mcu != other.block_in_mcu ||
               coefficient != other.coefficient;
    }
};

/* The blocks that were ended, and the sum of each component's DC differences. */
struct Tally {
    int blocks;
    uint32_t dc[3];

    __device__ Tally operator+(const Tally &other) const
    {
        return {blocks + other.blocks,
                {dc[0] + other.dc[0], dc[1] + other.dc[1], dc[2] + other.dc[2]}};
    }
};

struct Shared {
    HuffmanCode codes[3][2];
    Position ends[THREADS];
    Tally tallies[THREADS];
};

__device__ void build_codes(const ScanJob &job, HuffmanCode (&codes)[3][2])
{
    const int tables = job.mcu_blocks == 1 ? 2 : 6;
    if ((int)threadIdx.x < tables) {
        const HuffmanTable &table = job.tables[threadIdx.x / 2][threadIdx.x % 2];
        HuffmanCode &code = codes[threadIdx.x / 2][threadIdx.x % 2];
        for (int i = 0, first = 0, index = 0; i < 16; i++) {
            code.offsets[i] = index - first;
            code.limits[i] = (first + table.counts[i]) << (15 - i);
            index += table.counts[i];
            first = 2 * (first + table.counts[i]);
        }
    }
    for (int i = threadIdx.x; i < tables * 256; i += THREADS)
        codes[i / 512][i / 256 % 2].symbols[i % 256] =
            job.tables[i / 512][i / 256 % 2].symbols[i % 256];
    __syncthreads();
    static_assert(THREADS == 1 << CODE_LOOKUP_BITS, "a thread fills an entry");
    const uint32_t window = threadIdx.x << (32 - CODE_LOOKUP_BITS);
    for (int i = 0; i < tables; i++) {
        HuffmanCode &code = codes[i / 2][i % 2];
        bool is_short = (int)(window >> 16) < code.limits[CODE_LOOKUP_BITS - 1];
        code.lookup[threadIdx.x] = is_short ? search_code<0>(code, window, i % 2).packed : 0;
    }
    __syncthreads();
    constexpr int WORDS = sizeof(HuffmanCode) / 4;
    for (int i = threadIdx.x; i < tables / 2 * WORDS; i += THREADS)
        reinterpret_cast<uint32_t *>(job.ac_codes)[i] =
            reinterpret_cast<const uint32_t *>(&codes[i / WORDS][1])[i % WORDS];
}

/*
 * Reads the symbols that start before `end_bit`. If it RECORDS, `tally` counts from the start of
 * the scan, it stops at `end_block` too, and it gives false if the data is damaged.
 */
template <bool RECORDS>
__device__ bool follow(const ScanJob &job, const Shared &shared, Position &position, Tally &tally,
                       uint32_t end_bit, int end_block)
{
    const int mcu_blocks = job.mcu_blocks;
    const Subsampling subsampling = job.subsampling;
    BlockPlace *places = job.places;
    BitReader reader(job.data, position.bit);
    int block = position.block_in_mcu, coefficient = position.coefficient;
    bool sound = true;
    while (reader.bit < end_bit && (!RECORDS || tally.blocks < end_block)) {
        const int component = component_of(block, subsampling);
        const bool is_ac = coefficient > 0;
        const uint32_t window = reader.window();
        const Symbol symbol = find_symbol(shared.codes[component][is_ac], window, is_ac);
        reader.skip(symbol.bits());
        if (!is_ac) {
            const int difference = symbol.value(window);
            uint32_t dc = 0;
#pragma unroll
            for (int c = 0; c < 3; c++)
                if (c == component)
                    dc = tally.dc[c] += difference;
            if (RECORDS)
                places[tally.blocks] = {reader.bit, (int32_t)dc};
        }
        coefficient += symbol.advance();
        if (coefficient >= BLOCK_SIZE) {
            sound &= symbol.size() != Symbol::BROKEN &&
                     (coefficient == BLOCK_SIZE || symbol.advance() == BLOCK_SIZE);
            coefficient = 0;
            block = block + 1 == mcu_blocks ? 0 : block + 1;
            tally.blocks++;
        }
    }
    position = {reader.bit, (uint16_t)block, (uint16_t)coefficient};
    return sound;
}

/* Only the bits that fill the last byte may be left over. */
__device__ bool ends_at(const Position &position, uint32_t end_bit)
{
    return end_bit - position.bit < 8;
}

/* Each restart interval starts afresh, so nothing needs guessing. */
__device__ bool follow_intervals(const ScanJob &job, const Shared &shared)
{
    bool sound = true;
    for (int i = threadIdx.x; i < job.intervals; i += THREADS) {
        Position position = {i ? job.interval_ends[i - 1] : 0, 0, 0};
        Tally tally = {i * job.interval_blocks, {}};
        const int end_block = min(tally.blocks + job.interval_blocks, job.blocks);
        sound &= follow<true>(job, shared, position, tally, job.interval_ends[i], end_block) &&
                 tally.blocks == end_block && ends_at(position, job.interval_ends[i]);
    }
    return !__syncthreads_or(!sound);
}

/* The sum of the tallies of the threads before this one. */
__device__ Tally tally_before(Shared &shared, Tally own)
{
    for (int reach = 1; reach <= THREADS; reach *= 2) {
        shared.tallies[threadIdx.x] = own;
        __syncthreads();
        if ((int)threadIdx.x >= reach)
            own = own + shared.tallies[threadIdx.x - reach];
        __syncthreads();
    }
    return threadIdx.x ? shared.tallies[threadIdx.x - 1] : Tally{};
}

__device__ bool follow_stretches(const ScanJob &job, Shared &shared)
{
    const uint32_t bits = job.interval_ends[0];
    const uint32_t stretch = max(divide_up(bits, THREADS), LEAST_STRETCH_BITS);
    const bool has_stretch = threadIdx.x * stretch < bits;
    const uint32_t end_bit = min((threadIdx.x + 1) * stretch, bits);
    Position start = {threadIdx.x * stretch, 0, 0};
    Tally tally = {};
    bool moved = has_stretch;
    for (int round = 0; __syncthreads_or(moved); round++) {
        if (round == MOST_ROUNDS)
            return false;
        if (moved) {
            Position position = start;
            tally = {};
            follow<false>(job, shared, position, tally, end_bit, 0);
            shared.ends[threadIdx.x] = position;
        }
        __syncthreads();
        moved = has_stretch && threadIdx.x > 0 && shared.ends[threadIdx.x - 1] != start;
        if (moved)
            start = shared.ends[threadIdx.x - 1];
    }

    tally = tally_before(shared, tally);
    const bool has_blocks = has_stretch && tally.blocks < job.blocks;
    const bool sound = !has_blocks || follow<true>(job, shared, start, tally, end_bit, job.blocks);
    const bool ended = has_blocks && tally.blocks == job.blocks && ends_at(start, bits);
    return !__syncthreads_or(!sound) && __syncthreads_or(ended);
}

__global__ void __launch_bounds__(THREADS) find_blocks_kernel(const ScanJob *jobs)
{
    const ScanJob &job = jobs[blockIdx.x];
    Shared &shared = *shared_memory<Shared>();
    build_codes(job, shared.codes);
    bool sound = job.intervals > 1 ? follow_intervals(job, shared) : follow_stretches(job, shared);
    if (threadIdx.x == 0)
        *job.verdict = sound ? VERDICT_SOUND : VERDICT_DAMAGED;
}

} // namespace

cudaError_t launch_find_blocks(Queue *queue, const ScanJob *device, size_t count)
{
    return launch(queue, find_blocks_kernel, {count, 1, THREADS, sizeof(Shared)}, device);
}
