/* Rows of an 8-bit image on their way through shared memory, for the tensor kernels. */
#pragma once

#include "cuda/kernels/instructions.cuh"
#include "cuda/kernels/launch.cuh"

/* Bytes `left` to `left + bytes` of each row; both are multiples of 16, and may lie outside. */
struct StagedColumns {
    int left, bytes;
    int pitch;
    Border border;
};

/* A thread's part in copying rows, which LANES threads share. It leaves out what lies beside. */
template <int LANES>
struct RowCopier {
    static_assert(LANES >= 8, "the first copies span a cache line");
    /* Lane 0 starts where a cache line does, so the first lanes may start before the row. */
    int begin, first, length;
    const uint8_t *from;

    __device__ RowCopier(const Image &image, const StagedColumns &stage)
    {
        const int inside = max(stage.left, 0);
        begin = (inside & -128) - stage.left + threadIdx.x % LANES * 16;
        first = inside - stage.left - begin;
        length =
            min(stage.bytes, (int)image.shape.width * image.shape.channels - stage.left) - begin;
        from = image.data + stage.left + begin;
    }

    /* Rows above and below the image come through the border. */
    __device__ void start(const Image &image, Border border, uint8_t *line, int row) const
    {
        constexpr int STEP = LANES * 16, AT_ONCE = 4;
        const int y = row_through_border(image, row, border);
        const uint8_t *source = from + (size_t)(uint32_t)max(y, 0) * (uint32_t)image.stride;
        line += begin;
#pragma unroll 1
        for (int left = length; left > 0;
             left -= AT_ONCE * STEP, line += AT_ONCE * STEP, source += AT_ONCE * STEP)
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++)
                if (i * STEP < left && (i > 0 || length - left >= first))
                    copy_async(line + i * STEP, source + i * STEP, y < 0);
    }
};

__device__ inline void start_rows(const Image &image, const StagedColumns &stage, uint8_t *tile,
                                  int top, int rows)
{
    constexpr int LANES = 8;
    const RowCopier<LANES> copier(image, stage);
    for (int row = threadIdx.x / LANES; row < rows; row += blockDim.x / LANES)
        copier.start(image, stage.border, tile + row * stage.pitch, top + row);
}

/* The staged bytes that lie beside the image and that a filter of this reach gives a weight. */
struct Margins {
    int before, after;

    __device__ Margins(const Image &image, const StagedColumns &stage, int reach)
    {
        int most = reach * image.shape.channels;
        int row_bytes = (int)image.shape.width * image.shape.channels;
        before = min(max(-stage.left, 0), most);
        after = min(max(stage.left + stage.bytes - row_bytes, 0), most);
    }

    __device__ bool any() const
    {
        return before + after > 0;
    }
};

/* Fills the margins once the rows have arrived, from those rows where it can. */
__device__ inline void fill_margins(const Image &image, const StagedColumns &stage, Margins margins,
                                    uint8_t *tile, int top, int rows, int channels)
{
    const int width = (int)image.shape.width;
    const int lane = threadIdx.x % WARP;
    for (int i = lane; i < margins.before + margins.after; i += WARP) {
        const int byte = i - margins.before + (i < margins.before ? 0 : width * channels);
        const int channel = (byte % channels + channels) % channels;
        const int x = border_index((byte - channel) / channels, width, stage.border);
        const int source = x * channels + channel;
        const bool staged = source >= stage.left && source < stage.left + stage.bytes;
        for (int row = threadIdx.x / WARP; row < rows; row += blockDim.x / WARP) {
            uint8_t *line = tile + row * stage.pitch - stage.left;
            if (x < 0)
                line[byte] = 0;
            else if (staged)
                line[byte] = line[source];
            else {
                int y = border_index(top + row, (int)image.shape.height, stage.border);
                line[byte] = y < 0 ? 0 : row_of(image, y)[source];
            }
        }
    }
}
