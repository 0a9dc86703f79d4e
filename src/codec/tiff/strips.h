/* Deflates the strips of a TIFF side by side, and hands them to libtiff as they are. */
#pragma once

#include "codec/tiff/library.h"

typedef struct StripWriter StripWriter;

/* About the most memory that it takes. */
size_t strip_writer_bytes(const Shape *shape, size_t strip_rows);
/* For whole samples, with the predictor that suits their type. */
StripWriter *strip_writer_open(const TiffFile *file, const Shape *shape, size_t strip_rows,
                               Pool *pool, Error *error);
/* All strips are written with the last row. */
bool strip_writer_add_row(StripWriter *self, const uint8_t *row, Error *error);
void strip_writer_close(StripWriter *self);
