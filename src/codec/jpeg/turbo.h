/* libjpeg-turbo, with its longjmp() on errors turned into return values. */
#pragma once

#include "codec/bytes.h"
#include "codec/cursor.h"

typedef struct Decompressor Decompressor;

typedef struct DecompressSettings {
    Shape shape; /* that the rows must have; 4 channels for CMYK, which comes as amounts of ink */
    int shrink;
    bool tolerant; /* lost data is only noted */
} DecompressSettings;

/* The cursor is at the file's start. A file of many scans is decoded here. */
Decompressor *decompressor_open(Cursor *cursor, const DecompressSettings *settings, Error *error);
bool decompressor_read(Decompressor *self, uint8_t *row, Error *error);
/*
 * Once no more rows are wanted: whether a scan or a restart interval had bytes to spare, which is
 * how a flipped bit usually shows. With `data_ends_here`, a marker should be next.
 */
bool decompressor_has_leftovers(Decompressor *self, bool data_ends_here);
/* False if lost data was noted. */
bool decompressor_check(const Decompressor *self, Error *error);
void decompressor_close(Decompressor *self);

typedef struct Compressor Compressor;

enum { START_MARKER_SIZE = 2 };

static inline bool needs_two_passes(const WriteSettings *settings)
{
    return settings->progressive || settings->optimize;
}

/* Only then can its scan be made in pieces. The tables of another file may be beyond it. */
bool compressor_is_plain(const WriteSettings *settings);
Subsampling compressor_subsampling(const Shape *shape, const WriteSettings *settings);
/* Appends a JPEG without application segments to `out`, which may be emptied between calls. */
Compressor *compressor_open(const Shape *shape, const WriteSettings *settings, Buffer *out,
                            Error *error);
/* The last row completes the file. */
bool compressor_write(Compressor *self, const uint8_t *row, Error *error);
void compressor_close(Compressor *self);
