/*
 * Decodes a plain JPEG on several threads, by cutting it into small JPEGs for libjpeg-turbo. The
 * pixels are those of decoding it whole. It gives no verdicts: at any doubt it gives up.
 */
#pragma once

#include "codec/jpeg/markers.h"

typedef struct BandReader BandReader;

/* About the most memory that it takes; 0 if it is not for such a file. */
size_t band_reader_bytes(const JpegHeader *header, size_t file_size);
/* NULL if it is not for this reader. */
BandReader *band_reader_open(Reader *reader, const JpegHeader *header);
bool band_reader_read(BandReader *self, uint8_t *row);
void band_reader_close(BandReader *self);
