/* Some rows of a PNG, filtered and deflated into an IDAT chunk side by side with the others. */
#pragma once

#include <pthread.h>

#include "codec/bytes.h"
#include "core/pool.h"
#include "core/run_deflate.h"

/* The last filtered bytes of a piece, in which the next may find matches. */
typedef struct PngWindow {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    size_t size; /* 0 until it is filled */
    uint8_t bytes[DEFLATE_WINDOW];
} PngWindow;

typedef struct PngPiece {
    Work work;
    size_t row_bytes, pixel_bytes, rows;
    RunHints hints;
    int level;      /* zlib's, or -1 to choose by trial */
    bool is_packed; /* its bytes are indices or groups of pixels, which no filter predicts */
    PngWindow *window_before; /* NULL for the first */
    PngWindow *window_after;
    uint8_t *pixels; /* see png_piece_row() */

    bool ok;
    Error error;
    Buffer filtered, chunk;
    size_t head_size; /* of `chunk`, before the deflated rows */
    uint32_t adler;   /* of `filtered` */
} PngPiece;

/* After `row_bytes` is set. */
bool png_piece_allocate(PngPiece *piece, size_t most_rows, Error *error);
/* Where row `index` goes, as PNG stores it. Index 0 is the row above the piece, zeros at first. */
uint8_t *png_piece_row(const PngPiece *piece, size_t index);
void png_piece_free(PngPiece *piece);
