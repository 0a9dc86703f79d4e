/* Our JPEG decoder and encoder against libjpeg-turbo. */
#include <stdio.h>

#include <jpeglib.h>

#include "codec/jpeg/fast_read/planes.h"
#include "codec/jpeg/fast_write/scan.h"
#include "jpeg_twins.h"
#include "unit.h"

typedef struct Sample {
    unsigned width, height;
    Subsampling luma; /* zeros for grey */
    int quality;
    unsigned restart_interval;
    bool is_progressive;
} Sample;

typedef struct File {
    uint8_t *bytes;
    unsigned long size;
} File;

static const Subsampling LAYOUTS[] = {{0, 0}, {1, 1}, {2, 1}, {1, 2}, {2, 2}};
static Pool *pools[3];
static uint32_t seed = 1;

static uint32_t random_below(size_t limit)
{
    seed = seed * 1664525 + 1013904223;
    return (uint32_t)((seed >> 8) * (uint64_t)limit >> 24);
}

/* Patches of flat colour, slopes, grain, noise and extremes, so that blocks differ in length. */
static void draw_row(uint8_t *row, Sample sample, size_t y)
{
    size_t channels = sample.luma.x ? 3 : 1;
    for (size_t i = 0; i < sample.width * channels; i++) {
        size_t x = i / channels;
        size_t channel = i % channels;
        size_t slope = x * (channel + 1) / 2 + y * (3 - channel);
        size_t noise = (uint32_t)((i * 2654435761U ^ y * 40503) * 2246822519U) >> 24;
        size_t kinds[] = {90 * channel, slope, slope + noise / 10, noise, noise / 128 * 255};
        row[i] = (uint8_t)kinds[(x / 150 + y / 90 + sample.width) % COUNT_OF(kinds)];
    }
}

