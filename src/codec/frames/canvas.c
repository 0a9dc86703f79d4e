#include "codec/frames/canvas.h"

#include <stdlib.h>
#include <string.h>

bool canvas_allocate(Canvas *canvas, Error *error)
{
    Image *image = &canvas->image;
    image->stride = shape_row_bytes(&image->shape);
    image->data = calloc(image->shape.height, image->stride);
    return image->data || FAIL_MEMORY(error);
}

uint8_t *canvas_row(const Canvas *canvas, size_t y)
{
    ASSERT(y < canvas->area.height);
    Image frame = image_area(&canvas->image, canvas->area);
    return image_row(&frame, y);
}

static void dispose(Canvas *canvas)
{
    size_t row_bytes = canvas->area.width * shape_pixel_bytes(&canvas->image.shape);
    for (size_t y = 0; y < canvas->area.height; y++) {
        if (canvas->disposal == DISPOSAL_CLEAR)
            memset(canvas_row(canvas, y), 0, row_bytes);
        else if (canvas->disposal == DISPOSAL_RESTORE)
            memcpy(canvas_row(canvas, y), image_row(&canvas->saved, y), row_bytes);
    }
    canvas->disposal = DISPOSAL_KEEP;
}

bool canvas_begin_frame(Canvas *canvas, Area area, Disposal disposal, Error *error)
{
    const Shape *shape = &canvas->image.shape;
    dispose(canvas);
    area.x = size_min(area.x, shape->width);
    area.y = size_min(area.y, shape->height);
    area.width = size_min(area.width, shape->width - area.x);
    area.height = size_min(area.height, shape->height - area.y);
    canvas->area = area;
    if (disposal == DISPOSAL_RESTORE) {
        if (!canvas->saved.data && !image_allocate(&canvas->saved, shape, error))
            return false;
        for (size_t y = 0; y < area.height; y++)
            memcpy(image_row(&canvas->saved, y), canvas_row(canvas, y),
                   area.width * shape_pixel_bytes(shape));
    }
    canvas->disposal = disposal;
    return true;
}

static void load_pixel(uint64_t *samples, const uint8_t *pixel, int channels, SampleType type)
{
    for (size_t c = 0; c < (size_t)channels; c++) {
        uint16_t deep = 0;
        if (type == SAMPLE_U16)
            memcpy(&deep, pixel + 2 * c, sizeof deep);
        samples[c] = type == SAMPLE_U16 ? deep : pixel[c];
    }
}

/* Porter-Duff over, for straight alpha. */
static void blend_pixel(uint8_t *pixel, const uint8_t *upper, const Shape *shape)
{
    uint64_t white = (uint64_t)sample_white(shape->type);
    size_t alpha = (size_t)shape->channels - 1;
    uint64_t top[4] = {0};
    uint64_t bottom[4] = {0};
    load_pixel(top, upper, shape->channels, shape->type);
    if (top[alpha] == 0)
        return;
    load_pixel(bottom, pixel, shape->channels, shape->type);
    uint64_t top_weight = top[alpha] * white;
    uint64_t bottom_weight = bottom[alpha] * (white - top[alpha]);
    uint64_t weight = top_weight + bottom_weight;
    for (size_t c = 0; c <= alpha; c++) {
        uint64_t value =
            c == alpha ? (weight + white / 2) / white
                       : (top[c] * top_weight + bottom[c] * bottom_weight + weight / 2) / weight;
        if (shape->type == SAMPLE_U16)
            memcpy(pixel + 2 * c, &(uint16_t){(uint16_t)value}, 2);
        else
            pixel[c] = (uint8_t)value;
    }
}

void canvas_draw_row(const Canvas *canvas, size_t y, const uint8_t *row, int channels, bool blends)
{
    const Shape *shape = &canvas->image.shape;
    ASSERT(channels == shape->channels ||
           (channels == shape->channels - 1 && channels_have_alpha(shape->channels)));
    size_t pixel_bytes = shape_pixel_bytes(shape);
    size_t given_bytes = (size_t)channels * sample_bytes(shape->type);
    uint8_t *pixel = canvas_row(canvas, y);
    blends &= channels_have_alpha(channels);
    if (!blends && channels == shape->channels) {
        memcpy(pixel, row, canvas->area.width * pixel_bytes);
        return;
    }
    for (size_t x = 0; x < canvas->area.width; x++, pixel += pixel_bytes, row += given_bytes) {
        if (blends) {
            blend_pixel(pixel, row, shape);
        } else {
            memset(pixel, UINT8_MAX, pixel_bytes);
            memcpy(pixel, row, given_bytes);
        }
    }
}

void canvas_free(Canvas *canvas)
{
    image_free(&canvas->image);
    image_free(&canvas->saved);
}

Area area_union(Area a, Area b)
{
    if (a.width == 0 || b.width == 0)
        return a.width == 0 ? b : a;
    size_t x = size_min(a.x, b.x);
    size_t y = size_min(a.y, b.y);
    return (Area){x, y, size_max(a.x + a.width, b.x + b.width) - x,
                  size_max(a.y + a.height, b.y + b.height) - y};
}

Area changed_area(const Image *before, const Image *after)
{
    size_t pixel_bytes = shape_pixel_bytes(&after->shape);
    size_t row_bytes = shape_row_bytes(&after->shape);
    Area area = {0};
    for (size_t y = 0; y < after->shape.height; y++) {
        const uint8_t *old = image_row(before, y);
        const uint8_t *new = image_row(after, y);
        if (memcmp(old, new, row_bytes) == 0)
            continue;
        size_t first = 0;
        size_t last = row_bytes - 1;
        while (old[first] == new[first])
            first++;
        while (old[last] == new[last])
            last--;
        size_t x = first / pixel_bytes;
        area = area_union(area, (Area){x, y, last / pixel_bytes + 1 - x, 1});
    }
    return area;
}
