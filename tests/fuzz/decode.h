/* Takes a file through a reader, and its metadata through the writers. */
#pragma once

#include <zlib.h>

#include "codec/codec.h"
#include "fuzz.h"

typedef struct Decoded {
    bool ok;
    unsigned long checksum;
} Decoded;

static bool discard(ByteSink *sink, const void *bytes, size_t size, Error *error)
{
    return true;
}

static void write_metadata(const Reader *reader, const char *format)
{
    static const uint8_t pixel[3];
    WriteSettings settings = {.quality = 85, .metadata = METADATA_ALL};
    WriteRequest request = {.format = format_from_name(format),
                            .shape = {1, 1, 3, SAMPLE_U8},
                            .framing = {.scale_x = 1, .scale_y = 1},
                            .settings = &settings,
                            .metadata = reader_metadata(reader),
                            .bytes = &(ByteSink){discard}};
    Error error;
    Writer *writer = writer_open(&request, &error);
    require(writer != NULL);
    RowSink *sink = writer_rows(writer);
    require(sink->write(sink, pixel, sizeof pixel, 1, &error));
    writer_close(writer);
}

static Decoded decode(const uint8_t *data, size_t size, ReadSettings settings, Pool *pool)
{
    Decoded result = {0};
    Error error = {.text = ""};
    settings.ignores_cmyk_profile = true;
    Reader *reader =
        reader_open(&(FileBytes){.fd = -1, .bytes = data, .size = size}, &settings, &error);
    if (reader) {
        FileFacts facts;
        reader_facts(reader, &facts);
        const Shape *shape = &reader_header(reader)->shape;
        size_t row_bytes = shape_row_bytes(shape);
        uint8_t *row = malloc(row_bytes);
        RowSource *rows = reader_rows(reader, &(DecodeSettings){.shrink = 1, .pool = pool}, &error);
        require(row && rows && shape->width * shape->height <= settings.max_pixels);
        CodedSource coded;
        if (reader_coded(reader, CODED_JPEG, &coded))
            require(coded.size > 0 && coded.size < size);
        result.ok = true;
        for (size_t y = 0; result.ok && y < shape->height; y++) {
            result.ok = rows->read(rows, row, row_bytes, 1, &error);
            if (result.ok)
                result.checksum = crc32_z(result.checksum, row, row_bytes);
        }
        free(row);
        write_metadata(reader, size % 2 ? "png" : "jpeg");
        reader_close(reader);
    }
    require(result.ok || error.text[0]);
    return result;
}

/* Threads change neither the verdict nor a pixel. The limit allows several bands or blocks. */
static inline void decode_with_and_without_threads(const uint8_t *data, size_t size)
{
    static Pool *pool;
    if (!pool)
        pool = pool_create(2);
    ReadSettings settings = {.max_pixels = 1 << 20, .tolerant = size % 4 == 0};
    Decoded alone = decode(data, size, settings, NULL);
    Decoded helped = decode(data, size, settings, pool);
    require(alone.ok == helped.ok && (!alone.ok || alone.checksum == helped.checksum));
}

/* Tolerance changes nothing for a file that is read without it. */
static inline void decode_both_ways(const uint8_t *data, size_t size)
{
    Decoded strict = decode(data, size, (ReadSettings){.max_pixels = 1 << 16}, NULL);
    Decoded tolerant =
        decode(data, size, (ReadSettings){.max_pixels = 1 << 16, .tolerant = true}, NULL);
    require(!strict.ok || (tolerant.ok && tolerant.checksum == strict.checksum));
}
