/* Reads PNG: plain rows by the fast reader, and everything else, or in doubt, by libpng. */
#include <stdlib.h>

#include "codec/decoder.h"
#include "codec/png/coded.h"
#include "codec/png/library.h"
#include "codec/png/read_fast.h"

typedef struct PngReader {
    PngSession session;
    size_t file_size;
    PngHeader header;
    PngFastReader *fast; /* or else the session is open */
    Image held;          /* all of an interlaced image, else one row */
    int passes;
} PngReader;

static bool open_png(Reader *reader, Error *error)
{
    PngHeader *header = &((PngReader *)reader->state)->header;
    if (!png_read_header(&reader->cursor, header, &reader->metadata, error) ||
        !reader_set_shape(reader, header->shape, error))
        return false;
    if (header->is_animated) {
        reader->header.frames = FRAMES_ANIMATED;
        reader_warn_of_more_images(reader);
    }
    reader->losses |= header->has_gain_map ? LOSS_GAIN_MAP : 0;
    reader->file_channels = header->shape.channels;
    reader->file_bits = header->bits;
    reader->header.palette = header->palette;
    reader->header.coded = png_is_coded(header) ? CODED_PNG : CODED_NONE;
    size_t whole = shape_bytes(&header->shape);
    reader->header.reader_bytes = size_min(whole, MIB) + 3 * shape_row_bytes(&header->shape) +
                                  (header->is_interlaced ? whole : 0);
    return true;
}

static bool find_chunks(Reader *reader, CodedSource *source)
{
    return png_find_coded(&reader->input, &((PngReader *)reader->state)->header, source);
}

/* libpng reads ahead, so a chunk that is cut short is shown as ending there, to keep its rows. */
static void read_what_exists(png_structp png, png_bytep bytes, size_t count)
{
    const PngReader *self = png_get_io_ptr(png);
    png_session_read(png, bytes, count);
    size_t left = self->file_size - size_min(self->session.cursor->offset, self->file_size);
    if (png_wants_chunk_head(png) && load_be32(bytes) > left)
        store_be32(bytes, (uint32_t)left);
}

static bool start_library(Reader *reader, Error *error)
{
    PngReader *self = reader->state;
    Shape shape = reader->decoded;
    shape.height = self->header.is_interlaced ? shape.height : 1;
    self->held = (Image){shape, shape_row_bytes(&shape), calloc(shape_bytes(&shape), 1)};
    self->file_size = reader->input.size;
    if (!self->held.data)
        return FAIL_MEMORY(error);
    if (!png_session_open(&self->session, &reader->cursor, read_what_exists, error))
        return false;
    png_structp png = self->session.png;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_read_info(png, self->session.info);
    self->session.has_bad_checksum = false;
    if (reader->settings.tolerant)
        png_set_crc_action(png, PNG_CRC_WARN_USE, PNG_CRC_NO_CHANGE);
    if (reader->decode.as_indices)
        png_set_packing(png);
    else
        png_set_expand(png);
    if (!HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    self->passes = png_set_interlace_handling(png);
    png_read_update_info(png, self->session.info);
    return png_get_rowbytes(png, self->session.info) == self->held.stride ||
           FAIL(error, "the file changed while it was read");
}

/*
 * After the last row libpng goes on to the checksums. A failure there is kept for the end, and a
 * stream that merely lacks its checksum has lost no pixels.
 */
static bool survives_error(PngReader *self, const Error *error)
{
    PngSession *session = &self->session;
    bool has_all_rows = self->header.is_interlaced
                            ? png_get_current_pass_number(session->png) == self->passes
                            : png_get_current_row_number(session->png) == self->header.shape.height;
    if (has_all_rows && !session->lacks_chunks) {
        session->has_bad_checksum = true;
        session->bad_checksum = *error;
    }
    return has_all_rows;
}

/* With `blocky`, a pixel of an interlaced image also fills in for those of later passes. */
static bool read_by_library(PngReader *self, uint8_t *row, bool blocky, Error *error)
{
    self->session.error = error;
    if (setjmp(png_jmpbuf(self->session.png)))
        return survives_error(self, error);
    png_read_row(self->session.png, blocky ? NULL : row, blocky ? row : NULL);
    return true;
}

static bool read_interlaced(Reader *reader, Error *error)
{
    PngReader *self = reader->state;
    for (int pass = 0; pass < self->passes; pass++)
        for (size_t y = 0; y < self->held.shape.height; y++)
            if (!read_by_library(self, image_row(&self->held, y), reader->settings.tolerant, error))
                return (pass > 0 || y > 0) && reader_tolerates(reader, error);
    return true;
}

static bool start_png(Reader *reader, Error *error)
{
    PngReader *self = reader->state;
    if (self->header.is_plain)
        self->fast = png_fast_open(&reader->input, &self->header, reader->decode.pool);
    return self->fast || (start_library(reader, error) &&
                          (!self->header.is_interlaced || read_interlaced(reader, error)));
}

/* Where the fast reader gives up, libpng reads the file from its start, for the verdict. */
static bool leave_fast_reader(Reader *reader, Error *error)
{
    PngReader *self = reader->state;
    png_fast_close(self->fast);
    self->fast = NULL;
    bool ok = start_library(reader, error);
    for (size_t y = 0; ok && y < reader->next_row; y++)
        ok = read_by_library(self, self->held.data, false, error);
    return ok;
}

static bool read_png_row(Reader *reader, uint8_t *row, Error *error)
{
    PngReader *self = reader->state;
    if (self->header.is_interlaced) {
        memcpy(row, image_row(&self->held, reader->next_row), self->held.stride);
        return true;
    }
    if (self->fast && png_fast_read(self->fast, row))
        return true;
    return (!self->fast || leave_fast_reader(reader, error)) &&
           read_by_library(self, row, false, error);
}

static bool finish_png(Reader *reader, Error *error)
{
    const PngReader *self = reader->state;
    if (self->fast && !png_fast_is_sure(self->fast) && !leave_fast_reader(reader, error))
        return false;
    if (self->session.has_bad_checksum)
        *error = self->session.bad_checksum;
    return !self->session.has_bad_checksum;
}

static void close_png(Reader *reader)
{
    PngReader *self = reader->state;
    png_fast_close(self->fast);
    png_session_close(&self->session);
    image_free(&self->held);
}

const Decoder png_decoder = {
    .name = "png",
    .state_size = sizeof(PngReader),
    .open = open_png,
    .find_coded = find_chunks,
    .start = start_png,
    .read_row = read_png_row,
    .finish = finish_png,
    .close = close_png,
};
