/*
 * Median, erosion and dilation. The first sweep adds each row's border and turns floats into keys;
 * for a rectangle it also takes the extreme along x. The second works on the rows of the first.
 */
#include "core/pixel_math.h"
#include "cpu/sweeps/border.h"

enum {
    WIDENING = 4,       /* how many times wider a window gets in one step along x */
    DIRECT_HEIGHT = 5,  /* up to here, sharing work between rows gains nothing */
    STRIP_BYTES = 4096, /* so that a few lines stay in the first-level cache */
    DISK_MOST_LINES = 256,
};

static size_t bordered_bytes(const Pass *pass)
{
    return bordered_width(pass) * shape_pixel_bytes(&pass->in);
}

static void make_keys(const Sweep *sweep, const uint8_t *in, uint8_t *out)
{
    const Pass *pass = sweep->pass;
    size_t size = shape_pixel_bytes(&pass->in);
    memcpy(out + (size_t)-pass_neighbourhood(pass).origin_x * size, in, shape_row_bytes(&pass->in));
    add_border(pass, out, size);
    if (pass->in.type == SAMPLE_F32)
        sweep->kernels->floats_to_keys(out, bordered_bytes(pass) / sizeof(float));
}

static void make_key_rows(const Sweep *sweep, const SweepBand *band)
{
    for (size_t y = band->rows.begin; y < band->rows.end; y++)
        make_keys(sweep, ring_row(band->in, y), ring_row(band->out, y));
}

static void restore_floats(const Sweep *sweep, const SweepBand *band)
{
    const Shape *shape = &sweep->pass->out;
    for (size_t y = band->rows.begin; shape->type == SAMPLE_F32 && y < band->rows.end; y++)
        sweep->kernels->keys_to_floats(ring_row(band->out, y), row_samples(shape));
}

static void prepare_zero_row(Sweep *sweep)
{
    clear_table(sweep);
    if (sweep->pass->in.type == SAMPLE_F32)
        sweep->kernels->floats_to_keys(sweep->table, sweep->table_bytes / sizeof(float));
}

static void set_up_sweeps(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    sweeps[0].row_bytes = sweeps[0].row_cost = bordered_bytes(pass);
    sweeps[0].run = make_key_rows;
    sweeps[1].window = pass_input_rows;
    sweeps[1].scratch_bytes = bordered_lines_bytes(pass);
    if (pass_neighbourhood(pass).border == BORDER_ZERO) {
        sweeps[1].table_bytes = bordered_bytes(pass);
        sweeps[1].prepare = prepare_zero_row;
    }
}

/* ---- Median ---- */

static void take_medians(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    uint8_t *out[MAX_BAND_ROWS];
    for (size_t y = band->rows.begin; y < band->rows.end; y++)
        out[y - band->rows.begin] = ring_row(band->out, y);
    MedianRows rows = {pass, bordered_lines(sweep, band, sweep->table, band->scratch), out,
                       interval_length(band->rows), band->scratch + bordered_lines_bytes(pass)};
    if (pass->median.around.width <= NETWORK_MAX_SIDE)
        sweep->kernels->median_by_network(&rows);
    else if (pass->in.type == SAMPLE_U8)
        sweep->kernels->median_by_histogram(&rows);
    else
        sweep->kernels->median_by_ranks(&rows);
    restore_floats(sweep, band);
}

size_t sweeps_of_median(Sweep *sweeps)
{
    if (sweeps->pass->median.around.width == 3)
        return sweeps_of_order_3x3(sweeps);
    set_up_sweeps(sweeps);
    Sweep *second = &sweeps[1];
    size_t side = (size_t)second->pass->median.around.width;
    second->run = take_medians;
    second->row_cost = second->row_bytes * size_min(side * side * side / 4, 400);
    if (side > NETWORK_MAX_SIDE) {
        second->scratch_bytes += padded(MEDIAN_SCRATCH_BYTES);
        second->least_rows = size_round_up(side, 32); /* a band starts by reading `side` rows */
    }
    return 2;
}

/* ---- Erosion and dilation ---- */

/* Each step takes the extreme of a few windows of the last, so the cost grows as log(width). */
static void extremes_across(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    size_t width = (size_t)pass->morphology.around.width;
    size_t size = shape_pixel_bytes(&pass->in);
    size_t bytes = bordered_bytes(pass);
    for (size_t y = band->rows.begin; y < band->rows.end; y++) {
        make_keys(sweep, ring_row(band->in, y), band->scratch);
        for (size_t narrow = 1, wide; narrow < width; narrow = wide) {
            wide = size_min(WIDENING * narrow, width);
            const uint8_t *lines[WIDENING];
            size_t count = size_divide_up(wide, narrow);
            for (size_t i = 0; i < count; i++)
                lines[i] = band->scratch + size_min(i * narrow, wide - narrow) * size;
            sweep->kernels->extreme(pass, lines, count, (Interval){0, bytes - (wide - 1) * size},
                                    wide == width ? ring_row(band->out, y) : band->scratch);
        }
    }
}

