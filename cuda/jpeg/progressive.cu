/*
 * Decodes progressive JPEG. A refinement scan cannot be read from a guess, so one thread follows
 * each scan, and only notes where its blocks start. All that it must know of the scans before it is
 * which coefficients are not 0, so a component's scans are followed side by side, each a little
 * behind the last. Then a thread for each block reads that block from all scans.
 */
#include "cuda/jpeg/huffman.cuh"
#include "cuda/jpeg/inverse.cuh"

namespace
{

constexpr int SPAN = 128;   /* blocks that a scan does before it waits for the others */
constexpr int DC_SCANS = 3; /* the thread block for those follows the ones for each component */
constexpr int MOST_VALUE_BITS = 14;

struct PlainSymbol {
    int length; /* 0 if no code stands here */
    int run, size;

    __device__ PlainSymbol(const PlainCode &code, uint32_t window)
    {
        uint32_t entry = code.lookup[window >> (32 - PLAIN_LOOKUP_BITS)];
        if (!entry) {
            const int head = window >> 16;
            int bits = PLAIN_LOOKUP_BITS + 1;
#pragma unroll
            for (int i = PLAIN_LOOKUP_BITS; i < 16; i++)
                bits += head >= code.limits[i];
            if (bits <= 16)
                entry = code.symbols[((head >> (16 - bits)) + code.offsets[bits - 1]) & 255] << 8 |
                        bits;
        }
        length = entry & 255;
        run = entry >> 12;
        size = entry >> 8 & 15;
    }

    __device__ bool ends_blocks() const
    {
        return size == 0 && run < 15;
    }

    /* Of the bits after the code. */
    __device__ int raw(uint32_t window, int count) const
    {
        return window << length >> 1 >> (31 - count);
    }

    __device__ int value(uint32_t window) const
    {
        const int bits = raw(window, size);
        return 2 * bits < 1 << size ? bits + 1 - (1 << size) : bits;
    }
};

__device__ void skip_many(ScanReader &reader, int bits)
{
    for (; bits > 32; bits -= 32)
        reader.skip(32);
    reader.skip(bits);
}

__device__ uint64_t band_of(ScanPart part)
{
    return (2ULL << part.last) - (1ULL << part.first);
}

__device__ int2 plane_blocks(const ProgressiveJob &job, int component)
{
    const Shape &shape = job.planes[component].shape;
    return make_int2(divide_up(shape.width, 8), divide_up(shape.height, 8));
}

/* ---- Following the scans ---- */

struct Follower {
    ScanReader reader;
    ScanPart part;
    int ends; /* blocks of a run that are left */
    bool sound;

    __device__ void read_ends(const PlainSymbol &symbol, uint32_t window)
    {
        sound &= symbol.length > 0;
        ends = (1 << symbol.run) + symbol.raw(window, symbol.run);
        reader.skip(symbol.length + symbol.run);
    }

    /* These give the coefficients that become other than 0. */
    __device__ uint64_t first_block(const PlainCode &code)
    {
        uint64_t found = 0;
        for (int k = part.first; ends == 0 && k <= part.last; k++) {
            const uint32_t window = reader.window();
            const PlainSymbol symbol(code, window);
            if (symbol.ends_blocks()) {
                read_ends(symbol, window);
                break;
            }
            reader.skip(symbol.length + symbol.size);
            k += symbol.run;
            sound &= k <= part.last && symbol.size + part.low_bit <= MOST_VALUE_BITS;
            found |= (uint64_t)(symbol.size > 0) << k % BLOCK_SIZE;
        }
        ends -= ends > 0;
        return found;
    }

