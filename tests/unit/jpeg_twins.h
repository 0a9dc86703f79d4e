/* Decodes a JPEG with our fast reader and with libjpeg-turbo, and compares the two. */
#pragma once

#include <stdlib.h>

#include "codec/decoder.h"
#include "codec/jpeg/fast_read/reader.h"
#include "codec/jpeg/turbo.h"

typedef enum Twins { FAST_GAVE_UP, TWINS_AGREE, TWINS_DIFFER } Twins;

/* Rows given before the fast reader gives up count too, unless the library refuses the file. */
static Twins compare_rows(FastJpeg *fast, const Reader *reader)
{
    Error error;
    Cursor cursor = cursor_over(reader->input.bytes, reader->input.size);
    DecompressSettings settings = {reader->decoded, reader->decode.shrink, false};
    Decompressor *library = decompressor_open(&cursor, &settings, &error);
    size_t row_bytes = shape_row_bytes(&reader->decoded);
    uint8_t *rows = malloc(2 * row_bytes);
    ASSERT(rows);
    bool is_sure = true;
    bool is_read = library != NULL;
    bool is_same = true;
    for (size_t y = 0; y < reader->decoded.height; y++) {
        is_sure = is_sure && fast_jpeg_read(fast, rows);
        is_read = is_read && decompressor_read(library, rows + row_bytes, &error);
        is_same &= !is_sure || !is_read || memcmp(rows, rows + row_bytes, row_bytes) == 0;
    }
    is_read = is_read && decompressor_check(library, &error);
    bool is_clean = is_read && !decompressor_has_leftovers(library, true);
    free(rows);
    decompressor_close(library);
    if ((is_read && !is_same) || (is_sure && !is_clean))
        return TWINS_DIFFER;
    return is_sure ? TWINS_AGREE : FAST_GAVE_UP;
}

static Twins compare_twins(const uint8_t *bytes, size_t size, int shrink, Pool *pool)
{
    Error error;
    JpegHeader header = {0};
    Metadata metadata = {0};
    Cursor cursor = cursor_over(bytes, size);
    FastJpeg *fast = NULL;
    Reader *reader = reader_open(&(FileBytes){.fd = -1, .bytes = bytes, .size = size},
                                 &(ReadSettings){.max_pixels = 1 << 21}, &error);
    if (reader && jpeg_parse_header(&cursor, &header, &metadata, &error) &&
        reader_rows(reader, &(DecodeSettings){.shrink = shrink, .pool = pool}, &error))
        fast = fast_jpeg_open(reader, &header);
    Twins twins = fast ? compare_rows(fast, reader) : FAST_GAVE_UP;
    fast_jpeg_close(fast);
    metadata_free(&metadata);
    reader_close(reader);
    return twins;
}
