/* Pixels of any sample type as the plain kernels sum them: in ints for fixed point, else floats. */
#pragma once

#include "cuda/kernels/launch.cuh"

/* Aligned so that it moves in as few accesses as its size allows. */
template <typename Sample, int CHANNELS>
struct alignas(CHANNELS == 3 ? sizeof(Sample) : sizeof(Sample) * CHANNELS) Pixel {
    using Value = Sample;
    static constexpr int SIZE = CHANNELS;
    static constexpr bool FIXED = !std::is_same_v<Sample, float>;
    static constexpr bool HAS_ALPHA = CHANNELS % 2 == 0;
    static constexpr int COLOURS = CHANNELS - HAS_ALPHA;
    Sample at[CHANNELS];
};

/* Calls `use` with a Pixel of the kind that the pass sums in. */
template <typename Use>
cudaError_t with_sums(const Pass &pass, Use use)
{
    return with_constant<1, 2, 3, 4>(pass.in.channels, [&](auto channels) {
        return pass.fixed_point ? use(Pixel<int, channels()>()) : use(Pixel<float, channels()>());
    });
}

/* Calls `use` with a Pixel as an image of this shape stores it. */
template <typename Use>
cudaError_t with_pixel(const Shape &shape, Use use)
{
    return with_constant<1, 2, 3, 4>(shape.channels, [&](auto channels) {
        return shape.type == SAMPLE_U8    ? use(Pixel<uint8_t, channels()>())
               : shape.type == SAMPLE_U16 ? use(Pixel<uint16_t, channels()>())
                                          : use(Pixel<float, channels()>());
    });
}

/* Calls `use` with a sample of that type. */
template <typename Use>
__device__ inline void with_sample(SampleType type, Use use)
{
    if (type == SAMPLE_U8)
        use(uint8_t());
    else if (type == SAMPLE_U16)
        use(uint16_t());
    else
        use(float());
}

template <typename Sample>
__device__ inline Sample store_as(float value)
{
    /* These conversions clamp, and make NaN 0, so they equal store_u8() and store_u16(). */
    uint32_t whole = 0;
    if constexpr (std::is_same_v<Sample, uint8_t>)
        asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(whole) : "f"(value + 0.5F));
    else if constexpr (std::is_same_v<Sample, uint16_t>)
        asm("cvt.rzi.u16.f32 %0, %1;" : "=r"(whole) : "f"(value + 0.5F));
    return std::is_same_v<Sample, float> ? (Sample)store_f32(value) : (Sample)whole;
}

template <typename Stored>
__device__ inline Stored &pixel_of(const Image &image, int x, int y)
{
    return reinterpret_cast<Stored *>(row_of(image, y))[x];
}

/* A pixel in the words that it is loaded as. Taking them apart would wait for them. */
template <typename Stored>
struct alignas(Stored) PixelWords {
    using Word = std::conditional_t<alignof(Stored) >= 4, uint32_t,
                                    std::conditional_t<alignof(Stored) == 2, uint16_t, uint8_t>>;
    Word words[sizeof(Stored) / sizeof(Word)];

    __device__ Stored pixel() const
    {
        Stored stored;
        if constexpr (sizeof(Word) == 4 && sizeof(typename Stored::Value) == 1) {
#pragma unroll
            for (int c = 0; c < Stored::SIZE; c++)
                stored.at[c] = __byte_perm(words[0], 0, 0x4440 + c);
        } else {
            memcpy(&stored, words, sizeof stored);
        }
        return stored;
    }
};

/* Four neighbours from an x that 4 divides. They move as words, in as few accesses as can be. */
template <typename Stored>
struct PixelRun {
    static constexpr int SIZE = 4;
    using Word = std::conditional_t<sizeof(Stored) % 4 == 0, uint4,
                                    std::conditional_t<sizeof(Stored) % 2 == 0, uint2, uint32_t>>;
    static constexpr int WORDS = SIZE * sizeof(Stored) / sizeof(Word);
    Stored at[SIZE];

