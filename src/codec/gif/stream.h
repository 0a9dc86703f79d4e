/* A GIF's records, through giflib. Frames are drawn as browsers draw them. */
#pragma once

#include <gif_lib.h>

#include "codec/cursor.h"
#include "codec/frames/canvas.h"
#include "codec/frames/frames.h"

#define GIF_LIBRARY_FILE "libgif.so.7"

typedef struct GifStream {
    GifFileType *file;
    Cursor *cursor; /* which may have other users between calls */
    size_t offset;
    bool is_cut_short;
    GraphicsControlBlock control; /* of the frame in hand */
    uint32_t plays;
    Metadata *metadata; /* or NULL */
    size_t metadata_bytes;
} GifStream;

typedef struct GifSummary {
    Shape shape;
    Palette palette; /* of the first frame, if that fills the image */
    size_t count;    /* of the frames that start, up to one over MAX_FRAMES */
    uint32_t plays;
    Error damage; /* why the rest cannot be read, or "" */
} GifSummary;

bool gif_load(Error *error);
/* Goes through the whole file, but decodes nothing. */
bool gif_summarise(Cursor *cursor, GifSummary *summary, Metadata *metadata, Error *error);

bool gif_stream_open(GifStream *stream, Cursor *cursor, Error *error);
/* A canvas of one channel takes the indices. */
bool gif_stream_draw(GifStream *stream, Canvas *canvas, Error *error);
void gif_stream_close(GifStream *stream);
