/*
 * Inflates zlib streams, with a thread block for each.
 *
 * The first kernel reads the codes. It takes a deflate block in rounds, a stretch for each thread.
 * As in a JPEG, a thread reads from a guess, then again from where the stretch before it ended,
 * until no start changes. It copies nothing, but notes for each byte where it comes from. The
 * second kernel follows those notes, halving the chains in each step.
 */
#include "cuda/kernels/block_sum.cuh"
#include "cuda/png/kernels.h"

namespace
{

constexpr int THREADS = 512;
/* An odd number of words, so that the threads start in different banks. */
constexpr uint32_t STRETCH_BITS = 9 * 32;
/* With room for the longest header before the stretches, and for a symbol after them. */
constexpr int WINDOW_WORDS = THREADS * STRETCH_BITS / 32 + 160;
constexpr int LITERALS = 288, DISTANCES = 32, END_OF_BLOCK = 256, MOST_CODE_BITS = 15;
constexpr uint32_t STOPPED = 1U << 31, BROKEN = 1U << 30;

/* An entry is a symbol << 4 | the length of its code; a length of 0 stands for no code. */
template <int LOOKUP_BITS, int SYMBOLS>
struct DeflateCode {
    uint16_t lookup[1 << LOOKUP_BITS];
    uint16_t sorted[SYMBOLS];
    uint32_t counts[MOST_CODE_BITS + 1];
    int limits[MOST_CODE_BITS + 1];  /* 15 bits below limits[i] start a code of at most i bits */
    int offsets[MOST_CODE_BITS + 1]; /* from such a code to its place in `sorted` */

    template <int KNOWN>
    __device__ uint32_t search(uint32_t bits) const
    {
        const int head = __brev(bits) >> (32 - MOST_CODE_BITS);
        int length = KNOWN + 1;
#pragma unroll
        for (int i = KNOWN + 1; i <= MOST_CODE_BITS; i++)
            length += head >= limits[i];
        if (length > MOST_CODE_BITS)
            return 0;
        return sorted[(head >> (MOST_CODE_BITS - length)) + offsets[length]] << 4 | length;
    }

    __device__ uint32_t find(uint32_t bits) const
    {
        const uint32_t entry = lookup[bits % (1 << LOOKUP_BITS)];
        return entry ? entry : search<LOOKUP_BITS>(bits);
    }

    /* All threads call it. False unless the code is complete, or one that `may_be_sparse` is. */
    __device__ bool build(const uint8_t *lengths, int count, bool may_be_sparse)
    {
        const int symbol = threadIdx.x;
        const int length = symbol < count ? lengths[symbol] : 0;
        if (symbol <= MOST_CODE_BITS)
            counts[symbol] = 0;
        __syncthreads();
        if (length)
            atomicAdd(&counts[length], 1U);
        __syncthreads();
        int code = 0, place = 0, rank = 0;
        for (int i = 1; i <= MOST_CODE_BITS; i++) {
            rank = i == length ? place : rank;
            const int offset = place - 2 * code;
            code = 2 * code + counts[i];
            place += counts[i];
            if (symbol == i) {
                offsets[i] = offset;
                limits[i] = code << (MOST_CODE_BITS - i);
            }
        }
        const bool is_sparse = place <= 1 && place == (int)counts[1];
        if (code != 1 << MOST_CODE_BITS && !(may_be_sparse && is_sparse))
            return false;
        for (int i = 0; length && i < symbol; i++)
            rank += lengths[i] == length;
        if (length)
            sorted[rank] = symbol;
        __syncthreads();
        for (int bits = threadIdx.x; bits < 1 << LOOKUP_BITS; bits += THREADS) {
            const uint32_t entry = search<0>(bits);
            lookup[bits] = entry % 16 <= LOOKUP_BITS ? entry : 0;
        }
        __syncthreads();
        return true;
    }
};

struct InflateShared {
    uint32_t window[WINDOW_WORDS];
    DeflateCode<11, LITERALS> literals;
    DeflateCode<9, DISTANCES> distances; /* also the code of the lengths, while those are read */
    uint8_t lengths[LITERALS + DISTANCES];
    uint32_t ends[THREADS];
    uint32_t warp_sums[THREADS / WARP];
    uint32_t header_end; /* or BROKEN */
    uint32_t first_stopped;

