/* The GPU really codes a JPEG that it is offered, and to libjpeg-turbo's bytes. */
#include <string.h>

#include "check/random.h"
#include "codec/codec.h"
#include "core/buffer.h"
#include "cuda/gpu.h"
#include "unit.h"

typedef struct File {
    ByteSink sink;
    Buffer bytes;
} File;

static bool keep_bytes(ByteSink *sink, const void *bytes, size_t size, Error *error)
{
    return buffer_append(&((File *)sink)->bytes, bytes, size) || FAIL_MEMORY(error);
}

typedef struct ScanTarget {
    Target output;
    WriteRequest request;
} ScanTarget;

static bool write_scan(Target *output, const CodedPiece *piece, Error *error)
{
    return write_coded(&((ScanTarget *)output)->request, piece, error);
}

static bool refuse_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                        Error *error)
{
    return FAIL(error, "rows came in place of a scan");
}

static bool code_on_cpu(const Image *image, const WriteRequest *request, Error *error)
{
    Writer *writer = writer_open(request, error);
    RowSink *sink = writer ? writer_rows(writer) : NULL;
    bool written =
        sink && sink->write(sink, image->data, image->stride, image->shape.height, error);
    writer_close(writer);
    return written;
}

static Backend *gpu;
static Workspace *workspace;

static bool code_on_gpu(const Image *image, const WriteRequest *request)
{
    ImageSource source = image_source(image);
    Plan plan = {.in = image->shape, .out = image->shape};
    ScanTarget scan = {
        {.plan = &plan, .sink = &(RowSink){refuse_rows}, .write_coded = write_scan},
        *request,
    };
    EXPECT(writer_coding(request, CODED_JPEG, &scan.output.coding));
    Task task = {.source = &source.source, .targets = &scan.output, .target_count = 1};
    gpu->run(workspace, (Task *[]){&task}, 1);
    return task.status == TASK_DONE && !scan.output.failed;
}

/* The size of the file that both devices make of noise below `range`; 0 if they differ. */
static size_t agreed_size(Shape shape, unsigned range, WriteSettings settings)
{
    Error error;
    Image image;
    if (!image_allocate(&image, &shape, &error))
        return 0;
    Random random = {1};
    for (size_t i = 0; i < shape_bytes(&shape); i++)
        image.data[i] = (uint8_t)(random_bits(&random) % range);
    File expected = {{keep_bytes}, {0}};
    File actual = expected;
    WriteRequest request = {.format = format_from_name("jpeg"),
                            .shape = shape,
                            .settings = &settings,
                            .bytes = &expected.sink};
    bool coded = code_on_cpu(&image, &request, &error);
    request.bytes = &actual.sink;
    bool same = coded && code_on_gpu(&image, &request) &&
                actual.bytes.size == expected.bytes.size &&
                memcmp(actual.bytes.bytes, expected.bytes.bytes, actual.bytes.size) == 0;
    size_t size = same ? actual.bytes.size : 0;
    buffer_free(&expected.bytes);
    buffer_free(&actual.bytes);
    image_free(&image);
    return size;
}

static void every_size_and_setting_is_coded_on_the_gpu(void)
{
    static const WriteSettings settings[] = {
        {.quality = 1},
        {.quality = 85},
        {.quality = 100},
        {.quality = 93, .subsampling = {2, 1}},
        {.quality = 40, .subsampling = {1, 1}},
    };
    if (!workspace)
        SKIP("no GPU");
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        for (size_t width = 1; width < 37; width++)
            for (int channels = 1; channels <= 3; channels += 2)
                REQUIRE(agreed_size((Shape){width, 37 - width, channels, SAMPLE_U8}, 24,
                                    settings[i]) > 0);
}

static void a_large_scan_arrives_in_pieces(void)
{
    if (!workspace)
        SKIP("no GPU");
    EXPECT(agreed_size((Shape){3001, 2003, 3, SAMPLE_U8}, 256, (WriteSettings){.quality = 85}) >
           2 * MIB);
}

int main(void)
{
    Error error;
    if (gpu_count(&error) > 0) {
        gpu = gpu_open(&(GpuSettings){GPU_FIRST_CAPABLE, .has_codecs = true}, &error);
        if (!gpu || !(workspace = gpu->open_workspace(gpu, &error))) {
            printf("Bail out! %s\n", error.text);
            return 1;
        }
    }
    RUN(every_size_and_setting_is_coded_on_the_gpu);
    RUN(a_large_scan_arrives_in_pieces);
    if (gpu) {
        gpu->close_workspace(workspace);
        gpu->close(gpu);
    }
    return unit_end();
}
