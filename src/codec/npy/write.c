/* Writes NumPy's array format, version 1.0. */
#include <stdio.h>

#include "codec/encoder.h"

/* The format asks that the samples start at a multiple of 64 bytes. */
enum { HEADER_SIZE = 128, PREFIX_SIZE = 10 };

static bool start_npy(Writer *writer, Error *error)
{
    static const char *const types[] = {"u1", "u2", "f4"};
    const Shape *shape = &writer->request.shape;
    const char *order = shape->type == SAMPLE_U8 ? "|" : HOST_IS_BIG_ENDIAN ? ">" : "<";
    char last_axis[] = {',', ' ', (char)('0' + shape->channels), '\0'};
    char header[HEADER_SIZE] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREFIX_SIZE};
    int length = snprintf(header + PREFIX_SIZE, HEADER_SIZE - PREFIX_SIZE,
                          "{'descr': '%s%s', 'fortran_order': False, 'shape': (%zu, %zu%s), }",
                          order, types[shape->type], shape->height, shape->width,
                          shape->channels == 1 ? "" : last_axis);
    memset(header + PREFIX_SIZE + length, ' ', (size_t)(HEADER_SIZE - PREFIX_SIZE - length));
    header[HEADER_SIZE - 1] = '\n';
    return writer_put(writer, header, sizeof header, error);
}

const Format npy_format = {
    .name = "npy",
    .extensions = {"npy"},
    .encoder = &(const Encoder){.start = start_npy, .write_row = writer_put_row},
    .channels = {1, 2, 3, 4},
    .deepest = SAMPLE_F32,
    .keeps_units = true,
    .holds_indices = true,
    .encode_sample_ns = 0.3,
};
