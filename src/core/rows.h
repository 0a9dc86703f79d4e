/* Images that pass by in bands of rows, from the top. Any thread may call, one at a time. */
#pragma once

#include "core/image.h"

enum { MOST_DEFERRED_ROWS = 256, FINISH_SLACK = 256 };

typedef struct RowSource RowSource;
struct RowSource {
    /* Fills the next `count` rows. The call that gives the last row checks the rest of the file. */
    bool (*read)(RowSource *source, uint8_t *rows, size_t stride, size_t count, Error *error);
    /*
     * Optional: the part of reading that many threads can share. A caller that sets `defers` before
     * it reads must call this on each row, before it reads MOST_DEFERRED_ROWS further. `scratch`
     * has room for a row and FINISH_SLACK bytes, and is aligned.
     */
    void (*finish)(const RowSource *source, size_t y, uint8_t *row, uint8_t *scratch);
    bool defers;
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
