#include "core/pass_kinds.h"

#include "core/pixel_math.h"

/* Measured on one of the 16 cores of an H200's host, while all are busy. */
#define FIXED_TAP_NS 0.035 /* one weight on one 8-bit sample */
#define FLOAT_TAP_NS 0.08
#define RESAMPLE_TAP_FACTOR 3 /* each output has weights of its own */
#define SAMPLE_NS 0.15        /* reading and storing, whatever the pass */

/* One kind of pass. Every member is required. */
typedef struct PassDescriptor {
    void (*tables)(Pass *pass, TableVisitor *visit, void *context);
    Neighbourhood (*neighbourhood)(const Pass *pass);
    Interval (*input_rows)(const Pass *pass, size_t y);
    /* Adjusts a slice that starts out as `rows` of the output over the same rows of the input. */
    void (*slice)(PassSlice *slice, Interval rows);
    /* The work for one output sample, in multiply-adds. */
    double (*taps)(const Pass *pass);
} PassDescriptor;

#define VISIT(table, count)                                                                        \
    ((table) = (table) ? visit(context, (table), (size_t)(count) * sizeof *(table)) : NULL)

/* ---- Passes that read one pixel ---- */

static void no_tables(Pass *pass, TableVisitor *visit, void *context)
{
}

static Neighbourhood one_pixel(const Pass *pass)
{
    return (Neighbourhood){.width = 1, .height = 1};
}

static Interval same_row(const Pass *pass, size_t y)
{
    return (Interval){y, y + 1};
}

static void slice_as_is(PassSlice *slice, Interval rows)
{
}

static double no_taps(const Pass *pass)
{
    return 0;
}

static void depth_tables(Pass *pass, TableVisitor *visit, void *context)
{
    VISIT(pass->depth.curve.table, CURVE_SEGMENTS + 1);
}

static const PassDescriptor DEPTH = {depth_tables, one_pixel, same_row, slice_as_is, no_taps};
static const PassDescriptor CHANNELS = {no_tables, one_pixel, same_row, slice_as_is, no_taps};

static void remap_tables(Pass *pass, TableVisitor *visit, void *context)
{
    VISIT(pass->remap.for_x, pass->out.width);
    VISIT(pass->remap.for_y, pass->out.height);
}

static Interval remap_rows(const Pass *pass, size_t y)
{
    const RemapPass *map = &pass->remap;
    Interval shown = map->transposed ? map->shown_x : map->shown_y;
    const int32_t *rows = map->transposed ? map->for_x : map->for_y;
    if (shown.begin == shown.end)
        return (Interval){0, 1};
    size_t first = shown.begin;
    size_t last = shown.end - 1;
    if (rows[first] > rows[last])
        return (Interval){(size_t)rows[last], (size_t)rows[first] + 1};
    if (!map->transposed)
        first = last = size_min(size_max(y, first), last);
    return (Interval){(size_t)rows[first], (size_t)rows[last] + 1};
}

static void slice_remap(PassSlice *slice, Interval rows)
{
    RemapPass *map = &slice->pass.remap;
    slice->picks = map->for_y + rows.begin;
    map->for_y = slice->table;
    for (size_t i = 0; i < interval_length(rows); i++)
        map->for_y[i] = slice->picks[i] < 0 ? -1 : (int32_t)i;
    map->shown_y = shown_entries(map->for_y, interval_length(rows));
    slice->picks_columns = map->transposed;
    if (map->transposed) {
        slice->pass.in.width = interval_length(rows);
        slice->pass.in.height = slice->image->shape.height;
    }
}

static const PassDescriptor REMAP = {remap_tables, one_pixel, remap_rows, slice_remap, no_taps};

static void tone_tables(Pass *pass, TableVisitor *visit, void *context)
{
    VISIT(pass->tone.levels, pass->in.type == SAMPLE_U8 ? 256 : 65536);
    VISIT(pass->tone.maps, pass->tone.map_count);
}