    /*
     * Each coefficient that is not 0 already has a bit after the symbol that passes it. `zeros`
     * lists the places of the others. This loop sets the pace of a whole group of files.
     */
    __device__ uint64_t refine_block(const PlainCode &code, uint64_t known, const uint8_t *zeros)
    {
        uint64_t found = 0;
        int k = part.first;
        while (ends == 0 && k <= part.last) {
            for (;;) {
                const int entry = code.lookup[reader.window() >> (32 - PLAIN_LOOKUP_BITS)];
                const int run = entry >> 12, hit = zeros[run];
                const int bits = (entry & 255) + 1 - run - k + hit;
                if (((entry & 0xf00) != 0x100) | (hit >= part.last) | (bits > 32))
                    break;
                reader.skip(bits);
                zeros += run + 1;
                k = hit + 1;
                found |= 1ULL << hit;
            }
            const uint32_t window = reader.window();
            const PlainSymbol symbol(code, window);
            if (symbol.ends_blocks()) {
                read_ends(symbol, window);
                break;
            }
            const int hit = zeros[symbol.run];
            sound &= hit <= part.last && symbol.size <= 1;
            skip_many(reader, symbol.length + (symbol.size > 0) + hit - k - symbol.run);
            zeros += symbol.run + 1;
            k = hit + 1;
            found |= (uint64_t)(symbol.size > 0) << hit % BLOCK_SIZE;
        }
        if (ends > 0)
            skip_many(reader, __popcll(known >> k));
        ends -= ends > 0;
        return found;
    }
};

/* A run may reach 15 places past the last, and an odd number of words spreads lanes over banks. */
constexpr int LONGEST_RUN = 15, ZERO_LIST = 84, NO_PLACE = BLOCK_SIZE + LONGEST_RUN + 1;

/* One for each warp. */
struct FollowShared {
    uint64_t known[SPAN];
    PlainCode code;
    uint8_t zeros[WARP][ZERO_LIST];
};

__device__ void list_zeros(uint8_t *zeros, uint64_t known, ScanPart part)
{
    for (int k = part.first; k <= part.last; k++) {
        *zeros = k;
        zeros += ~known >> k & 1;
    }
    for (int i = 0; i <= LONGEST_RUN; i++)
        zeros[i] = NO_PLACE;
}

__device__ void copy_code(PlainCode &to, const PlainCode *from)
{
    for (int i = threadIdx.x % WARP; i < (int)sizeof(PlainCode) / 4; i += WARP)
        reinterpret_cast<uint32_t *>(&to)[i] = reinterpret_cast<const uint32_t *>(from)[i];
}

/* A warp for each of the component's scans. */
__device__ void follow_ac_scans(const ProgressiveJob &job, FollowShared *shared, int component)
{
    const int own = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    int count = 0, index = 0;
    for (int i = 0; i < job.scan_count; i++)
        if (job.scans[i].part.first > 0 && job.scans[i].part.components == 1 << component &&
            count++ == own)
            index = i;
    const ProgressiveScan scan = job.scans[index];
    const int2 size = plane_blocks(job, component);
    const int blocks = size.x * size.y;
    const bool follows = own < count && lane == 0;
    const PlainCode &code = shared[own].code;
    if (own < count)
        copy_code(shared[own].code, scan.codes[component]);
    Follower follower = {ScanReader(scan.data, 0), scan.part, 0, true};
    const uint64_t band = band_of(scan.part);
    for (int turn = 0; turn < divide_up(blocks, SPAN) + count - 1; turn++) {
        if (__syncthreads_or(!follower.sound))
            break;
        const int span = turn - own;
        if (own >= count || span < 0)
            continue;
        uint64_t *known = shared[span % count].known;
        uint32_t *starts = scan.starts + span * SPAN;
        const int end = min(SPAN, blocks - span * SPAN);
        for (int first = 0; first < end; first += WARP) {
            if (own == 0)
                known[first + lane] = 0;
            if (scan.part.is_refinement)
                list_zeros(shared[own].zeros[lane], known[first + lane], scan.part);
            __syncwarp();
            for (int i = first; follows && i < min(first + WARP, end) && follower.sound; i++) {
                const uint64_t before = known[i];
                starts[i] = follower.reader.bit << 1 | (follower.ends > 0);
                known[i] = before | (scan.part.is_refinement
                                         ? follower.refine_block(code, before & band,
                                                                 shared[own].zeros[i - first])
                                         : follower.first_block(code));
                follower.sound &= follower.reader.bit <= scan.bits;
            }
            __syncwarp();
        }
    }
    if (follows && !(follower.sound && follower.ends == 0 && scan.bits - follower.reader.bit < 8))
        *job.verdict = VERDICT_DAMAGED;
}

/* The blocks of a component in an MCU of a scan. A scan of one component has no MCUs to fill. */
__device__ Subsampling blocks_in_mcu(const ProgressiveJob &job, ScanPart part, int component)
{
    if (!(part.components >> component & 1))
        return {0, 0};
    return component == 0 && part.components != 1 ? job.subsampling : Subsampling{1, 1};
}

__device__ int2 mcus_in_scan(const ProgressiveJob &job, ScanPart part)
{
    return part.components == 1 ? plane_blocks(job, 0) : make_int2(job.mcu_columns, job.mcu_rows);
}

__device__ int mcu_size(const ProgressiveJob &job, ScanPart part, int components)
{
    int blocks = 0;
    for (int c = 0; c < components; c++)
        blocks += blocks_in_mcu(job, part, c).x * blocks_in_mcu(job, part, c).y;
    return blocks;
}

__device__ bool follow_dc_scan(const ProgressiveJob &job, const ProgressiveScan scan,
                               const FollowShared *shared)
{
    const int2 mcus = mcus_in_scan(job, scan.part);
    if (scan.part.is_refinement)
        return scan.bits - mcus.x * mcus.y * mcu_size(job, scan.part, 3) < 8;
    ScanReader reader(scan.data, 0);
    int dc[3] = {};
    Subsampling each[3];
    int2 sizes[3];
    int16_t *planes[3];
#pragma unroll
    for (int c = 0; c < 3; c++) {
        each[c] = blocks_in_mcu(job, scan.part, c);
        sizes[c] = plane_blocks(job, c);
        planes[c] = job.dc[c];
    }
    bool sound = true;
    for (int row = 0; row < mcus.y; row++) {
        for (int column = 0; sound && column < mcus.x; column++) {
#pragma unroll
            for (int c = 0; c < 3; c++) {
                for (int y = row * each[c].y; y < (row + 1) * each[c].y; y++) {
                    for (int x = column * each[c].x; x < (column + 1) * each[c].x; x++) {
                        const uint32_t window = reader.window();
                        const PlainSymbol symbol(shared[c].code, window);
                        reader.skip(symbol.length + symbol.size);
                        dc[c] += symbol.value(window);
                        sound &=
                            symbol.length > 0 && !beyond(dc[c], VALUE_LIMIT >> scan.part.low_bit);
                        if (x < sizes[c].x && y < sizes[c].y)
                            planes[c][y * sizes[c].x + x] = (int16_t)dc[c];
                    }
                }
            }
            sound &= reader.bit <= scan.bits;
        }
    }
    return sound && scan.bits - reader.bit < 8;
}

/* Each component has one first DC scan, and so one table. */
__device__ void follow_dc_scans(const ProgressiveJob &job, FollowShared *shared)
{
    for (int i = 0; i < job.scan_count && threadIdx.x < WARP; i++)
        for (int c = 0; c < 3; c++)
            if (job.scans[i].part.first == 0 && job.scans[i].codes[c])
                copy_code(shared[c].code, job.scans[i].codes[c]);
    __syncthreads();
    for (int i = 0, turn = 0; i < job.scan_count && threadIdx.x % WARP == 0; i++)
        if (job.scans[i].part.first == 0 && turn++ % (blockDim.x / WARP) == threadIdx.x / WARP &&
            !follow_dc_scan(job, job.scans[i], shared))
            *job.verdict = VERDICT_DAMAGED;
}

__global__ void __launch_bounds__(WARP *MAX_AC_SCANS) follow_kernel(const ProgressiveJob *jobs)
{
    const ProgressiveJob &job = jobs[blockIdx.y];
    FollowShared *shared = shared_memory<FollowShared>();
    if (blockIdx.x == DC_SCANS)
        follow_dc_scans(job, shared);
    else if ((int)blockIdx.x < job.components)
        follow_ac_scans(job, shared, blockIdx.x);
}

/* ---- Reading the blocks ---- */

constexpr int THREADS = 128;

struct BlockReader {
    int16_t *coefficients; /* THREADS apart, in the zigzag order */
    uint64_t known;