    /* A row's last run may be cut short. A word that starts within the row ends in its stride. */
    __device__ static bool has_word(const Image &image, int x, int i)
    {
        return i * (int)sizeof(Word) < ((int)image.shape.width - x) * (int)sizeof(Stored);
    }
};

template <typename Stored>
__device__ inline PixelRun<Stored> load_run(const Image &image, int x, int y)
{
    using Run = PixelRun<Stored>;
    const auto *from = reinterpret_cast<const typename Run::Word *>(&pixel_of<Stored>(image, x, y));
    typename Run::Word words[Run::WORDS] = {};
#pragma unroll
    for (int i = 0; i < Run::WORDS; i++)
        if (Run::has_word(image, x, i))
            words[i] = __ldg(from + i);
    Run run;
    memcpy(&run, words, sizeof run);
    return run;
}

template <typename Stored>
__device__ inline void store_run(const Image &image, int x, int y, const PixelRun<Stored> &run)
{
    using Run = PixelRun<Stored>;
    auto *to = reinterpret_cast<typename Run::Word *>(&pixel_of<Stored>(image, x, y));
    typename Run::Word words[Run::WORDS];
    memcpy(words, &run, sizeof run);
#pragma unroll
    for (int i = 0; i < Run::WORDS; i++)
        if (Run::has_word(image, x, i))
            to[i] = words[i];
}

/* The table that goes with these sums. */
template <typename Sums, typename Tables>
__host__ __device__ auto weights_of(const Tables &tables)
{
    if constexpr (Sums::FIXED)
        return tables.fixed;
    else
        return tables.real;
}

template <typename Sums>
__device__ inline Sums multiply_add(typename Sums::Value weight, const Sums &pixel, Sums sums)
{
#pragma unroll
    for (int c = 0; c < Sums::SIZE; c++) {
        if constexpr (Sums::FIXED)
            sums.at[c] += weight * pixel.at[c];
        else
            sums.at[c] = fmaf(weight, pixel.at[c], sums.at[c]);
    }
    return sums;
}

/* Adds a run of taps to the total, and begins the next run. */
template <typename Sums>
__device__ inline void end_run(Sums &total, Sums &run)
{
#pragma unroll
    for (int c = 0; c < Sums::SIZE; c++)
        total.at[c] += run.at[c];
    run = Sums{};
}

/* Starts at -0, since adding to +0 would turn a sum of -0 into +0. */
template <typename Sums>
__device__ inline Sums empty_total()
{
    Sums total;
#pragma unroll
    for (int c = 0; c < Sums::SIZE; c++)
        total.at[c] = (typename Sums::Value)(-0.0F);
    return total;
}

template <typename Sums, typename Stored>
__device__ inline Sums widen(const Stored &stored, bool weighted)
{
    Sums pixel;
#pragma unroll
    for (int c = 0; c < Sums::SIZE; c++) {
        /* A conversion from 32 bits is four times as fast as one from fewer. */
        if constexpr (Stored::FIXED && !Sums::FIXED)
            asm("cvt.rn.f32.s32 %0, %1;" : "=f"(pixel.at[c]) : "r"((int)stored.at[c]));
        else
            pixel.at[c] = stored.at[c];
    }
    if (!Sums::FIXED && Sums::HAS_ALPHA && weighted) {
#pragma unroll
        for (int c = 0; c < Sums::COLOURS; c++)
            pixel.at[c] *= pixel.at[Sums::COLOURS];
    }
    return pixel;
}

template <typename Sums>
__device__ inline Sums unweighted(Sums sums, AlphaRule rule)
{
    if (Sums::HAS_ALPHA && rule == ALPHA_WEIGHTED) {
#pragma unroll
        for (int c = 0; c < Sums::COLOURS; c++)
            sums.at[c] = unweight(sums.at[c], sums.at[Sums::COLOURS]);
    }
    return sums;
}

/*
 * The same for sums of `Stored` pixels. Those of integers cannot overflow, so a division needs no
 * checks, and its correctly rounded steps can share one reciprocal.
 */
