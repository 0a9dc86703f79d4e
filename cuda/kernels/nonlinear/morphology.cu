/*
 * Erode and dilate. A block keeps a tile of greatest values in registers and follows a list of
 * moves. A fold takes in the image at some offset. A spread takes in the tile itself from both
 * sides, which can triple the window.
 */
#include "cuda/kernels/nonlinear/morphology.cuh"

namespace
{

constexpr int LEAST_THREADS = 128, MOST_THREADS = 512;
constexpr int OWN_VECTORS = 4;
constexpr int MOST_MOVES = 448; /* the largest disk takes 367 */
/* Beyond about this reach, folds take the place of spreads, whose margins would fill the tile. */
constexpr int SPREAD_REACH = 64;

struct Move {
    uint16_t spread;     /* in bytes of the tile; 0 for a fold */
    int16_t right, down; /* of a fold, in vectors and rows */
};

struct Tiling {
    int threads;
    int column_bits;        /* a row has 1 << column_bits vectors */
    int margin_x, margin_y; /* the vectors and rows on each side that give no output */

    __host__ __device__ int columns() const
    {
        return 1 << column_bits;
    }

    __host__ __device__ int rows() const
    {
        return threads * OWN_VECTORS >> column_bits;
    }

    __host__ __device__ int output_bytes() const
    {
        return (columns() - 2 * margin_x) * VECTOR;
    }