static File written_by_library(Sample sample, bool optimizes)
{
    File file = {0};
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &file.bytes, &file.size);
    size_t channels = sample.luma.x ? 3 : 1;
    jpeg.image_width = sample.width;
    jpeg.image_height = sample.height;
    jpeg.input_components = (int)channels;
    jpeg.in_color_space = sample.luma.x ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, sample.quality, TRUE);
    if (sample.luma.x) {
        jpeg.comp_info[0].h_samp_factor = sample.luma.x;
        jpeg.comp_info[0].v_samp_factor = sample.luma.y;
    }
    jpeg.restart_interval = sample.restart_interval;
    jpeg.optimize_coding = optimizes;
    if (sample.is_progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    uint8_t *row = malloc(sample.width * channels);
    ASSERT(row);
    for (size_t y = 0; y < sample.height; y++) {
        draw_row(row, sample, y);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    free(row);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return file;
}

static void expect_agreement(Sample sample)
{
    File file = written_by_library(sample, sample.quality % 2);
    for (int shrink = 1; shrink <= 8; shrink *= 2) {
        Pool *pool = pools[random_below(COUNT_OF(pools))];
        if (!EXPECT(compare_twins(file.bytes, file.size, shrink, pool) == TWINS_AGREE))
            printf("# %ux%u, %dx%d, quality %d, interval %u, progressive %d, shrink %d\n",
                   sample.width, sample.height, sample.luma.x, sample.luma.y, sample.quality,
                   sample.restart_interval, sample.is_progressive, shrink);
    }
    free(file.bytes);
}

static void small_images_of_every_layout(void)
{
    for (size_t i = 0; i < 1000; i++)
        expect_agreement((Sample){1 + random_below(40), 1 + random_below(40), LAYOUTS[i % 5],
                                  1 + (int)random_below(100), 0, i % 2});
}

static void images_of_many_pieces(void)
{
    for (size_t i = 0; i < 10; i++) {
        int quality = 40 + (int)random_below(61);
        expect_agreement((Sample){900 + random_below(40), 700 + random_below(40), LAYOUTS[i % 5],
                                  quality, 0, i % 2});
        expect_agreement((Sample){9, 20000, LAYOUTS[i % 5], quality, 0, i % 2});
        expect_agreement((Sample){20000, 17, LAYOUTS[i % 5], quality, 0, i % 2});
    }
}

static void restart_intervals(void)
{
    static const unsigned intervals[] = {1, 7, 64, 500};
    for (size_t i = 0; i < 20; i++)
        expect_agreement((Sample){600 + random_below(40), 400 + random_below(40), LAYOUTS[i % 5],
                                  60 + (int)random_below(30), intervals[i % 4], false});
}

static void a_damaged_file_is_read_alike_or_left_to_the_library(void)
{
    size_t counts[3] = {0};
    for (size_t i = 0; i < 30; i++) {
        File file = written_by_library(
            (Sample){330, 200, LAYOUTS[i % 5], 85, i % 3 == 1 ? 21 : 0, i % 3 == 2}, true);
        for (int round = 0; round < 100; round++) {
            uint8_t *byte = file.bytes + 2 + random_below(round % 4 ? file.size - 2 : 600);
            uint8_t flip = (uint8_t)(1 << random_below(8));
            *byte ^= flip;
            counts[compare_twins(file.bytes, file.size, 1 << random_below(4), pools[round % 3])]++;
            *byte ^= flip;
        }
        free(file.bytes);
    }
    EXPECT(counts[TWINS_DIFFER] == 0);
    EXPECT(counts[TWINS_AGREE] > 100 && counts[FAST_GAVE_UP] > 100);
}

/* The transform is done at another quality if the scan `holds` its coefficients. */
static void expect_the_librarys_scan(Sample sample, bool holds, bool optimizes)
{
    Error error;
    File file = written_by_library(sample, optimizes);
    Cursor cursor = cursor_over(file.bytes, file.size);
    JpegHeader header;
    ASSERT(jpeg_parse_header(&cursor, &header, NULL, &error));
    Coding coding = jpeg_coding(&header);
    coding.format = sample.is_progressive ? CODED_PROGRESSIVE_JPEG
                    : optimizes           ? CODED_OPTIMIZED_JPEG
                                          : CODED_JPEG;
    Coding first = coding;
    if (holds)
        memset(first.jpeg.components[0].quantiser, 99, BLOCK_SIZE);
    Shape shape = {sample.width, sample.height, header.component_count, SAMPLE_U8};
    FastScan *scan = fast_scan_open(&shape, &first, holds, pools[random_below(COUNT_OF(pools))]);
    uint8_t *row = malloc(shape_row_bytes(&shape));
    ASSERT(scan && row);
    Buffer made = {0};
    for (size_t y = 0; y < shape.height; y++) {
        draw_row(row, sample, y);
        EXPECT(fast_scan_write(scan, row, &made));
    }
    EXPECT(!holds || fast_scan_encode(scan, &coding, &made));
    const uint8_t *start = coding.format != CODED_JPEG
                               ? memmem(file.bytes, file.size, "\xff\xc4", 2)
                               : file.bytes + header.scan_offset;
    if (!EXPECT(made.bytes && start + made.size + 2 == file.bytes + file.size &&
                memcmp(made.bytes, start, made.size) == 0))
        printf("# %ux%u, %dx%d, quality %d\n", sample.width, sample.height, sample.luma.x,
               sample.luma.y, sample.quality);
    buffer_free(&made);
    fast_scan_close(scan);
    free(row);
    free(file.bytes);
}

static void our_scans_are_the_librarys(void)
{
    static const Subsampling written[] = {{0, 0}, {1, 1}, {2, 1}, {2, 2}};
    static const unsigned most_sides[][2] = {{1300, 900}, {20, 30000}, {30000, 40}, {50, 50}};
    for (size_t i = 0; i < 5000; i++) {
        const unsigned *most = most_sides[size_min(i / 20, 3)];
        Sample sample = {1 + random_below(most[0]), 1 + random_below(most[1]), written[i % 4],
                         .quality = i % 7 ? 1 + (int)random_below(100) : 100};
        /* Baseline, held, optimized, progressive and held, progressive. */
        size_t kind = i / 4 % 5;
        sample.is_progressive = kind >= 3;
        expect_the_librarys_scan(sample, kind % 4 > 0, kind == 2);
    }
}

static int clamp_byte(int value)
{
    return value < 0 ? 0 : value > 255 ? 255 : value;
}

/* JFIF's equations, with factors rounded to 16 bits as the library has them. */
static void every_chroma_pair_gives_the_librarys_colour(void)
{
    uint8_t samples[3][256];
    Plane planes[3];
    for (size_t c = 0; c < 3; c++)
        planes[c] = (Plane){{1, 1}, 8, 256, 1, .data = samples[c], .held_rows = 1};
    _Alignas(64) uint8_t scratch[1024];
    REQUIRE(colour_scratch_bytes(planes) <= sizeof scratch);
    size_t wrong = 0;
    for (int i = 0; i < 3 * 256; i++) {
        int luma = i / 256 * 255 / 2;
        int blue = i % 256 - 128;
        for (int x = 0; x < 256; x++) {
            samples[0][x] = (uint8_t)luma;
            samples[1][x] = (uint8_t)(blue + 128);
            samples[2][x] = (uint8_t)x;
        }
        uint8_t rgb[256][3];
        colour_row(planes, true, 0, scratch, (uint8_t *)rgb);
        for (int red = -128; red < 128; red++) {
            int offsets[] = {91881 * red, -22554 * blue - 46802 * red, 116130 * blue};
            for (size_t c = 0; c < 3; c++)
                wrong += rgb[red + 128][c] != clamp_byte(luma + ((offsets[c] + 32768) >> 16));
        }
    }
    EXPECT(wrong == 0);
}

int main(void)
{
    pools[1] = pool_create(2);
    pools[2] = pool_create(7);
    RUN(small_images_of_every_layout);
    RUN(images_of_many_pieces);
    RUN(restart_intervals);
    RUN(a_damaged_file_is_read_alike_or_left_to_the_library);
    RUN(our_scans_are_the_librarys);
    RUN(every_chroma_pair_gives_the_librarys_colour);
    pool_destroy(pools[1]);
    pool_destroy(pools[2]);
    return unit_end();
}