    __device__ uint32_t peek(uint32_t bit) const
    {
        return __funnelshift_r(window[bit / 32], window[bit / 32 + 1], bit);
    }

    __device__ uint32_t take(uint32_t &bit, int count) const
    {
        bit += count;
        return peek(bit - count) & ((1U << count) - 1);
    }
};

/* Stores four sources at a time where it can. */
struct SourceWriter {
    uint16_t *sources;
    uint32_t at, stored;
    uint64_t held;

    __device__ void put(uint32_t source)
    {
        held = held >> 16 | (uint64_t)source << 48;
        if (++at % 4 != 0)
            return;
        if (at - stored == 4)
            *reinterpret_cast<uint64_t *>(sources + stored) = held;
        else
            flush();
        stored = at;
    }

    __device__ void flush()
    {
        for (; stored < at; stored++)
            sources[stored] = (uint16_t)(held >> (64 - 16 * (at - stored)));
    }
};

/*
 * Reads the symbols that start before `end`, and gives the next one's start, with STOPPED after the
 * block's last. `put` takes a source and how often it stands, and may refuse it.
 */
template <typename Put>
__device__ uint32_t follow(const InflateShared &shared, uint32_t bit, uint32_t end, Put put)
{
    while (bit < end) {
        const uint32_t bits = shared.peek(bit);
        const uint32_t entry = shared.literals.find(bits), symbol = entry >> 4;
        bit += entry % 16;
        if (symbol < END_OF_BLOCK && entry) {
            put(symbol, 1);
            continue;
        }
        if (symbol == END_OF_BLOCK)
            return bit | STOPPED;
        if (!entry || symbol > 285)
            return STOPPED | BROKEN;
        const int extra = symbol < 265 || symbol == 285 ? 0 : (symbol - 261) / 4;
        const uint32_t least = symbol == 285 ? 258
                               : !extra      ? symbol - 254
                                             : 3 + ((4 + (symbol - 261) % 4) << extra);
        const uint32_t length = least + (bits >> entry % 16 & ((1U << extra) - 1));
        bit += extra;
        const uint32_t far_bits = shared.peek(bit);
        const uint32_t far_entry = shared.distances.find(far_bits), far = far_entry >> 4;
        const int far_extra = far < 4 ? 0 : far / 2 - 1;
        const uint32_t distance = 1 + (far < 4 ? far : (2 + far % 2) << far_extra) +
                                  (far_bits >> far_entry % 16 & ((1U << far_extra) - 1));
        bit += far_entry % 16 + far_extra;
        if (!far_entry || far > 29 || !put(255 + distance, length))
            return STOPPED | BROKEN;
    }
    return bit;
}

/* For one thread. Gives where the header ends, or BROKEN. */
__device__ uint32_t read_lengths(InflateShared &shared, uint32_t bit, int count)
{
    for (int i = 0; i < count;) {
        const uint32_t entry = shared.distances.find(shared.peek(bit)), symbol = entry >> 4;
        bit += entry % 16;
        if (symbol < 16) {
            shared.lengths[i++] = symbol;
            continue;
        }
        int repeats = symbol == 18 ? 11 + shared.take(bit, 7) : 3 + shared.take(bit, symbol - 14);
        if (i + repeats > count || (symbol == 16 && i == 0))
            return BROKEN;
        for (const uint8_t length = symbol == 16 ? shared.lengths[i - 1] : 0; repeats > 0;
             repeats--)
            shared.lengths[i++] = length;
    }
    return shared.lengths[END_OF_BLOCK] ? bit : BROKEN;
}

/* These and the functions below are for all threads, which come to the same results. */
__device__ bool read_dynamic_codes(InflateShared &shared, uint32_t &bit)
{
    constexpr int LENGTH_SYMBOLS = 19;
    const int literals = 257 + shared.take(bit, 5), distances = 1 + shared.take(bit, 5);
    const int given = 4 + shared.take(bit, 4), i = threadIdx.x;
    /* They come in the order 16, 17, 18, 0, 8, 7, 9, 6, 10 and so on. */
    const int symbol = i < 3 ? 16 + i : i == 3 ? 0 : i % 2 ? 7 - (i - 5) / 2 : 8 + (i - 4) / 2;
    if (i < LENGTH_SYMBOLS)
        shared.lengths[symbol] = i < given ? shared.peek(bit + 3 * i) & 7 : 0;
    __syncthreads();
    if (literals > 286 || distances > 30 ||
        !shared.distances.build(shared.lengths, LENGTH_SYMBOLS, false))
        return false;
    if (i == 0)
        shared.header_end = read_lengths(shared, bit + 3 * given, literals + distances);
    __syncthreads();
    bit = shared.header_end;
    return bit != BROKEN && shared.literals.build(shared.lengths, literals, false) &&
           shared.distances.build(shared.lengths + literals, distances, true);
}

__device__ bool use_fixed_codes(InflateShared &shared)
{
    const int i = threadIdx.x;
    if (i < LITERALS + DISTANCES)
        shared.lengths[i] = i >= LITERALS ? 5 : i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    __syncthreads();
    return shared.literals.build(shared.lengths, LITERALS, false) &&
           shared.distances.build(shared.lengths + LITERALS, DISTANCES, false);
}

struct InflateProgress {
    uint32_t base; /* the window's first bit in the stream */
    uint32_t bit;  /* in the window */
    uint32_t made; /* bytes */
    uint32_t max_distance;
    int patience; /* in passes over the window */
};

__device__ void move_window(const InflateJob &job, InflateShared &shared, InflateProgress &at)
{
    at.base += at.bit / 32 * 32;
    at.bit %= 32;
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < WINDOW_WORDS; i += THREADS)
        shared.window[i] =
            at.base / 32 + i < divide_up(job.size, 4) ? job.data[at.base / 32 + i] : 0;
    __syncthreads();
}