    __host__ __device__ int output_rows() const
    {
        return rows() - 2 * margin_y;
    }
};

struct Dilation {
    Image in, out;
    Border border;
    int centre_y; /* the input row under output row 0 */
    uint32_t inversion;
    Tiling tiling;
    int move_count;
    Move moves[MOST_MOVES];
};

/* Indices wrap around the tile, which spoils only its margins. */
template <SampleType TYPE, typename Neighbours>
__device__ inline void spread_from(uint4 (&own)[OWN_VECTORS], Neighbours neighbours)
{
    const uint4 *tile = shared_memory<uint4>();
#pragma unroll
    for (int k = 0; k < OWN_VECTORS; k++)
        neighbours(own[k], [&](int offset) {
            return tile[(threadIdx.x + k * blockDim.x + offset) & (blockDim.x * OWN_VECTORS - 1)];
        });
}

template <SampleType TYPE, int WORDS>
__device__ inline void spread_unaligned(uint4 (&own)[OWN_VECTORS], int vectors, int bits)
{
    spread_from<TYPE>(own, [&](uint4 &vector, auto at) {
        vector = greatest<TYPE>(vector, straddle<WORDS>(at(vectors), at(vectors + 1), bits),
                                straddle<3 - WORDS>(at(-vectors - 1), at(-vectors), 32 - bits));
    });
}

template <SampleType TYPE>
__device__ inline void spread(uint4 (&own)[OWN_VECTORS], int bytes)
{
    __syncthreads();
#pragma unroll
    for (int k = 0; k < OWN_VECTORS; k++)
        shared_memory<uint4>()[threadIdx.x + k * blockDim.x] = own[k];
    __syncthreads();
    const int vectors = bytes / VECTOR, words = bytes % VECTOR / 4, bits = bytes % 4 * 8;
    if (bytes % VECTOR == 0)
        spread_from<TYPE>(own, [&](uint4 &vector, auto at) {
            vector = greatest<TYPE>(vector, at(vectors), at(-vectors));
        });
    else if (words == 0)
        spread_unaligned<TYPE, 0>(own, vectors, bits);
    else if (words == 1)
        spread_unaligned<TYPE, 1>(own, vectors, bits);
    else if (words == 2)
        spread_unaligned<TYPE, 2>(own, vectors, bits);
    else
        spread_unaligned<TYPE, 3>(own, vectors, bits);
}

/* The byte and row, within the tile, of this thread's vector k. */
__device__ inline int2 own_place(const Tiling &tiling, int k)
{
    const int index = threadIdx.x + k * blockDim.x;
    return make_int2((index & (tiling.columns() - 1)) * VECTOR, index >> tiling.column_bits);
}

/* `corner` is the tile's top left in the output, margins included. */
template <SampleType TYPE>
__device__ inline void load_keys(uint4 (&keys)[OWN_VECTORS], const Dilation &job, int2 corner,
                                 Move fold)
{
    const Tiling &tiling = job.tiling;
    const int left = corner.x + fold.right * VECTOR, top = corner.y + job.centre_y + fold.down;
    if (lies_inside(job.in, left, top, tiling.columns() * VECTOR, tiling.rows())) {
#pragma unroll
        for (int k = 0; k < OWN_VECTORS; k++) {
            const int2 place = own_place(tiling, k);
            keys[k] = __ldg(&vector_of(job.in, left + place.x, top + place.y));
        }
    } else {
#pragma unroll
        for (int k = 0; k < OWN_VECTORS; k++) {
            const int2 place = own_place(tiling, k);
            const bool needed =
                corner.x + place.x < row_bytes_of(job.out) + tiling.margin_x * VECTOR &&
                corner.y + place.y < (int)job.out.shape.height + tiling.margin_y;
            keys[k] =
                needed ? load_vector(job.in, left + place.x, top + place.y, job.border) : uint4{};
        }
    }
#pragma unroll
    for (int k = 0; k < OWN_VECTORS; k++)
        keys[k] = keys_of<TYPE>(keys[k], job.inversion);
}

template <SampleType TYPE>
__global__ void __launch_bounds__(MOST_THREADS, 2)
    dilate_kernel(unsigned first_block, const __grid_constant__ Dilation job)
{
    const Tiling &tiling = job.tiling;
    const int2 start = tile_corner(row_bytes_of(job.out), tiling.output_bytes(),
                                   tiling.output_rows(), first_block);
    const int2 corner = make_int2(start.x - tiling.margin_x * VECTOR, start.y - tiling.margin_y);
    uint4 own[OWN_VECTORS];
    load_keys<TYPE>(own, job, corner, job.moves[0]);
    for (int i = 1; i < job.move_count; i++) {
        if (job.moves[i].spread) {
            spread<TYPE>(own, job.moves[i].spread);
            continue;
        }
        uint4 keys[OWN_VECTORS];
        load_keys<TYPE>(keys, job, corner, job.moves[i]);
#pragma unroll
        for (int k = 0; k < OWN_VECTORS; k++)
            own[k] = greatest<TYPE>(own[k], keys[k], keys[k]);
    }
    const int right = min(start.x + tiling.output_bytes(), row_bytes_of(job.out));
    const int bottom = min(start.y + tiling.output_rows(), (int)job.out.shape.height);
#pragma unroll
    for (int k = 0; k < OWN_VECTORS; k++) {
        const int2 place = own_place(tiling, k);
        const int byte = corner.x + place.x, y = corner.y + place.y;
        if (byte >= start.x && byte < right && y >= start.y && y < bottom)
            vector_of(job.out, byte, y) = samples_of<TYPE>(own[k], job.inversion);
    }
}

size_t tiles_of(const Tiling &tiling, const Shape &out)
{
    return divide_up(shape_row_bytes(&out), tiling.output_bytes()) *
           divide_up(out.height, tiling.output_rows());
}

/* Short rows use memory less well, and large blocks wait longer at their barriers. */
double cost_of(const Tiling &tiling, const Shape &out)
{
    if (tiling.output_bytes() <= 0 || tiling.output_rows() <= 0)
        return INFINITY;
    const size_t vectors = tiles_of(tiling, out) * tiling.threads * OWN_VECTORS;
    return vectors * (1 + 1.0 / tiling.columns()) * (1 + tiling.threads / 1536.0);
}

/* The cheapest tiling for spreads that reach so many pixels in all. */
Tiling choose_tiling(const Shape &out, int reach_x, int reach_y)
{
    const int margin_x = divide_up(reach_x * (int)shape_pixel_bytes(&out), VECTOR);
    Tiling best = {MOST_THREADS, 2, margin_x, reach_y};
    for (int threads = LEAST_THREADS; threads <= MOST_THREADS; threads *= 2) {
        for (Tiling other = {threads, 2, margin_x, reach_y}; other.rows() > 0; other.column_bits++)
            if (cost_of(other, out) < cost_of(best, out))
                best = other;
    }
    return best;
}

void add_move(Dilation &job, int spread, int right, int down)
{
    ASSERT(job.move_count < MOST_MOVES);
    job.moves[job.move_count++] = {(uint16_t)spread, (int16_t)right, (int16_t)down};
}

/* Widens the window by `reach` steps of `step_bytes` on each side. */
void add_spreads(Dilation &job, int reach, int step_bytes)
{
    for (int reached = 0; reached < reach;) {
        const int steps = std::min(2 * reached + 1, reach - reached);
        add_move(job, steps * step_bytes, 0, 0);
        reached += steps;
    }
}

/* The part of a reach that is left to folds. It is whole vectors, whatever a pixel's size. */
int folded_reach(int reach)
{
    return std::max(reach - SPREAD_REACH, 0) / VECTOR * VECTOR;
}

/* Only one of the reaches may be long enough to need folds. */
void plan_rectangle(Dilation &job, int reach_x, int reach_y)
{
    const int folded_x = folded_reach(reach_x), folded_y = folded_reach(reach_y);
    const int folded = folded_x + folded_y, pixel_bytes = pixel_bytes_of(job.in);
    job.tiling = choose_tiling(job.out.shape, reach_x - folded_x, reach_y - folded_y);
    for (int next = -folded; next < folded + 2 * SPREAD_REACH; next += 2 * SPREAD_REACH) {
        const int offset = std::min(next, folded);
        add_move(job, 0, folded_x ? offset / VECTOR * pixel_bytes : 0, folded_y ? offset : 0);
    }
    add_spreads(job, reach_x - folded_x, pixel_bytes);
    add_spreads(job, reach_y - folded_y, job.tiling.columns() * VECTOR);
}

/* From the middle row outwards, so that each row is widened by all the spreads that follow it. */
void plan_disk(Dilation &job, int radius)
{
    job.tiling = choose_tiling(job.out.shape, radius, 0);
    add_move(job, 0, 0, 0);
    for (int dy = 1; dy <= radius; dy++) {
        add_spreads(job, disk_reach(radius, dy - 1) - disk_reach(radius, dy),
                    pixel_bytes_of(job.in));
        add_move(job, 0, 0, -dy);
        add_move(job, 0, 0, dy);
    }
}

cudaError_t launch_dilation(Queue *queue, const MorphologyPass &pass, const Image &in,
                            const Image &out, int reach_x, int reach_y, int centre_y)
{
    const uint32_t inversion = pass.dilates ? 0 : ~0U;
    const Line line = {in, out, pass.around.border, inversion, reach_x + reach_y, centre_y};
    if (reach_y == 0 && suits_across_kernel(line))
        return launch_across_kernel(queue, line);
    if (reach_x == 0 && suits_down_kernel(line))
        return launch_down_kernel(queue, line);
    Dilation job = {in, out, pass.around.border, centre_y, inversion, {}, 0, {}};
    if (pass.disk)
        plan_disk(job, reach_x);
    else
        plan_rectangle(job, reach_x, reach_y);
    const int threads = job.tiling.threads;
    Grid grid = {tiles_of(job.tiling, out.shape), 1, threads,
                 (size_t)threads * OWN_VECTORS * VECTOR};
    return with_constant<SAMPLE_U8, SAMPLE_U16, SAMPLE_F32>(in.shape.type, [&](auto type) {
        return launch_in_parts(queue, dilate_kernel<(SampleType)type()>, grid, 300 * job.move_count,
                               job);
    });
}

/* One kernel for both axes saves a trip through memory, until its margins cost more than that. */
bool takes_two_kernels(const Pass &pass)
{
    const Neighbourhood &around = pass.morphology.around;
    const int reach_x = around.width / 2, reach_y = around.height / 2;
    if (pass.morphology.disk || reach_x == 0 || reach_y == 0)
        return false;
    if (folded_reach(reach_x) || folded_reach(reach_y))
        return true;
    auto cost = [&](int x, int y) { return cost_of(choose_tiling(pass.out, x, y), pass.out); };
    return cost(reach_x, reach_y) > 0.75 * (cost(reach_x, 0) + cost(0, reach_y));
}

} // namespace

Shape morphology_between(const Pass *pass)
{
    if (is_small_rectangle(*pass))
        return small_rectangle_between(*pass);
    return takes_two_kernels(*pass) ? pass->in : Shape{};
}

cudaError_t launch_morphology(Queue *queue, const PassJob *job)
{
    if (is_small_rectangle(job->pass))
        return launch_small_rectangle(queue, job);
    const MorphologyPass &pass = job->pass.morphology;
    const int reach_x = pass.around.width / 2, reach_y = pass.around.height / 2;
    const int centre_y = pass.around.origin_y + reach_y;
    if (!takes_two_kernels(job->pass))
        return launch_dilation(queue, pass, job->in, job->out, reach_x, reach_y, centre_y);
    cudaError_t status = launch_dilation(queue, pass, job->in, job->between, reach_x, 0, 0);
    if (status != cudaSuccess)
        return status;
    return launch_dilation(queue, pass, job->between, job->out, 0, reach_y, centre_y);
}