static double tone_taps(const Pass *pass)
{
    return 4 + 10 * (double)pass->tone.map_count;
}

static const PassDescriptor TONE = {tone_tables, one_pixel, same_row, slice_as_is, tone_taps};

static void overlay_tables(Pass *pass, TableVisitor *visit, void *context)
{
    Shape shape = overlay_shape(pass);
    VISIT(pass->overlay.pixels, shape_bytes(&shape));
}

static void slice_overlay(PassSlice *slice, Interval rows)
{
    OverlayPass *overlay = &slice->pass.overlay;
    Shape shape = overlay_shape(&slice->pass);
    size_t begin = size_max(overlay->top, rows.begin);
    size_t end = size_min(overlay->top + overlay->height, rows.end);
    if (begin >= end) {
        overlay->top = overlay->height = 0;
        return;
    }
    overlay->pixels += (begin - overlay->top) * shape_row_bytes(&shape);
    overlay->top = begin - rows.begin;
    overlay->height = end - begin;
}

static double overlay_taps(const Pass *pass)
{
    return 8 * (double)(pass->overlay.width * pass->overlay.height) /
           (double)(pass->out.width * pass->out.height);
}

static const PassDescriptor OVERLAY = {overlay_tables, one_pixel, same_row, slice_overlay,
                                       overlay_taps};

/* ---- Resizes and rotations ---- */

/* Gives the slice the input rows from the first that it needs to the last. */
static void slice_input(PassSlice *slice, Interval rows)
{
    size_t begin = pass_input_rows(&slice->pass, rows.begin).begin;
    slice->first_row = (int)begin;
    slice->pass.in.height = pass_input_rows(&slice->pass, rows.end - 1).end - begin;
}

static void resample_tables(Pass *pass, TableVisitor *visit, void *context)
{
    for (int along_y = 0; along_y < 2; along_y++) {
        ResampleAxis *axis = along_y ? &pass->resample.y : &pass->resample.x;
        size_t outputs = along_y ? pass->out.height : pass->out.width;
        VISIT(axis->first, outputs);
        VISIT(axis->fixed, outputs * axis->taps);
        VISIT(axis->real, outputs * axis->taps);
    }
}

static Neighbourhood resample_neighbourhood(const Pass *pass)
{
    return (Neighbourhood){.width = (int)pass->resample.x.taps,
                           .height = (int)pass->resample.y.taps};
}

static Interval resample_rows(const Pass *pass, size_t y)
{
    const ResampleAxis *axis = &pass->resample.y;
    return (Interval){(size_t)axis->first[y], (size_t)axis->first[y] + axis->taps};
}

static void slice_resample(PassSlice *slice, Interval rows)
{
    slice_input(slice, rows);
    ResampleAxis *axis = &slice->pass.resample.y;
    resample_axis_skip(axis, rows.begin);
    int32_t *first = slice->table;
    for (size_t i = 0; i < interval_length(rows); i++)
        first[i] = axis->first[i] - slice->first_row;
    axis->first = first;
}

static double resample_taps(const Pass *pass)
{
    const ResamplePass *resample = &pass->resample;
    double across = (double)resample->x.taps;
    double down = (double)resample->y.taps;
    if (resample->y_first)
        down *= (double)pass->in.width / (double)pass->out.width;
    else
        across *= (double)pass->in.height / (double)pass->out.height;
    return RESAMPLE_TAP_FACTOR * (across + down);
}

static const PassDescriptor RESAMPLE = {resample_tables, resample_neighbourhood, resample_rows,
                                        slice_resample, resample_taps};

static void lerp_tables(Pass *pass, TableVisitor *visit, void *context)
{
    VISIT(pass->lerp.x, pass->out.width);
    VISIT(pass->lerp.y, pass->out.height);
}

static Neighbourhood lerp_neighbourhood(const Pass *pass)
{
    return (Neighbourhood){.width = 2, .height = 2};
}

