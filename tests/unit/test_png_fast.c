/* Our fast row reader against files that libpng wrote, and our deflate against its reader. */
#include <stdlib.h>

#include <png.h>

#include "codec/png/read_fast.h"
#include "unit.h"

/* Several of the reader's blocks, and of the writer's pieces. */
enum { WIDTH = 601, HEIGHT = 450 };

typedef struct Collector {
    ByteSink sink;
    Buffer file;
    size_t offset;
} Collector;

static Pool *pool;
static Error error;

static bool collect(ByteSink *sink, const void *bytes, size_t size, Error *failure)
{
    return buffer_append(&((Collector *)sink)->file, bytes, size);
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    EXPECT(collect(png_get_io_ptr(png), bytes, size, NULL));
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    Collector *from = png_get_io_ptr(png);
    ASSERT(size <= from->file.size - from->offset);
    memcpy(bytes, from->file.bytes + from->offset, size);
    from->offset += size;
}

static Image make_image(int channels, SampleType type)
{
    Image image;
    ASSERT(image_allocate(&image, &(Shape){WIDTH, HEIGHT, channels, type}, &error));
    for (size_t i = 0; i < shape_bytes(&image.shape); i++)
        image.data[i] = (uint8_t)(i / 64 + (i * 2654435761U >> 13) % 7);
    return image;
}

/* With no jump set, an error of libpng ends the test. */
static Buffer written_by_libpng(const Image *image, int filter)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGBA};
    Collector out = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &out, write_bytes, NULL);
    png_set_IHDR(png, info, WIDTH, HEIGHT, 8 * (int)sample_bytes(image->shape.type),
                 colour_types[image->shape.channels - 1], 0, 0, 0);
    png_set_filter(png, 0, filter);
    png_set_compression_level(png, 1);
    png_write_info(png, info);
    if (!HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    for (size_t y = 0; y < HEIGHT; y++)
        png_write_row(png, image_row(image, y));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return out.file;
}

/* Whether the fast reader gives all the rows and is sure of them. */
static bool reads_fast(const Buffer *file, const Image *expected)
{
    uint8_t row[WIDTH * 8];
    Cursor cursor = cursor_over(file->bytes, file->size);
    PngHeader header;
    Metadata metadata = {0};
    EXPECT(png_read_header(&cursor, &header, &metadata, &error) && header.is_plain);
    PngFastReader *reader = png_fast_open(
        &(FileBytes){.fd = -1, .bytes = file->bytes, .size = file->size}, &header, pool);
    bool ok = true;
    for (size_t y = 0; ok && y < HEIGHT; y++)
        ok = png_fast_read(reader, row) &&
             EXPECT(memcmp(row, image_row(expected, y), expected->stride) == 0);
    ok = ok && png_fast_is_sure(reader);
    png_fast_close(reader);
    return ok;
}

static void it_reads_each_layout_and_filter_and_doubts_a_bad_checksum(void)
{
    for (int layout = 0; layout < 8; layout++) {
        Image image = make_image(1 + layout % 4, (SampleType)(layout / 4));
        for (int filter = PNG_FILTER_NONE; filter <= PNG_FILTER_PAETH; filter *= 2) {
            Buffer file = written_by_libpng(&image, filter);
            EXPECT(reads_fast(&file, &image));
            file.bytes[file.size - 13] ^= 1;
            EXPECT(!reads_fast(&file, &image));
            buffer_free(&file);
        }
        image_free(&image);
    }
}

static void expect_libpng_to_read(Collector *file, const Image *expected)
{
    uint8_t row[WIDTH * 8];
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, file, read_bytes);
    png_set_benign_errors(png, false);
    png_read_info(png, info);
    ASSERT(png_get_rowbytes(png, info) == expected->stride);
    if (!HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    for (size_t y = 0; y < HEIGHT; y++) {
        png_read_row(png, row, NULL);
        EXPECT(memcmp(row, image_row(expected, y), expected->stride) == 0);
    }
    png_read_end(png, NULL);
    png_destroy_read_struct(&png, &info, NULL);
}

static void libpng_finds_no_fault_with_what_we_write(void)
{
    for (int layout = 0; layout < 8; layout++) {
        Image image = make_image(1 + layout % 4, (SampleType)(layout / 4));
        Collector out = {.sink.write = collect};
        WriteRequest request = {.format = format_from_name("png"),
                                .shape = image.shape,
                                .settings = &(WriteSettings){.compression = layout % 3 - 1},
                                .bytes = &out.sink,
                                .pool = pool};
        Writer *writer = writer_open(&request, &error);
        RowSink *sink = writer_rows(writer);
        EXPECT(sink->write(sink, image.data, image.stride, HEIGHT, &error));
        writer_close(writer);
        expect_libpng_to_read(&out, &image);
        EXPECT(reads_fast(&out.file, &image));
        buffer_free(&out.file);
        image_free(&image);
    }
}

int main(void)
{
    pool = pool_create(3);
    RUN(it_reads_each_layout_and_filter_and_doubts_a_bad_checksum);
    RUN(libpng_finds_no_fault_with_what_we_write);
    pool_destroy(pool);
    return unit_end();
}
