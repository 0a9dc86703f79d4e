/*
 * Finds where every block starts in a JPEG's coded data.
 *
 * Huffman codes can only be read from the start, but a reader that starts anywhere soon
 * synchronises with the true one. So the data is cut into stretches, one for each thread. A thread
 * reads its stretch from a guess, then again from where the stretch before it ended, until no start
 * changes. A second launch does the same across the borders between thread blocks. Prefix sums then
 * give each stretch its first block and its DC values, and a third launch records the blocks.
 *
 * Stretches end at multiples of their length, and also at restart markers, where no guess is
 * needed.
 */
#include "cuda/jpeg/huffman.cuh"

/* A position between two symbols. */
struct alignas(8) ScanPosition {
    uint32_t bit;
    uint16_t block_in_mcu, coefficient;

    __device__ bool operator!=(const ScanPosition &other) const
    {
        return bit != other.bit || block_in_mcu != other.block_in_mcu ||
               coefficient != other.coefficient;
    }
};

/* The blocks that were ended, and the sum of each component's DC differences. Sums may wrap. */
struct alignas(16) BlockTally {
    uint32_t blocks;
    uint32_t dc[3];

    __device__ BlockTally operator+(const BlockTally &other) const
    {
        return {blocks + other.blocks,
                {dc[0] + other.dc[0], dc[1] + other.dc[1], dc[2] + other.dc[2]}};
    }

    __device__ BlockTally operator-(const BlockTally &other) const
    {
        return {blocks - other.blocks,
                {dc[0] - other.dc[0], dc[1] - other.dc[1], dc[2] - other.dc[2]}};
    }
};

/* What the launches know of a stretch. */
struct ScanStretch {
    ScanPosition start, end;
    ScanPosition first_end; /* after the first launch; the second reads it and leaves it alone */
    BlockTally before, through; /* from the start of its thread block, without and with itself */
};

