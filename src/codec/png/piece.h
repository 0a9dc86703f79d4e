/* Some rows of a PNG, filtered and deflated into an IDAT chunk independently of the others. */
#pragma once

#include "codec/bytes.h"
#include "core/pool.h"

typedef struct PngPiece {
    Work work;
    size_t row_bytes, pixel_bytes, rows;
    int level;       /* zlib's, or -1 to choose by trial */
    bool is_packed;  /* its bytes are indices or groups of pixels, which no filter predicts */
    bool is_first;   /* its chunk starts the zlib stream */
    uint8_t *pixels; /* see png_piece_row() */

    bool ok;
    Error error;
    Buffer filtered, chunk;
    uint32_t adler; /* of `filtered` */
} PngPiece;

/* After `row_bytes` is set. */
bool png_piece_allocate(PngPiece *piece, size_t most_rows, Error *error);
/* Where row `index` goes, as PNG stores it. Index 0 is the row above the piece, zeros at first. */
uint8_t *png_piece_row(const PngPiece *piece, size_t index);
void png_piece_free(PngPiece *piece);