template <typename Stored, typename Sums>
__device__ inline Sums unweighted_from(Sums sums, AlphaRule rule)
{
    const float alpha = sums.at[Sums::SIZE - 1];
    if (!Stored::FIXED || !Sums::HAS_ALPHA || rule != ALPHA_WEIGHTED || !(alpha > 0x1p-60F))
        return unweighted(sums, rule);
    float rough;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(alpha));
    const float reciprocal = fmaf(rough, fmaf(-alpha, rough, 1.0F), rough);
#pragma unroll
    for (int c = 0; c < Sums::COLOURS; c++) {
        const float quotient = sums.at[c] * reciprocal;
        sums.at[c] = fmaf(fmaf(-alpha, quotient, sums.at[c]), reciprocal, quotient);
    }
    return sums;
}

/* Calls `use` with a pixel as an image of this type stores it. */
template <typename Sums, typename Use>
__device__ inline void with_stored(SampleType type, Use use)
{
    if constexpr (Sums::FIXED)
        use(Pixel<uint8_t, Sums::SIZE>());
    else
        with_sample(type, [&](auto sample) { use(Pixel<decltype(sample), Sums::SIZE>()); });
}

template <typename Sums>
__device__ inline Sums load_pixel(const Image &image, int x, int y, bool weighted)
{
    Sums pixel;
    with_stored<Sums>(image.shape.type, [&](auto stored) {
        stored = pixel_of<decltype(stored)>(image, x, y);
        pixel = widen<Sums>(stored, weighted);
    });
    return pixel;
}

/* Fixed-point values are final already; floats are rounded here. */
template <typename Stored, typename Sums>
__device__ inline Stored narrow(const Sums &pixel)
{
    Stored stored;
#pragma unroll
    for (int c = 0; c < Sums::SIZE; c++) {
        if constexpr (Sums::FIXED)
            stored.at[c] = (uint8_t)pixel.at[c];
        else
            stored.at[c] = store_as<typename Stored::Value>(pixel.at[c]);
    }
    return stored;
}

template <typename Sums>
__device__ inline void store_pixel(const Image &image, int x, int y, const Sums &pixel)
{
    with_stored<Sums>(image.shape.type, [&](auto stored) {
        pixel_of<decltype(stored)>(image, x, y) = narrow<decltype(stored)>(pixel);
    });
}

/* A rectangle of an image, which may reach beyond it. */
struct Window {
    int left, top, width, height;
    Border border;
    bool weighted;
};

/* The whole block reads a window at least two pixels wide, and calls put(column, row, pixel). */
template <typename Sums, typename Put>
__device__ inline void read_window(const Image &image, const Window &window, Put put)
{
    constexpr int IN_FLIGHT = 4;
    const int count = window.width * window.height;
    const int width = (int)image.shape.width;
    const int height = (int)image.shape.height;
    const unsigned reciprocal = UINT32_MAX / window.width + 1;
    if (window.left < 0 || window.top < 0 || window.left + window.width > width ||
        window.top + window.height > height) {
        for (int i = threadIdx.x; i < count; i += blockDim.x) {
            int row = __umulhi(i, reciprocal);
            int column = i - row * window.width;
            int x = border_index(window.left + column, width, window.border);
            int y = border_index(window.top + row, height, window.border);
            put(column, row,
                x < 0 || y < 0 ? Sums{} : load_pixel<Sums>(image, x, y, window.weighted));
        }
        return;
    }
    with_stored<Sums>(image.shape.type, [&](auto example) {
        using Stored = decltype(example);
        for (int start = threadIdx.x; start < count; start += IN_FLIGHT * blockDim.x) {
            Stored stored[IN_FLIGHT];
            int rows[IN_FLIGHT], columns[IN_FLIGHT];
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++) {
                int i = min(start + k * (int)blockDim.x, count - 1);
                rows[k] = __umulhi(i, reciprocal);
                columns[k] = i - rows[k] * window.width;
                stored[k] = pixel_of<Stored>(image, window.left + columns[k], window.top + rows[k]);
            }
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++)
                if (start + k * (int)blockDim.x < count)
                    put(columns[k], rows[k], widen<Sums>(stored[k], window.weighted));
        }
    });
}
