/* Runs batches of generated files on fake backends, and keeps count of what is reported. */
#pragma once

#include <string.h>
#include <sys/stat.h>

#include "batch/batch.h"
#include "fake_backend.h"
#include "files/outfile.h"
#include "scratch.h"
#include "unit.h"

enum { SIDE = 96, MAX_FILES = 1000, NAME_BYTES = 32 };

static struct {
    BatchSettings settings;
    EngineSettings engine;
    Fake cpu, gpu;
    bool lacks_gpu;
    atomic_bool holds_gpu_back;
    atomic_size_t gpu_opens;
    bool has_many_queues, left_gpu_starting;

    size_t files;
    char names[MAX_FILES][NAME_BYTES];
    char *operands[MAX_FILES];

    size_t done, failed, on_gpu, warnings, last_frame;
    bool frames_are_out_of_order;
    Error failure, error;
} rig;

static inline Backend *rig_open_cpu(Simd simd, Error *error)
{
    return &rig.cpu.backend;
}

static inline Backend *rig_open_gpu(const GpuRequest *request, Error *error)
{
    rig.has_many_queues = request->queues > QUEUES_ONE;
    rig.gpu_opens++;
    if (rig.lacks_gpu || rig.holds_gpu_back)
        rig.cpu.stall_us = 0;
    while (rig.holds_gpu_back)
        usleep(1000);
    error_set(error, "there is none");
    return rig.lacks_gpu ? NULL : &rig.gpu.backend;
}

static inline void rig_result(Observer *observer, const Result *result)
{
    rig.done += result->status == RESULT_OK;
    rig.failed += result->status == RESULT_FAILED;
    rig.on_gpu += result->status == RESULT_OK && strcmp(result->device, "gpu:0") == 0;
    if (result->error)
        error_set(&rig.failure, "%s", result->error);
    if (result->frame != 0 && result->frame != ++rig.last_frame)
        rig.frames_are_out_of_order = true;
}

static inline void rig_expect(Observer *observer, size_t outputs, bool final)
{
}

/* A slow CPU has served its purpose once the GPU is there. */
static inline void rig_device(Observer *observer, const Backend *backend, const char *why,
                              double ms)
{
    if (backend == &rig.gpu.backend)
        rig.cpu.stall_us = 0;
}

static inline void rig_warning(Observer *observer, const char *text)
{
    rig.warnings++;
}

static inline void rig_begin(DeviceKind device, size_t jobs)
{
    scratch_remove("in");
    scratch_remove("out");
    mkdir("in", 0777);
    memset(&rig, 0, sizeof rig);
    rig.engine = (EngineSettings){
        .device = device,
        .gpu.has_codecs = true,
        .threads = jobs,
        .memory = 1024 * MIB,
        .open_cpu = rig_open_cpu,
        .open_gpu = rig_open_gpu,
    };
    rig.cpu = FAKE("cpu");
    rig.gpu = FAKE("gpu:0");
    rig.settings = (BatchSettings){
        .recipe.max_pixels = DEFAULT_MAX_PIXELS,
        .read.max_pixels = DEFAULT_MAX_PIXELS,
        .write = {.quality = 100, .compression = -1},
        .inputs = {.operands = rig.operands, .shard_count = 1},
        .outputs = {.destination = DESTINATION_DIRECTORY,
                    .target = "out",
                    .formats = {format_from_name("pgm")},
                    .format_count = 1},
    };
}

/* Image `number` is flat, in a grey of its own, which even JPEG keeps exactly. */
static inline uint8_t grey_of(size_t number)
{
    return (uint8_t)(number % 251);
}

static inline void rig_encode(OutFile *file, const Format *format, size_t side, size_t number)
{
    WriteRequest job = {.format = format,
                        .shape = {side, side, 1, SAMPLE_U8},
                        .settings = &rig.settings.write,
                        .bytes = &file->sink};
    Error error;
    Image image;
    Writer *writer = writer_open(&job, &error);
    if (!writer || !image_allocate(&image, &job.shape, &error))
        abort();
    memset(image.data, grey_of(number), side * side);
    if (!writer_rows(writer)->write(writer_rows(writer), image.data, side, side, &error))
        abort();
    writer_close(writer);
    image_free(&image);
}

static inline void rig_add_file(const Format *format, size_t side, size_t frames)
{
    char *name = rig.operands[rig.files] = rig.names[rig.files];
    snprintf(name, NAME_BYTES, "in/%zu.%s", rig.files, format->extensions[0]);
    OutFile file;
    outfile_begin(&file, name, &(OutRules){0});
    for (size_t frame = 0; frame < frames; frame++)
        rig_encode(&file, format, side, rig.files + frame);
    if (outfile_commit(&file, &rig.error) != COMMIT_DONE)
        abort();
    outfile_close(&file);
    rig.settings.inputs.operand_count = ++rig.files;
}

static inline void rig_add(size_t count, const Format *format)
{
    for (size_t i = 0; i < count; i++)
        rig_add_file(format, SIDE, 1);
}

static inline Outcome rig_run_on(Engine *engine)
{
    Observer observer = {rig_result, rig_expect, rig_device, rig_warning};
    return batch_run(engine, &rig.settings, &observer, &rig.error);
}

static inline Outcome rig_run(void)
{
    Engine *engine = engine_open(&rig.engine, &rig.error);
    if (!engine)
        abort();
    Outcome outcome = rig_run_on(engine);
    rig.left_gpu_starting = !engine_close(engine);
    EXPECT(rig.cpu.workspaces == 0 && rig.gpu.workspaces == 0);
    return outcome;
}

static inline bool reads_as_image(FILE *file, size_t number)
{
    char header[32];
    uint8_t bytes[sizeof header + SIDE * SIDE];
    size_t start = (size_t)snprintf(header, sizeof header, "P5\n%d %d\n255\n", SIDE, SIDE);
    size_t size = start + SIDE * SIDE;
    bool right = fread(bytes, 1, size, file) == size && memcmp(bytes, header, start) == 0;
    for (size_t i = start; right && i < size; i++)
        right = bytes[i] == grey_of(number);
    return right;
}

static inline bool output_is_right(size_t number, size_t frames)
{
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "out/%zu.pgm", number);
    FILE *file = fopen(name, "rb");
    if (!file)
        return false;
    bool right = true;
    for (size_t frame = 0; right && frame < frames; frame++)
        right = reads_as_image(file, number + frame);
    right = right && fgetc(file) == EOF;
    fclose(file);
    return right;
}

/* Whether exactly `count` outputs were reported done, are right, and are all that is there. */
static inline bool has_outputs(size_t count)
{
    size_t right = 0;
    for (size_t i = 0; i < rig.files; i++)
        right += output_is_right(i, 1);
    return rig.done == count && right == count && count_entries("out") == count;
}
