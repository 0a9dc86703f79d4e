#include "core/rows.h"

#include <string.h>

static bool claim_rows(const Image *image, size_t *next_row, size_t count, Error *error)
{
    if (count > image->shape.height - *next_row)
        return FAIL(error, "more rows than the image has");
    *next_row += count;
    return true;
}

static bool read_rows(RowSource *source, uint8_t *rows, size_t stride, size_t count, Error *error)
{
    ImageSource *self = (ImageSource *)source;
    size_t top = self->next_row;
    if (!claim_rows(self->image, &self->next_row, count, error))
        return false;
    size_t row_bytes = shape_row_bytes(&self->image->shape);
    for (size_t y = 0; y < count; y++)
        memcpy(rows + y * stride, image_row(self->image, top + y), row_bytes);
    return true;
}

static bool write_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                       Error *error)
{
    ImageSink *self = (ImageSink *)sink;
    size_t top = self->next_row;
    if (!claim_rows(self->image, &self->next_row, count, error))
        return false;
    size_t row_bytes = shape_row_bytes(&self->image->shape);
    for (size_t y = 0; y < count; y++)
        memcpy(image_row(self->image, top + y), rows + y * stride, row_bytes);
    return true;
}

ImageSource image_source(const Image *image)
{
    return (ImageSource){.source = {.read = read_rows}, .image = image};
}

ImageSink image_sink(const Image *image)
{
    return (ImageSink){.sink = {write_rows}, .image = image};
}
