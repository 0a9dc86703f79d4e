#include "core/image.h"

#include <stdlib.h>

bool shape_check(const Shape *shape, size_t max_pixels, Error *error)
{
    size_t width = shape->width;
    size_t height = shape->height;
    if (width == 0 || height == 0)
        return FAIL(error, "the image is empty (%zux%zu)", width, height);
    if (width > MAX_SIDE || height > MAX_SIDE)
        return FAIL(error, "%zux%zu has a side over the limit of %zu", width, height, MAX_SIDE);
    size_t pixels = 0;
    size_t bytes = 0;
    if (!size_multiply(width, height, &pixels) || pixels > max_pixels)
        return FAIL(error, "%zux%zu is over the limit of %zu pixels (--max-pixels)", width, height,
                    max_pixels);
    if (!size_multiply(pixels, shape_pixel_bytes(shape), &bytes))
        return FAIL(error, "%zux%zu is too large for this machine", width, height);
    return true;
}

bool image_allocate(Image *image, const Shape *shape, Error *error)
{
    *image = (Image){.shape = *shape, .stride = shape_row_bytes(shape)};
    image->data = malloc(shape_bytes(shape));
    return image->data || FAIL_MEMORY(error);
}

void image_free(Image *image)
{
    free(image->data);
    image->data = NULL;
}
