/*
 * Filters rows as core/png_rows.h says, and deflates them as core/run_deflate.h and
 * core/match_deflate.h say. A thread block takes a block and a thread a group: to make the codes,
 * to make others if the piece is in doubt, and to write them in their places.
 */
#include "cuda/kernels/block_sum.cuh"
#include "cuda/png/kernels.h"

namespace
{

constexpr int THREADS = RUN_MOST_BLOCK / RUN_GROUP;
constexpr int ROWS = THREADS / WARP;

__device__ int row_bytes_of(const DeflateJob &job)
{
    return (int)job.in.shape.width * (job.in.shape.channels << job.in.shape.type);
}

/* ---- Filtering: a warp for each row ---- */

struct RowBytes {
    const uint8_t *row, *above; /* NULL for the first */
    int pixel_bytes;
    int swap; /* PNG's samples are big-endian */

    /* What each filter leaves of a byte. */
    __device__ void differences(int i, uint8_t (&out)[FILTER_COUNT]) const
    {
        const int at = i ^ swap, before = at - pixel_bytes;
        const uint8_t own = row[at], left = before >= 0 ? row[before] : 0;
        const uint8_t up = above ? above[at] : 0, corner = above && before >= 0 ? above[before] : 0;
        out[FILTER_NONE] = own;
        out[FILTER_SUB] = own - left;
        out[FILTER_UP] = own - up;
        out[FILTER_AVERAGE] = own - (left + up) / 2;
        out[FILTER_PAETH] = own - png_paeth(left, up, corner);
    }
};

__device__ int choose_filter(const RowBytes &bytes, int size)
{
    int costs[FILTER_COUNT] = {};
    for (int at = 0; at < size; at += PNG_SPAN) {
        const int count = min((int)PNG_SPAN_MIDDLE, size - at);
        const int start = at + (min((int)PNG_SPAN, size - at) - count) / 2;
        for (int i = threadIdx.x % WARP; i < count; i += WARP) {
            uint8_t left[FILTER_COUNT];
            bytes.differences(start + i, left);
#pragma unroll
            for (int filter = 0; filter < FILTER_COUNT; filter++)
                costs[filter] += abs((int8_t)left[filter]);
        }
    }
    constexpr PngFilter FILTERS[] = PNG_PHOTO_FILTERS;
    int best = 0, least = INT32_MAX;
#pragma unroll
    for (PngFilter filter : FILTERS) {
        int cost = costs[filter];
        for (int reach = 1; reach < WARP; reach *= 2)
            cost += __shfl_xor_sync(~0U, cost, reach);
        best = cost < least ? filter : best;
        least = min(least, cost);
    }
    return best;
}

__global__ void __launch_bounds__(THREADS) filter_kernel(const DeflateJob *jobs)
{
    const DeflateJob &job = jobs[blockIdx.y];
    const Image in = job.in;
    const int y = blockIdx.x * ROWS + threadIdx.x / WARP, size = row_bytes_of(job);
    if (y >= (int)in.shape.height)
        return;
    const RowBytes bytes = {row_of(in, y), y ? row_of(in, y - 1) : nullptr,
                            in.shape.channels << in.shape.type, in.shape.type == SAMPLE_U16};
    const int filter = choose_filter(bytes, size);
    uint8_t *out = job.filtered + y / job.piece_rows * job.piece_stride +
                   (size_t)(y % job.piece_rows) * (size + 1);
    if (threadIdx.x % WARP == 0)
        out[0] = filter;
    for (int i = threadIdx.x % WARP; i < size; i += WARP) {
        uint8_t left[FILTER_COUNT];
        bytes.differences(i, left);
        uint8_t chosen = left[0];
#pragma unroll
        for (int other = 1; other < FILTER_COUNT; other++)
            chosen = filter == other ? left[other] : chosen;
        out[1 + i] = chosen;
    }
}

/* ---- Deflating ---- */

/* This thread block's block. */
struct PieceBlock {
    const uint8_t *piece;
    uint32_t piece_size, start, size; /* a size of 0 if there is none */
    uint16_t *tokens;                 /* of the block */
    bool is_matched;                  /* so that they are valid */