namespace
{

constexpr int THREADS = 256;
/* Photographs synchronise within about 2000 bits. Longer stretches repeat less work, but wait
 * longer. */
constexpr uint32_t SHORT_STRETCH_BITS = 2048, LONG_STRETCH_BITS = 8192;
/* In a flat area the data repeats, and may never synchronise. Past this much, the CPU is faster. */
constexpr uint32_t MOST_UNSYNCHRONISED_BITS = THREADS * SHORT_STRETCH_BITS;

struct ScanShared {
    HuffmanCode codes[3][2];
    ScanPosition ends[THREADS];
    BlockTally tallies[THREADS];
};

__host__ __device__ size_t stretch_count(size_t intervals, size_t bits, uint32_t stretch_bits)
{
    return intervals + bits / stretch_bits;
}

/* Where a stretch lies. */
struct StretchBounds {
    int interval;
    int first; /* the first stretch of that interval */
    uint32_t start_bit, end_bit, interval_end;
    bool is_last; /* of its interval */
};

__device__ StretchBounds bounds_of(const ScanJob &job, int stretch, uint32_t stretch_bits)
{
    int low = 0, high = job.intervals - 1;
    while (low < high) {
        const int middle = (low + high + 1) / 2;
        if (middle + (int)(job.interval_ends[middle - 1] / stretch_bits) <= stretch)
            low = middle;
        else
            high = middle - 1;
    }
    const uint32_t start = low ? job.interval_ends[low - 1] : 0, end = job.interval_ends[low];
    const uint32_t from = (stretch - low) * stretch_bits;
    return {low, low + (int)(start / stretch_bits), max(from, start), min(from + stretch_bits, end),
            end, from + stretch_bits > end};
}

__device__ int table_count(const ScanJob &job)
{
    return job.mcu_blocks == 1 ? 2 : 6;
}

__device__ void copy_codes(const ScanJob &job, HuffmanCode *to, const HuffmanCode *from)
{
    for (int i = threadIdx.x; i < table_count(job) * (int)sizeof(HuffmanCode) / 16; i += THREADS)
        reinterpret_cast<uint4 *>(to)[i] = reinterpret_cast<const uint4 *>(from)[i];
    __syncthreads();
}

/* A thread block for each Huffman table. */
__global__ void __launch_bounds__(1 << CODE_LOOKUP_BITS) build_codes_kernel(const ScanJob *jobs)
{
    const ScanJob &job = jobs[blockIdx.y];
    if ((int)blockIdx.x >= table_count(job))
        return;
    const bool is_ac = blockIdx.x % 2;
    const ComponentTables &tables = job.components[blockIdx.x / 2];
    const HuffmanTable &table = is_ac ? tables.ac : tables.dc;
    HuffmanCode &code = job.codes[blockIdx.x];
    if (threadIdx.x < 16) {
        int first = 0, index = 0;
        for (int i = 0; i < (int)threadIdx.x; i++) {
            index += table.counts[i];
            first = 2 * (first + table.counts[i]);
        }
        code.offsets[threadIdx.x] = index - first;
        code.limits[threadIdx.x] = (first + table.counts[threadIdx.x]) << (15 - threadIdx.x);
    }
    if (threadIdx.x < sizeof code.symbols)
        code.symbols[threadIdx.x] = table.symbols[threadIdx.x];
    __syncthreads();
    const uint32_t window = threadIdx.x << (32 - CODE_LOOKUP_BITS);
    const bool is_short = (int)(window >> 16) < code.limits[CODE_LOOKUP_BITS - 1];
    code.lookup[threadIdx.x] = is_short ? search_code<0>(code, window, is_ac).packed : 0;
}

/*
 * Reads the symbols that start before `end_bit`. If it RECORDS, `tally` counts from the start of
 * the scan, it stops at `end_block` too, and it gives false if the data is damaged.
 */
template <bool RECORDS>
__device__ bool follow(const ScanJob &job, const ScanShared &shared, ScanPosition &position,
                       BlockTally &tally, uint32_t end_bit, uint32_t end_block)
{
    const int mcu_blocks = job.mcu_blocks;
    const Subsampling subsampling = job.subsampling;
    BlockPlace *places = job.places;
    ScanReader reader(job.data, position.bit);
    int block = position.block_in_mcu, coefficient = position.coefficient;
    bool sound = true;
    while (reader.bit < end_bit && (!RECORDS || tally.blocks < end_block)) {
        const int component = component_of(block, subsampling);
        const bool is_ac = coefficient > 0;
        const uint32_t window = reader.window();
        const ScanSymbol symbol = find_symbol(shared.codes[component][is_ac], window, is_ac);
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
            sound &= symbol.size() != ScanSymbol::BROKEN &&
                     (coefficient == BLOCK_SIZE || symbol.advance() == BLOCK_SIZE);
            coefficient = 0;
            block = block + 1 == mcu_blocks ? 0 : block + 1;
            tally.blocks++;
        }
    }
    position = {reader.bit, (uint16_t)block, (uint16_t)coefficient};
    return sound;
}

/* The sum of the tallies of the threads up to and with this one. */
__device__ BlockTally prefix_sum(ScanShared &shared, BlockTally own)
{
    for (int reach = 1; reach < THREADS; reach *= 2) {
        shared.tallies[threadIdx.x] = own;
        __syncthreads();
        if ((int)threadIdx.x >= reach)
            own = own + shared.tallies[threadIdx.x - reach];
        __syncthreads();
    }
    return own;
}

