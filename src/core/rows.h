/* Images that pass by in bands of rows, from the top. Calls may come from any one thread at a time.
 */
#pragma once

#include "core/image.h"

typedef struct RowSource RowSource;
struct RowSource {
    /* Fills the next `count` rows. The call that gives the last row checks the rest of the file. */
    bool (*read)(RowSource *source, uint8_t *rows, size_t stride, size_t count, Error *error);
};

typedef struct RowSink RowSink;
struct RowSink {
    /* Takes the next `count` rows. How an image is cut into calls never changes the result. */
    bool (*write)(RowSink *sink, const uint8_t *rows, size_t stride, size_t count, Error *error);
};

/* A source over, and a sink into, an image in memory. */
typedef struct ImageSource {
    RowSource source;
    const Image *image;
    size_t next_row;
} ImageSource;

typedef struct ImageSink {
    RowSink sink;
    const Image *image;
    size_t next_row;
} ImageSink;

ImageSource image_source(const Image *image);
ImageSink image_sink(const Image *image);