__device__ bool copy_stored(const InflateJob &job, InflateShared &shared, InflateProgress &at)
{
    at.bit = divide_up(at.bit, 8) * 8;
    const uint32_t size = shared.take(at.bit, 16), check = shared.take(at.bit, 16);
    const uint32_t from = (at.base + at.bit) / 8;
    if ((size ^ check) != 0xffff || from + size > job.size || size > job.filtered_size - at.made)
        return false;
    for (uint32_t i = threadIdx.x; i < size; i += THREADS)
        job.sources[at.made + i] = reinterpret_cast<const uint8_t *>(job.data)[from + i];
    at.bit += 8 * size;
    at.made += size;
    return true;
}

/* Gives the end of the last stretch that counts, as follow() does. */
__device__ uint32_t read_round(const InflateJob &job, InflateShared &shared, InflateProgress &at)
{
    const uint32_t limit = at.bit + (threadIdx.x + 1) * STRETCH_BITS;
    uint32_t start = limit - STRETCH_BITS, end = 0, bytes = 0, last = 0;
    for (bool moved = true; __syncthreads_or(moved);) {
        if (--at.patience < 0)
            return STOPPED | BROKEN;
        if (moved) {
            bytes = 0;
            end = follow(shared, start, limit, [&](uint32_t, uint32_t count) {
                bytes += count;
                return true;
            });
        }
        shared.ends[threadIdx.x] = end;
        if (threadIdx.x == 0)
            shared.first_stopped = THREADS - 1;
        __syncthreads();
        if (end & STOPPED)
            atomicMin(&shared.first_stopped, threadIdx.x);
        __syncthreads();
        last = shared.first_stopped;
        const uint32_t before = threadIdx.x ? shared.ends[threadIdx.x - 1] : start;
        /* After a stop that may yet prove false, the stretches still try to agree. */
        const bool differs = !(before & STOPPED) && before != start;
        start = differs ? before : start;
        moved = differs;
        if (!__syncthreads_or(differs && threadIdx.x <= last))
            break;
    }
    const uint32_t outcome = shared.ends[last];
    const BlockSum sum = block_sum(shared.warp_sums, threadIdx.x <= last ? bytes : 0);
    if ((outcome & BROKEN) || sum.total > job.filtered_size - at.made)
        return STOPPED | BROKEN;
    if (threadIdx.x <= last) {
        const uint32_t first = at.made + sum.through - bytes;
        SourceWriter writer = {job.sources, first, first, 0};
        end = follow(shared, start, limit, [&](uint32_t source, uint32_t count) {
            if (source > 255 + min(writer.at, at.max_distance))
                return false;
            for (; count > 0; count--)
                writer.put(source);
            return true;
        });
        writer.flush();
    }
    at.made += sum.total;
    return __syncthreads_or(threadIdx.x <= last && (end & BROKEN)) ? STOPPED | BROKEN : outcome;
}

