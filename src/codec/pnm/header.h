/* The text that starts a PBM, PGM, PPM, PAM or PFM file. */
#pragma once

#include "codec/cursor.h"

typedef struct PnmHeader {
    Shape shape;
    uint32_t max_value; /* 0 for PFM */
    double white;       /* of PFM */
    bool is_text;       /* samples are decimal numbers */
    bool is_bitmap;     /* 1 is black */
    bool is_big_endian;
} PnmHeader;

/* Leaves the cursor at the first sample. The shape is not yet checked against any limit. */
bool pnm_read_header(Cursor *cursor, PnmHeader *header, Error *error);
/* Of a row that is not text. */
size_t pnm_row_bytes(const PnmHeader *header);
/* The next sample of a file in text, not yet checked against the maximum. */
bool pnm_read_text_sample(Cursor *cursor, const PnmHeader *header, size_t *sample, Error *error);
