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

typedef struct ScanOutput {
    Target output;
    WriteRequest job;
} ScanOutput;

static bool write_scan(Target *output, const CodedPiece *piece, Error *error)
{
    return write_coded(&((ScanOutput *)output)->job, piece, error);
}

static bool refuse_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                        Error *error)
{
    return FAIL(error, "rows came in place of a scan");
}

static bool code_on_cpu(const Image *image, const WriteRequest *job, Error *error)
{
    Writer *writer = writer_open(job, error);
    RowSink *sink = writer ? writer_rows(writer) : NULL;
    bool written =
        sink && sink->write(sink, image->data, image->stride, image->shape.height, error);
    writer_close(writer);
    return written;
}

static bool code_on_gpu(const Image *image, const WriteRequest *job, Error *error)
{
    Backend *gpu = gpu_open(&(GpuSettings){GPU_FIRST_CAPABLE, .has_codecs = true}, error);
    Workspace *workspace = gpu ? gpu->open_workspace(gpu, error) : NULL;
    ImageSource source = image_source(image);
    Plan plan = {.in = image->shape, .out = image->shape};
    ScanOutput scan = {
        {.plan = &plan, .sink = &(RowSink){refuse_rows}, .write_coded = write_scan},
        *job,
    };
    EXPECT(writer_coding(job, CODED_JPEG, &scan.output.coding));
    Task task = {.source = &source.source, .targets = &scan.output, .target_count = 1};
    if (workspace) {
        gpu->run(workspace, (Task *[]){&task}, 1);
        gpu->close_workspace(workspace);
    }
    if (gpu)
        gpu->close(gpu);
    return workspace && task.status == TASK_DONE && !scan.output.failed;
}

/* Noise of this size codes to several bands of a download. */
static void a_large_scan_arrives_in_pieces(void)
{
    static Error error;
    if (gpu_count(&error) == 0)
        SKIP(error.text);
    Image image;
    REQUIRE(image_allocate(&image, &(Shape){3001, 2003, 3, SAMPLE_U8}, &error));
    Random random = {1};
    for (size_t i = 0; i < shape_bytes(&image.shape); i++)
        image.data[i] = (uint8_t)random_bits(&random);
    WriteSettings settings = {.quality = 85};
    File expected = {{keep_bytes}, {0}};
    File actual = expected;
    WriteRequest job = {format_from_name("jpeg"), image.shape, &settings, NULL,
                        &expected.sink,           NULL};
    bool coded = EXPECT(code_on_cpu(&image, &job, &error));
    job.bytes = &actual.sink;
    if (EXPECT(code_on_gpu(&image, &job, &error)) && coded)
        EXPECT(actual.bytes.size == expected.bytes.size && actual.bytes.size > 2 * MIB &&
               memcmp(actual.bytes.bytes, expected.bytes.bytes, actual.bytes.size) == 0);
    buffer_free(&expected.bytes);
    buffer_free(&actual.bytes);
    image_free(&image);
}

int main(void)
{
    RUN(a_large_scan_arrives_in_pieces);
    return unit_end();
}