__device__ bool read_block(const InflateJob &job, InflateShared &shared, InflateProgress &at,
                           int kind)
{
    enum { STORED, FIXED, DYNAMIC, HEADER_COST = 8 };
    at.patience -= kind == STORED ? 1 : HEADER_COST;
    if (kind == STORED)
        return copy_stored(job, shared, at);
    if (!(kind == FIXED ? use_fixed_codes(shared)
                        : kind == DYNAMIC && read_dynamic_codes(shared, at.bit)))
        return false;
    for (;; move_window(job, shared, at)) {
        const uint32_t end = read_round(job, shared, at);
        at.bit = end & ~(STOPPED | BROKEN);
        if ((end & BROKEN) || at.base + at.bit > 8 * job.size)
            return false;
        if (end & STOPPED)
            return true;
    }
}

__global__ void __launch_bounds__(THREADS) inflate_kernel(const InflateJob *jobs)
{
    const InflateJob job = jobs[blockIdx.y];
    InflateShared &shared = *shared_memory<InflateShared>();
    const uint32_t method = job.data[0] & 255, flags = job.data[0] >> 8 & 255;
    bool sound =
        method % 16 == 8 && method < 0x80 && (method << 8 | flags) % 31 == 0 && !(flags & 32);
    /* Codes of one length never fall into step. 256 ordinary bytes take a tenth of a pass. */
    InflateProgress at = {0, 16, 0, 256U << (method >> 4 & 7), 2048 + (int)(job.size / 256)};
    for (bool is_final = false; sound && !is_final;) {
        move_window(job, shared, at);
        is_final = shared.take(at.bit, 1);
        sound = read_block(job, shared, at, shared.take(at.bit, 2)) && at.patience >= 0;
    }
    if (!sound || at.made != job.filtered_size || divide_up(at.base + at.bit, 8) + 4 != job.size)
        *job.verdict = VERDICT_DAMAGED;
}

/* ---- Checksums ---- */

constexpr uint32_t CRC_POLYNOMIAL = 0xedb88320;
constexpr int CRC_THREADS = 256;

/* Of two polynomials, modulo the CRC's. The top bit is the constant term. */
__device__ uint32_t crc_product(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (; a; a <<= 1, b = b >> 1 ^ (b & 1 ? CRC_POLYNOMIAL : 0))
        product ^= a >> 31 ? b : 0;
    return product;
}

__global__ void __launch_bounds__(CRC_THREADS) crc_kernel(const InflateJob *jobs)
{
    const InflateJob &job = jobs[blockIdx.y];
    if (blockIdx.x * CRC_THREADS >= job.slice_count)
        return;
    uint32_t *table = shared_memory<uint32_t>();
    table[threadIdx.x] = crc_product(1U << (31 - 8), threadIdx.x);
    __syncthreads();
    const uint32_t slice = blockIdx.x * CRC_THREADS + threadIdx.x;
    if (slice >= job.slice_count)
        return;
    uint32_t low = 0;
    for (uint32_t high = job.chunk_count - 1; low < high;) {
        const uint32_t middle = (low + high + 1) / 2;
        if (job.chunks[middle].first_slice <= slice)
            low = middle;
        else
            high = middle - 1;
    }
    DataChunk &chunk = job.chunks[low];
    const uint32_t start = (slice - chunk.first_slice) * CRC_SLICE;
    const uint32_t end = min(start + CRC_SLICE, chunk.size);
    constexpr uint32_t AFTER_IDAT = ~0x35af061eU;
    uint32_t crc = start == 0 ? AFTER_IDAT : 0;
    for (uint32_t at = chunk.offset + start, stop = chunk.offset + end; at < stop;) {
        uint32_t word = job.data[at / 4] >> at % 4 * 8;
        do {
            crc = table[(crc ^ word) & 255] ^ crc >> 8;
            word >>= 8;
        } while (++at % 4 != 0 && at < stop);
    }
    /* As if zeros followed, up to the chunk's end. */
    for (uint32_t left = chunk.size - end, power = 1U << (31 - 8); left; left /= 2) {
        crc = left % 2 ? crc_product(power, crc) : crc;
        power = crc_product(power, power);
    }
    atomicXor(&chunk.residue, start == 0 ? ~crc : crc);
}