/*
 * Rows that are at most `height` apart share some lines. From the extreme of those, one running
 * extreme goes up through the lines above, and one down through those below (van Herk).
 */
static void extremes_of_group(const Sweep *sweep, Lines lines, uint8_t *const *out, size_t rows,
                              Interval bytes, uint8_t *running)
{
    const Pass *pass = sweep->pass;
    const Kernels *kernels = sweep->kernels;
    size_t height = (size_t)pass->morphology.around.height;
    kernels->extreme(pass, lines + rows - 1, height - rows + 1, bytes, out[rows - 1]);
    for (size_t i = rows - 1; i-- > 0;)
        kernels->extreme(pass, (const uint8_t *[]){out[i + 1], lines[i]}, 2, bytes, out[i]);
    const uint8_t *below = NULL;
    for (size_t i = 1; i < rows; i++) {
        if (below)
            kernels->extreme(pass, (const uint8_t *[]){below, lines[height + i - 1]}, 2, bytes,
                             running);
        below = below ? running : lines[height];
        kernels->extreme(pass, (const uint8_t *[]){out[i], below}, 2, bytes, out[i]);
    }
}

static void extremes_down(const Sweep *sweep, const SweepBand *band)
{
    const Pass *pass = sweep->pass;
    Lines lines = bordered_lines(sweep, band, sweep->table, band->scratch);
    uint8_t *running = band->scratch + bordered_lines_bytes(pass);
    size_t height = (size_t)pass->morphology.around.height;
    size_t rows = interval_length(band->rows);
    size_t group = height <= DIRECT_HEIGHT ? 1 : size_divide_up(rows, size_divide_up(rows, height));
    uint8_t *out[MAX_BAND_ROWS];
    for (size_t i = 0; i < MAX_BAND_ROWS && i < rows; i++)
        out[i] = ring_row(band->out, band->rows.begin + i);
    for (size_t x = 0; x < sweep->row_bytes; x += STRIP_BYTES)
        for (size_t i = 0; i < rows; i += group)
            extremes_of_group(sweep, lines + i, out + i, size_min(group, rows - i),
                              (Interval){x, size_min(x + STRIP_BYTES, sweep->row_bytes)}, running);
    restore_floats(sweep, band);
}

/*
 * From the middle of the disk outwards: what has been gathered is widened by as much as the next
 * rows are shorter, and then they join it. Each row thus ends up widened by its own reach.
 */
static void extreme_of_disk(const Sweep *sweep, Lines rows, uint8_t *gathered, uint8_t *out)
{
    const Pass *pass = sweep->pass;
    size_t size = shape_pixel_bytes(&pass->in);
    int radius = pass->morphology.around.width / 2;
    const uint8_t *from = rows[radius];
    int reach = radius;
    for (int dy = 1; dy <= radius;) {
        const uint8_t *lines[DISK_MOST_LINES];
        size_t count = 0;
        int next = disk_reach(radius, dy);
        for (int i = 0; i <= 2 * (reach - next); i++)
            lines[count++] = from + (size_t)i * size;
        for (; dy <= radius && disk_reach(radius, dy) == next; dy++) {
            ASSERT(count + 2 <= DISK_MOST_LINES);
            lines[count++] = rows[radius - dy] + (size_t)(radius - next) * size;
            lines[count++] = rows[radius + dy] + (size_t)(radius - next) * size;
        }
        Interval bytes = {0, sweep->row_bytes + 2 * (size_t)next * size};
        sweep->kernels->extreme(pass, lines, count, bytes, next == 0 ? out : gathered);
        from = gathered;
        reach = next;
    }
}

static void extremes_of_disks(const Sweep *sweep, const SweepBand *band)
{
    Lines lines = bordered_lines(sweep, band, sweep->table, band->scratch);
    for (size_t y = band->rows.begin; y < band->rows.end; y++)
        extreme_of_disk(sweep, lines++, band->scratch + bordered_lines_bytes(sweep->pass),
                        ring_row(band->out, y));
    restore_floats(sweep, band);
}

size_t sweeps_of_morphology(Sweep *sweeps)
{
    const Pass *pass = sweeps->pass;
    const MorphologyPass *morphology = &pass->morphology;
    size_t height = (size_t)morphology->around.height;
    if (!morphology->disk && morphology->around.width == 3 && height == 3)
        return sweeps_of_order_3x3(sweeps);
    set_up_sweeps(sweeps);
    Sweep *second = &sweeps[1];
    second->scratch_bytes += padded(bordered_bytes(pass));
    second->row_cost = second->row_bytes * (morphology->disk ? height : 2);
    second->run = morphology->disk ? extremes_of_disks : extremes_down;
    if (morphology->disk)
        return 2;
    second->least_rows = size_min(height / 2 + 1, 64);
    if (morphology->around.width > 1) {
        sweeps[0].row_bytes = second->row_bytes;
        sweeps[0].scratch_bytes = padded(bordered_bytes(pass));
        sweeps[0].run = extremes_across;
    }
    return 2;
}