static Interval lerp_input_rows(const Pass *pass, size_t y)
{
    const LerpTap *tap = &pass->lerp.y[y];
    return (Interval){(size_t)tap->index[0], (size_t)tap->index[1] + 1};
}

static void slice_lerp(PassSlice *slice, Interval rows)
{
    slice_input(slice, rows);
    size_t count = interval_length(rows);
    LerpTap *taps = memcpy(slice->table, slice->pass.lerp.y + rows.begin, count * sizeof *taps);
    for (size_t i = 0; i < 2 * count; i++)
        taps[i / 2].index[i % 2] -= slice->first_row;
    slice->pass.lerp.y = taps;
}

static double every_neighbour(const Pass *pass)
{
    Neighbourhood around = pass_neighbourhood(pass);
    return (double)around.width * around.height;
}

static const PassDescriptor LERP = {lerp_tables, lerp_neighbourhood, lerp_input_rows, slice_lerp,
                                    every_neighbour};

static void rotate_tables(Pass *pass, TableVisitor *visit, void *context)
{
    VISIT(pass->rotate.fixed, ROTATE_MAX_TAPS << ROTATE_PHASE_BITS);
}

static Neighbourhood rotate_neighbourhood(const Pass *pass)
{
    return (Neighbourhood){.width = pass->rotate.taps, .height = pass->rotate.taps};
}

/* Which of the `length` inputs along `axis` the outputs read. */
static Interval rotate_inputs(const RotateAxis *axis, int taps, size_t length, Area outputs)
{
    int64_t corner = rotate_position(axis, (int64_t)outputs.x, (int64_t)outputs.y);
    int64_t across = ((int64_t)outputs.width - 1) * axis->per_x;
    int64_t down = ((int64_t)outputs.height - 1) * axis->per_y;
    int64_t back = (across < 0 ? across : 0) + (down < 0 ? down : 0);
    int first = rotate_first(corner + back, taps);
    int last = rotate_first(corner + across + down - back, taps) + taps - 1;
    return (Interval){(size_t)border_index(first, (int)length, BORDER_REPLICATE),
                      (size_t)border_index(last, (int)length, BORDER_REPLICATE) + 1};
}

static Interval rotate_rows(const Pass *pass, size_t y)
{
    return rotate_inputs(&pass->rotate.y, pass->rotate.taps, pass->in.height,
                         (Area){0, y, pass->out.width, 1});
}

/* Cuts the `length` of the input down to what the outputs read, and returns where that starts. */
static int slice_rotate_axis(RotateAxis *axis, int taps, size_t *length, Area outputs)
{
    Interval inputs = rotate_inputs(axis, taps, *length, outputs);
    axis->origin = rotate_position(axis, (int64_t)outputs.x, (int64_t)outputs.y) -
                   ((int64_t)inputs.begin << 32);
    *length = interval_length(inputs);
    return (int)inputs.begin;
}

static void slice_rotate(PassSlice *slice, Interval rows)
{
    Pass *pass = &slice->pass;
    RotatePass *rotate = &pass->rotate;
    Area outputs = {(size_t)slice->first_column, rows.begin, pass->out.width, pass->out.height};
    pass->in = slice->image->shape;
    slice->first_column = slice_rotate_axis(&rotate->x, rotate->taps, &pass->in.width, outputs);
    slice->first_row = slice_rotate_axis(&rotate->y, rotate->taps, &pass->in.height, outputs);
}

static double rotate_taps(const Pass *pass)
{
    return pass->rotate.taps == 1 ? 10 : pass->fixed_point ? 60 : 4 * every_neighbour(pass);
}

static const PassDescriptor ROTATE = {rotate_tables, rotate_neighbourhood, rotate_rows,
                                      slice_rotate, rotate_taps};

/* ---- Passes with a border rule ---- */