/* ---- Copying ---- */

constexpr int EACH = 16, PART = THREADS * EACH;
constexpr uint32_t ADLER_BASE = 65521;

struct ResolveShared {
    uint16_t sources[PART];
    uint32_t warp_sums[THREADS / WARP];
};

/* Makes each of a part's sources the byte itself. The bytes before the part are known. */
__device__ void resolve_part(const InflateJob &job, ResolveShared &shared, uint32_t first,
                             uint32_t (&own)[EACH])
{
    bool is_open = false;
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        const uint32_t at = first + k * THREADS + threadIdx.x;
        own[k] = at < job.filtered_size ? job.sources[at] : 0;
    }
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        const uint32_t i = k * THREADS + threadIdx.x;
        if (own[k] > 255 + i)
            own[k] = job.filtered[first + i - (own[k] - 255)];
        is_open |= own[k] > 255;
    }
    while (__syncthreads_or(is_open)) {
#pragma unroll
        for (int k = 0; k < EACH; k++)
            shared.sources[k * THREADS + threadIdx.x] = own[k];
        __syncthreads();
        is_open = false;
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            if (own[k] <= 255)
                continue;
            const uint32_t earlier = shared.sources[k * THREADS + threadIdx.x - (own[k] - 255)];
            own[k] = earlier <= 255 ? earlier : own[k] + earlier - 255;
            is_open |= own[k] > 255;
        }
    }
}

__global__ void __launch_bounds__(THREADS) resolve_kernel(const InflateJob *jobs)
{
    const InflateJob job = jobs[blockIdx.y];
    ResolveShared &shared = *shared_memory<ResolveShared>();
    bool is_damaged = *job.verdict != VERDICT_SOUND;
    for (uint32_t i = threadIdx.x; i < job.chunk_count; i += THREADS)
        is_damaged |= job.chunks[i].residue != 0;
    is_damaged = __syncthreads_or(is_damaged);

    uint64_t sum = 0, weighted = 0;
    for (uint32_t first = 0; !is_damaged && first < job.filtered_size; first += PART) {
        uint32_t own[EACH];
        resolve_part(job, shared, first, own);
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            const uint32_t at = first + k * THREADS + threadIdx.x;
            if (at < job.filtered_size)
                job.filtered[at] = own[k];
            sum += own[k];
            weighted += (uint64_t)(job.filtered_size - at) * own[k];
        }
        __syncthreads();
    }
    const uint32_t low = (block_sum(shared.warp_sums, sum % ADLER_BASE).total + 1) % ADLER_BASE;
    const uint32_t high =
        (block_sum(shared.warp_sums, weighted % ADLER_BASE).total + job.filtered_size) % ADLER_BASE;
    const uint8_t *stored = reinterpret_cast<const uint8_t *>(job.data) + job.size - 4;
    if (threadIdx.x == 0 &&
        (is_damaged || high != 256U * stored[0] + stored[1] || low != 256U * stored[2] + stored[3]))
        *job.verdict = VERDICT_DAMAGED;
}

} // namespace

cudaError_t launch_inflate(Queue *queue, const InflateJob *host, const InflateJob *device,
                           size_t count)
{
    Grid slices = {0, count, CRC_THREADS, 256 * sizeof(uint32_t)};
    for (size_t i = 0; i < count; i++)
        slices.blocks =
            std::max<size_t>(slices.blocks, divide_up(host[i].slice_count, CRC_THREADS));
    cudaError_t status = launch(queue, crc_kernel, slices, device);
    if (status == cudaSuccess)
        status = launch(queue, inflate_kernel, {1, count, THREADS, sizeof(InflateShared)}, device);
    return status != cudaSuccess
               ? status
               : launch(queue, resolve_kernel, {1, count, THREADS, sizeof(ResolveShared)}, device);
}