    __device__ void read_first(const ProgressiveScan &scan, const PlainCode &code, uint32_t bit)
    {
        ScanReader reader(scan.data, bit);
        for (int k = scan.part.first; k <= scan.part.last; k++) {
            const uint32_t window = reader.window();
            const PlainSymbol symbol(code, window);
            if (symbol.ends_blocks())
                break;
            reader.skip(symbol.length + symbol.size);
            k += symbol.run;
            coefficients[k * THREADS] = (int16_t)(symbol.value(window) * (1 << scan.part.low_bit));
            known |= (uint64_t)(symbol.size > 0) << k;
        }
    }

    __device__ void refine(const ProgressiveScan &scan, const PlainCode &code, uint32_t bit,
                           bool is_in_run)
    {
        ScanReader reader(scan.data, bit);
        const int step = 1 << scan.part.low_bit;
        auto correct = [&](uint64_t which) {
            for (; which; which &= which - 1, reader.skip(1)) {
                int16_t &value = coefficients[(__ffsll(which) - 1) * THREADS];
                value += reader.window() >> 31 ? (value < 0 ? -step : step) : 0;
            }
        };
        uint64_t zeros = ~known & band_of(scan.part), passed = known & band_of(scan.part);
        while (!is_in_run && (zeros | passed)) {
            const uint32_t window = reader.window();
            const PlainSymbol symbol(code, window);
            reader.skip(symbol.length + (symbol.ends_blocks() ? symbol.run : symbol.size));
            if (symbol.ends_blocks())
                break;
            for (int i = symbol.run; i > 0; i--)
                zeros &= zeros - 1;
            const uint64_t hit = zeros & -zeros;
            correct(passed & (hit - 1));
            passed &= ~(hit - 1);
            zeros ^= hit;
            coefficients[(__ffsll(hit) - 1) * THREADS] = (int16_t)(symbol.value(window) * step);
            known |= symbol.size ? hit : 0;
        }
        correct(passed);
    }
};

__device__ int refining_dc_bit(const ProgressiveJob &job, const ProgressiveScan &scan,
                               int component, int x, int y)
{
    const Subsampling each = blocks_in_mcu(job, scan.part, component);
    const int mcu = y / each.y * mcus_in_scan(job, scan.part).x + x / each.x;
    const int bit = mcu * mcu_size(job, scan.part, 3) + mcu_size(job, scan.part, component) +
                    y % each.y * each.x + x % each.x;
    return ScanReader::big_endian(scan.data[bit / 32]) >> (31 - bit % 32) & 1;
}

__global__ void __launch_bounds__(THREADS) read_blocks_kernel(const ProgressiveJob *jobs)
{
    const ProgressiveJob &job = jobs[blockIdx.y];
    int block = blockIdx.x * THREADS + threadIdx.x, component = 0;
    int2 size = plane_blocks(job, 0);
    while (block >= size.x * size.y && ++component < job.components) {
        block -= size.x * size.y;
        size = plane_blocks(job, component);
    }
    if (component == job.components || *job.verdict == VERDICT_DAMAGED)
        return;
    const int x = block % size.x, y = block / size.x;
    BlockReader reader = {shared_memory<int16_t>() + threadIdx.x, 0};
#pragma unroll
    for (int k = 1; k < BLOCK_SIZE; k++)
        reader.coefficients[k * THREADS] = 0;
    int dc = 0;
    for (int i = 0; i < job.scan_count; i++) {
        const ProgressiveScan &scan = job.scans[i];
        if (!(scan.part.components >> component & 1))
            continue;
        if (scan.part.first == 0) {
            dc += (scan.part.is_refinement ? refining_dc_bit(job, scan, component, x, y)
                                           : job.dc[component][block]) *
                  (1 << scan.part.low_bit);
            continue;
        }
        const uint32_t start = scan.starts[block];
        if (scan.part.is_refinement)
            reader.refine(scan, *scan.codes[component], start >> 1, start & 1);
        else if (!(start & 1))
            reader.read_first(scan, *scan.codes[component], start >> 1);
    }
    int values[BLOCK_SIZE];
    uint32_t extreme = 0;
#pragma unroll
    for (int i = 0; i < BLOCK_SIZE; i++) {
        const int rank = zigzag_rank(i / 8, i % 8);
        values[i] =
            (i ? reader.coefficients[rank * THREADS] : dc) * job.quantisers[component][rank];
        extreme |= beyond(values[i], VALUE_LIMIT);
    }
    if (extreme | store_block(values, job.planes[component], x, y))
        *job.verdict = VERDICT_EXTREME;
}

} // namespace

cudaError_t launch_progressive(Queue *queue, const ProgressiveJob *host,
                               const ProgressiveJob *device, size_t count)
{
    Grid scans = {DC_SCANS + 1, count, WARP, 0};
    Grid blocks = {0, count, THREADS, BLOCK_SIZE * THREADS * sizeof(int16_t)};
    for (const ProgressiveJob *job = host; job < host + count; job++) {
        size_t all = 0;
        for (int c = 0; c < job->components; c++)
            all += tile_count(job->planes[c].shape, 8, 8);
        blocks.blocks = std::max(blocks.blocks, divide_up(all, THREADS));
        scans.threads = std::max(scans.threads, WARP * job->most_ac_scans);
    }
    scans.shared_bytes = std::max(scans.threads / WARP, 3) * sizeof(FollowShared);
    cudaError_t status = launch(queue, follow_kernel, scans, device);
    return status != cudaSuccess ? status : launch(queue, read_blocks_kernel, blocks, device);
}