static Interval neighbouring_rows(const Pass *pass, size_t y)
{
    Neighbourhood around = pass_neighbourhood(pass);
    /* The upper arm is the longer, so it also covers the rows that a border reflects. */
    size_t reach = (size_t)-around.origin_y;
    if (around.border == BORDER_WRAP && reach > 0)
        return (Interval){0, pass->in.height};
    return (Interval){y - size_min(y, reach), size_min(y + reach + 1, pass->in.height)};
}

/* The slice's input includes the rows of the border. */
static void slice_neighbours(PassSlice *slice, int *origin_y)
{
    Neighbourhood around = pass_neighbourhood(&slice->pass);
    slice->border = around.border;
    slice->first_row += around.origin_y;
    slice->pass.in.height += (size_t)around.height - 1;
    *origin_y = 0;
}

static void blur_tables(Pass *pass, TableVisitor *visit, void *context)
{
    for (int along_y = 0; along_y < 2; along_y++) {
        BlurAxis *axis = along_y ? &pass->blur.y : &pass->blur.x;
        VISIT(axis->fixed, axis->taps);
        VISIT(axis->real, axis->taps);
    }
}

static Neighbourhood blur_neighbourhood(const Pass *pass)
{
    const BlurPass *blur = &pass->blur;
    return (Neighbourhood){blur->x.taps, blur->y.taps, blur->x.origin, blur->y.origin,
                           blur->border};
}

static void slice_blur(PassSlice *slice, Interval rows)
{
    slice_neighbours(slice, &slice->pass.blur.y.origin);
}

static double blur_taps(const Pass *pass)
{
    return pass->blur.x.taps + pass->blur.y.taps;
}

static const PassDescriptor BLUR = {blur_tables, blur_neighbourhood, neighbouring_rows, slice_blur,
                                    blur_taps};

static Neighbourhood box_neighbourhood(const Pass *pass)
{
    return pass->box.around;
}

static void slice_box(PassSlice *slice, Interval rows)
{
    slice_neighbours(slice, &slice->pass.box.around.origin_y);
}

static double box_taps(const Pass *pass)
{
    return pass->fixed_point ? 20 : 40;
}

static const PassDescriptor BOX = {no_tables, box_neighbourhood, neighbouring_rows, slice_box,
                                   box_taps};

static void dense_tables(Pass *pass, TableVisitor *visit, void *context)
{
    DensePass *dense = &pass->dense;
    VISIT(dense->fixed, dense->width * dense->height);
    VISIT(dense->real, dense->width * dense->height);
    VISIT(dense->second, dense->width * dense->height);
    VISIT(dense->precise, dense->width * dense->height);
    VISIT(dense->precise_second, dense->width * dense->height);
}

static Neighbourhood dense_neighbourhood(const Pass *pass)
{
    const DensePass *dense = &pass->dense;
    return (Neighbourhood){dense->width, dense->height, dense->origin_x, dense->origin_y,
                           dense->border};
}

static void slice_dense(PassSlice *slice, Interval rows)
{
    slice_neighbours(slice, &slice->pass.dense.origin_y);
}

static double dense_taps(const Pass *pass)
{
    const DensePass *dense = &pass->dense;
    if (dense_suits_fourier(pass))
        return pass->fixed_point ? 400 : 200;
    return every_neighbour(pass) * (dense->precise ? 4 : 1) *
           (dense->second || dense->precise_second ? 2 : 1);
}

static const PassDescriptor DENSE = {dense_tables, dense_neighbourhood, neighbouring_rows,
                                     slice_dense, dense_taps};

static Neighbourhood median_neighbourhood(const Pass *pass)
{
    return pass->median.around;
}

static void slice_median(PassSlice *slice, Interval rows)
{
    slice_neighbours(slice, &slice->pass.median.around.origin_y);
}