__global__ void __launch_bounds__(THREADS)
    synchronise_kernel(const ScanJob *jobs, uint32_t stretch_bits, bool is_second)
{
    const ScanJob &job = jobs[blockIdx.y];
    const int count = (int)stretch_count(job.intervals, job.bits, stretch_bits);
    const int first = blockIdx.x * THREADS, index = first + threadIdx.x;
    if (first >= count || (is_second && first == 0))
        return;
    ScanShared &shared = *shared_memory<ScanShared>();
    copy_codes(job, shared.codes[0], job.codes);

    const bool exists = index < count;
    const StretchBounds bounds = bounds_of(job, min(index, count - 1), stretch_bits);
    const bool follows_another = exists && index != bounds.first;
    ScanStretch &stretch = job.stretches[min(index, count - 1)];
    ScanPosition start = {bounds.start_bit, 0, 0}, end = start;
    BlockTally tally = {};
    bool moved = exists && !is_second;
    if (exists && is_second) {
        start = stretch.start;
        end = stretch.end;
        tally = stretch.through - stretch.before;
        if (threadIdx.x == 0 && follows_another) {
            start = job.stretches[index - 1].first_end;
            moved = start != stretch.start;
        }
    }
    for (uint32_t reach = 0; __syncthreads_or(moved); reach += stretch_bits) {
        if (moved) {
            end = start;
            tally = {};
            follow<false>(job, shared, end, tally, bounds.end_bit, 0);
        }
        shared.ends[threadIdx.x] = end;
        __syncthreads();
        moved = reach < MOST_UNSYNCHRONISED_BITS && follows_another && threadIdx.x > 0 &&
                shared.ends[threadIdx.x - 1] != start;
        if (moved)
            start = shared.ends[threadIdx.x - 1];
    }

    const BlockTally through = prefix_sum(shared, tally);
    if (!exists)
        return;
    stretch.start = start;
    stretch.end = end;
    stretch.before = through - tally;
    stretch.through = through;
    if (!is_second)
        stretch.first_end = end;
}

__global__ void __launch_bounds__(THREADS) record_kernel(const ScanJob *jobs, uint32_t stretch_bits)
{
    const ScanJob &job = jobs[blockIdx.y];
    const int count = (int)stretch_count(job.intervals, job.bits, stretch_bits);
    const int index = blockIdx.x * THREADS + threadIdx.x;
    if ((int)blockIdx.x * THREADS >= count)
        return;
    ScanShared &shared = *shared_memory<ScanShared>();
    copy_codes(job, shared.codes[0], job.codes);
    if (index >= count)
        return;

    const StretchBounds bounds = bounds_of(job, index, stretch_bits);
    const ScanStretch *stretches = job.stretches;
    BlockTally tally = stretches[index].before - stretches[bounds.first].before;
#pragma unroll 8
    for (int block = bounds.first / THREADS; block < (int)blockIdx.x; block++)
        tally = tally + stretches[block * THREADS + THREADS - 1].through;
    const uint32_t first_block = bounds.interval * job.interval_blocks;
    const uint32_t end_block = min(first_block + job.interval_blocks, (uint32_t)job.blocks);
    tally.blocks += first_block;

    ScanPosition position = stretches[index].start;
    bool sound = index == bounds.first || !(position != stretches[index - 1].end);
    if (tally.blocks < end_block) {
        sound &= follow<true>(job, shared, position, tally, bounds.end_bit, end_block);
        /* After an interval's last block, only the bits that fill the byte may be left. */
        sound &=
            tally.blocks == end_block ? bounds.interval_end - position.bit < 8 : !bounds.is_last;
    }
    if (!sound)
        *job.verdict = VERDICT_DAMAGED;
}

} // namespace

size_t stretch_bytes(size_t intervals, size_t scan_bytes)
{
    return stretch_count(intervals, 8 * scan_bytes, SHORT_STRETCH_BITS) * sizeof(ScanStretch);
}

cudaError_t launch_find_blocks(Queue *queue, const ScanJob *host, const ScanJob *device,
                               size_t count)
{
    size_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits += host[i].bits;
    const bool fills_device = bits / LONG_STRETCH_BITS >= 2 * WARP * (size_t)queue->multiprocessors;
    uint32_t stretch_bits = fills_device ? LONG_STRETCH_BITS : SHORT_STRETCH_BITS;
    Grid grid = {0, count, THREADS, sizeof(ScanShared)};
    for (size_t i = 0; i < count; i++) {
        size_t stretches = stretch_count(host[i].intervals, host[i].bits, stretch_bits);
        grid.blocks = std::max(grid.blocks, divide_up(stretches, THREADS));
    }
    cudaError_t status =
        launch(queue, build_codes_kernel, {6, count, 1 << CODE_LOOKUP_BITS, 0}, device);
    if (status == cudaSuccess)
        status = launch(queue, synchronise_kernel, grid, device, stretch_bits, false);
    if (status == cudaSuccess && grid.blocks > 1)
        status = launch(queue, synchronise_kernel, grid, device, stretch_bits, true);
    return status != cudaSuccess ? status
                                 : launch(queue, record_kernel, grid, device, stretch_bits);
}
