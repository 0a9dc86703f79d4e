#include "cpu/sweeps/border.h"

#include "core/pixel_math.h"

/* Doubles what is filled, as a wide border would take long pixel by pixel. */
static void repeat_pixel(uint8_t *out, const uint8_t *pixel, size_t pixel_bytes, size_t bytes)
{
    memcpy(out, pixel, size_min(pixel_bytes, bytes));
    for (size_t done = pixel_bytes; done < bytes; done *= 2)
        memcpy(out + done, out, size_min(done, bytes - done));
}

static void fill_border(const Pass *pass, Border border, uint8_t *row, size_t size, int from,
                        int to)
{
    uint8_t *out = row + from * (ptrdiff_t)size;
    int width = (int)pass->in.width;
    if (border == BORDER_ZERO)
        memset(out, 0, (size_t)(to - from) * size);
    else if (border == BORDER_REPLICATE)
        repeat_pixel(out, row + (from < 0 ? 0 : pass->in.width - 1) * size, size,
                     (size_t)(to - from) * size);
    else
        for (int x = from; x < to; x++, out += size)
            memcpy(out, row + (size_t)border_index(x, width, border) * size, size);
}

void add_border(const Pass *pass, uint8_t *row, size_t pixel_bytes)
{
    Neighbourhood around = pass_neighbourhood(pass);
    int width = (int)pass->in.width;
    row += (size_t)-around.origin_x * pixel_bytes;
    fill_border(pass, around.border, row, pixel_bytes, around.origin_x, 0);
    fill_border(pass, around.border, row, pixel_bytes, width,
                width + around.origin_x + around.width - 1);
}

Lines bordered_lines(const Sweep *sweep, const SweepBand *band, const uint8_t *zero_row,
                     void *scratch)
{
    Neighbourhood around = pass_neighbourhood(sweep->pass);
    const uint8_t **lines = (const uint8_t **)scratch;
    int top = (int)band->rows.begin + around.origin_y;
    for (int i = 0; i < (int)interval_length(band->rows) + around.height - 1; i++) {
        int y = border_index(top + i, (int)sweep->pass->in.height, around.border);
        lines[i] = y < 0 ? zero_row : ring_row(band->in, (size_t)y);
    }
    return lines;
}

size_t bordered_lines_bytes(const Pass *pass)
{
    return padded((MAX_BAND_ROWS + (size_t)pass_neighbourhood(pass).height) * sizeof(Lines));
}
