/* Reads JPEG. Opening a file costs no call to libjpeg-turbo. */
#include <stdatomic.h>

#include "codec/decoder.h"
#include "codec/jpeg/fast_read/reader.h"
#include "codec/jpeg/progression.h"
#include "codec/jpeg/trailer.h"
#include "codec/jpeg/turbo.h"

typedef struct JpegReader {
    JpegHeader header;
    JpegTables tables;
    FastJpeg *fast;
    Decompressor *decompressor; /* for the rows from `first_slow_row` on */
    atomic_size_t first_slow_row;
} JpegReader;

/* A file of many scans is held whole, as 16-bit coefficients. */
static size_t coefficient_bytes(const JpegHeader *header)
{
    size_t blocks = 0;
    size_t most = 1;
    for (int i = 0; i < header->component_count; i++) {
        size_t own = (size_t)header->components[i].across * (size_t)header->components[i].down;
        blocks += own;
        most = size_max(most, own);
    }
    return header->width * header->height / most * blocks * 2;
}

static bool open_jpeg(Reader *reader, Error *error)
{
    JpegHeader *header = &((JpegReader *)reader->state)->header;
    if (!jpeg_parse_header(&reader->cursor, header, &reader->metadata, error))
        return false;
    Shape shape = {header->width, header->height, header->component_count == 1 ? 1 : 3, SAMPLE_U8};
    if (!reader_set_shape(reader, shape, error) ||
        !format_check_size(reader->header.format, &shape, error))
        return false;
    if (header->has_many_scans &&
        !jpeg_check_scans(jpeg_count_scans(&reader->cursor, header), error))
        return false;
    if (header->lists_more_pictures)
        reader_warn_of_more_images(reader);
    reader->is_cmyk = header->component_count == 4;
    reader->file_channels = header->component_count;
    reader->file_bits = 8;
    JpegTables *tables = &((JpegReader *)reader->state)->tables;
    reader->header.tables = jpeg_tables(header, tables) ? tables : NULL;
    reader->header.coded = header->is_plain               ? CODED_JPEG
                           : header->is_plain_progressive ? CODED_PROGRESSIVE_JPEG
                                                          : CODED_NONE;
    reader->header.reader_bytes =
        64 * shape_row_bytes(&shape) + fast_jpeg_bytes(header, reader->input.size);
    if (header->has_many_scans)
        reader->header.reader_bytes += coefficient_bytes(header);
    return true;
}

static bool find_scan(Reader *reader, CodedSource *source)
{
    const JpegHeader *header = &((JpegReader *)reader->state)->header;
    const FileBytes *file = &reader->input;
    Cursor cursor = cursor_over(file->bytes, file->size);
    size_t start = cursor.offset = header->is_plain ? header->scan_offset : 0;
    size_t end = header->is_plain ? jpeg_find_end(&cursor, header) : file->size;
    if (end == 0 || (!header->is_plain &&
                     !jpeg_find_progression(file->bytes, file->size, header, &source->progression)))
        return false;
    source->coding = jpeg_coding(header);
    source->coding.format = reader->header.coded;
    source->bytes = file->bytes + start;
    source->size = end - start;
    return true;
}

static bool start_whole(Reader *reader, Error *error)
{
    JpegReader *self = reader->state;
    DecompressSettings settings = {reader->decoded, reader->decode.shrink,
                                   reader->settings.tolerant};
    settings.shape.channels = self->header.component_count;
    reader->cursor.offset = 0;
    self->decompressor = decompressor_open(&reader->cursor, &settings, error);
    return self->decompressor != NULL;
}

static bool start_jpeg(Reader *reader, Error *error)
{
    JpegReader *self = reader->state;
    self->fast = fast_jpeg_open(reader, &self->header);
    self->first_slow_row = self->fast ? SIZE_MAX : 0;
    return self->fast || start_whole(reader, error);
}

/* Where the fast path gives up, the file is decoded again from its start, for the verdict. */
static bool leave_fast_path(Reader *reader, uint8_t *scratch, Error *error)
{
    JpegReader *self = reader->state;
    self->first_slow_row = reader->next_row;
    bool ok = start_whole(reader, error);
    for (size_t y = 0; ok && y < reader->next_row; y++)
        ok = decompressor_read(self->decompressor, scratch, error);
    return ok;
}

static void finish_jpeg_row(const Reader *reader, size_t y, uint8_t *row, uint8_t *scratch)
{
    const JpegReader *self = reader->state;
    if (y < self->first_slow_row)
        fast_jpeg_make_row(self->fast, y, row, scratch);
}

static bool read_jpeg_row(Reader *reader, uint8_t *row, Error *error)
{
    JpegReader *self = reader->state;
    if (reader->next_row < self->first_slow_row) {
        if (fast_jpeg_read(self->fast, reader->source.defers ? NULL : row))
            return true;
        if (!leave_fast_path(reader, row, error))
            return false;
    }
    return decompressor_read(self->decompressor, row, error);
}

static bool finish_jpeg(Reader *reader, Error *error)
{
    const JpegReader *self = reader->state;
    if (!self->decompressor)
        return true;
    if (!decompressor_check(self->decompressor, error))
        return false;
    if (decompressor_has_leftovers(self->decompressor, true))
        reader_suspect_damage(reader,
                              "the JPEG may be damaged: its image data has bytes left over");
    return true;
}

static unsigned find_jpeg_losses(Reader *reader)
{
    return jpeg_trailer_losses(&reader->cursor, reader->input.size,
                               &((JpegReader *)reader->state)->header, &reader->metadata);
}

static void close_jpeg(Reader *reader)
{
    JpegReader *self = reader->state;
    fast_jpeg_close(self->fast);
    decompressor_close(self->decompressor);
}

const Decoder jpeg_decoder = {
    .name = "libjpeg-turbo",
    .state_size = sizeof(JpegReader),
    .open = open_jpeg,
    .find_coded = find_scan,
    .start = start_jpeg,
    .read_row = read_jpeg_row,
    .finish_row = finish_jpeg_row,
    .finish = finish_jpeg,
    .find_losses = find_jpeg_losses,
    .close = close_jpeg,
};