static double median_taps(const Pass *pass)
{
    double side = pass->median.around.width;
    if (side <= 7) /* a sorting network */
        return side * side * side * (double)sample_bytes(pass->in.type) / 7;
    return pass->in.type == SAMPLE_U8 ? 150 : 300 + 30 * side;
}

static const PassDescriptor MEDIAN = {no_tables, median_neighbourhood, neighbouring_rows,
                                      slice_median, median_taps};

static Neighbourhood morphology_neighbourhood(const Pass *pass)
{
    return pass->morphology.around;
}

static void slice_morphology(PassSlice *slice, Interval rows)
{
    slice_neighbours(slice, &slice->pass.morphology.around.origin_y);
}

static double morphology_taps(const Pass *pass)
{
    double work = pass->morphology.disk ? 0.4 * pass->morphology.around.width
                                        : 0.4 * log2(every_neighbour(pass));
    return work * (double)sample_bytes(pass->in.type);
}

static const PassDescriptor MORPHOLOGY = {no_tables, morphology_neighbourhood, neighbouring_rows,
                                          slice_morphology, morphology_taps};

static void bilateral_tables(Pass *pass, TableVisitor *visit, void *context)
{
    BilateralPass *bilateral = &pass->bilateral;
    VISIT(bilateral->space, bilateral->around.width * bilateral->around.height);
    VISIT(bilateral->range, BILATERAL_DISTANCES);
}

static Neighbourhood bilateral_neighbourhood(const Pass *pass)
{
    return pass->bilateral.around;
}

static void slice_bilateral(PassSlice *slice, Interval rows)
{
    slice_neighbours(slice, &slice->pass.bilateral.around.origin_y);
}

static double bilateral_taps(const Pass *pass)
{
    return every_neighbour(pass) * 8 / pass->in.channels;
}

static const PassDescriptor BILATERAL = {bilateral_tables, bilateral_neighbourhood,
                                         neighbouring_rows, slice_bilateral, bilateral_taps};

/* ---- Measuring ---- */

static Neighbourhood measure_neighbourhood(const Pass *pass)
{
    return (Neighbourhood){.width = (int)pass->in.width, .height = (int)pass->measure.rows};
}

/* The corner, which every group needs too, is left to the backend. */
static Interval measure_rows(const Pass *pass, size_t y)
{
    size_t rows = pass->measure.rows;
    return (Interval){y * rows, size_min((y + 1) * rows, pass->in.height)};
}

static void slice_measure(PassSlice *slice, Interval rows)
{
    const Image *image = slice->image;
    slice->pass.in.height = image->shape.height;
    slice_input(slice, rows);
    slice->pass.measure.has_corner = true;
    for (int c = 0; c < image->shape.channels; c++)
        slice->pass.measure.corner[c] = sample_at(image->data, image->shape.type, (size_t)c);
}

static double measure_taps(const Pass *pass)
{
    double each = pass->measure.kind <= MEASURE_RANGE ? 2 : 10;
    return each * every_neighbour(pass) * pass->in.channels / (4 * (double)pass->out.width);
}

static const PassDescriptor MEASURE = {no_tables, measure_neighbourhood, measure_rows,
                                       slice_measure, measure_taps};

/* ---- Any kind ---- */

static const PassDescriptor *descriptor_of(const Pass *pass)
{
    switch (pass->kind) {
    case PASS_DEPTH:
        return &DEPTH;
    case PASS_CHANNELS:
        return &CHANNELS;
    case PASS_REMAP:
        return &REMAP;
    case PASS_RESAMPLE:
        return &RESAMPLE;
    case PASS_LERP:
        return &LERP;
    case PASS_BLUR:
        return &BLUR;
    case PASS_BOX:
        return &BOX;
    case PASS_DENSE:
        return &DENSE;
    case PASS_MEDIAN:
        return &MEDIAN;
    case PASS_MORPHOLOGY:
        return &MORPHOLOGY;
    case PASS_BILATERAL:
        return &BILATERAL;
    case PASS_ROTATE:
        return &ROTATE;
    case PASS_TONE:
        return &TONE;
    case PASS_OVERLAY:
        return &OVERLAY;
    case PASS_MEASURE:
        return &MEASURE;
    }
    assertion_failed("a known kind of pass", __FILE__, __LINE__);
}