    __device__ explicit PieceBlock(const DeflateJob &job)
        : piece(nullptr), piece_size(0), start(0), size(0), tokens(nullptr), is_matched(false)
    {
        const uint32_t number = blockIdx.x / job.piece_blocks;
        if (number >= job.pieces)
            return;
        piece = job.filtered + number * job.piece_stride;
        piece_size = min(job.piece_rows, (uint32_t)job.in.shape.height - number * job.piece_rows) *
                     (row_bytes_of(job) + 1);
        const uint32_t most = (uint32_t)run_block_size(piece_size);
        start = blockIdx.x % job.piece_blocks * most;
        size = start < piece_size ? min(most, piece_size - start) : 0;
        tokens = job.tokens + number * job.piece_stride + start;
    }

    /* Calls literal(byte, place in the block) and match(match, place) over this thread's group. */
    template <typename Literal, typename Match>
    __device__ void walk(Literal literal, Match match) const
    {
        const uint32_t first = threadIdx.x * RUN_GROUP, end = min(first + RUN_GROUP, size);
        if (first >= size)
            return;
        const uint8_t *bytes = piece + start;
        if (is_matched) {
            for (uint32_t at = first; at < end;) {
                const DeflateMatch token = {tokens[at] ? tokens[at + 1] : 1U, tokens[at]};
                if (token.distance)
                    match(token, at);
                else
                    literal(bytes[at], at);
                at += token.length;
            }
            return;
        }
        uint32_t before = start + first ? bytes[(int)first - 1] : 0, repeats = 0, at = first;
        for (; at + RUN_CELL <= end; at += RUN_CELL) {
            static_assert(RUN_CELL == sizeof(uint2), "a cell is read at once");
            const uint2 cell = *reinterpret_cast<const uint2 *>(bytes + at);
            if (start + at > 0 && cell.x == before * 0x01010101 && cell.y == cell.x) {
                repeats++;
                continue;
            }
            if (repeats)
                match(DeflateMatch{repeats * RUN_CELL, 1}, at - repeats * RUN_CELL);
            repeats = 0;
#pragma unroll
            for (int i = 0; i < RUN_CELL; i++)
                literal((i < 4 ? cell.x : cell.y) >> i % 4 * 8 & 255, at + i);
            before = cell.y >> 24;
        }
        if (repeats)
            match(DeflateMatch{repeats * RUN_CELL, 1}, at - repeats * RUN_CELL);
        for (; at < end; at++)
            literal(bytes[at], at);
    }
};

struct DeflateShared {
    /* Neighbouring threads count apart, so that they seldom wait for one another. */
    uint32_t counts[8][RUN_SYMBOLS];
    uint32_t keys[RUN_SYMBOLS], depths[RUN_SYMBOLS];
    uint32_t header[RUN_HEADER_WORDS], header_bits;
    uint32_t longest;
    RunSurvey counted;
    uint32_t warp_sums[THREADS / WARP];
    uint8_t lengths[RUN_SYMBOLS];
};

/* Gives the block's Adler-32, unless it is matched. */
__device__ uint32_t count_symbols(const PieceBlock &block, DeflateShared &shared)
{
    constexpr uint32_t BASE = 65521;
    for (int i = threadIdx.x; i < 8 * RUN_SYMBOLS; i += THREADS)
        shared.counts[i / RUN_SYMBOLS][i % RUN_SYMBOLS] = run_first_count(i);
    __syncthreads();
    uint32_t *counts = shared.counts[threadIdx.x % 8];
    uint32_t sum = 0, weighted = 0; /* which a group cannot overflow */
    block.walk(
        [&](uint32_t byte, uint32_t at) {
            atomicAdd(&counts[byte], 1U);
            sum += byte;
            weighted += byte * (block.size - at);
        },
        [&](DeflateMatch match, uint32_t at) {
            atomicAdd(&counts[run_length_symbol(match.length).symbol], 1U);
            if (block.is_matched)
                atomicAdd(&counts[run_distance_symbol(match.distance).symbol], 1U);
            const uint32_t byte = block.piece[block.start + at], length = match.length;
            sum += byte * length;
            weighted += byte * (length * (block.size - at) - length * (length - 1) / 2);
        });
    const uint32_t low = (block_sum(shared.warp_sums, sum).total + 1) % BASE;
    return (block_sum(shared.warp_sums, weighted % BASE).total + block.size) % BASE << 16 | low;
}

struct Alphabet {
    int first, end;
};

__device__ Alphabet alphabet_of(int symbol)
{
    return symbol < RUN_FIRST_DISTANCE ? Alphabet{0, RUN_FIRST_DISTANCE}
                                       : Alphabet{RUN_FIRST_DISTANCE, RUN_SYMBOLS};
}

__device__ void find_lengths(DeflateShared &shared)
{
    uint32_t *counts = shared.counts[0];
    for (int symbol = threadIdx.x; symbol < RUN_SYMBOLS; symbol += THREADS) {
        for (int i = 1; i < 8; i++)
            counts[symbol] += shared.counts[i][symbol];
        shared.counts[1][symbol] = counts[symbol] ? run_key(counts[symbol], symbol) : UINT32_MAX;
        shared.keys[symbol] = 0;
        shared.lengths[symbol] = 0;
    }
    __syncthreads();
    const uint32_t *keys = shared.counts[1];
    for (int symbol = threadIdx.x; symbol < RUN_SYMBOLS; symbol += THREADS) {
        const uint32_t key = keys[symbol];
        if (key == UINT32_MAX)
            continue;
        const Alphabet alphabet = alphabet_of(symbol);
        int rank = 0;
        for (int other = alphabet.first; other < alphabet.end; other++)
            rank += keys[other] < key;
        shared.keys[alphabet.first + rank] = key;
    }
    __syncthreads();
    if (threadIdx.x == 0 || threadIdx.x == WARP) {
        const Alphabet alphabet = alphabet_of(threadIdx.x ? RUN_FIRST_DISTANCE : 0);
        int end = alphabet.end;
        while (shared.keys[end - 1] == 0)
            end--;
        run_limit_depths(shared.keys + alphabet.first, end - alphabet.first,
                         shared.depths + alphabet.first);
    } else if (threadIdx.x == 2 * WARP) {
        shared.counted = run_survey_counts(counts);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < RUN_SYMBOLS; i += THREADS)
        if (shared.keys[i])
            shared.lengths[shared.keys[i] % (1 << RUN_SYMBOL_BITS)] = shared.depths[i];
    if (threadIdx.x < RUN_HEADER_WORDS)
        shared.header[threadIdx.x] = 0;
    __syncthreads();
}

/* A canonical code is the room that the codes before it take. */
__device__ uint32_t code_of(const uint8_t *lengths, int symbol)
{
    const int length = lengths[symbol];
    const Alphabet alphabet = alphabet_of(symbol);
    uint32_t code = 0;
    for (int other = alphabet.first; length && other < alphabet.end; other++) {
        const int its = lengths[other];
        if (its && (its < length || (its == length && other < symbol)))
            code += 1 << (length - its);
    }
    return length ? run_reverse(code, length) << 8 | length : 0;
}

/* Thread 0 gets the result. */
__device__ RunSurvey probe_block(const PieceBlock &block, DeflateShared &shared)
{
    RunSurvey survey = shared.counted;
    const unsigned count = run_probe_count(block.piece_size);
    for (unsigned i = 0; i < count; i++) {
        const RunProbe probe =
            run_probe(block.piece, block.start, block.size, shared.lengths, i, count);
        if (probe.least == 0)
            continue;
        if (threadIdx.x == 0)
            shared.longest = 0;
        __syncthreads();
        const uint8_t *wanted = block.piece + probe.at;
        const uint32_t reach = min((uint32_t)probe.at, (uint32_t)DEFLATE_WINDOW);
        uint32_t longest = probe.least - 1;
        for (uint32_t back = 1 + threadIdx.x; back <= reach && longest < RUN_MOST_PROBE;
             back += THREADS)
            if ((wanted - back)[longest] == wanted[longest])
                longest = max(longest, run_match_length(wanted - back, wanted));
        if (longest >= probe.least)
            atomicMax(&shared.longest, longest);
        __syncthreads();
        if (threadIdx.x == 0)
            survey = run_add_surveys(survey,
                                     run_weigh(block.piece, probe, shared.lengths, shared.longest));
    }
    return survey;
}

/* After count_symbols(). Gives the bytes that the block will take. */
__device__ uint32_t make_codes(const PieceBlock &block, DeflateShared &shared, BlockCodes &codes)
{
    find_lengths(shared);
    if (threadIdx.x == THREADS - 1) {
        codes.header_bits = shared.header_bits = run_block_header(shared.lengths, shared.header);
        codes.is_matched = block.is_matched;
    }
    for (int symbol = threadIdx.x; symbol < RUN_SYMBOLS; symbol += THREADS)
        codes.codes[symbol] = code_of(shared.lengths, symbol);
    uint32_t bits = 0;
    auto add = [&](RunSymbol symbol) { bits += shared.lengths[symbol.symbol] + symbol.extra_bits; };
    block.walk([&](uint32_t byte, uint32_t) { bits += shared.lengths[byte]; },
               [&](DeflateMatch match, uint32_t) {
                   add(run_length_symbol(match.length));
                   add(run_distance_symbol(match.distance));
               });
    const BlockSum sum = block_sum(shared.warp_sums, bits);
    codes.group_starts[threadIdx.x] = shared.header_bits + sum.through - bits;
    if (threadIdx.x < RUN_HEADER_WORDS)
        codes.header[threadIdx.x] = shared.header[threadIdx.x];
    return run_block_bytes(shared.header_bits + sum.total + shared.lengths[RUN_END_OF_BLOCK]);
}

__global__ void __launch_bounds__(THREADS) measure_kernel(const DeflateJob *jobs)
{
    const DeflateJob &job = jobs[blockIdx.y];
    const PieceBlock block(job);
    if (block.size == 0)
        return;
    DeflateShared &shared = *shared_memory<DeflateShared>();
    const uint32_t adler = count_symbols(block, shared);
    const uint32_t bytes = make_codes(block, shared, job.codes[blockIdx.x]);
    const RunSurvey survey = probe_block(block, shared);
    if (threadIdx.x == 0)
        job.blocks[blockIdx.x] = {bytes, bytes, adler, survey};
}

__device__ bool is_in_doubt(const DeflateJob &job, const PieceBlock &block)
{
    const DeflateBlock *blocks = job.blocks + blockIdx.x / job.piece_blocks * job.piece_blocks;
    RunSurvey survey = {0, 0, 0, 0, 0};
    size_t bytes = 0;
    for (size_t i = 0; i < run_block_count(block.piece_size); i++) {
        survey = run_add_surveys(survey, blocks[i].survey);
        bytes += blocks[i].by_runs;
    }
    return run_verdict(job.hints, survey, block.piece_size, bytes) == RUNS_DOUBTFUL;
}

struct MatchShared : DeflateShared {
    uint32_t noted[1 << MATCH_HASH_BITS];
};

/* Leaves in each token the distance at which a copy may lie. Threads take a group's places. */
__device__ void find_distances(const PieceBlock &block, uint32_t *noted)
{
    static_assert(THREADS == RUN_GROUP, "a thread has a place");
    for (int i = threadIdx.x; i < 1 << MATCH_HASH_BITS; i += THREADS)
        noted[i] = 0;
    const uint32_t end = block.start + block.size;
    for (uint32_t group = block.start - min(block.start, (uint32_t)DEFLATE_WINDOW); group < end;
         group += RUN_GROUP) {
        const uint32_t at = group + threadIdx.x;
        const bool is_hashed = at + MATCH_HASHED <= block.piece_size;
        const uint32_t hash = is_hashed ? match_hash(block.piece + at) : 0;
        __syncthreads();
        if (at >= block.start && at < end)
            block.tokens[at - block.start] = is_hashed ? match_distance(noted[hash], at) : 0;
        __syncthreads();
        if (is_hashed && at % MATCH_NOTE_STEP == 0)
            atomicMax(&noted[hash], at + 1);
    }
}

__global__ void __launch_bounds__(THREADS) match_kernel(const DeflateJob *jobs)
{
    const DeflateJob &job = jobs[blockIdx.y];
    PieceBlock block(job);
    if (block.size == 0 || !is_in_doubt(job, block))
        return;
    MatchShared &shared = *shared_memory<MatchShared>();
    BlockCodes &codes = job.codes[blockIdx.x];
    shared.lengths[threadIdx.x] = codes.codes[threadIdx.x] & 255;
    find_distances(block, shared.noted);
    const uint32_t first = threadIdx.x * RUN_GROUP, end = min(first + RUN_GROUP, block.size);
    for (uint32_t at = first; at < end;) {
        const DeflateMatch match = match_choose(block.piece, block.start + at, block.start + end,
                                                block.tokens[at], shared.lengths);
        block.tokens[at] = match.distance;
        if (match.distance)
            block.tokens[at + 1] = match.length;
        at += match.length;
    }
    block.is_matched = true;
    count_symbols(block, shared);
    const uint32_t bytes = make_codes(block, shared, codes);
    if (threadIdx.x == 0)
        job.blocks[blockIdx.x].bytes = bytes;
}

/* Neighbours share a word, so words are merged and not stored. */
struct WordMerger {
    uint32_t *word;
    uint32_t count;
    uint64_t held;

