/* What every use of libpng shares. Its errors jump to png_jmpbuf() after setting `error`. */
#pragma once

#include <png.h>

#include "codec/cursor.h"
#include "codec/metadata/metadata.h"

#define PNG_XMP_KEYWORD "XML:com.adobe.xmp"

/* The chunk for each ColourTagKind. */
extern const struct PngColourChunk {
    char type[5];
    size_t size;
} png_colour_chunks[COLOUR_TAG_COUNT];

/* Callbacks find it with png_get_io_ptr(). */
typedef struct PngSession {
    png_structp png;
    png_infop info;
    Cursor *cursor;
    Error *error;      /* of the call in progress */
    bool lacks_chunks; /* the file or its image data ended between two chunks */
    bool has_bad_checksum;
    Error bad_checksum; /* the first that libpng only warned of */
} PngSession;

/* Prepares to read from the start of the file, skipping chunks that do not affect the pixels. */
bool png_session_open(PngSession *session, Cursor *cursor, png_rw_ptr read, Error *error);
void png_session_close(PngSession *session);
/* A `read` that gives the file as it is. */
void png_session_read(png_structp png, png_bytep bytes, size_t count);

static inline bool png_wants_chunk_head(png_structp png)
{
    return png_get_io_state(png) & PNG_IO_CHUNK_HDR;
}