void pass_visit_tables(Pass *pass, TableVisitor *visit, void *context)
{
    descriptor_of(pass)->tables(pass, visit, context);
}

Neighbourhood pass_neighbourhood(const Pass *pass)
{
    return descriptor_of(pass)->neighbourhood(pass);
}

Interval pass_input_rows(const Pass *pass, size_t y)
{
    return descriptor_of(pass)->input_rows(pass, y);
}

static void read_slice_row(const PassSlice *slice, size_t index, uint8_t *row)
{
    const Image *image = slice->image;
    size_t bytes = shape_pixel_bytes(&image->shape);
    if (slice->picks_columns) {
        for (size_t i = 0; i < slice->pass.in.width; i++) {
            size_t x = slice->picks[i] < 0 ? 0 : (size_t)slice->picks[i];
            memcpy(row + i * bytes, image_row(image, index) + x * bytes, bytes);
        }
        return;
    }
    int y = slice->picks ? slice->picks[index]
                         : border_index(slice->first_row + (int)index, (int)image->shape.height,
                                        slice->border);
    size_t row_bytes = shape_row_bytes(&slice->pass.in);
    if (y < 0)
        memset(row, 0, row_bytes);
    else
        memcpy(row, image_row(image, (size_t)y) + (size_t)slice->first_column * bytes, row_bytes);
}

static bool read_slice(RowSource *source, uint8_t *rows, size_t stride, size_t count, Error *error)
{
    PassSlice *slice = (PassSlice *)source;
    ASSERT(slice->next_row + count <= slice->pass.in.height);
    for (size_t i = 0; i < count; i++)
        read_slice_row(slice, slice->next_row++, rows + i * stride);
    return true;
}

bool pass_slices_columns(const Pass *pass)
{
    return pass->kind == PASS_ROTATE;
}

PassSlice pass_slice(const Pass *whole, const Image *image, Area area, void *table)
{
    ASSERT(area.height > 0 && area.y + area.height <= whole->out.height);
    ASSERT(area.width > 0 && area.x + area.width <= whole->out.width);
    ASSERT(area.width == whole->out.width || pass_slices_columns(whole));
    PassSlice slice = {{.read = read_slice},    *whole, table, image, .first_column = (int)area.x,
                       .first_row = (int)area.y};
    slice.pass.out.width = area.width;
    slice.pass.in.height = slice.pass.out.height = area.height;
    descriptor_of(whole)->slice(&slice, (Interval){area.y, area.y + area.height});
    return slice;
}

static void *count_bytes(void *total, const void *table, size_t bytes)
{
    *(size_t *)total += bytes;
    return NULL;
}

size_t plan_bytes(const Plan *plan)
{
    size_t bytes = sizeof *plan + plan->pass_count * sizeof(Pass);
    for (size_t i = 0; i < plan->pass_count; i++) {
        Pass copy = plan->passes[i];
        pass_visit_tables(&copy, count_bytes, &bytes);
    }
    return bytes;
}

double pass_cpu_ms(const Pass *pass)
{
    double samples = (double)pass->out.width * (double)pass->out.height * pass->out.channels;
    double tap_ns = pass->fixed_point ? FIXED_TAP_NS : FLOAT_TAP_NS;
    return samples * (descriptor_of(pass)->taps(pass) * tap_ns + SAMPLE_NS) * 1e-6;
}

double plan_cpu_ms(const Plan *plan)
{
    double ms = 0;
    for (size_t i = 0; i < plan->pass_count; i++)
        ms += pass_cpu_ms(&plan->passes[i]);
    return ms;
}
