/* Writes binary PBM, PGM, PPM, PAM and PFM. */
#include <stdio.h>

#include "codec/pnm/comments.h"

enum { HEADER_SIZE = 128 };

static int max_value(const Shape *shape)
{
    return shape->type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
}

static bool start_pam(Writer *writer, Error *error)
{
    static const char *const tuple_types[] = {"GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"};
    const Shape *shape = &writer->request.shape;
    char text[HEADER_SIZE];
    snprintf(text, sizeof text,
             "P7\nWIDTH %zu\nHEIGHT %zu\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s\nENDHDR\n", shape->width,
             shape->height, shape->channels, max_value(shape), tuple_types[shape->channels - 1]);
    return pnm_put_header(writer, text, error);
}

static bool start_pnm(Writer *writer, Error *error)
{
    const Shape *shape = &writer->request.shape;
    if (channels_have_alpha(shape->channels))
        return start_pam(writer, error);
    char text[HEADER_SIZE];
    if (writer->request.is_bilevel)
        snprintf(text, sizeof text, "P4\n%zu %zu\n", shape->width, shape->height);
    else
        snprintf(text, sizeof text, "P%c\n%zu %zu\n%d\n", shape->channels == 1 ? '5' : '6',
                 shape->width, shape->height, max_value(shape));
    return pnm_put_header(writer, text, error);
}

static bool write_pbm_row(Writer *writer, const uint8_t *row, Error *error)
{
    size_t width = writer->request.shape.width;
    uint8_t *room = writer_claim(writer, size_divide_up(width, 8), error);
    if (room)
        store_bilevel(room, row, width, false);
    return room != NULL;
}

static bool write_pnm_row(Writer *writer, const uint8_t *row, Error *error)
{
    if (writer->request.is_bilevel)
        return write_pbm_row(writer, row, error);
    if (writer->request.shape.type == SAMPLE_U8)
        return writer_put_row(writer, row, error);
    size_t size = shape_row_bytes(&writer->request.shape);
    uint8_t *room = writer_claim(writer, size, error);
    if (room)
        copy_be16(room, row, size / 2);
    return room != NULL;
}

const Encoder pnm_encoder = {.start = start_pnm, .write_row = write_pnm_row};
const Encoder pam_encoder = {.start = start_pam, .write_row = write_pnm_row};

/* PFM runs from the bottom up, so the image is gathered first. */
static size_t pfm_memory(const WriteRequest *request)
{
    return shape_bytes(&request->shape);
}

static bool start_pfm(Writer *writer, Error *error)
{
    return image_allocate(writer->state, &writer->request.shape, error);
}

static bool write_pfm_row(Writer *writer, const uint8_t *row, Error *error)
{
    const Image *image = writer->state;
    memcpy(image_row(image, image->shape.height - 1 - writer->next_row), row, image->stride);
    return true;
}

static bool finish_pfm(Writer *writer, Error *error)
{
    const Image *image = writer->state;
    const Shape *shape = &image->shape;
    char text[HEADER_SIZE];
    int length = snprintf(text, sizeof text, "P%c\n%zu %zu\n%s\n", shape->channels == 1 ? 'f' : 'F',
                          shape->width, shape->height, HOST_IS_BIG_ENDIAN ? "1.0" : "-1.0");
    return writer_put(writer, text, (size_t)length, error) &&
           writer_put(writer, image->data, shape_bytes(shape), error);
}

static void close_pfm(Writer *writer)
{
    image_free(writer->state);
}

const Encoder pfm_encoder = {
    .state_size = sizeof(Image),
    .memory = pfm_memory,
    .start = start_pfm,
    .write_row = write_pfm_row,
    .finish = finish_pfm,
    .close = close_pfm,
};
