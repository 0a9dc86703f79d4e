/* Tone. Both images have the same stride, so each is taken as one long row, padding and all. */
#include "cuda/kernels/vectors.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int OWN_VECTORS = 4;

__host__ __device__ inline size_t vectors_of(const Image &image)
{
    return image.stride / VECTOR * image.shape.height;
}

/* The bits of a vector that hold alpha. Pixels that have it divide a vector evenly. */
__device__ inline uint4 alpha_bits(const Image &image)
{
    const int bytes = pixel_bytes_of(image);
    if (image.shape.channels % 2)
        return {};
    const uint32_t last = bytes == 2 ? 0xff00ff00 : ~0U << (32 - (8 << image.shape.type));
    return {bytes <= 4 ? last : 0, bytes <= 8 ? last : 0, bytes <= 4 ? last : 0, last};
}

template <SampleType TYPE>
__device__ inline uint32_t tone_word(const TonePass &tone, uint32_t word, uint32_t alpha)
{
    auto keep_alpha = [&](uint32_t toned) { return (toned & ~alpha) | (word & alpha); };
    if constexpr (TYPE == SAMPLE_F32) {
        float value = __uint_as_float(word);
#pragma unroll 1
        for (size_t i = 0; i < tone.map_count; i++)
            value = tone_apply(&tone.maps[i], value);
        return __float_as_uint(store_f32(__uint_as_float(keep_alpha(__float_as_uint(value)))));
    } else if constexpr (TYPE == SAMPLE_U16) {
        return keep_alpha(__ldg(tone.levels + (word & 0xffff)) | __ldg(tone.levels + (word >> 16))
                                                                     << 16);
    } else {
        auto level = [&](int i) {
            return shared_memory<uint8_t>()[__byte_perm(word, 0, 0x4440 + i)];
        };
        return keep_alpha(level(0) | level(1) << 8 | level(2) << 16 | level(3) << 24);
    }
}

template <SampleType TYPE>
__device__ inline uint4 tone_vector(const TonePass &tone, uint4 vector, uint4 alpha)
{
    return {tone_word<TYPE>(tone, vector.x, alpha.x), tone_word<TYPE>(tone, vector.y, alpha.y),
            tone_word<TYPE>(tone, vector.z, alpha.z), tone_word<TYPE>(tone, vector.w, alpha.w)};
}

template <SampleType TYPE>
__global__ void __launch_bounds__(THREADS) tone_kernel(unsigned first_block, const PassJob *jobs)
{
    const PassJob &job = jobs[blockIdx.y];
    const TonePass tone = job.pass.tone;
    const size_t first = (size_t)(first_block + blockIdx.x) * THREADS * OWN_VECTORS + threadIdx.x;
    const size_t count = vectors_of(job.in);
    const uint4 *in = reinterpret_cast<const uint4 *>(job.in.data);
    uint4 *out = reinterpret_cast<uint4 *>(job.out.data);
    const uint4 alpha = alpha_bits(job.in);
    uint4 vectors[OWN_VECTORS];
#pragma unroll
    for (int k = 0; k < OWN_VECTORS; k++)
        if (first + k * THREADS < count)
            vectors[k] = __ldg(in + first + k * THREADS);
    if constexpr (TYPE == SAMPLE_U8) {
        static_assert(THREADS == 256, "a thread brings one level");
        shared_memory<uint8_t>()[threadIdx.x] = (uint8_t)__ldg(tone.levels + threadIdx.x);
        __syncthreads();
    }
#pragma unroll
    for (int k = 0; k < OWN_VECTORS; k++)
        if (first + k * THREADS < count)
            out[first + k * THREADS] = tone_vector<TYPE>(tone, vectors[k], alpha);
}

} // namespace

cudaError_t launch_tone(Queue *queue, PassJobs jobs)
{
    size_t vectors = 0, maps = 0;
    for (size_t i = 0; i < jobs.count; i++) {
        ASSERT(jobs.host[i].in.stride == jobs.host[i].out.stride);
        vectors = std::max(vectors, vectors_of(jobs.host[i].in));
        maps = std::max(maps, jobs.host[i].pass.tone.map_count);
    }
    Grid grid = {divide_up(vectors, THREADS * OWN_VECTORS), jobs.count, THREADS, 256};
    return with_constant<SAMPLE_U8, SAMPLE_U16, SAMPLE_F32>(
        jobs.host->in.shape.type, [&](auto type) {
            return launch_in_parts(queue, tone_kernel<(SampleType)type()>, grid, 200 + 1000 * maps,
                                   jobs.device);
        });
}