    __device__ WordMerger(uint32_t *words, size_t bit)
        : word(words + bit / 32), count(bit % 32), held(0)
    {
    }

    __device__ void put(uint32_t bits, uint32_t more)
    {
        held |= (uint64_t)bits << count;
        count += more;
        if (count >= 32) {
            atomicOr(word++, (uint32_t)held);
            held >>= 32;
            count -= 32;
        }
    }

    __device__ void flush()
    {
        if (held)
            atomicOr(word, (uint32_t)held);
    }
};

__global__ void __launch_bounds__(THREADS) write_kernel(const DeflateJob *jobs)
{
    const DeflateJob &job = jobs[blockIdx.y];
    PieceBlock block(job);
    if (block.size == 0 || !job.out)
        return;
    const BlockCodes &stored = job.codes[blockIdx.x];
    block.is_matched = stored.is_matched;
    uint32_t *codes = shared_memory<uint32_t>();
    for (int symbol = threadIdx.x; symbol < RUN_SYMBOLS; symbol += THREADS)
        codes[symbol] = stored.codes[symbol];
    __syncthreads();
    const size_t start = 8 * (size_t)job.blocks[blockIdx.x].bytes;
    if (32 * threadIdx.x < stored.header_bits) {
        WordMerger header(job.out, start + 32 * threadIdx.x);
        header.put(stored.header[threadIdx.x], 32);
        header.flush();
    }
    WordMerger writer(job.out, start + stored.group_starts[threadIdx.x]);
    auto put_symbol = [&](uint32_t symbol, uint32_t) {
        writer.put(codes[symbol] >> 8, codes[symbol] & 255);
    };
    auto put_ranged = [&](RunSymbol symbol) {
        put_symbol(symbol.symbol, 0);
        writer.put(symbol.extra, symbol.extra_bits);
    };
    block.walk(put_symbol, [&](DeflateMatch match, uint32_t) {
        put_ranged(run_length_symbol(match.length));
        put_ranged(run_distance_symbol(match.distance));
    });
    if (threadIdx.x == THREADS - 1) {
        put_symbol(RUN_END_OF_BLOCK, 0);
        writer.put(0, 3);
        writer.put(0, (8 - writer.count % 8) % 8);
        writer.put(RUN_BLOCK_TAIL, 32);
    }
    writer.flush();
}

size_t most_blocks(const DeflateJob *jobs, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = std::max<size_t>(most, jobs[i].pieces * jobs[i].piece_blocks);
    return most;
}

} // namespace

cudaError_t launch_measure_deflate(Queue *queue, const DeflateJob *host, const DeflateJob *device,
                                   size_t count)
{
    Grid rows = {0, count, THREADS, 0};
    for (size_t i = 0; i < count; i++)
        rows.blocks = std::max(rows.blocks, divide_up(host[i].in.shape.height, ROWS));
    cudaError_t status = launch(queue, filter_kernel, rows, device);
    Grid blocks = {most_blocks(host, count), count, THREADS, sizeof(DeflateShared)};
    if (status == cudaSuccess)
        status = launch(queue, measure_kernel, blocks, device);
    blocks.shared_bytes = sizeof(MatchShared);
    return status != cudaSuccess ? status : launch(queue, match_kernel, blocks, device);
}

cudaError_t launch_write_deflate(Queue *queue, const DeflateJob *host, const DeflateJob *device,
                                 size_t count)
{
    const Grid blocks = {most_blocks(host, count), count, THREADS, RUN_SYMBOLS * sizeof(uint32_t)};
    return launch(queue, write_kernel, blocks, device);
}
